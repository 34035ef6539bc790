"""A GA with local search for each family of problems."""

from typing import Any

from gajax.algorithms import GA, Islands
from gajax.objective import Problem
from gajax.operators import crossover, local_search, survival
from gajax.presets import classic, combinatorial

__all__ = ["memetic"]


def memetic(problem: Problem) -> Any:
    """Islands of a GA with local search, chosen by the problem's family and size alone."""
    if not isinstance(problem, Problem):
        raise TypeError(f"memetic needs a gx.Problem, such as problems.read(path); got {problem!r}")
    family = getattr(problem, "family", None)
    if family == "tsp":
        return _tours(problem.space.length)
    return classic.memetic_magic(problem) if family == "magic" else combinatorial.memetic(problem)


def _tours(cities: int) -> Islands:
    ga = GA(
        population_size=8,
        crossover=crossover.Order(),
        mutation=None,
        survival=survival.DeterministicCrowding(),
        local_search=local_search.ThreeOpt(kicks=cities // 4),
    )
    return Islands(ga, count=4, interval=50)
