"""Survival by age: every child lives, in the place of a parent."""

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


class SteadyState(Survival):
    """A few `children` a generation replace the worst members (Whitley, 1989).

    >>> one = gx.survival.SteadyState(children=1)
    >>> one(jax.random.key(0), jnp.array([5, 1, 9]), jnp.array([0])).tolist()
    [2, 0, 3]
    """

    children: int = fields.count(2)

    def brood_size(self, size: int) -> int:
        return at_most_population(self, "children", size)

    def standing(self, scores: Array) -> Array:
        return fittest(scores, len(scores) - self.children)
