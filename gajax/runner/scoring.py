"""Call a plain Python fitness: once for each genome, perhaps in parallel, and with care."""

import hashlib
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, wait
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import jax
import numpy as np

from gajax.kernels import row_count
from gajax.objective import Evaluation, Problem

Failure = dict[str, Any]
"""The `genome`, the `error` and the `generation` in which a run first met it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Python:
    """How to call a plain Python fitness: `Problem(..., python=gx.Python(...))`.

    Args:
        executor: A `concurrent.futures` executor, to score genomes in threads or processes.
        noisy: A genome may score differently each time, so none is remembered.
        failures: What an exception does: `"raise"` stops the run, and `"last"` ranks the genome
            below all others and lists it in `result.failures`.
        version: Any text. A checkpoint refuses another version, since it cannot compare code.

    >>> import math
    >>> problem = gx.Problem(gx.Reals(0, 3), maximize=math.sin, python=gx.Python(failures="last"))
    >>> round(gx.run(problem, seed=0, generations=5).best_fitness.item(), 2)
    1.0
    """

    executor: Executor | None = field(default=None, repr=False)
    noisy: bool = False
    failures: Literal["raise", "last"] = "raise"
    version: str | int | None = None

    def __post_init__(self) -> None:
        if self.failures not in ("raise", "last"):
            raise ValueError(f"Python.failures must be 'raise' or 'last'; got {self.failures!r}")
        if not isinstance(self.version, str | int | None):
            raise TypeError(f"Python.version must be text or a whole number; got {self.version!r}")
        if self.executor is not None and not hasattr(self.executor, "submit"):
            raise TypeError(
                "Python.executor must be an executor, such as ThreadPoolExecutor(4); "
                f"got {self.executor!r}"
            )


class FitnessError(RuntimeError):
    """A plain Python fitness raised an exception on `genome`. The runs so far are in `result`."""

    genome: Any = None
    result: Any = None


class Scorer:
    """Scores genomes for one problem, and remembers the scores of a fixed fitness."""

    def __init__(self, problem: Problem) -> None:
        if problem.python is not True and not isinstance(problem.python, Python):
            raise TypeError(f"Problem.python must be True or a gx.Python; got {problem.python!r}")
        problem.fitness_function  # noqa: B018 (refuses a problem without one)
        self.options = Python() if problem.python is True else problem.python
        self.space = problem.space
        # Only what a worker process needs, since it is pickled for each genome.
        self.problem = problem.replace_unchecked(space=None, python=True, repair=None)
        self.remembers = not problem.changing
        self.known: dict[str, tuple[list[Any], str | None]] = {}
        """By a genome's digest: the leaves of its evaluation, and its error if it failed."""
        self._takes_key = any("key" in f.parameters for f in self.problem.functions.values())

    @cached_property
    def blank(self) -> Evaluation:
        """The evaluation of a genome that failed. Finding the shape of parts takes a trial."""
        problem = self.problem
        fitness = np.full(np.shape(problem.objective_names or 0), np.nan)
        violation = None if problem.constraints is None else np.array(np.inf, np.float32)
        if not problem.parts:
            return Evaluation(fitness, violation)  # type: ignore[arg-type]
        key = jax.random.key(0)
        genomes = self.space.present(
            jax.tree.map(np.asarray, self.space.decode(self.space.sample(key, 8)))
        )
        keys = np.asarray(jax.random.key_data(jax.random.split(key, 8)))
        for _, trial in self._calls(genomes, range(8), keys, 0, one_by_one=True):
            if not isinstance(trial, Exception):
                parts = jax.tree.map(lambda part: np.full(part.shape, np.nan), trial.parts)
                return Evaluation(fitness, violation, parts)  # type: ignore[arg-type]
        raise _fitness_error(_row(genomes, 7), trial) from trial

    def score(
        self, stored: Any, decoded: Any, keys: np.ndarray, generation: int
    ) -> tuple[Evaluation, dict[str, Failure]]:
        """The evaluation of a brood, and the failures in it that rank last."""
        count, genomes = row_count(stored), self.space.present(decoded)
        names = _digests(stored) if self.remembers else [f"{generation}.{i}" for i in range(count)]
        known = self.known if self.remembers else {}
        new = {name: row for row, name in enumerate(names) if name not in known}
        blanks, structure = jax.tree.flatten(self.blank)
        fatal = None
        for row, outcome in self._calls(genomes, list(new.values()), keys, generation):
            if not isinstance(outcome, Exception):
                known[names[row]] = [leaf.tolist() for leaf in jax.tree.leaves(outcome)], None
            elif self.options.failures == "last" and not isinstance(outcome, BrokenExecutor):
                error = "".join(traceback.format_exception_only(outcome)).strip()
                known[names[row]] = [leaf.tolist() for leaf in blanks], error
            else:
                fatal = fatal or _fitness_error(_row(genomes, row), outcome)
        if fatal is not None:
            raise fatal
        scored = [known[name] for name in names]
        leaves = [
            np.array([values[i] for values, _ in scored], blank.dtype).reshape(count, *blank.shape)
            for i, blank in enumerate(blanks)
        ]
        failures = {
            names[row]: {"generation": generation, "genome": _plain(_row(genomes, row)), "error": e}
            for row, (_, e) in enumerate(scored)
            if e is not None
        }
        return jax.tree.unflatten(structure, leaves), failures

    def _calls(
        self, genomes: Any, rows: Any, keys: np.ndarray, generation: int, one_by_one: bool = False
    ) -> Iterator[tuple[int, Any]]:
        """Each row with its evaluation or its exception. A fatal one begins no further calls."""
        problem, executor = self.problem, self.options.executor
        groups = [rows] if problem.batch and len(rows) else [[row] for row in rows]
        fatal = self.options.failures == "raise"

        def arguments(group: list[int]) -> tuple[Any, ...]:
            chosen = np.array(group) if problem.batch else group[0]
            return (
                problem,
                _row(genomes, chosen),
                keys[group[0]] if self._takes_key else None,
                generation,
            )

        if executor is None or one_by_one:
            for group in groups:
                returned = _call(*arguments(group))
                yield from self._read(group, returned)
                if fatal and isinstance(returned, Exception):
                    return
            return
        futures = [executor.submit(_raising_call, *arguments(group)) for group in groups]
        try:
            wait(futures, return_when="FIRST_EXCEPTION" if fatal else "ALL_COMPLETED")
        except KeyboardInterrupt:
            for future in futures:
                future.cancel()
            yield from self._finished(groups, futures)
            raise
        wait([future for future in futures if not future.cancel()])
        yield from self._finished(groups, futures)

    def _finished(self, groups: list[Any], futures: list[Any]) -> Iterator[tuple[int, Any]]:
        for group, future in zip(groups, futures, strict=True):
            if future.done() and not future.cancelled():
                yield from self._read(group, future.exception() or future.result())

    def _read(self, group: list[int], returned: Any) -> Iterator[tuple[int, Any]]:
        if isinstance(returned, Exception):
            yield from ((row, returned) for row in group)
        elif isinstance(returned, BaseException):
            raise returned
        elif not self.problem.batch:
            yield group[0], self.problem.read(returned, np)
        else:
            arrays = jax.tree.map(np.asarray, returned, is_leaf=lambda node: isinstance(node, list))
            for leaf in jax.tree.leaves(arrays) or [None]:
                if np.shape(leaf)[:1] != (len(group),):
                    raise ValueError(
                        f"Expected a value for each of {len(group)} genomes; "
                        f"got shape {np.shape(leaf)}"
                    )
            for at, row in enumerate(group):
                yield row, self.problem.read(jax.tree.map(lambda x, at=at: x[at], arrays), np)


def _raising_call(problem: Problem, genome: Any, words: Any, generation: int) -> Any:
    key = None if words is None else jax.random.wrap_key_data(words, impl="threefry2x32")
    return problem.call(genome, key, generation)


def _call(*arguments: Any) -> Any:
    try:
        return _raising_call(*arguments)
    except Exception as error:
        return error


def _row(genomes: Any, row: Any) -> Any:
    """A copy that the user's function may keep or change. A lone gene is a Python value."""

    def pick(leaf: np.ndarray) -> Any:
        return leaf.item(row) if leaf.ndim == 1 and np.ndim(row) == 0 else leaf[row].copy()

    return jax.tree.map(pick, genomes)


def _digests(stored: Any) -> list[str]:
    leaves = [np.ascontiguousarray(leaf).view(np.uint8) for leaf in jax.tree.leaves(stored)]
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
