"""Selection: who becomes a parent."""

from gajax.operators.selection.base import Selection
from gajax.operators.selection.tournament import Tournament
from gajax.operators.selection.wheel import Roulette

__all__ = ["Roulette", "Selection", "Tournament"]
