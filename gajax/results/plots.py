"""Pictures of a result. Each draws on `ax`, or on a new figure, and returns the axes."""

import dataclasses
import math
import textwrap
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gajax.results import drawing
from gajax.results.display import caveats
from gajax.results.naming import OF_OBJECTIVES, named_arrays
from gajax.results.ranking import dense_ranks, merit_keys, objective_place, quantiles
from gajax.results.statistics import Statistics
from gajax.settings.fields import Range

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES = 2000
_MOST_COLOURED = 10
_LEADERS = 5
_LOWER_IS_BETTER = ("expected_evaluations", "invalid", "infeasible", "interrupted", "std")


class Plots(Statistics):
    """The plots. Runs without a valid result are left out, and the picture says so."""

    def plot_convergence(
        self,
        recorder: str = "best",
        *,
        objective: str | None = None,
        against: str = "generation",
        band: float = 0.5,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """For each setting, the median over seeds of a recorded number, within a band.

        A run that stopped early keeps its last value. Of more than ten settings, the five with
        the best fitness are named and the rest are grey.

        Args:
            recorder: A name in `history`, such as `"diversity"`; `"name.key"` for part of a dict.
            objective: Which one, if there are several.
            against: `"generation"`, or `"evaluations"` if they were recorded.
            band: The middle share of the runs that the band holds: 0.5 gives the quartiles.
            ax: Where to draw.
        """
        band = Range(0, 1).check(band, "band")
        if against not in ("generation", "evaluations"):
            raise ValueError(f"against must be 'generation' or 'evaluations'; got {against!r}")
        curves = []
        for setting in self._each_setting():
            generations, values = setting._recorded(recorder, objective)
            x = generations if against == "generation" else setting._evaluations_at(generations)
            curves.append((x, *quantiles(values.T, [0.5, 0.5 - band / 2, 0.5 + band / 2])))
        ax = drawing.axes_or_new(ax)
        for (x, median, low, high), style in zip(curves, self._styles(objective), strict=True):
            drawing.curve(ax, x, median, (low, high) if self.seed_count > 1 else None, style)
        quantity = f"{recorder} {objective or 'fitness'}" if recorder in OF_OBJECTIVES else recorder
        over = f"\nmedian and middle {band:.0%} of {self.seed_count:,} seeds"
        drawing.whole_ticks(ax.xaxis)
        return self._finish(ax, against, quantity.replace("_", " ") + over * (self.seed_count > 1))

    def plot_solved(self, *, ax: "Axes | None" = None) -> "Axes":
        """For each setting, the share of runs that met the target within so many evaluations.

        A curve ends where the longest of its runs did.
        """
        if not all(block.notes["has_target"] for block, _, _ in self.parts):
            raise ValueError("plot_solved needs runs that had a target=")
        self._check_curves()
        valid, reached, spent = (
            np.reshape(self.column(name), (-1, self.seed_count))
            for name in ("valid", "reached_target", "evaluations")
        )
        ax = drawing.axes_or_new(ax)
        start = spent[valid].min() * 0.8 if valid.any() else 1
        for setting, style in enumerate(self._styles(None)):
            used = valid[setting]
            times = np.sort(spent[setting, used & reached[setting]])
            x = np.array([start, *times, spent[setting].max()]) if used.any() else np.zeros(0)
            shares = np.minimum(np.arange(len(x)), len(times)) / max(used.sum(), 1)
            drawing.curve(ax, x, shares, None, style | {"drawstyle": "steps-post"})
        ax.set_xscale("log" if spent.max() > 20 * start else "linear")
        ax.set_ylim(-0.03, 1.03)
        return self._finish(ax, "evaluations", "share of runs that met the target")

    def plot_heatmap(
        self,
        statistic: str = "mean",
        *,
        x: str | None = None,
        y: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """A column of `summary()` over two swept settings. Brighter is better.

        A grid gets cells, with its first sweep up the side unless `x` or `y` says otherwise.
        The points of a design get dots: name two of its settings as `x` and `y`.
        """
        table = self.summary()
        columns = [name for name in table if name not in self.coords]
        if statistic not in columns:
            raise ValueError(f"statistic must be one of {columns}; got {statistic!r}")
        values = table[statistic].to_numpy(float, na_value=np.nan)
        x, y = self._two_settings(x, y)
        objective, _, kind = statistic.rpartition(".")
        block = self.parts[0][0]
        rises = kind.startswith("success") or (
            kind not in _LOWER_IS_BETTER
            and block.notes["maximizes"][objective_place(block, objective or None)]
        )
        ax = drawing.axes_or_new(ax)
        owner = {name: at for at, axis in enumerate(self.axes) for name in axis.arrays}
        if owner[x] == owner[y]:
            picture = drawing.dots(ax, table[x].to_numpy(), table[y].to_numpy(), values, rises)
        else:
            across, up = self.coords[x], self.coords[y]
            cells = values.reshape(len(up), -1) if owner[y] < owner[x] else None
            cells = values.reshape(len(across), -1).T if cells is None else cells
            picture = drawing.cells(ax, across, up, cells, rises)
        is_fitness = statistic in ("best", "median", "mean", "worst")
        label = statistic.replace("_", " ") + " of the runs' best fitness" * is_fitness
        ax.figure.colorbar(picture, ax=ax, label=drawing.literal(label))
        return drawing.label(ax, x, y, caveats(self))

    def _two_settings(self, x: str | None, y: str | None) -> tuple[str, str]:
        axes = [axis for axis in self.axes[:-1] if axis.name in self.dims]
        owner = {name: axis.name for axis in axes for name in axis.arrays}
        for name in {x, y} - {None, *owner}:
            raise ValueError(f"x and y must be among the swept {list(owner)}; got {name!r}")
        spare = [axis.name for axis in axes]
        if len(spare) > 2:
            spare = self.swept_dims
        elif len(axes) == 1 and len(axes[0].members) == 2:
            spare = list(axes[0].members)
        taken = {x, y, *(owner[name] for name in (x, y) if name)}
        spare = [name for name in spare if name not in taken]
        y = y or (spare.pop(0) if spare else None)
        x = x or (spare.pop(0) if spare else None)
        if not x or not y or x == y or set(self.swept_dims) - {owner[x], owner[y]}:
            raise ValueError(
                f"A heat map needs two swept settings; these runs have {list(owner)}. "
                "Fix any others with sel, and name two of a design as x= and y="
            )
        return x, y

    def _check_curves(self) -> None:
        if (count := math.prod(self.shape) // self.seed_count) > _MOST_CURVES:
            raise ValueError(
                f"A plot takes up to {_MOST_CURVES:,} settings; got {count:,}. Choose some with sel"
            )

    def _each_setting(self) -> list[Self]:
        self._check_curves()
        sweeps, seeds = [at.ravel() for at in self.picked[:-1]], self.picked[-1].ravel()
        return [
            dataclasses.replace(self, picked=(*map(np.take, sweeps, places), seeds))
            for places in np.ndindex(*map(len, sweeps))
        ]

    def _recorded(self, recorder: str, objective: str | None) -> tuple[np.ndarray, np.ndarray]:
        """One setting's generations and its values, a row a run. An invalid run's are NaN."""
        ((block, _, rows),) = self.parts
        name = recorder if recorder in self.history else recorder.partition(".")[0]
        arrays = dict(named_arrays(name, self.history[name]))
        if recorder not in arrays:
            raise ValueError(f"recorder must be one of {list(arrays)}; got {recorder!r}")
        values = arrays[recorder]
        if name in OF_OBJECTIVES:
            place = objective_place(block, objective)
            values = values[..., place] if block.notes["objectives"] else values
        if values.ndim != 2 or values.dtype == object:
            raise ValueError(
                f"A curve needs one number a generation; {recorder} has shape {values.shape[2:]}"
            )
        generations = np.arange(values.shape[1]) * block.history[name].every
        return generations, np.where(block.columns["valid"].take(rows)[:, None], values, np.nan)

    def _evaluations_at(self, generations: np.ndarray) -> np.ndarray:
        if "evaluations" not in self.history:
            raise ValueError("against='evaluations' needs runs made with record='evaluations'")
        if not len(generations):
            return generations
        noted, spent = self._recorded("evaluations", None)
        last, total = self.column("generations").max(), self.column("evaluations").max()
        return np.interp(generations, [*noted, last], [*quantiles(spent.T, [1])[0], total])

    def _styles(self, objective: str | None) -> list[dict[str, Any]]:
        """How each setting's curve is drawn and named."""
        labels = self.labels_of(np.arange(0, math.prod(self.shape), self.seed_count))
        names = self.swept_dims
        count = len(labels["seed"])
        texts = [", ".join(str(labels[name][at]) for name in names) for at in range(count)]
        if count <= _MOST_COLOURED:
            return [{"label": drawing.literal(textwrap.fill(text, 40))} for text in texts]
        objective = objective or next(iter(self.note("objectives")), None)
        keys = merit_keys(self, objective)
        if self.parts[0][0].notes["has_target"]:
            keys.append(-np.ravel(self.column("evaluations")))
        order = np.argsort(-dense_ranks(keys).reshape(count, -1).mean(1), kind="stable")
        styles: list[dict[str, Any]] = [dict(drawing.BACKGROUND) for _ in texts]
        styles[order[-1]]["label"] = f"{count - _LEADERS:,} others"
        for at in order[:_LEADERS]:
            styles[at] = {"label": drawing.literal(textwrap.fill(texts[at], 40))}
        return styles

    def _finish(self, ax: "Axes", x: str, y: str) -> "Axes":
        if self.swept_dims:
            drawing.legend(ax, ", ".join(self.swept_dims))
        ax.grid(alpha=0.3)
        return drawing.label(ax, x, y, caveats(self))
