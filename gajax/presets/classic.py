"""The GAs of the source article: the simple GA, and the one for magic squares."""

from typing import Any

from gajax.algorithms import GA
from gajax.operators import crossover, mutation, selection, survival

__all__ = ["simple_ga"]


def simple_ga(
    population_size: int = 100,
    crossover_probability: float = 0.6,
    mutation_rate: float = 0.001,
    scaling: Any = None,
) -> GA:
    """The simple GA on bits: roulette, one-point crossover, bit flips and no elites.

    It is the algorithm of Holland (1975) and Goldberg (1989), to which the schema theorem applies.
    Every argument takes a `Sweep`, and the two probabilities take schedules.

    Args:
        population_size: P, how many members each generation has.
        crossover_probability: Pc, the chance that a pair of parents is crossed.
        mutation_rate: Pm, the chance that a bit is flipped.
        scaling: How fitness is reshaped for the wheel. By default it is not.

    >>> gx.presets.simple_ga(mutation_rate=gx.Sweep([0.001, 0.01])).mutation
    BitFlip(rate=Sweep([0.001, 0.01]))
    """
    return GA(
        population_size=population_size,
        selection=selection.Roulette(),
        crossover=crossover.OnePoint(probability=crossover_probability),
        mutation=mutation.BitFlip(rate=mutation_rate),
        survival=survival.Generational(elites=0),
        scaling=scaling,
    )
