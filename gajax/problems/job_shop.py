"""Moved to `scheduling`."""

from gajax.problems.scheduling import job_shop, parse, resembles

__all__ = ["job_shop"]
