"""Genetic algorithms, as pure functions of a state."""

from gajax.algorithms.base import Algorithm
from gajax.algorithms.ga import GA
from gajax.algorithms.state import Brood, State

__all__ = ["GA", "Algorithm", "Brood", "State"]
