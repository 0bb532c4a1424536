"""Pictures of results and of training."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure
lazy from matplotlib.lines import Line2D

from bandit_agents.reports.canvas import (
    HOPELESS,
    Canvas,
    Entries,
    checked_scales,
    is_lopsided,
    set_scale,
)
from bandit_envs.core import checks
from bandit_envs.errors import InputError
from bandit_envs.rendering.figures import (
    BLUE,
    GREY,
    RED,
    arm_ticks,
    label_axes,
    line_look,
)
from bandit_envs.rendering.text import plot_text

Scales = tuple[bool | None, bool | None]


def plot_results(
    results: Any, kind: str | None, bound: bool, ax: Any, logx: bool | None, logy: bool | None
) -> Figure:
    """The figure of `Results.plot`."""
    panels: dict[str, Callable[[Any, Any, Scales], Entries]] = {"costs": _costs}
    if results.run["checkpoints"]:
        panels["regret"] = _regret_and_bound if bound else _regret
    elif "cost_scores_answer" not in results.facts:
        panels["stopping"] = _stopping
    if "arms" in results.facts:
        panels["shares"] = _shares
    if kind is None and ax is not None and np.size(ax) == 1:
        kind = "regret" if "regret" in panels else "costs"
    kinds = list(panels) if kind is None else [checks.choice("plot", kind, panels)]
    if checks.flag("bound", bound) and "asymptotic_bound" not in results.facts:
        raise InputError(
            "No asymptotic bound is known here. It needs a given instance: the means of a Bandit, "
            'or duels with regret="average".'
        )
    if bound and "regret" not in kinds:
        raise InputError(f'The bound is drawn on the "regret" plot, not on "{kind}".')
    scales = checked_scales(logx, logy)
    if (kinds == ["costs"] and logy) or (kinds == ["shares"] and logx):
        axis = "logy" if kinds == ["costs"] else "logx"
        raise InputError(
            f'{axis} does not suit the "{kinds[0]}" plot, which has names on that axis.'
        )
    size = 1 + 5.5 * len(kinds), 1 + max(4.8, 0.5 * len(results.agents))
    canvas, entries = Canvas(ax, len(kinds), size), []
    for axes, name in zip(canvas.panels, kinds, strict=True):
        entries += panels[name](axes, results, scales)
    agents = _agent_entries(results) if kinds != ["costs"] else []
    return canvas.finish(agents + entries, results.title)


def plot_curve(
    curve: dict[str, list[float]], learner: str, results: Any, ax: Any, scales: Scales
) -> Figure:
    """A learning curve, against the levels of the agents in `results`."""
    # Where a player gives the answer, a low cost means nothing without its accuracy.
    has_room = ax is None or np.size(ax) > 1
    shows_accuracy = "accuracy" in curve and "penalty" in results.facts and has_room
    canvas = Canvas(ax, 1 + shows_accuracy, (12.8 if shows_accuracy else 9.6, 5.4))
    axes = canvas.panels[0]
    look: dict[str, Any] = {"color": "black", "linewidth": 2, "zorder": 3}
    entries = draw_learning(axes, curve, learner, look)
    for label, style in _styled(results):
        axes.axhline(results.summary.mean_cost[label], **style)
    costs = [*curve["mean_cost"], *results.summary.mean_cost]
    set_scale(axes.yaxis, scales[1], is_lopsided(costs), costs)
    set_scale(axes.xaxis, scales[0], False)
    label_axes(axes, "training steps", f"mean {results.facts['cost_name']}", "Learning curve")
    if shows_accuracy:
        axes = canvas.panels[1]
        axes.sharex(canvas.panels[0])
        axes.plot(curve["steps"], curve["accuracy"], marker="o", **look)
        for label, style in _styled(results):
            axes.axhline(results.summary.accuracy[label], **style)
        label_axes(axes, "training steps", "share of right answers", "Accuracy")
    return canvas.finish(entries + _agent_entries(results))


def draw_learning(
    axes: Any, curve: dict[str, list[float]], learner: str, look: dict[str, Any]
) -> Entries:
    """Draw a learner's costs with bars of two standard errors, and triangles on lower bounds."""
    steps, costs = np.array(curve["steps"]), np.array(curve["mean_cost"])
    (line,) = axes.plot(steps, costs, **look)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params("x", nbins=5)
    if "std_error" not in curve:  # a model saved in format 1
        return [(line, f"{learner}, training episodes that ended (may read too low)")]
    cut_off, marks = np.array(curve["truncated"]) > 0, {"color": look["color"], "zorder": 3}
    reach = 2 * np.array(curve["std_error"])
    axes.errorbar(steps[~cut_off], costs[~cut_off], reach[~cut_off], fmt="o", capsize=3, **marks)
    if not cut_off.any():
        return [(line, learner)]
    size = 6 + 3 * look["linewidth"]
    triangles = axes.scatter(steps[cut_off], costs[cut_off], size**2, marker="^", **marks)
    return [(line, learner), (triangles, "at least this")]


def _styled(results: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Best first; but an agent's look follows its place in the line-up, to hold from plot to plot."""
    for label in results.summary.index:
        yield label, line_look(results.agents.index(label), len(results.agents))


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


def _agent_entries(results: Any) -> Entries:
    return [(Line2D([], [], **style), _marked(results, label)) for label, style in _styled(results)]


def _labelled(axes: Any) -> Entries:
    return list(zip(*axes.get_legend_handles_labels(), strict=True))


def _costs(axes: Any, results: Any, scales: Scales) -> Entries:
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
    axes.locator_params("x", nbins=6)
    set_scale(axes.xaxis, scales[0], is_lopsided(table.mean_cost), table.mean_cost)
    axes.set_yticks(rows, [_marked(results, label, "\n") for label in table.index])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    label_axes(axes, f"mean {facts['cost_name']}", "", "Cost")
    return _labelled(axes)


def _regret(axes: Any, results: Any, scales: Scales) -> Entries:
    _regret_lines(axes, results)
    _scale_regret(axes, results, scales[1], is_lopsided(results.summary.mean_cost))
    set_scale(axes.xaxis, scales[0], False)
    return []


def _scale_regret(axes: Any, results: Any, is_log: bool | None, by_default: bool) -> bool:
    finals = results.summary.mean_cost
    if (by_default if is_log is None else is_log) and finals.min() > 0:
        # The first steps would take up the decades in which the agents differ.
        axes.set_ylim(finals.min() / 10, 1.5 * finals.max())
    return set_scale(axes.yaxis, is_log, by_default, finals)


def _regret_lines(axes: Any, results: Any) -> None:
    for label, style in _styled(results):
        curve = results.curves[results.curves.agent == label]
        axes.plot(curve.step, curve.mean_cost, **style)
        axes.fill_between(
            curve.step, curve.low, curve.high, color=style["color"], alpha=0.2, linewidth=0
        )
    axes.locator_params("x", nbins=5)
    axes.xaxis.set_major_formatter("{x:,.10g}")
    label_axes(
        axes, "steps", f"mean {results.facts['cost_name']} so far", "Over time, with 95% bands"
    )


def _regret_and_bound(axes: Any, results: Any, scales: Scales) -> Entries:
    """On a logarithmic axis of steps the bound is straight, and a good rule ends parallel to it."""
    _regret_lines(axes, results)
    steps, rate = np.array(results.run["checkpoints"]), results.facts["asymptotic_bound"]
    label = f"asymptotic lower bound, {rate:,.3g} ln t"
    axes.plot(steps, rate * np.log(steps), color="black", linewidth=1.2, label=label)
    set_scale(axes.xaxis, scales[0], True)
    finals = results.summary.mean_cost
    if (
        not _scale_regret(axes, results, scales[1], False)
        and scales[1] is None
        and is_lopsided(finals)
    ):
        # The bound is straight only on a linear axis, so hopeless agents run off the top.
        hopeful = finals[finals <= HOPELESS * finals[finals > 0].min()]
        axes.set_ylim(0, 1.2 * max(hopeful.max(), rate * np.log(steps[-1])))
    return _labelled(axes)


def _stopping(axes: Any, results: Any, scales: Scales) -> Entries:
    episodes, shares = results.episodes, np.linspace(0, 1, 201)
    for label, style in _styled(results):
        own = episodes[episodes.agent == label]
        ended = own.cost[~own.truncated]
        costs = np.quantile(ended, shares).clip(1) if len(ended) else np.nan * shares
        axes.plot(costs, shares * len(ended) / len(own), **style)
    if not episodes.truncated.all():
        set_scale(axes.xaxis, scales[0], True)
        set_scale(axes.yaxis, scales[1], False)
    label_axes(axes, results.facts["cost_name"], "share of episodes finished", "Stopping times")
    return []


def _shares(axes: Any, results: Any, scales: Scales) -> Entries:
    shares, few = results.shares, len(results.shares) <= 30
    for label, style in _styled(results):
        axes.plot(
            shares[label].to_numpy(),
            marker="o" if few else "",
            markersize=2 + 2 * style["linewidth"],
            **style,
        )
    if "optimal_shares" in results.facts:
        axes.plot(
            results.facts["optimal_shares"],
            "_",
            color="black",
            markersize=24 if few else 4,
            markeredgewidth=3,
            zorder=3,
            label="optimal share",
        )
    if not set_scale(axes.yaxis, scales[1], False):
        axes.set_ylim(0, None)
    label_axes(axes, "arm", "mean share of pulls", "Where the pulls went")
    arm_ticks(axes.xaxis, list(shares.index))
    return _labelled(axes)
