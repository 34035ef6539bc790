"""Test problems on real numbers."""

import jax.numpy as jnp
from jax import Array

from gajax.objective import Problem
from gajax.spaces import Reals

__all__ = ["rastrigin"]


def rastrigin(n: int) -> Problem:
    """Minimise the sum of `10 + x² - 10 cos(2πx)` over `n` genes in ±5.12. It is 0 at the origin.

    >>> gx.problems.rastrigin(2).evaluate([1.0, 2.0]).item()
    5.0
    """
    return Problem(Reals(-5.12, 5.12, n), minimize=_rastrigin, name="rastrigin", optimum=0)


def _rastrigin(x: Array) -> Array:
    return (10 + x * x - 10 * jnp.cos(2 * jnp.pi * x)).sum()
