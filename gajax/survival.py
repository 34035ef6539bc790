"""The public name of `gajax.operators.survival`."""

from gajax.operators.survival import *  # noqa: F403
