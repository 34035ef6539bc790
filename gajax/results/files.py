"""To be written."""

from gajax.results.runs import Runs


class Files(Runs):
    """To be written."""
