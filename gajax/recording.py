"""The public name of the recorders."""

from gajax.loop.recording import *  # noqa: F403
from gajax.loop.schema_tracking import *  # noqa: F403
