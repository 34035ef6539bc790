"""A GA with local search for each family of problems."""

from typing import Any

from gajax.objective import Problem

__all__ = ["memetic"]


def memetic(problem: Problem) -> Any:
    """Islands of a GA with local search, chosen by the problem's family and size."""
    if getattr(problem, "family", None) == "magic":
        from gajax.presets.classic import memetic_magic

        return memetic_magic(problem)
    from gajax.presets import combinatorial

    return combinatorial.memetic(problem)
