"""The operators that each space gets when the user names none."""

from typing import Any

from gajax.objective import Problem
from gajax.operators import crossover, mutation, selection, survival
from gajax.spaces import Choice, Integers, Permutation, Reals, Space
from gajax.spaces.bits import PackedSpace


def default_operators(problem: Problem, population_size: int) -> dict[str, Any]:
    """A selection, a crossover, a mutation and a survival that suit `problem`."""
    elites = min(1, population_size - 1)
    return {
        "selection": selection.Tournament(3),
        "survival": survival.Plus() if problem.objective_names else survival.Generational(elites),
        **_variation(problem.space),
    }


def _variation(space: Space) -> dict[str, Any]:
    if isinstance(space, PackedSpace):
        return {"crossover": crossover.Uniform(), "mutation": mutation.BitFlip()}
    if isinstance(space, Reals):
        return {"crossover": crossover.Uniform(), "mutation": mutation.Gaussian()}
    if isinstance(space, Integers):
        return {"crossover": crossover.Uniform(), "mutation": mutation.Creep()}
    if isinstance(space, Choice):
        return {"crossover": crossover.Uniform(), "mutation": mutation.UniformReset(different=True)}
    if isinstance(space, Permutation):
        return {"crossover": crossover.Order(), "mutation": mutation.Inversion(0.5)}
    raise TypeError(f"{space} has no default operators; give the GA a crossover and a mutation")
