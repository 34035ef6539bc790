"""The crossover of each kind of space. `experiments/choose_defaults.py` is the sweep behind them."""

from gajax.operators.crossover.base import Crossover
from gajax.operators.crossover.masks import Uniform
from gajax.operators.crossover.numeric import SimulatedBinary
from gajax.operators.crossover.order import Order
from gajax.spaces import Choice, Integers, Permutation, Reals, Space
from gajax.spaces.bits import PackedSpace


def default_crossover(space: Space) -> Crossover:
    """The crossover for a space whose genome is one array."""
    match space:
        case PackedSpace() | Integers() | Choice():
            return Uniform()
        case Reals():
            return SimulatedBinary()
        case Permutation():
            return Order()
    raise TypeError(f"{space} has no default crossover; give the GA one")
