"""Genetic algorithms, as pure functions of a state."""

from gajax.algorithms.base import Algorithm
from gajax.algorithms.ga import GA
from gajax.algorithms.islands import Islands
from gajax.algorithms.per_island import PerIsland
from gajax.algorithms.state import Brood, State

__all__ = ["GA", "Algorithm", "Brood", "Islands", "PerIsland", "State"]
