"""Posteriors separating, beside each arm's pulls."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_envs.rendering.figures import (
    BLUE,
    PALETTE,
    RED,
    arm_ticks,
    label_axes,
    legend_below,
    line_look,
)
from bandit_envs.rendering.terminal import shown_arms
from bandit_envs.rendering.text import plot_text, printable


def _intervals(state: Any, arms: Sequence[int]) -> tuple[Any, np.ndarray]:
    """The posteriors of some arms, and their 2.5%, 50% and 97.5% points: NaN where improper."""
    seen, family = state.seen, state.known.family
    totals, counts = np.transpose([seen.belief(arm) for arm in arms])
    counts = np.where(counts > 0, counts, np.nan)
    totals += counts * family.standard(seen.origin)
    posterior = family.posterior(totals, counts)
    return posterior, posterior.ppf([[0.025], [0.5], [0.975]])


def _extent(points: np.ndarray) -> tuple[float, float]:
    """The least and greatest of the points that exist."""
    finite = points[np.isfinite(points)]
    return (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)


def _status(state: Any, reveal: bool) -> str:
    limit = state.known.budget if state.has_answer else state.horizon
    names = state.arms.present_names()
    status = f"{state.seen.pulls} of {limit} pulls" if limit else f"{state.seen.pulls} pulls"
    if not state.has_answer:
        return f"{status}; regret {state.cost:.4g}" if reveal else status
    if state.n_named:
        named = ", ".join(names[arm] for arm in state.answers[: state.n_named])
        status += f"; named {printable(named, 20)}"
    if state.terminated:
        return f"{status}: {'right' if state.correct else 'wrong'}"
    return f"{status}; the next move names an arm" if state.seen.pulls == limit else status


def text(state: Any, reveal: bool, width: int = 24) -> str:
    """Each arm's pulls and 95% interval, for a terminal."""
    names = state.arms.present_names()
    arms = shown_arms(state.seen.counts, state.best_arm if reveal else None)
    points = _intervals(state, arms)[1]
    least, greatest = _extent(points)
    cells = np.nan_to_num((points - least) / (greatest - least) * (width - 1)).round().astype(int)
    lines = [_status(state, reveal), f"{'arm':<12} {'pulls':>7} {'mean':>7}  95% interval"]
    for arm, median, (low, middle, high) in zip(arms, points[1], cells.T, strict=True):
        mean, line = "", ""
        if np.isfinite(median):
            mean = f"{median:.4g}"
            line = " " * low + "─" * (middle - low) + "●" + "─" * (high - middle)
        truth = f" true {state.instance.values[arm]:.4g}" if reveal else ""
        pulls = state.seen.counts[arm]
        lines.append(
            f"{printable(names[arm], 12):<12} {pulls:>7.0f} {mean:>7}  {line:<{width}}{truth}"
        )
    if len(arms) < len(names):
        lines.append(f"and {len(names) - len(arms)} more arms")
    return "\n".join(lines)


def draw(state: Any, figure: Any, reveal: bool) -> None:
    """The posteriors, or for many arms their intervals, beside the pulls."""
    beliefs, pulls = figure.subplots(1, 2, width_ratios=(2, 1))
    names, best = state.arms.present_names(), state.best_arm if reveal else None
    posterior, points = _intervals(state, range(len(names)))
    low, _, high = points
    title, few = plot_text(_status(state, reveal), None), len(names) <= len(PALETTE)
    if few:
        means = posterior.ppf(np.linspace(0.0005, 0.9995, 300)[:, None])
        for arm, density in enumerate(posterior.pdf(means).T):
            style = line_look(arm, len(names))
            beliefs.plot(means[:, arm], density, label=f"arm {plot_text(names[arm])}", **style)
        if reveal:
            marks = {"color": PALETTE[: len(names)], "clip_on": False, "label": "true mean"}
            beliefs.scatter(state.instance.values, np.zeros(len(names)), 140, marker="^", **marks)
        least, greatest = _extent(points)
        margin = (greatest - least) / 8
        beliefs.set(xlim=(least - margin, greatest + margin), ylim=(0, None))
        label_axes(beliefs, "mean reward", "posterior density", title)
    else:
        arms = np.arange(len(names))
        beliefs.vlines(arms, low, high, color=BLUE, label="95% interval")
        if reveal:
            beliefs.plot(
                arms, state.instance.values, "^", color=RED, markersize=4, label="true mean"
            )
        label_axes(beliefs, "arm", "mean reward", title)
        arm_ticks(beliefs.xaxis, names, best)
    legend_below(figure, list(zip(*beliefs.get_legend_handles_labels(), strict=True)))
    pulls.barh(range(len(names)), state.seen.counts, color=PALETTE if few else BLUE)
    pulls.set_xlim(0, max(1.05 * state.seen.counts.max(), 10))
    pulls.invert_yaxis()
    label_axes(pulls, "pulls", "arm")
    arm_ticks(pulls.yaxis, names, best)
