"""The memetic GAs for assignment, knapsack, SAT, job shop and a user's own problem.

Budgets grow with the size and are capped, so that a generation stays short.
"""

from gajax.algorithms import GA, Islands
from gajax.objective import Problem
from gajax.operators import crossover, local_search, mutation, selection, survival


def memetic(problem: Problem) -> Islands:
    """Islands of a GA with the local search for the problem's family, or else a hill climber."""
    recipe = _RECIPES.get(getattr(problem, "family", ""), _any_problem)
    ga = recipe(problem.space.length)
    return Islands(ga, count=4, interval=50)


def _assignment(facilities: int) -> GA:
    return GA(
        # Each search starts with a product of two matrices.
        population_size=10 if facilities <= 256 else 2,
        crossover=crossover.PartiallyMapped(),
        mutation=mutation.Swap(),
        survival=survival.DeterministicCrowding(),
        local_search=local_search.TabuSwaps(min(25 * facilities**3, 1_000_000)),
        restart_after=40,
    )


def _knapsack(items: int) -> GA:
    return GA(
        population_size=24 if items <= 20_000 else 6,
        selection=selection.Tournament(2),
        crossover=crossover.Uniform(),
        mutation=mutation.BitFlip(min(2 / items, 0.25)),
        survival=survival.Plus(unique=True),
        local_search=local_search.GreedyPacking(min(12 * items, 100_000)),
    )


def _satisfiability(variables: int) -> GA:
    return GA(
        population_size=4,
        crossover=crossover.Uniform(),
        mutation=mutation.BitFlip(),
        survival=survival.DeterministicCrowding(),
        local_search=local_search.WalkSat(min(400 * variables, 300_000)),
    )


def _job_shop(operations: int) -> GA:
    return GA(
        population_size=10,
        crossover=crossover.Order(),
        mutation=mutation.Swap(),
        survival=survival.DeterministicCrowding(),
        # Every step times all the operations again.
        local_search=local_search.CriticalSwaps(min(150 * operations, 4_000_000 // operations)),
    )


def _any_problem(genes: int) -> GA:
    return GA(population_size=24, local_search=local_search.HillClimb(budget=min(genes, 50)))


_RECIPES = {
    "qap": _assignment,
    "knapsack": _knapsack,
    "sat": _satisfiability,
    "jobshop": _job_shop,
}
