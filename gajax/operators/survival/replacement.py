"""Survival by age: every child lives, in the place of a parent."""

import jax.numpy as jnp
from jax import Array

from gajax.kernels import materialize
from gajax.objective.order import ascending, fittest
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
    """A few `children` a generation replace the worst members, oldest first (Whitley, 1989).

    >>> one = gx.survival.SteadyState(children=1)
    >>> one(jax.random.key(0), jnp.array([5, 1, 9]), jnp.array([0])).tolist()
    [0, 2, 3]
    """

    children: int = fields.count(2)

    def brood_size(self, size: int) -> int:
        return at_most_population(self, "children", size)

    def standing(self, scores: Array) -> Array:
        # The others keep their order, which saves ranking them.
        worst = jnp.sort(fittest(ascending(scores, maximize=False), self.children))
        gaps = worst - jnp.arange(self.children, dtype=jnp.int32)
        places = jnp.arange(len(scores) - self.children, dtype=jnp.int32)
        method = "compare_all" if self.children <= 16 else "scan"
        return materialize(places + jnp.searchsorted(gaps, places, "right", method=method))
