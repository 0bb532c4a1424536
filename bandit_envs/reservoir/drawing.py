"""The present arm's path, between the accept line and, if an agent has one, the discard line."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_envs.rendering.figures import BLUE, GREEN, RED, label_axes


def _status(state: Any, reveal: bool) -> str:
    status = f"arm {state.seen.arm + 1}, {state.cost:.0f} plays in all"
    if state.terminated:
        status += ", accepted"
    return f"{status}; true mean {state.instance.mean:.3f}" if reveal else status


def _corners(state: Any) -> np.ndarray:
    """The arm's successes as it left each row; an arm past the kept history is cut there."""
    kept = state.seen.path[: state.seen.failures]
    return np.append(kept, state.seen.successes) if len(kept) == state.seen.failures else kept[:-1]


def text(state: Any, reveal: bool, width: int = 48) -> str:
    """The arm's last few rows of failures, for a terminal."""
    corners = _corners(state)
    rows = range(max(len(corners) - 5, 0), max(len(corners), 3))
    accept_at, keep_at = state.belief.accept_at, state.discard_line
    unit = max(1.1 * accept_at[rows[-1]] / width, 1)
    lines = [_status(state, reveal), "failures"]
    for row in reversed(rows):
        cells = np.where(np.arange(width) >= int(accept_at[row] / unit), "▒", "·")
        if len(keep_at):
            kept = min(keep_at[min(row, len(keep_at) - 1)], accept_at[row])
            cells[: int(kept / unit)] = "/"
        if row < len(corners):
            start, end = int(corners[row - 1] / unit) if row else 0, int(corners[row] / unit)
            cells[start : end + 1] = "─"
            cells[end] = "●" if row == state.seen.failures else "x"
        lines.append(f"{row:>4} {''.join(cells)} {accept_at[row]}")
    record = f"successes {state.seen.successes}, failures {state.seen.failures}"
    legend = "▒ accepts, / discards" if len(keep_at) else "▒ accepts"
    return "\n".join([*lines, f"     {record}; {legend}"])


def draw(state: Any, figure: Any, reveal: bool) -> None:
    """The arm's whole path, on a figure."""
    axes, corners = figure.subplots(), _corners(state)
    top = min(max(6, len(corners) + 1), len(state.belief.accept_at) - 1)
    draw_regions(axes, state.belief.accept_at[: top + 1], state.discard_line)
    rows = np.arange(len(corners))
    path = np.column_stack([np.append(0, corners[:-1]), corners]).ravel(), rows.repeat(2)
    axes.plot(*path, color=BLUE, linewidth=3, label="this arm")
    axes.plot(corners[-1], rows[-1], "o", color=BLUE, markersize=11, clip_on=False)
    label_axes(axes, "successes", "failures", _status(state, reveal))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=12)


def draw_regions(axes: Any, accept_at: Sequence[int], keep_at: Sequence[int] = ()) -> None:
    """Shade where an arm is accepted, and where thresholds 0, m_1, m_2, ... discard it."""
    rows, right = np.arange(len(accept_at) + 1) - 0.5, 1.1 * accept_at[-1]
    style = {"step": "post", "alpha": 0.3, "linewidth": 0}
    edge = [*accept_at, accept_at[-1]]
    axes.fill_betweenx(rows, edge, right, color=GREEN, label="accept", **style)
    if len(keep_at):
        kept = np.minimum([*keep_at, *edge[len(keep_at) :]][: len(edge)], edge)
        axes.fill_betweenx(rows, 0, kept, color=RED, hatch="//", label="discard", **style)
    axes.set(xlim=(0, right), ylim=(rows[0], rows[-1]))
    axes.locator_params(integer=True)
