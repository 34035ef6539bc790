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
    """Uniform stretches of two or more genes, as `start` and `stop` of a slice."""
    first, last = two_places(key, length, count)
    return first, last + 1


def within(start: Array, stop: Array, length: int) -> Array:
    """For each row, which places lie in its stretch."""
    return (places(length) >= start[:, None]) & (places(length) < stop[:, None])
