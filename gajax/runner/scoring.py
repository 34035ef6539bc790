"""Score broods with a plain Python fitness, and each genome only once."""

import hashlib
import traceback
from concurrent.futures import BrokenExecutor
from functools import cached_property
from typing import Any

import jax
import numpy as np

from gajax.kernels import row_count
from gajax.objective import Evaluation, Problem
from gajax.runner.calling import Caller, Outcomes

Failure = dict[str, Any]
"""The `genome`, the `error` and the `generation` in which a run first met it."""

_NUMBERS = (float, int, np.floating, np.integer)
_TRIALS = 8


class FitnessError(RuntimeError):
    """A plain Python fitness raised an exception on `genome`. The runs so far are in `result`."""

    genome: Any = None
    result: Any = None


class Scorer:
    """Scores genomes for one problem, and remembers the scores."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.caller = problem, Caller(problem)
        self.known: dict[str, tuple[Any, str | None]] = {}
        """By a genome's digest: the leaves of its evaluation, and its error if it failed."""
        self._changing = problem.changing
        self._one_number = not (problem.constraints or problem.parts or problem.objective_names)

    @cached_property
    def blank(self) -> Evaluation:
        """The evaluation of a genome that failed."""
        problem = self.problem
        fitness: Any = np.full(np.shape(problem.objective_names or 0), np.nan)
        violation: Any = None if problem.constraints is None else np.array(np.inf, np.float32)
        return Evaluation(fitness, violation, self._blank_parts() if problem.parts else None)

    def score(
        self, stored: Any, decoded: Any, keys: np.ndarray, generation: int, cell: int
    ) -> tuple[Evaluation, dict[str, Failure]]:
        """The evaluation of a brood, and the failures in it that rank last."""
        count, genomes = row_count(stored), self.problem.space.present(decoded)
        # A changing score holds for one occasion, which only a resumed run meets again.
        occasion = [keys[:count], np.full((count, 1), cell)] if self._changing else []
        names, known = _digests([*jax.tree.leaves(stored), *occasion]), self.known
        new = list({name: row for row, name in enumerate(names) if name not in known}.values())
        blanks, structure = jax.tree.flatten(self.blank)
        fatal = None
        for row, outcome in self._outcomes(genomes, new, keys, generation):
            if not isinstance(outcome, Exception):
                known[names[row]] = self._leaves(outcome), None
            elif self.caller.options.failures == "last" and not isinstance(outcome, BrokenExecutor):
                error = "".join(traceback.format_exception_only(outcome)).strip()
                known[names[row]] = [leaf.tolist() for leaf in blanks], error
            else:
                fatal = fatal or _fitness_error(_rows(genomes, [row])[0], outcome)
        if fatal is not None:
            raise fatal
        scored = [known[name] for name in names]
        leaves = [
            np.array([values[i] for values, _ in scored], blank.dtype).reshape(count, *blank.shape)
            for i, blank in enumerate(blanks)
        ]
        failed = [row for row, (_, error) in enumerate(scored) if error is not None]
        failures = {
            names[row]: {
                "generation": generation,
                "genome": _plain(genome),
                "error": scored[row][1],
            }
            for row, genome in zip(failed, _rows(genomes, failed), strict=True)
        }
        return jax.tree.unflatten(structure, leaves), failures

    def _outcomes(
        self, genomes: Any, rows: list[int], keys: np.ndarray, generation: int
    ) -> Outcomes:
        if not self.problem.batch:
            for place, outcome in self.caller.call(_rows(genomes, rows), keys[rows], generation):
                yield rows[place], outcome
        elif rows:
            batch = jax.tree.map(lambda leaf: leaf[rows], genomes)
            [(_, outcome)] = self.caller.call([batch], keys[rows[:1]], generation)
            failed = isinstance(outcome, Exception)
            each = [outcome] * len(rows) if failed else self.problem.split_rows(outcome, len(rows))
            yield from zip(rows, each, strict=True)

    def _leaves(self, returned: tuple[Any, Any]) -> list[Any]:
        if self._one_number and isinstance(returned[0], _NUMBERS):
            return [float(returned[0])]
        return [leaf.tolist() for leaf in jax.tree.leaves(self.problem.read(returned, np))]

    def _blank_parts(self) -> Any:
        """Only a call can tell what parts the fitness has."""
        space, key = self.problem.space, jax.random.key(0)
        genomes = space.present(jax.tree.map(np.asarray, space.decode(space.sample(key, _TRIALS))))
        keys = np.asarray(jax.random.key_data(jax.random.split(key, _TRIALS)))
        for row in range(_TRIALS):
            [(_, trial)] = self._outcomes(genomes, [row], keys, 0)
            if not isinstance(trial, Exception):
                parts = self.problem.read(trial, np).parts
                return jax.tree.map(lambda part: np.full(part.shape, np.nan), parts)
        raise _fitness_error(_rows(genomes, [row])[0], trial)


def _rows(genomes: Any, rows: list[int]) -> list[Any]:
    """Copies that the user's function may keep or change. A lone gene is a Python value."""
    leaves, structure = jax.tree.flatten(genomes)
    columns = [leaf[rows].tolist() if leaf.ndim == 1 else list(leaf[rows]) for leaf in leaves]
    if isinstance(genomes, np.ndarray):
        return columns[0]
    return [jax.tree.unflatten(structure, genes) for genes in zip(*columns, strict=True)]


def _digests(arrays: list[np.ndarray]) -> list[str]:
    leaves = [np.ascontiguousarray(array).view(np.uint8) for array in arrays]
    return [hashlib.blake2b(row, digest_size=16).hexdigest() for row in np.concatenate(leaves, 1)]


def _fitness_error(genome: Any, cause: Exception) -> FitnessError:
    error = FitnessError(f"The fitness function raised {cause!r} on the genome {genome!r}")
    error.genome, error.__cause__ = genome, cause
    return error


def _plain(value: Any) -> Any:
    """A genome as JSON values."""
    if isinstance(value, dict):
        return {str(name): _plain(one) for name, one in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(one) for one in (value.tolist() if isinstance(value, np.ndarray) else value)]
    return value if value is None or isinstance(value, int | float | str) else repr(value)
