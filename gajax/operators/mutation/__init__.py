"""Mutation: a random change to one genome."""

from gajax.operators.mutation.base import Mutation
from gajax.operators.mutation.close_swap import *
from gajax.operators.mutation.combinators import *
from gajax.operators.mutation.genes import BitFlip, Gaussian
from gajax.operators.mutation.moving import *
from gajax.operators.mutation.numeric import *
from gajax.operators.mutation.rearranging import Inversion, Swap
