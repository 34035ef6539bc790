"""Random stretches of a genome, shared by the permutation operators."""

import jax.numpy as jnp
from jax import Array

from gajax import randomness
from gajax.kernels import places


def two_places(key: Array, length: int, count: int) -> tuple[Array, Array]:
    """Uniform pairs of different places, the lower first. A genome of one gene has only 0, 0."""
    picks = randomness.distinct(key, length, min(2, length), count)
    return jnp.minimum(picks[0], picks[-1]), jnp.maximum(picks[0], picks[-1])


def segment(key: Array, length: int, count: int) -> tuple[Array, Array]:
    """Slices `start:stop` between two independent uniform cuts. One may be empty."""
    first, second = randomness.below(key, length + 1, (2, count))
    return jnp.minimum(first, second), jnp.maximum(first, second)


def within(start: Array, stop: Array, length: int) -> Array:
    """For each row, which places lie in its stretch."""
    return (places(length) >= start[:, None]) & (places(length) < stop[:, None])
