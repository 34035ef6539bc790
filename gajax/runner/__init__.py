"""Many runs at once: sweeps, tiles, devices, chunks and checkpoints."""

from gajax.runner.progress import Progress
from gajax.runner.run import run
from gajax.runner.scheduler import Interrupted

__all__ = ["Interrupted", "Progress", "run"]
