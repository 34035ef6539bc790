"""The contract of survival."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from gajax.kernels import join, take
from gajax.objective import Evaluation, Population, Problem
from gajax.objective.order import as_scores, fittest
from gajax.operators.base import Operator
from gajax.settings import fields
from gajax.spaces import Bits


class Survival(Operator):
    """Says how many children are bred, which parents stand with them, and who lives on."""

    def __call__(self, key: Array, parent_scores: Array, child_scores: Array) -> Array:
        """The survivors' places among the parents followed by the children. Higher is better."""
        size, problem = len(parent_scores), Problem(Bits(1), maximize=True)
        fitness = jnp.concatenate([jnp.asarray(parent_scores), jnp.asarray(child_scores)])
        everyone = Population(jnp.arange(len(fitness), dtype=jnp.int32), Evaluation(fitness))
        children = take(everyone, size + jnp.arange(self.brood_size(size), dtype=jnp.int32))
        if len(child_scores) < self.brood_size(size):
            raise ValueError(
                f"{self} needs {self.brood_size(size)} children; got {len(child_scores)}"
            )
        standing = take(everyone, self.standing(as_scores(fitness[:size])))
        return self.survivors(key, problem, join(standing, children), size).genomes

    def brood_size(self, size: int) -> int:
        """How many children a population of `size` breeds. Refuses a size that does not fit."""
        return size

    def standing(self, scores: Array) -> Array:
        """The places of the parents that may live on."""
        return jnp.arange(len(scores), dtype=jnp.int32)

    def survivors(self, key: Array, problem: Problem, pool: Population, size: int) -> Population:
        """The next generation, with its scores, from the standing parents and then the children."""
        pool = pool._replace(scores=problem.rank(pool.evaluation))
        return pool if len(pool.scores) == size else take(pool, fittest(pool.scores, size))


def at_most_population(survival: Any, name: str, size: int) -> int:
    """A count that `survival` holds, refused if it exceeds the population."""
    value = getattr(survival, name)
    fields.Range(0, size, whole=True).check(
        value, f"With population_size={size}, {type(survival).__name__}.{name}"
    )
    return value
