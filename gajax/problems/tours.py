"""The travelling salesman."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gajax.kernels import materialize, take
from gajax.objective import Problem
from gajax.spaces import Permutation

__all__ = ["tsp"]


def tsp(distances: Any) -> Problem:
    """Minimise the length of a closed tour, where `distances[a, b]` is the way from `a` to `b`.

    Whole-number distances give exact lengths.

    >>> gx.problems.tsp([[0, 1, 9], [9, 0, 2], [3, 9, 0]]).evaluate([0, 1, 2]).item()
    6
    """
    matrix = np.array(distances)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or matrix.dtype.kind not in "iuf":
        raise ValueError(f"distances must be a square matrix of numbers; got shape {matrix.shape}")
    np.fill_diagonal(matrix, 0)
    if np.isnan(matrix).any():
        raise ValueError(f"distances{np.argwhere(np.isnan(matrix))[0].tolist()} is NaN")
    if matrix.dtype.kind != "f":
        dtype = jax.dtypes.canonicalize_dtype(np.int64)
        longest = np.abs(matrix.astype(float)).max(1).sum()
        if longest > np.iinfo(dtype).max:
            raise ValueError(
                f"A tour could be {longest:.0f} long, which overflows {dtype}; "
                "scale the distances down, give them as floats, or set jax_enable_x64"
            )
        matrix = matrix.astype(dtype)
    space = Permutation(len(matrix))
    return Problem(space, minimize=_tour_length, data=matrix, stored=True, name="tsp")


def _tour_length(tour: Array, data: Array) -> Array:
    following = materialize(jnp.roll(tour, -1))
    return take(
        data.ravel(), tour.astype(jnp.int32) * len(data) + following.astype(jnp.int32)
    ).sum()
