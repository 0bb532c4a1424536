"""A sweep's table, which plots itself against its grid."""

from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.reports.canvas import Canvas, Entries, checked_scales, is_lopsided, set_scale
from bandit_envs.core import checks
from bandit_envs.errors import InputError
from bandit_envs.rendering.figures import GREY, label_axes, line_look
from bandit_envs.rendering.text import plot_text

MOST_PANELS = 12
_OWN_OPTIONS = {"against", "value", "ax", "logx", "logy"}


class Sweep(pd.DataFrame):
    """What `sweep` returns: a DataFrame whose `plot()` draws each agent against the grid.

    `plot` takes the options of `plot_sweep`. With pandas' own, such as `x` or `kind`, it is pandas'.
    """

    @property
    def plot(self) -> Any:
        return _Plotter(self)


class _Plotter(pd.plotting.PlotAccessor):
    def __call__(self, *args: Any, **options: Any) -> Any:
        if args or not (options.keys() <= _OWN_OPTIONS or options.keys() & {"against", "value"}):
            return super().__call__(*args, **options)
        checks.keywords("option of plot", plot_sweep, options)
        return plot_sweep(self._parent, **options)


def plot_sweep(
    table: pd.DataFrame,
    *,
    against: str | None = None,
    value: str = "cost",
    ax: Any = None,
    logx: bool | None = None,
    logy: bool | None = None,
) -> Any:
    """Draw a line for each agent, with its 95% band, and a panel for each value of the other settings.

    Parameters
    ----------
    table : pandas.DataFrame
        From `sweep`, or some of its rows.
    against : str, optional
        The setting along the bottom. By default, the numeric one with the most values.
    value : {"cost", "error"}, default "cost"
        The mean cost, or the share of episodes with no right answer.
    ax : matplotlib.axes.Axes, or one for each panel, optional
        Your own, to draw on.
    logx, logy : bool, optional
        Whether the axes are logarithmic. By default they are where the numbers are far apart.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not table.attrs.get("grid") or table.empty:
        raise InputError("plot_sweep takes rows of a table from sweep, whose grid has a setting.")
    grid, (logx, logy) = table.attrs["grid"], checked_scales(logx, logy)
    against = (
        _default_axis(table, grid) if against is None else checks.choice("setting", against, grid)
    )
    if logx and not _is_numeric(table[against]):
        raise InputError(f"logx needs numbers, and {against} has other values.")
    rows = _with_heights(table, checks.choice("value", value, ("cost", "error")))
    others = [name for name in grid if name != against and table[name].map(str).nunique() > 1]
    titles = [
        ", ".join(f"{name}={row[name]}" for name in others) for row in rows.to_dict("records")
    ]
    panels = dict(list(rows.groupby(np.array(titles), sort=False)))
    if len(panels) > MOST_PANELS:
        raise InputError(
            f"That is {len(panels)} panels, over the limit of {MOST_PANELS}. Give plot_sweep fewer rows."
        )
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    size = 2 + 5.5 * columns, 1.5 + 4.3 * -(-len(panels) // columns)
    canvas, agents = Canvas(ax, len(panels), size, columns), list(dict.fromkeys(table.agent))
    entries: dict[str, Any] = {}
    name = f"mean {table.attrs['cost_name']}" if value == "cost" else "error rate"
    for axes, (title, part) in zip(canvas.panels, panels.items(), strict=True):
        entries |= {label: artist for artist, label in _draw(axes, part, against, agents)}
        if _is_numeric(part[against]):
            _scale_settings(axes.xaxis, logx, sorted(set(part[against])))
        set_scale(axes.yaxis, logy, is_lopsided(part.height), part.height)
        label_axes(axes, plot_text(against), name, plot_text(title, 60))
    legend = [(artist, label) for label, artist in entries.items()]
    return canvas.finish(legend, table.attrs["title"])


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" and bool(values.notna().all())


def _default_axis(table: pd.DataFrame, grid: list[str]) -> str:
    def rank(name: str) -> tuple[bool, int]:
        count = table[name].map(str).nunique()
        return count > 1 and _is_numeric(table[name]), count

    return max(grid, key=rank)


def _with_heights(table: pd.DataFrame, value: str) -> pd.DataFrame:
    """The table with each point's `height`, and the `low` and `high` ends of its band."""
    if value == "cost":
        low, high = np.transpose(table.interval.tolist())
        return table.assign(height=table.mean_cost, low=low, high=high)
    if table.accuracy.isna().any():
        raise InputError("This problem has no answer, and so no error rate.")
    high, low = 1 - np.transpose(table.accuracy_interval.tolist())
    return table.assign(height=1 - table.accuracy, low=low, high=high, is_lower_bound=False)


def _draw(axes: Any, part: pd.DataFrame, against: str, agents: list[str]) -> Entries:
    if _is_numeric(part[against]):
        part = part.assign(place=part[against].astype(float)).sort_values("place")
    else:
        places, names = pd.factorize(part[against].map(str))
        part = part.assign(place=places)
        axes.set_xticks(range(len(names)), [plot_text(name) for name in names])
    entries: Entries = []
    for number, agent in enumerate(agents):
        own, look = part[part.agent == agent], line_look(number, len(agents))
        (line,) = axes.plot(
            own.place, own.height, marker="o", markersize=3 + look["linewidth"], **look
        )
        axes.fill_between(own.place, own.low, own.high, color=look["color"], alpha=0.2, linewidth=0)
        entries.append((line, plot_text(agent)))
    for flag, marker, label in (
        ("is_lower_bound", "^", "at least this"),
        ("exceeds_delta", "x", "errs"),
    ):
        if part[flag].any():
            marked = part[part[flag]]
            marks = axes.scatter(marked.place, marked.height, 120, GREY, marker=marker, zorder=4)
            entries.append((marks, label))
    return entries


def _scale_settings(axis: Any, is_log: bool | None, values: list[float]) -> None:
    """By default it is logarithmic if the values are more evenly spaced that way."""
    is_geometric = (
        len(values) > 2 and values[0] > 0 and _unevenness(np.log(values)) < _unevenness(values)
    )
    set_scale(axis, is_log, is_geometric, values)
    if len(values) <= 8:
        axis.set_ticks(values, [f"{value:,.10g}" for value in values])
        axis.set_ticks([], minor=True)


def _unevenness(values: Any) -> float:
    return float(np.diff(values).max() / np.diff(values).min())
