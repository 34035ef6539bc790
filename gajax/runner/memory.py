"""How much memory there is, and how much runs need."""

import math
import os
from typing import Any

import jax


def tree_bytes(tree: Any) -> int:
    """The size of a tree of arrays, or of their shapes."""
    return sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))


def host_bytes() -> float:
    """The machine's memory. Windows does not say, and nothing is refused there."""
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def device_bytes(device: Any) -> float:
    """The memory that JAX may use on a device."""
    return (device.memory_stats() or {}).get("bytes_limit", host_bytes())


def require(needed: float, available: float, what: str, advice: str) -> None:
    """Refuse `what` if it cannot fit."""
    if needed > available:
        raise ValueError(
            f"{what} would take {needed / 1e9:,.1f} GB, but there are {available / 1e9:,.1f} GB. "
            + advice
        )
