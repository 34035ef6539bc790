"""The public name of `gajax.operators.scaling`."""

from gajax.operators.scaling import *  # noqa: F403
