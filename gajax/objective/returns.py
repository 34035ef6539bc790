"""Turn what a user's function returned for one genome into arrays, or say what is wrong."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


def as_number(value: Any, source: str, xp: Any = jnp) -> Array:
    """One real number. Shape `(1,)` and a tuple of one count as that."""
    number = _as_array(value, source, "one number", xp)
    if number.size != 1:
        raise ValueError(
            f"{source} must return one number for a genome; got shape {number.shape}. Declare "
            "several objectives with objectives=, or terms to add up with parts=True."
        )
    return number.reshape(())


def as_objectives(value: Any, names: tuple[str, ...], source: str, xp: Any = jnp) -> Array:
    """A dict of the named objectives, as a vector in the order of `names`."""
    if not isinstance(value, dict) or value.keys() != set(names):
        got = f"the names {list(value)}" if isinstance(value, dict) else type(value).__name__
        raise ValueError(f"{source} must return a dict with the names {list(names)}; got {got}")
    numbers = [as_number(value[name], f"{source}[{name!r}]", xp) for name in names]
    dtypes = {number.dtype for number in numbers}
    with jax.numpy_dtype_promotion("standard"):
        common = xp.result_type(*numbers)
        if len(dtypes) > 1 and jnp.issubdtype(common, jnp.floating):
            common = xp.promote_types(common, xp.float32)
        elif not all(np.can_cast(dtype, common) for dtype in dtypes):
            raise TypeError(
                f"{source} returns {sorted(map(str, dtypes))}, which no dtype holds together; "
                "cast the objectives to one"
            )
    return xp.stack([number.astype(common) for number in numbers])


def as_parts(value: Any, source: str, xp: Any = jnp) -> tuple[Array, Any]:
    """The sum of some terms, and the terms: a vector, or a dict of numbers."""
    if not isinstance(value, dict):
        terms = _as_array(value, source, "a vector or a dict of numbers", xp).ravel()
        return terms.sum(), terms
    parts = {name: as_number(part, f"{source}[{name!r}]", xp) for name, part in value.items()}
    with jax.numpy_dtype_promotion("standard"):
        return xp.asarray(sum(parts.values())), parts


def as_violation(value: Any, source: str, xp: Any = jnp) -> Array:
    """The total by which values that should be at most zero exceed it. NaN is infinite."""
    values = jax.tree.leaves(value) or [None]
    arrays = [_as_array(one, source, "numbers that are at most 0 if met", xp) for one in values]
    if any(array.dtype == bool for array in arrays):
        raise TypeError(
            f"{source} must return numbers that are at most 0 if met, such as weight - limit; "
            "got True or False"
        )
    total = sum(xp.maximum(array, 0).astype(xp.float32).sum() for array in arrays)
    return xp.where(xp.isnan(total), xp.inf, total)


def _as_array(value: Any, source: str, wanted: str, xp: Any) -> Array:
    if value is not None and not isinstance(value, dict | str | bytes):
        array = xp.asarray(value)
        if array.dtype.kind in "biufV":
            # The cast drops a weak type, which would otherwise change inside a loop.
            return array.astype(array.dtype)
    raise TypeError(f"{source} must return {wanted}; got {value!r}")
