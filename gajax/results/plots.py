"""To be written."""

from gajax.results.runs import Runs


class Plots(Runs):
    """To be written."""
