"""Run an operator on single genomes, outside a GA and perhaps with no space given."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gajax.operators.base import Operator
from gajax.settings import fields
from gajax.spaces import ArraySpace, Bits, Integers, Permutation, Reals, as_space
from gajax.spaces.base import Stored
from gajax.spaces.bits import PackedSpace


class Unbounded(ArraySpace):
    """The space of an array about which only its shape is known."""

    shape: tuple[int, ...] = fields.shape()
    dtype: Any = fields.field(fields.unchecked, "static", np.float32)

    @property
    def genome_shape(self) -> tuple[int, ...]:
        return self.shape

    @property
    def bounds(self) -> tuple[Array, Array]:
        """There are none."""
        raise TypeError("With these settings the operator needs the genes' bounds: pass space=")

    @property
    def limits(self) -> tuple[Array, Array]:
        """The ends of the dtype."""
        ends = (-(2**31), 2**31 - 1) if self.dtype == np.int32 else (-np.inf, np.inf)
        return jnp.full((1, 1), ends[0], self.dtype), jnp.full((1, 1), ends[1], self.dtype)

    def clip(self, stored: Array) -> Array:
        """Nothing is out of bounds."""
        return stored

    def from_genes(self, genes: Any) -> Array:
        return self._flat(genes)

    def mend(self, genes: Any, parents: Array) -> Array:
        return self._flat(genes)


def on_genomes(
    operator: Operator,
    act: Callable[[Any, Any, Stored], Stored],
    genomes: list[Any],
    space: Any,
) -> list[Any]:
    """Store `genomes` as one batch, `act(operator, space, batch)` on it, and give genomes back."""
    if space is not None:
        space = as_space(space, "space")
        stack = lambda _, *rows: jnp.array(rows)  # noqa: E731
        batch = space.map_arrays(stack, *genomes)
        made = space.genes(act(operator.for_space(space), space, space.from_genes(batch)))
        return [jax.tree.map(lambda leaf, i=i: leaf[i], made) for i in range(len(genomes))]

    if isinstance(genomes[0], Mapping):
        raise TypeError("For a genome that is a dict, the operator needs its space: pass space=")
    arrays = jnp.stack([jnp.asarray(genome) for genome in genomes])
    shape = arrays.shape[1:]
    if operator.suits == (Permutation,):
        # Any distinct labels will do, such as a textbook's 1 to 9.
        labels = jnp.sort(arrays[0].ravel())
        space = Permutation(len(labels), shape=shape)
        made = act(operator, space, space.from_genes(jnp.searchsorted(labels, arrays)))
        return list(labels[space.genes(made)])
    if Reals in operator.suits and not jnp.issubdtype(arrays.dtype, jnp.floating):
        arrays = arrays.astype(jnp.float32)
    genes = arrays.astype(jnp.int32) if operator.suits == (Integers,) else arrays
    packed = operator.suits == (PackedSpace,) or genes.dtype == bool
    space = Bits(shape) if packed else Unbounded(shape, genes.dtype)
    return list(space.genes(act(operator, space, space.from_genes(genes))).astype(arrays.dtype))
