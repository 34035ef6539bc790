"""To be written."""

from gajax.results.runs import Runs


class Display(Runs):
    """To be written."""
