"""The public name of `gajax.operators.mutation`."""

from gajax.operators.mutation import *  # noqa: F403
