"""The mutation of each kind of space. `experiments/choose_defaults.py` is the sweep behind them."""

from gajax.operators.mutation.base import Mutation
from gajax.operators.mutation.genes import BitFlip
from gajax.operators.mutation.numeric import Creep, Polynomial, UniformReset
from gajax.operators.mutation.rearranging import Inversion
from gajax.spaces import Choice, Integers, Permutation, Reals, Space
from gajax.spaces.bits import PackedSpace


def default_mutation(space: Space) -> Mutation:
    """The mutation for a space whose genome is one array."""
    match space:
        case PackedSpace():
            return BitFlip()
        case Reals():
            return Polynomial()
        case Integers():
            return Creep()
        case Choice():
            return UniformReset(different=True)
        case Permutation():
            return Inversion(0.5)
    raise TypeError(f"{space} has no default mutation; give the GA one")
