"""The genetic algorithm: select, cross, mutate, evaluate, survive."""

from typing import Any, Self

import jax
import jax.numpy as jnp
from jax import Array

from gajax import randomness
from gajax.algorithms.base import Algorithm
from gajax.algorithms.defaults import default_operators
from gajax.algorithms.state import Brood, State
from gajax.kernels import join, materialize, row_count, take
from gajax.objective import Evaluation, Population, Problem
from gajax.operators.crossover import Crossover
from gajax.operators.local_search import LocalSearch
from gajax.operators.mutation import Mutation
from gajax.operators.scaling import Scaling
from gajax.operators.selection import Selection
from gajax.operators.survival import Survival
from gajax.settings import AUTO, fields
from gajax.spaces.base import Stored

MOST_GENES = 2**31 - 1
"""The limit on the genes of one population: they are indexed in 32 bits."""


class GA(Algorithm):
    """A genetic algorithm. An operator that is left out gets the default for the problem's space.

    Args:
        population_size: How many members each generation has.
        selection: Picks the parents.
        crossover: Crosses each pair, or `None`.
        mutation: Changes each child, or `None`.
        survival: Makes the next generation from parents and children.
        scaling: Reshapes the scores that selection sees.
        local_search: Improves each child before it is scored.

    >>> gx.GA(population_size=50, mutation=gx.mutation.BitFlip(rate=0.01))
    GA(population_size=50, mutation=BitFlip(rate=0.01))
    """

    population_size: int = fields.count(100)
    selection: Any = fields.part(Selection.accept, AUTO)
    crossover: Any = fields.part(Crossover.accept, AUTO, optional=True)
    mutation: Any = fields.part(Mutation.accept, AUTO, optional=True)
    survival: Any = fields.part(Survival.accept, AUTO)
    scaling: Any = fields.part(Scaling.accept, None)
    local_search: Any = fields.part(LocalSearch.accept, None)

    def breed(self, key: Array, problem: Problem, state: State) -> Brood:
        selecting, crossing, mutating, finishing = randomness.split(key, 4)
        population, space = state.population, problem.space
        count = self.survival.brood_size(self.population_size)
        pairs = max(-(-count // 2), 1)

        parents = self._select(selecting, problem, population, 2 * pairs)
        mates = parents if self.crossover is None else materialize(jnp.roll(parents, pairs))
        children = take(population.genomes, parents)
        if self.crossover is not None:
            children = self.crossover.cross(
                crossing, space, children, take(population.genomes, mates)
            )
        if self.mutation is not None:
            children = self.mutation.mutate(mutating, space, children)

        brood = self._finish(finishing, problem, children, state.generation + 1)
        brood = _rows(brood._replace(parents=jnp.stack([parents, mates], 1)), slice(count))
        if not problem.changing:
            return brood
        # An old score may have been luck, or may no longer hold: standing parents are scored again.
        standing = self._standing(population)
        return brood._replace(
            genomes=join(standing.genomes, brood.genomes),
            parents=join(standing.parents, brood.parents),
        )

    def survive(
        self, key: Array, problem: Problem, state: State, brood: Brood, evaluation: Evaluation
    ) -> tuple[Population, Any]:
        pool = Population(brood.genomes, evaluation, parents=brood.parents)
        if not problem.changing:
            pool = join(self._standing(state.population), pool)
        return self.survival.survivors(key, problem, pool, self.population_size), None

    def found(self, key: Array, problem: Problem, genomes: Stored) -> Brood:
        brood = self._finish(key, problem, genomes, jnp.int32(0))
        return brood._replace(parents=jnp.full((row_count(genomes), 2), -1, jnp.int32))

    def settle(
        self, problem: Problem, brood: Brood, evaluation: Evaluation
    ) -> tuple[Population, Any]:
        scores = problem.rank(evaluation)
        return Population(brood.genomes, evaluation, scores, parents=brood.parents), None

    @property
    def size(self) -> int:
        return self.population_size

    def check(self) -> None:
        if self.survival is not AUTO:
            self.survival.brood_size(self.population_size)

    def for_problem(self, problem: Problem) -> Self:
        roles = ("selection", "crossover", "mutation", "survival")
        chosen = {role: getattr(self, role) for role in roles}
        if any(operator is AUTO for operator in chosen.values()):
            defaults = default_operators(problem, self.population_size)
            chosen = {role: defaults[role] if op is AUTO else op for role, op in chosen.items()}
        ready = {role: op and op.for_space(problem.space) for role, op in chosen.items()}
        bred = max(self.population_size, ready["survival"].brood_size(self.population_size)) + 1
        if bred * problem.space.length > MOST_GENES:
            raise ValueError(
                f"A population may hold {MOST_GENES:,} genes; {bred - 1:,} genomes of "
                f"{problem.space.length:,} genes are {(bred - 1) * problem.space.length:,}"
            )
        local_search = self.local_search and self.local_search.for_problem(problem)
        return self.replace_unchecked(**ready, local_search=local_search)

    def _select(self, key: Array, problem: Problem, population: Population, count: int) -> Array:
        if self.scaling is not None:
            population = population._replace(scores=self.scaling(population.scores))
        return self.survival.parents(key, problem, population, count, self.selection)

    def _finish(self, key: Array, problem: Problem, genomes: Stored, generation: Array) -> Brood:
        repairing, searching = randomness.split(key)
        genomes = problem.repaired(repairing, genomes, generation)
        if self.local_search is None:
            return Brood(materialize(genomes))
        genomes, moves = self.local_search.improve(searching, problem, genomes, generation)
        return Brood(genomes, moves=moves)

    def _standing(self, population: Population) -> Population:
        places = self.survival.standing(population.scores)
        standing = take(population._replace(scores=None, parents=None), places)
        return standing._replace(parents=jnp.stack([places, places], 1))


def _rows(brood: Brood, rows: slice) -> Brood:
    return jax.tree.map(lambda leaf: leaf[rows], brood)
