"""Fitness scaling: how sharply selection tells members apart."""

from jax import Array

from gajax.operators.base import Operator

__all__ = ["Scaling"]


class Scaling(Operator):
    """Turns scores into the weights that selection sees. Reported fitness is never scaled."""

    def __call__(self, scores: Array) -> Array:
        """The scaled scores."""
        raise NotImplementedError
