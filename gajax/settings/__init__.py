"""Frozen, checked pytrees of settings, and the things that stand in for a setting."""

from gajax.settings import fields
from gajax.settings.base import Settings
from gajax.settings.functions import Function
from gajax.settings.placeholders import AUTO, Sweep

__all__ = ["AUTO", "Function", "Settings", "Sweep", "fields"]
