"""The public name of `gajax.settings.schedules`."""

from gajax.settings.schedules import *  # noqa: F403
