"""Failures adding up, and the arms that were tried along the way."""

from typing import Any, NamedTuple

import numpy as np

from bandit_envs.rendering.figures import BLUE, ORANGE, RED, label_axes


class _Moments(NamedTuple):
    """The columns of `ReservoirRegret.moments`."""

    play: np.ndarray
    failures_in_all: np.ndarray
    arm: np.ndarray
    successes: np.ndarray
    failures: np.ndarray
    true_mean: np.ndarray


def _moments(state: Any) -> _Moments:
    count = (state.steps - 1) * len(state.moments) // state.horizon + 1 if state.steps else 0
    return _Moments(*state.moments[:count].T)


def _status(state: Any) -> str:
    return f"play {state.steps} of {state.horizon}, failures {state.cost:.0f} in all"


def text(state: Any, reveal: bool, width: int = 48) -> str:
    """A time line with a mark where arms were replaced, and the present arm's record."""
    moments, seen = _moments(state), state.seen
    width = min(width, state.horizon)
    cells = np.where(np.arange(width) * state.horizon < state.steps * width, "─", "·")
    replaced = moments.play[np.diff(moments.arm, prepend=0) > 0].astype(np.int64)
    cells[(replaced - 1) * width // state.horizon] = "x"
    estimate = f"posterior mean {state.known.posterior.mean(seen.successes, seen.failures):.3f}"
    return "\n".join(
        [
            _status(state),
            f"{''.join(cells)} x: a new arm",
            f"arm {seen.arm + 1}: successes {seen.successes}, failures {seen.failures}",
            f"{estimate}; true mean {state.instance.mean:.3f}" if reveal else estimate,
        ]
    )


def draw(state: Any, figure: Any, reveal: bool) -> None:
    """The failures so far, above the posterior mean of the arm that each play was made on."""
    moments, (above, below) = _moments(state), figure.subplots(2, sharex=True)
    above.plot([0, *moments.play], [0, *moments.failures_in_all], color=RED, linewidth=3)
    above.set(xlim=(0, state.horizon), ylim=(0, max(1.1 * state.cost, 5)))
    above.locator_params(integer=True)
    label_axes(above, "", "failures", f"{_status(state)}; arm {state.seen.arm + 1}")

    estimates = list(
        map(state.known.posterior.mean, moments.successes, moments.failures, strict=True)
    )
    below.plot(moments.play, estimates, ".", color=BLUE, label="posterior")
    if reveal:
        below.plot(moments.play, moments.true_mean, "x", color=ORANGE, markersize=3, label="true")
    below.set_ylim(-0.04, 1.04)
    label_axes(below, "plays", "the arm's mean")
    below.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=12)
