"""Mutation: a random change to one genome."""

from gajax.operators.mutation.base import Mutation
from gajax.operators.mutation.genes import BitFlip, Gaussian
from gajax.operators.mutation.rearranging import Inversion, Swap

__all__ = ["BitFlip", "Gaussian", "Inversion", "Mutation", "Swap"]
