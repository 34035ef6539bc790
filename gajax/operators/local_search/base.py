"""The contract of local search."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from gajax.objective import Problem
from gajax.operators.base import Operator
from gajax.spaces.base import Stored


class LocalSearch(Operator):
    """Improves genomes by small moves. A subclass defines `improve`."""

    def __call__(self, key: Array, genome: Any, problem: Problem) -> Any:
        """One improved genome. One that is not traced is checked first."""
        space = problem.space
        if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(genome)):
            stored = space.from_genes(jax.tree.map(lambda leaf: leaf[None], genome))
        else:
            stored = space.encode(space.batch_of([genome]))
        improved, _ = self.for_problem(problem).improve(key, problem, stored, jnp.int32(0))
        return jax.tree.map(lambda leaf: leaf[0], space.genes(improved))

    def for_problem(self, problem: Problem) -> Any:
        """This operator, ready for `problem`. Refuses a problem that it does not suit."""
        return self.for_space(problem.space)

    def improve(
        self, key: Array, problem: Problem, genomes: Stored, generation: Array
    ) -> tuple[Stored, Array]:
        """The improved genomes, and how many moves were scored for each."""
        raise NotImplementedError
