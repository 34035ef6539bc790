"""To be written."""

from gajax.results.runs import Runs


class Tables(Runs):
    """To be written."""
