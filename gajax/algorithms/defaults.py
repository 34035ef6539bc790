"""The operators that each space gets when the user names none."""

from typing import Any

from gajax.objective import Problem
from gajax.operators import crossover, mutation, selection, survival
from gajax.operators.crossover.defaults import default_crossover
from gajax.operators.mutation.defaults import default_mutation
from gajax.spaces import DictSpace


def default_operators(problem: Problem, population_size: int) -> dict[str, Any]:
    """A selection, a crossover, a mutation and a survival that suit `problem`."""
    space, several = problem.space, bool(problem.objective_names)
    elites = min(1, population_size - 1)
    by_field = isinstance(space, DictSpace)
    return {
        "selection": selection.Tournament(2 if several else 3),
        "survival": survival.Plus(unique=True) if several else survival.Generational(elites),
        "crossover": crossover.Crossover.per_field()({}) if by_field else default_crossover(space),
        "mutation": mutation.Mutation.per_field()({}) if by_field else default_mutation(space),
    }
