"""Crossover: two children from two parents."""

from gajax.operators.crossover.base import Crossover
from gajax.operators.crossover.combinators import *
from gajax.operators.crossover.masks import KPoint, OnePoint, Uniform
from gajax.operators.crossover.numeric import *
from gajax.operators.crossover.order import Order
from gajax.operators.crossover.permutations import *
