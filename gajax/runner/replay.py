"""To be written."""

from typing import Any


def replay(*arguments: object, **options: object) -> Any:
    """To be written."""
