"""The operators that each space gets when the user names none."""

from typing import Any

from gajax.objective import Problem
from gajax.operators import crossover, mutation, selection, survival
from gajax.operators.crossover.defaults import default_crossover
from gajax.operators.mutation.defaults import default_mutation
from gajax.spaces import Reals, Space
from gajax.spaces.bits import PackedSpace


def default_operators(problem: Problem, population_size: int) -> dict[str, Any]:
    """A selection, a crossover, a mutation and a survival that suit `problem`."""
    space, several = problem.space, bool(problem.objective_names)
    crossovers = space.map_arrays(_crossover_for_fronts if several else default_crossover)
    mutations = space.map_arrays(_mutation_for_fronts if several else default_mutation)
    return {
        "selection": selection.Tournament(4 if several else 6),
        "crossover": crossover.Crossover.accept(crossovers, "crossover"),
        "mutation": mutation.Mutation.accept(mutations, "mutation"),
        "survival": _survival(problem, population_size),
    }


def _survival(problem: Problem, population_size: int) -> survival.Survival:
    # Ranking a pool costs more than breeding bits, and a changing fitness would score it all again.
    is_cheaper = isinstance(problem.space, PackedSpace) or problem.changing
    if is_cheaper and population_size > 1 and not problem.objective_names:
        return survival.Generational(elites=1)
    return survival.Plus(unique=True)


def _crossover_for_fronts(space: Space) -> crossover.Crossover:
    if isinstance(space, Reals):
        return crossover.SimulatedBinary(eta=30, probability=1)
    return default_crossover(space)


def _mutation_for_fronts(space: Space) -> mutation.Mutation:
    return mutation.Polynomial(eta=20) if isinstance(space, Reals) else default_mutation(space)
