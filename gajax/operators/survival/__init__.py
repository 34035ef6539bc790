"""Survival: who makes up the next generation."""

from gajax.operators.survival.base import Survival
from gajax.operators.survival.replacement import Generational, Plus

__all__ = ["Generational", "Plus", "Survival"]
