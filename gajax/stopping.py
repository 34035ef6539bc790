"""The public name of `gajax.loop.stopping`."""

from gajax.loop.stopping import *  # noqa: F403
