"""What runs found: labelled arrays, statistics, files and plots."""

from gajax.results.result import Result

__all__ = ["Result"]
