"""Searches that take one small step after another, at the speed of compiled scalar code."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata


def each_row(search: Callable[[Any, Any], Any], rows: Any, shared: Any) -> Any:
    """`search(row, shared)` for each row, stacked.

    On a CPU the rows take turns, and each search is one kernel. So `search` must close over no
    traced value, and must not sort or scatter: use `read` and `write`.
    """
    if jax.default_backend() != "cpu":
        return jax.vmap(search, (0, None))(rows, shared)

    def one_kernel(row: Any, shared: Any) -> Any:
        with set_xla_metadata(xla_cpu_small_call="true", inlineable="false"):
            return compiled(row, shared)

    # Under `vmap`, runs take turns too: in lockstep, each `write` would become a scatter.
    @jax.custom_batching.sequential_vmap
    def in_turn(rows: Any, shared: Any) -> Any:
        return lax.map(lambda row: one_kernel(row, shared), rows)

    compiled = jax.jit(lambda row, shared: search(row, shared))
    return in_turn(rows, shared)


def read(array: Array, index: Any) -> Array:
    """`array[index]` for one index, which must be in range."""
    return lax.dynamic_index_in_dim(array, index, 0, False, allow_negative_indices=False)


def write(array: Array, index: Any, value: Any) -> Array:
    """`array` with `value` at one index, which must be in range."""
    value = jnp.asarray(value).astype(array.dtype)
    return lax.dynamic_update_index_in_dim(array, value, index, 0, allow_negative_indices=False)
