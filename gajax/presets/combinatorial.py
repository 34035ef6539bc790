"""The memetic GAs for assignment, knapsack, SAT, job shop and a user's own problem."""

from typing import Any

import numpy as np

from gajax.algorithms import GA, Islands
from gajax.algorithms.defaults import default_operators
from gajax.objective import Problem
from gajax.operators import crossover, local_search, mutation, selection, survival


def memetic(problem: Problem) -> Islands:
    """Islands of a GA with the local search for the problem's family, or else a hill climber."""
    recipe = _RECIPES.get(getattr(problem, "family", ""), _any_problem)
    return Islands(recipe(problem), count=4, interval=50)


def _assignment(problem: Problem) -> GA:
    size = problem.space.length
    return GA(
        population_size=10,
        crossover=crossover.Order(),
        mutation=mutation.Swap(),
        survival=survival.DeterministicCrowding(),
        local_search=local_search.TabuSwaps(min(40 * size**3, 1_000_000)),
    )


def _knapsack(problem: Problem) -> GA:
    size = problem.space.length
    return GA(
        population_size=24,
        selection=selection.Tournament(2),
        crossover=crossover.Uniform(),
        mutation=mutation.BitFlip(min(2 / size, 0.25)),
        survival=survival.Plus(unique=True),
        local_search=local_search.GreedyPacking(min(12 * size, 200_000)),
    )


def _satisfiability(problem: Problem) -> GA:
    size = problem.space.length
    return GA(
        population_size=4,
        crossover=crossover.Uniform(),
        mutation=mutation.BitFlip(),
        survival=survival.DeterministicCrowding(),
        local_search=local_search.WalkSat(min(300 * size, 200_000)),
    )


def _job_shop(problem: Problem) -> GA:
    size = problem.space.length
    return GA(
        population_size=10,
        crossover=crossover.Order(),
        mutation=mutation.Swap(),
        survival=survival.DeterministicCrowding(),
        local_search=local_search.CriticalSwaps(min(150 * size, 2_000_000 // size)),
    )


def _any_problem(problem: Problem) -> GA:
    move = default_operators(problem, 16)["mutation"]
    return GA(population_size=16, local_search=local_search.HillClimb(move))


def _steps(wanted: int, cost: int) -> int:
    return int(np.clip(2_000_000 // cost, 1, wanted))


_RECIPES: dict[str, Any] = {
    "qap": _assignment,
    "knapsack": _knapsack,
    "sat": _satisfiability,
    "jobshop": _job_shop,
}
