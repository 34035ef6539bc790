"""Selection: who becomes a parent."""

from gajax.operators.selection.base import Selection
from gajax.operators.selection.lexicase import Lexicase
from gajax.operators.selection.ranking import ExponentialRank, LinearRank, Truncation
from gajax.operators.selection.tournament import Tournament
from gajax.operators.selection.wheel import Boltzmann, Roulette, StochasticUniversal

__all__ = [
    "Boltzmann",
    "ExponentialRank",
    "Lexicase",
    "LinearRank",
    "Roulette",
    "Selection",
    "StochasticUniversal",
    "Tournament",
    "Truncation",
]
