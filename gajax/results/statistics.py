"""To be written."""

from gajax.results.runs import Runs


class Statistics(Runs):
    """To be written."""
