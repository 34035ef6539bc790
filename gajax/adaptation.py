"""The public name of `gajax.operators.adaptation`."""

from gajax.operators.adaptation import *  # noqa: F403
