"""What a genome is: how it is sampled, stored, decoded and validated."""

from gajax.spaces.base import ArraySpace, Space, as_space
from gajax.spaces.bits import Bits
from gajax.spaces.permutation import Permutation
from gajax.spaces.reals import Reals

__all__ = ["ArraySpace", "Bits", "Permutation", "Reals", "Space", "as_space"]
