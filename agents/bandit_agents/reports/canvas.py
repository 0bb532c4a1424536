"""Where a plot goes, on a figure of its own or on a user's axes, and the scales that it has there."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
lazy from matplotlib import rcParams
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import LogLocator, NullFormatter

from bandit_envs.core import checks
from bandit_envs.errors import InputError
from bandit_envs.rendering.figures import legend_below, new_figure
from bandit_envs.rendering.text import plot_text

#: What a panel adds to the legend: artists, with their labels.
Entries = list[tuple[Any, str]]

#: A cost of so many times the least would flatten the rest.
HOPELESS = 8


class Canvas:
    """The `panels` of one plot: the user's `ax`, or else new ones in a figure of this size."""

    def __init__(
        self, ax: Any, count: int, size: tuple[float, float], columns: int | None = None
    ) -> None:
        self.is_users = ax is not None
        if ax is None:
            self.figure: Any = new_figure(*size)
            columns = columns or count
            rows = -(-count // columns)
            self.panels = [self.figure.add_subplot(rows, columns, at + 1) for at in range(count)]
            return
        self.panels = list(np.ravel(ax))
        if not all(isinstance(axes, Axes) for axes in self.panels):
            raise InputError(f"ax must be matplotlib Axes, not {type(ax).__name__}.")
        if len(self.panels) != count:
            raise InputError(f"This plot needs {count} axes, but ax has {len(self.panels)}.")
        self.figure = self.panels[0].figure.figure  # past any subfigure

    def finish(self, entries: Entries, title: str = "") -> Any:
        """Add the legend and the title, and return the figure. A user's keeps its own title and type."""
        if self.is_users:
            for axes in self.panels:
                _use_default_type(axes)
            if entries:
                self.panels[-1].legend(*zip(*entries, strict=True), handlelength=3.5)
            return self.figure
        if entries:
            legend_below(self.figure, entries)
        if title:
            width = int(9 * self.figure.get_figwidth())
            problem, _, episodes = title.rpartition(": ")
            lines = [title] if len(title) <= width else [*textwrap.wrap(problem, width), episodes]
            self.figure.suptitle("\n".join(plot_text(line, None) for line in lines), fontsize=13)
        return self.figure


def checked_scales(logx: bool | None, logy: bool | None) -> tuple[bool | None, bool | None]:
    """A user's `logx` and `logy`, of which None leaves the choice to the plot."""
    return (
        None if logx is None else checks.flag("logx", logx),
        None if logy is None else checks.flag("logy", logy),
    )


def is_lopsided(costs: Iterable[float]) -> bool:
    """Whether the largest would flatten the others on a linear axis."""
    positive = [cost for cost in costs if cost > 0]
    return bool(positive) and max(positive) > HOPELESS * min(positive)


def set_scale(
    axis: Any, is_log: bool | None, by_default: bool, values: Iterable[float] = ()
) -> bool:
    """Make an axis logarithmic if the user says so, or else `by_default`. Returns whether it is.

    If one of the `values` is 0, the axis is linear below the least of the others, and so shows it.
    """
    if not (by_default if is_log is None else is_log):
        return False
    use_scale, values = getattr(axis.axes, f"set_{axis.axis_name}scale"), list(values)
    if values and min(values) <= 0:
        use_scale("symlog", linthresh=min((abs(value) for value in values if value), default=1))
        return True
    use_scale("log")
    low, high = axis.get_view_interval()
    if high < 300 * low:  # plain numbers, since powers of ten run into each other on a short axis
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter(NullFormatter())
    return True


def _use_default_type(axes: Any) -> None:
    axes.xaxis.label.set_size(rcParams["axes.labelsize"])
    axes.yaxis.label.set_size(rcParams["axes.labelsize"])
    axes.title.set_size(rcParams["axes.titlesize"])
    axes.tick_params("x", labelsize=rcParams["xtick.labelsize"])
    axes.tick_params("y", labelsize=rcParams["ytick.labelsize"])
