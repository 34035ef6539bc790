"""The public name of `gajax.operators.selection`."""

from gajax.operators.selection import *  # noqa: F403
