"""The labelled axes of a sweep."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Axis:
    """A swept setting, several that vary together, or the seeds. Labels are JSON values."""

    name: str
    labels: Any
    """A list, or an array of seeds."""
    members: dict[str, list[Any]] = field(default_factory=dict)
    """The settings that vary along the axis, with a label for each of their values."""

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """The labels of the axis and of each member: numbers if they all are, or else objects."""
        named = {self.name: self.labels, **self.members}
        return {name: _as_array(labels) for name, labels in named.items()}

    def find(self, name: str, label: Any, among: np.ndarray) -> int:
        """The position, `among` those still selected, at which `name` has `label`."""
        labels = self.labels if name == self.name else self.members[name]
        if isinstance(labels, np.ndarray):
            found = among[labels[among] == label].tolist()
        else:
            found = [at for at in among.tolist() if labels[at] == label]
            found = found or [at for at in among.tolist() if _nearly(labels[at], label)]
        if len(found) != 1:
            shown = [np.asarray(labels[at]).item() for at in among[:12].tolist()]
            more = ", ..." if len(among) > 12 else ""
            problem = "is at several places" if found else "is not among"
            raise KeyError(f"{name}={label!r} {problem} {str(shown)[:-1]}{more}]")
        return found[0]


def _as_array(labels: Any) -> np.ndarray:
    if isinstance(labels, np.ndarray):
        return labels
    kinds = set(map(type, labels))
    return np.array(labels, None if kinds <= {int, float} or kinds == {bool} else object)


def _nearly(label: Any, wanted: Any) -> bool:
    """Floats match to float32's precision, and an operator matches by its repr."""
    if isinstance(label, float) and isinstance(wanted, float | np.floating):
        return math.isclose(label, wanted, rel_tol=2e-7)
    return isinstance(label, str) and label in (repr(wanted), getattr(wanted, "__name__", None))
