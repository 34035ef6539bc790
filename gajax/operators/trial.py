"""Find the mistakes of a user's mutation or crossover, and name the operator."""

from typing import Any

import jax
import jax.numpy as jnp

from gajax import randomness
from gajax.settings.schedules import at_generation
from gajax.settings.tracing import call_fresh
from gajax.spaces import Permutation, Space
from gajax.spaces.base import Stored

_TRIALS = 64


def mended(operator: Any, space: Space, genes: Any, parents: Stored) -> Stored:
    """`space.mend` for what `operator` returned."""
    try:
        return space.mend(genes, parents)
    except (TypeError, ValueError) as error:
        raise type(error)(f"The operator {operator} must return genomes. {error}") from None


def try_out(operator: Any, space: Space, parents: int) -> None:
    """Refuse an operator that breaks the permutations of a few sampled genomes.

    A run would put the parent in the place of each broken child, and so hide the mistake.
    """
    is_ordered = space.map_arrays(lambda field: isinstance(field, Permutation))
    under_jit = isinstance(jnp.zeros(()), jax.core.Tracer)
    if under_jit or not any(jax.tree.leaves(is_ordered)):
        return

    def offspring(operator: Any, space: Space) -> Any:
        *sampling, drawing = randomness.split(jnp.zeros(2, jnp.uint32), parents + 1)
        genomes = [space.sample(key, _TRIALS) for key in sampling]
        operator = at_generation(operator, jnp.int32(1))
        genes = operator.users_genes(operator.draw(drawing, space, _TRIALS), space, *genomes)
        mended(operator, space, genes, genomes[0])
        return genes

    genes = call_fresh(offspring)(operator, space)
    if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(genes)):
        return
    try:
        space.map_arrays(
            lambda field, rows: isinstance(field, Permutation) and field.admit(rows), genes
        )
    except ValueError as error:
        raise ValueError(
            f"The operator {operator} must return permutations, but did not when it was tried "
            f"on {_TRIALS} sampled genomes. {error}"
        ) from None
