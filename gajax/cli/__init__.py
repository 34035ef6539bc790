"""The `gajax` command."""

from gajax.cli.commands import main

__all__ = ["main"]
