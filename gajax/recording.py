"""The public name of `gajax.loop.recording`."""

from gajax.loop.recording import *  # noqa: F403
