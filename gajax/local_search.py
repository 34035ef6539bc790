"""The public name of `gajax.operators.local_search`."""

from gajax.operators.local_search import *  # noqa: F403
