"""Fix a problem's functions as they are now, and find their mistakes before anything compiles."""

from typing import Any

import jax
import numpy as np

from gajax.objective.problem import Problem
from gajax.settings.schedules import at_generation
from gajax.settings.tracing import Traced
from gajax.spaces import Space

_GENERATION = jax.ShapeDtypeStruct((), np.int32)


def capture(problem: Problem) -> Problem:
    """`problem` with each function of one genome replaced by its trace."""
    if problem.python:
        return problem
    problem.fitness_function  # noqa: B018 (refuses a problem without one)
    stored, genes, decoded, key, data = _one_of_each.eval_shape(problem.space, problem.data)
    optional = {"data": data, "key": key, "generation": _GENERATION}
    traced = {}
    for role, function in problem.functions.items():
        genome = genes if role == "repair" else stored if problem.stored else decoded
        try:
            if role == "repair" or not problem.batch:
                traced[role] = Traced.of(function, genome, **optional)
            else:
                Traced.of(function, jax.tree.map(_two_rows, genome), **optional)
        except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
            advice = "Write it with jax.numpy, using jnp.where in place of `if`"
            if role != "repair":
                advice += ", or run it as plain Python with Problem(..., python=True)"
            raise TypeError(f"JAX cannot trace the function {function}. {advice}.") from error
    captured = problem.replace_unchecked(**traced)
    fitness_dtype(captured)
    return captured


def fitness_dtype(problem: Problem) -> Any:
    """The dtype of a captured problem's fitness. Refuses a function that returns no fitness."""
    if problem.python:
        return np.float64
    # An untraced function may have changed, so its shapes must not come from a cache.
    scoring = jax.jit(lambda problem: _score_two(problem)) if problem.batch else _score_two_cached
    return scoring.eval_shape(problem).fitness.dtype


def stored_genome(space: Space) -> Any:
    """The shapes and dtypes of one stored genome."""
    return _one_of_each.eval_shape(space, None)[0]


def _score_two(problem: Problem) -> Any:
    key = jax.random.key(0, impl="threefry2x32")
    genomes = jax.tree.map(
        lambda one: np.zeros((2, *one.shape), one.dtype), stored_genome(problem.space)
    )
    return problem.score(key, problem.repaired(key, genomes, np.int32(0)), np.int32(0))


_score_two_cached = jax.jit(_score_two)


@jax.jit
def _one_of_each(space: Any, data: Any) -> Any:
    key = jax.random.key(0, impl="threefry2x32")
    stored = space.sample(key, 1)
    genomes = jax.tree.map(
        lambda leaf: leaf[0], (stored, space.genes(stored), space.decode(stored))
    )
    return *genomes, key, at_generation(data, 0)


def _two_rows(leaf: Any) -> Any:
    return jax.ShapeDtypeStruct((2, *leaf.shape), leaf.dtype)
