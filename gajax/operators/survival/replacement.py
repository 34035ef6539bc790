"""Survival by age and by score."""

from jax import Array

from gajax.objective.order import fittest
from gajax.operators.survival.base import Survival, at_most_population
from gajax.settings import fields


class Generational(Survival):
    """Children replace their parents, except for the best `elites` (De Jong, 1975).

    >>> keep_one = gx.survival.Generational(elites=1)
    >>> keep_one(jax.random.key(0), jnp.array([5, 9, 1]), jnp.array([2, 3])).tolist()
    [1, 3, 4]
    """

    elites: int = fields.count(0, low=0)

    def brood_size(self, size: int) -> int:
        return size - at_most_population(self, "elites", size)

    def standing(self, scores: Array) -> Array:
        return fittest(scores, self.elites)


class Plus(Survival):
    """(μ+λ): the best of the parents and `children` children together (Schwefel, 1981).

    By default there are as many children as parents.

    >>> gx.survival.Plus()(jax.random.key(0), jnp.array([5, 1]), jnp.array([2, 7])).tolist()
    [3, 0]
    """

    children: int | None = fields.count(None)

    def brood_size(self, size: int) -> int:
        return self.children or size
