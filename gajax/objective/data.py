"""A problem's instance data, as arrays that JAX holds without loss."""

from typing import Any

import jax
import numpy as np

from gajax.settings import Settings, Sweep


def as_arrays(data: Any, name: str = "data") -> Any:
    """`data` with each number and list of numbers as an array of a dtype that JAX keeps."""

    def convert(path: Any, leaf: Any) -> Any:
        if isinstance(leaf, jax.Array | Settings | Sweep):
            return leaf
        return as_array(leaf, name + jax.tree_util.keystr(path))

    return jax.tree.map_with_path(convert, data, is_leaf=_is_leaf)


def as_array(value: Any, name: str) -> np.ndarray:
    """`value` in JAX's default widths. Numbers that would wrap or overflow are refused."""
    array = np.asarray(value)
    if array.dtype.kind not in "biufcV":
        raise TypeError(
            f"{name} must hold numbers, since JAX traces it; got {value!r}. For other values, "
            "close over them, or pass python=True."
        )
    with np.errstate(over="ignore"):
        narrow = array.astype(jax.dtypes.canonicalize_dtype(array.dtype), copy=False)
    if narrow is not array:
        lost = narrow != array if array.dtype.kind in "iu" else np.isinf(narrow) > np.isinf(array)
        if lost.any():
            raise ValueError(
                f"{name} holds {array[lost].flat[0]}, which {narrow.dtype} cannot; "
                "scale it down, or set jax_enable_x64"
            )
    return narrow


def _is_leaf(node: Any) -> bool:
    if isinstance(node, list):
        return all(isinstance(item, int | float | np.generic) for item in jax.tree.leaves(node))
    return isinstance(node, Settings)
