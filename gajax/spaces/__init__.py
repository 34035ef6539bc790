"""What a genome is: how it is sampled, stored, decoded and validated."""

from gajax.spaces.base import ArraySpace, Space
from gajax.spaces.binary_coded import *
from gajax.spaces.bits import Bits
from gajax.spaces.choice import *
from gajax.spaces.dicts import *
from gajax.spaces.integers import *
from gajax.spaces.permutation import Permutation
from gajax.spaces.reals import Reals
