"""Pictures of results and of training."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.rendering.figures import (
    BLUE,
    GREY,
    LINE_STYLES,
    PALETTE,
    RED,
    arm_ticks,
    label_axes,
    new_figure,
)
from bandit_envs.rendering.text import plot_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_results(results: Any, kind: str | None = None) -> "Figure":
    """The figure of `Results.plot`."""
    panels = {"costs": _costs}
    if results.run["checkpoints"]:
        panels["regret"] = _regret
    else:
        panels["stopping"] = _stopping
    if "arms" in results.facts:
        panels["shares"] = _shares
    drawers = (
        list(panels.values()) if kind is None else [panels[checks.choice("plot", kind, panels)]]
    )
    figure = new_figure(1 + 5.5 * len(drawers), max(5, 0.5 * len(results.agents)))
    for axes, draw in zip(figure.subplots(1, len(drawers), squeeze=False)[0], drawers, strict=True):
        draw(axes, results)
    width = int(9 * figure.get_figwidth())
    problem, _, episodes = results.title.rpartition(": ")
    lines = (
        [results.title]
        if len(results.title) <= width
        else [*textwrap.wrap(problem, width), episodes]
    )
    figure.suptitle("\n".join(plot_text(line, None) for line in lines), fontsize=13)
    return figure


def plot_curve(curve: dict[str, list[float]], learner: str, results: Any) -> "Figure":
    """A learning curve, against the levels of the agents in `results`."""
    figure = new_figure()
    axes = figure.subplots()
    lines = axes.plot(curve["steps"], curve["mean_cost"], color="black", linewidth=3)
    labels = [f"{learner}, while training"]
    for label, style in _styled(results):
        lines.append(axes.axhline(results.summary.mean_cost[label], **style))
        labels.append(_marked(results, label))
    axes.set_yscale("log")
    label_axes(axes, "training steps", f"mean {results.facts['cost_name']}", "Learning curve")
    figure.legend(lines, labels, loc="outside right upper", fontsize=11, frameon=False)
    return figure


def _styled(results: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Best first; but an agent's look follows its place in the line-up, to hold from plot to plot."""
    for label in results.summary.index:
        place = results.agents.index(label)
        colour, line = PALETTE[place % len(PALETTE)], LINE_STYLES[place % len(LINE_STYLES)]
        yield label, {"color": colour, "linestyle": line, "linewidth": 2}


def _marked(results: Any, label: str, separator: str = " ") -> str:
    """An agent's label, with its options and whatever qualifies its figure."""
    row = results.summary.loc[label]
    marks = [plot_text(row.options, 30)] if row.options and ":" not in label else []
    if row.is_lower_bound:
        marks.append("cut off")
    if row.exceeds_delta:
        marks.append("errs")
    if row.too_few_episodes:
        marks.append("too few episodes")
    return f"{plot_text(label)}{separator}({', '.join(marks)})" if marks else plot_text(label)


def _legend(axes: Any, results: Any, extra: list[str]) -> None:
    """Labels are passed outright, or matplotlib would drop one that starts with an underscore."""
    labels = [_marked(results, label) for label in results.summary.index] + extra
    axes.legend(axes.lines, labels, fontsize=10)


def _use_log_x(axes: Any) -> None:
    """With few ticks and plain numbers, since powers of ten run into each other on a short axis."""
    from matplotlib.ticker import LogLocator, NullFormatter

    axes.set_xscale("log")
    left, right = axes.get_xlim()
    if right < 300 * left:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.xaxis.set_minor_formatter(NullFormatter())


def _costs(axes: Any, results: Any) -> None:
    table, facts = results.summary, results.facts
    rows = np.arange(len(table))
    lows, highs = np.transpose(table.interval.tolist())
    reach = np.nan_to_num([table.mean_cost - lows, highs - table.mean_cost]).clip(0)
    axes.errorbar(
        table.mean_cost,
        rows,
        xerr=reach,
        fmt="o",
        color=BLUE,
        capsize=4,
        label="mean, 95% interval",
    )
    if table.exact.notna().any():
        axes.plot(table.exact, rows, "x", color=RED, markersize=9, zorder=3, label="exact")
    for name in ("optimum", "lower_bound"):
        if facts.get(name):
            axes.axvline(facts[name], color=GREY, linestyle="--", label=name.replace("_", " "))
    if table.mean_cost.max() > 20 * table.mean_cost.min() > 0:
        _use_log_x(axes)
    axes.set_yticks(rows, [_marked(results, label, "\n") for label in table.index])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    label_axes(axes, f"mean {facts['cost_name']}", "", "Cost")
    axes.legend(fontsize=10)


def _regret(axes: Any, results: Any) -> None:
    for label, style in _styled(results):
        curve = results.curves[results.curves.agent == label]
        axes.plot(curve.step, curve.mean_cost, **style)
        axes.fill_between(
            curve.step, curve.low, curve.high, color=style["color"], alpha=0.2, linewidth=0
        )
    label_axes(
        axes, "steps", f"mean {results.facts['cost_name']} so far", "Over time, with 95% bands"
    )
    _legend(axes, results, [])


def _stopping(axes: Any, results: Any) -> None:
    episodes, shares = results.episodes, np.linspace(0, 1, 201)
    for label, style in _styled(results):
        own = episodes[episodes.agent == label]
        ended = own.cost[~own.truncated]
        costs = np.quantile(ended, shares).clip(1) if len(ended) else np.nan * shares
        axes.plot(costs, shares * len(ended) / len(own), **style)
    if not episodes.truncated.all():
        _use_log_x(axes)
    label_axes(axes, results.facts["cost_name"], "share of episodes finished", "Stopping times")
    _legend(axes, results, [])


def _shares(axes: Any, results: Any) -> None:
    shares, few = results.shares, len(results.shares) <= 30
    for label, style in _styled(results):
        axes.plot(shares[label].to_numpy(), marker="o" if few else "", **style | {"linewidth": 1})
    optimal = []
    if "optimal_shares" in results.facts:
        optimal.append("optimal share")
        axes.plot(
            results.facts["optimal_shares"],
            "_",
            color="black",
            markersize=24 if few else 4,
            markeredgewidth=3,
        )
    axes.set_ylim(0, None)
    label_axes(axes, "arm", "mean share of pulls", "Where the pulls went")
    arm_ticks(axes.xaxis, list(shares.index))
    _legend(axes, results, optimal)
