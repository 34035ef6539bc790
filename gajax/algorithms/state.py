"""What an algorithm carries from one generation to the next."""

from typing import Any, NamedTuple

from jax import Array

from gajax.algorithms import counters
from gajax.objective import Population
from gajax.spaces.base import Stored


class Brood(NamedTuple):
    """Genomes that await their fitness."""

    genomes: Stored
    parents: Any = None
    """For each, two places in the population that bred it."""
    traits: Any = None
    moves: Any = None
    """For each, how many moves local search scored."""


class State(NamedTuple):
    """One run. Before its first `tell`, `generation` is -1 and there is no population."""

    key: Array
    """The run's key, as two words. It never changes: draws come from it and the generation."""
    generation: Array
    population: Any
    best: Any
    """The best member ever scored; with several objectives, the best value of each."""
    best_generation: Array
    """When `best` last improved."""
    evaluation_count: Array
    nan_count: Array
    move_count: Array
    memory: Any
    """What the algorithm and its operators remember."""
    brood: Brood | None = None
    """What `ask` handed out, until `tell`."""

    @property
    def evaluations(self) -> int:
        """How many genomes have been scored. Not for traced code."""
        return int(counters.to_int(self.evaluation_count))

    def without_lineage(self) -> "State":
        """The state as it is carried, without the notes on who bred whom."""
        population: Population = self.population
        return self._replace(population=population._replace(parents=None), brood=None)
