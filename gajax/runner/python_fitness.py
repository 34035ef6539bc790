"""Fitness in plain Python: the device breeds, and the host scores."""

from typing import Any

import jax
import numpy as np

from gajax import randomness
from gajax.algorithms import Brood
from gajax.kernels import row_count
from gajax.loop.step import Run, propose
from gajax.objective import Evaluation
from gajax.runner.batch import Batch, Layout
from gajax.runner.scoring import Failure, Scorer
from gajax.runner.stepping import SteppedEngine


class PythonEngine(SteppedEngine):
    """Runs whose fitness JAX cannot trace. Their fitness is float64, as Python's is."""

    def __init__(self, batch: Batch, device: Any, scorer: Scorer) -> None:
        self.scorer = scorer
        self.failures: dict[str, Failure] = {}
        """What failed and was ranked last, by the run's row, a space and the genome's digest."""
        self._proposing: dict[bool, Any] = {}
        self._user_x64 = jax.config.jax_enable_x64
        super().__init__(batch, device, x64=True)

    def prepare(self, begun: bool, run: Run) -> tuple[Brood, Evaluation]:
        self._proposing[begun] = self.compile(_propose, run)
        brood = self._proposing[begun].shapes[0]
        with jax.enable_x64(self._user_x64):
            blank = self.scorer.blank
        count = row_count(brood.genomes)
        return brood, jax.tree.map(
            lambda x: jax.ShapeDtypeStruct((count, *x.shape), x.dtype), blank
        )

    def score(self, begun: bool, row: int, inputs: Any, run: Run) -> tuple[Brood, Evaluation]:
        brood, decoded, keys = self.call(self._proposing[begun], *inputs, run)
        generation = int(run.state.generation) + 1
        stored, decoded, keys = jax.tree.map(np.asarray, (brood.genomes, decoded, keys))
        cell = int(self.batch.cells[row // len(self.batch.seeds)])
        evaluation, failures = self.scorer.score(stored, decoded, keys, generation, cell)
        for name, failure in failures.items():
            self.failures.setdefault(f"{row} {name}", failure)
        return brood, evaluation


def _propose(layout: Layout, shared: list[Any], own: list[Any], run: Run) -> Any:
    job = layout.job(shared, own)
    brood = propose(job, run)
    keys = randomness.split(job.algorithm.scoring_key(run.state), max(row_count(brood.genomes), 1))
    return brood, job.problem.space.decode(brood.genomes), jax.random.key_data(keys)
