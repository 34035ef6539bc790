"""Read and change nested settings by path."""

import hashlib
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from gajax.settings.base import Path, Settings, children, walk
from gajax.settings.fields import Range

# Wrappers that users do not think of as a level: `mutation.rate`, not `algorithm.ga.mutation.rate`.
_UNSPOKEN = ("problem", "algorithm", "ga")


def path_name(path: Path) -> str:
    """The dotted name by which users know a setting."""
    while len(path) > 1 and path[0] in _UNSPOKEN:
        path = path[1:]
    return ".".join(str(name) for name in path if name != "by_field")


def value_at(node: Any, path: Path) -> Any:
    """The value at `path`."""
    for name in path:
        node = getattr(node, name) if isinstance(node, Settings) else node[name]
    return node


def range_at(node: Any, path: Path) -> Range | None:
    """The range of the setting at `path`, if it is a traced number."""
    owner = value_at(node, path[:-1]) if path else None
    accept = owner.rules[path[-1]].accept if isinstance(owner, Settings) else None
    return accept if isinstance(accept, Range) else None


def substitute(node: Any, changes: Mapping[Path, Any], checked: bool = True) -> Any:
    """A copy of `node` with new values at the given paths, all made at once."""
    if () in changes:
        return changes[()]
    if not changes:
        return node
    parts = dict(children(node))
    new = {
        name: substitute(
            parts[name], {path[1:]: v for path, v in changes.items() if path[0] == name}, checked
        )
        for name in {path[0] for path in changes}
    }
    if isinstance(node, Settings):
        return node.replace(**new) if checked else node.replace_unchecked(**new)
    parts |= new
    if isinstance(node, dict):
        return parts
    return node._make(parts.values()) if hasattr(node, "_make") else type(node)(parts.values())


def describe(node: Any) -> dict[str, Any]:
    """Every setting by name, as JSON values. Functions give their name, large arrays a digest."""
    described: dict[Path, Any] = {}
    for path, value in walk(node):
        is_shape = isinstance(value, tuple) and value and all(type(n) is int for n in value)
        if is_shape:
            described[path] = list(value)
        elif not isinstance(value, dict | list | tuple) and not _in_shape(described, path):
            described[path] = _describe_one(value)
    return {path_name(path): value for path, value in described.items() if path}


def _in_shape(described: dict[Path, Any], path: Path) -> bool:
    return isinstance(described.get(path[:-1]), list)


def _describe_one(value: Any) -> Any:
    if isinstance(value, Settings):
        return type(value).__name__
    if isinstance(value, np.generic | np.ndarray | jax.Array) and value.dtype != object:
        array = np.asarray(value)
        if array.ndim:
            digest = hashlib.sha256(np.ascontiguousarray(array).view(np.uint8)).hexdigest()[:16]
            return f"{array.dtype}{list(array.shape)} {digest}"
        value = float(str(array)) if array.dtype.kind == "f" else array.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    # A default repr holds an address, which would differ in the next process.
    text = repr(value)
    return getattr(value, "__name__", type(value).__name__) if " at 0x" in text else text
