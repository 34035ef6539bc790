"""A GA with local search for each family of problems."""

from gajax.algorithms import GA, Islands
from gajax.objective import Problem
from gajax.operators import crossover, local_search, survival
from gajax.presets import classic, combinatorial


def memetic(problem: Problem) -> Islands:
    """Islands of a GA with local search, chosen by the problem's family and size alone.

    Each built-in family has a search that knows its moves; any other problem gets a hill climber.
    `gx.run` spreads the islands of even one seed over the cores.

    >>> square = gx.problems.tsp_from_coordinates([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> type(gx.presets.memetic(square).ga.local_search).__name__
    'ThreeOpt'
    """
    if not isinstance(problem, Problem):
        raise TypeError(f"memetic needs a gx.Problem, such as problems.read(path); got {problem!r}")
    family = getattr(problem, "family", None)
    if family == "tsp":
        return _tours(problem.space.length)
    return classic.memetic_magic(problem) if family == "magic" else combinatorial.memetic(problem)


def _tours(cities: int) -> Islands:
    """A small instance needs variety to reach its optimum, and a large one needs depth."""
    small = cities <= 300
    ga = GA(
        population_size=8 if small else 4 if cities <= 2000 else 2,
        crossover=crossover.Order(),
        mutation=None,  # The kicks are the mutation.
        survival=survival.DeterministicCrowding(),
        local_search=local_search.ThreeOpt(kicks=min(cities, 500)),
    )
    return Islands(ga, count=4, interval=50 if small else 10)
