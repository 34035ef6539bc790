"""The contract of local search."""

from typing import Any

from jax import Array

from gajax.objective import Problem
from gajax.operators.base import Operator
from gajax.spaces.base import Stored


class LocalSearch(Operator):
    """Improves genomes by small moves."""

    def for_problem(self, problem: Problem) -> Any:
        """This operator, ready for `problem`. Refuses a problem that it does not suit."""
        return self.for_space(problem.space)

    def improve(
        self, key: Array, problem: Problem, genomes: Stored, generation: Array
    ) -> tuple[Stored, Array]:
        """The improved genomes, and how many moves were scored for each."""
        raise NotImplementedError
