"""What `gx.run` returns."""

from typing import Any

import numpy as np

from gajax.results.display import Display
from gajax.results.files import Files
from gajax.results.fronts import Fronts
from gajax.results.plots import Plots
from gajax.results.statistics import Statistics
from gajax.results.tables import Tables


def _column(name: str, doc: str) -> Any:
    return property(lambda result: result.column(name), doc=doc)


class Result(Display, Files, Fronts, Plots, Statistics, Tables):
    """The outcome of one run or of many. Arrays have the axes `dims` first.

    Where runs differ in shape, as populations do in a sweep over their size, the array holds
    objects: one array for each run.
    """

    best_fitness = _column("best_fitness", "The raw fitness of `best_genome`.")
    generations = _column("generations", "How many generations followed the first population.")
    evaluations = _column("evaluations", "How many genomes were scored.")
    nan_evaluations = _column("nan_evaluations", "How many of them scored NaN.")
    moves = _column("moves", "How many moves local search scored.")
    best_generation = _column("best_generation", "The generation of the last improvement.")
    reached_target = _column("reached_target", "Whether `target` was met.")
    stop_reason = _column("stop_reason", "`generations`, `target`, `seconds` or a rule's name.")
    valid = _column("valid", "False for a run that found nothing but NaN, or never began.")
    feasible = _column("feasible", "Whether `best_genome` meets the constraints.")
    best_violation = _column("best_violation", "By how much `best_genome` breaks the constraints.")
    best_parts = _column("best_parts", "The terms of `best_fitness`, with `parts=True`.")
    population = _column("population", "The last generation's genomes.")
    fitness = _column("fitness", "The last generation's raw fitness.")
    violation = _column("violation", "By how much each of its members breaks the constraints.")
    hall_of_fame = _column(
        "hall_of_fame", "Its `genomes`, their `fitness`, and which are `filled`."
    )
    islands = _column("islands", "Each island's `best_fitness` and `best_genome`.")
    failures = _column(
        "failures", "For a Python fitness whose failures rank last, a list of them for each run."
    )
    batch_width = _column("batch_width", "How many runs the device computed at once.")

    @property
    def best_genome(self) -> Any:
        """The best genome ever scored.

        When fitness is noisy or changes with the generation, an old score no longer holds, and
        this is the best of the last generation.
        """
        if not self.has("best_genome"):
            raise AttributeError("With several objectives there is no one best genome; see front()")
        return self.column("best_genome")

    @property
    def seeds(self) -> np.ndarray:
        """The seeds of the selected runs."""
        return self.axes[-1].labels[self.picked[-1]]

    def replay(self, problem: Any = None, algorithm: Any = None, **options: Any) -> "Result":
        """Repeat one run bit for bit, perhaps with more to `record=`.

        A file holds no code, so a loaded result needs its `problem` and `algorithm` again, and
        its `initial=` genomes if it had any. The repeat is checked against what was recorded.
        """
        if self.shape:
            raise ValueError(f"replay repeats one run; choose it with sel, along {list(self.dims)}")
        return self.rerun(self, problem, algorithm, **options)
