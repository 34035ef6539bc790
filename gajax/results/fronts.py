"""The trade-offs that runs with several objectives found."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gajax.results import drawing
from gajax.results.blocks import Block
from gajax.results.runs import Runs


class _Front(NamedTuple):
    """The undominated members of one run."""

    position: int
    """The run's flat position in the result."""
    block: Block
    row: int
    members: np.ndarray
    fitness: np.ndarray
    violation: np.ndarray


class Fronts(Runs):
    """The front of each run: the members of its last generation that no other dominates.

    Members with equal objectives count once, and those with a NaN never. If none is feasible,
    the front is that of the least violating.
    """

    def front(self) -> Any:
        """A DataFrame of each run's front, in rising order of the first objective.

        The index holds the run's labels and the member's place in `population`. The columns are
        the objectives, the `violation` if there are constraints, and the `genome`, or for a dict
        of spaces `genome.name` for each field.
        """
        import pandas as pd

        names, fronts = self._objectives, self._fronts()
        table = pd.concat([_table(front, names) for front in fronts], ignore_index=True)
        runs = np.repeat([front.position for front in fronts], [len(f.members) for f in fronts])
        places, coords = np.unravel_index(runs, self.shape) if self.shape else (), self.coords
        labels = [pd.Index(coords[dim])[at] for dim, at in zip(self.dims, places, strict=True)]
        members = pd.Index(np.concatenate([front.members for front in fronts]), name="member")
        if not labels:
            return table.set_axis(members)
        index = pd.MultiIndex.from_arrays([*labels, members], names=[*self.dims, "member"])
        return table.set_axis(index)

    def hypervolume(self, reference: Mapping[str, float] | Sequence[float]) -> Any:
        """For each run, the volume that its feasible front dominates, up to `reference`.

        `reference` has the worst value of interest of each objective, by name or in the order of
        the columns of `front`. More is better. It is computed exactly, by moocore.
        """
        import moocore

        signs = np.where(self.note("maximizes"), -1.0, 1.0)
        corner = _point(reference, self._objectives) * signs
        volumes = np.zeros(self.shape)
        for front in self._fronts():
            costs = front.fitness.astype(float) * signs
            costs = costs[(front.violation == 0) & (costs < corner).all(1)]
            if len(costs):
                volume = np.inf if np.isinf(costs).any() else moocore.hypervolume(costs, corner)
                volumes.flat[front.position] = volume
        return volumes[()]

    def plot_front(self, objectives: Sequence[str] | None = None, ax: Any = None) -> Any:
        """Draw the fronts, in a colour for each setting of a sweep, and return the Axes.

        Two `objectives` are drawn in a plane and three in space. More are drawn as a line for each
        member. By default all are drawn. An infeasible front is marked with crosses, or dotted.
        """
        known = self._objectives
        names = known if objectives is None else list(objectives)
        if len(names) < 2 or not set(names) <= set(known):
            raise ValueError(f"objectives must be two or more of {known}; got {objectives!r}")
        ax = drawing.axes_or_new(ax, "3d" if len(names) == 3 else None)
        if (ax.name == "3d") != (len(names) == 3):
            raise ValueError(f"{len(names)} objectives do not fit {ax.name} axes")
        columns, fronts = [known.index(name) for name in names], self._fronts()
        seeds = self.shape[-1] if "seed" in self.dims else 1
        handles = []
        for cell in range(len(fronts) // seeds):
            runs = fronts[cell * seeds : (cell + 1) * seeds]
            points = np.concatenate([front.fitness[:, columns] for front in runs]).astype(float)
            feasible = np.concatenate([front.violation == 0 for front in runs])
            style = {"color": f"C{cell}", "alpha": max(1 / math.sqrt(seeds), 0.25)}
            handles.append(drawing.front(ax, points, feasible, style))
        drawing.name_objectives(ax, names)
        if len(handles) > 1:
            ax.legend(handles, [drawing.literal(label) for label in self._cell_labels()])
        return ax

    @property
    def _objectives(self) -> list[str]:
        if not (names := self.note("objectives")):
            raise ValueError("A front needs several objectives; with one, see best_genome")
        return names

    def _fronts(self) -> list[_Front]:
        found, maximizes = [], self.note("maximizes")
        for block, positions, rows in self.parts:
            fitness = block.columns["fitness"].take(rows)
            violation = np.zeros(fitness.shape[:2], np.float32)
            if "violation" in block.columns:
                violation = block.columns["violation"].take(rows)
            begun = block.columns["generations"].take(rows) >= 0
            for run, (position, row) in enumerate(zip(positions, rows, strict=True)):
                at = _undominated(fitness[run], violation[run], maximizes)
                at = at if begun[run] else at[:0]
                found.append(_Front(position, block, row, at, fitness[run, at], violation[run, at]))
        return sorted(found, key=lambda front: front.position)

    def _cell_labels(self) -> Iterator[str]:
        coords = self.coords
        swept = {dim: coords[dim] for dim in self.dims if dim != "seed"}
        for cell in np.ndindex(*map(len, swept.values())):
            yield ", ".join(f"{dim}={swept[dim][at]}" for dim, at in zip(swept, cell, strict=True))


def _table(front: _Front, objectives: list[str]) -> Any:
    import pandas as pd

    columns = list(zip(objectives, front.fitness.T, strict=True))
    if "violation" in front.block.columns:
        columns.append(("violation", front.violation))
    genomes = front.block.columns["population"].take(np.array([front.row]))
    for path, field in jax.tree.leaves_with_path({"genome": genomes}):
        values = field[0, front.members]
        name = jax.tree_util.keystr(path, simple=True, separator=".")
        columns.append((name, values if values.ndim == 1 else pd.Series([*values], dtype="O")))
    # By number at first, since an objective may share its name with another column.
    table = pd.DataFrame(dict(enumerate(values for _, values in columns)))
    return table.set_axis([name for name, _ in columns], axis=1)


def _undominated(fitness: np.ndarray, violation: np.ndarray, maximizes: list[bool]) -> np.ndarray:
    import moocore

    members = np.flatnonzero(~np.isnan(fitness).any(1))
    if not len(members):
        return members
    members = members[violation[members] == violation[members].min()]
    # As ranks, infinities and 64-bit whole numbers pass through moocore's floats unharmed.
    ranks = np.column_stack([np.unique(one, return_inverse=True)[1] for one in fitness[members].T])
    kept = moocore.is_nondominated(ranks.astype(float), maximise=maximizes)
    return members[kept][np.lexsort(ranks[kept].T[::-1])]


def _point(reference: Any, names: list[str]) -> np.ndarray:
    by_name = isinstance(reference, Mapping) and reference.keys() == set(names)
    point = np.asarray([reference[name] for name in names] if by_name else reference)
    if (
        point.shape != (len(names),)
        or point.dtype.kind not in "iuf"
        or not np.isfinite(point).all()
    ):
        raise ValueError(f"reference needs a finite number for each of {names}; got {reference!r}")
    return point.astype(float)
