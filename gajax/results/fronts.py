"""To be written."""

from gajax.results.runs import Runs


class Fronts(Runs):
    """To be written."""
