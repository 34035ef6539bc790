"""The loop over generations, for one run: when it stops and what it records."""

from gajax.loop.job import Job
from gajax.loop.scanning import Outcome, evolve
from gajax.loop.snapshot import Snapshot

__all__ = ["Job", "Outcome", "Snapshot", "evolve"]
