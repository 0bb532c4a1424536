"""The result of a fit."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit

from bandit_agents.bradley_terry.estimate import Estimate
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.core import checks
from bandit_envs.errors import InputError, unknown
from bandit_envs.rendering.figures import BLUE, label_axes, new_figure
from bandit_envs.rendering.text import fonts_for, plot_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Ranking:
    """`table` has a row for each player, strongest first; `notes` says what a reader should know."""

    def __init__(
        self, schedule: Schedule, method: str, estimate: Estimate, notes: tuple[str, ...]
    ) -> None:
        n, self.method, self.draws = schedule.n, method, estimate.n_draws
        self._players, self._logs = schedule.players.rename("player"), estimate.log_draws
        #: Shares that sum to 1, in the order of the input.
        self.strengths = pd.Series(
            estimate.means[:n] / estimate.means[:n].sum(), self._players, name="strength"
        )
        #: The factor on a home side's strength, and its 95% interval; None unless estimated.
        self.home_advantage = float(estimate.means[n]) if schedule.n_hosted else None
        self.home_advantage_interval = None
        #: The least over the players; None for maximum likelihood.
        self.effective_sample = None
        columns: dict[str, Any] = {"strength": self.strengths}
        if estimate.effective_sample is not None and estimate.mc_error is not None:
            intervals = _intervals(estimate.log_draws)
            columns |= {
                "interval": intervals[:n],
                "p_best": estimate.p_best,
                "mc_error": estimate.mc_error[:n],
                "effective_sample": estimate.effective_sample[:n],
            }
            self.effective_sample = float(estimate.effective_sample.min())
            self.home_advantage_interval = intervals[n] if schedule.n_hosted else None
        connected = np.ones(n, bool) if method == "mm" else schedule.in_main_group()
        games = schedule.wins + schedule.losses
        columns |= {"wins": schedule.wins, "games": games, "connected": connected}
        self.table = pd.DataFrame(columns, self._players).sort_values(
            "strength", ascending=False, kind="stable"
        )
        self.notes = list(notes)
        if not connected.all():
            self.notes.append(
                f"No chain of games connects {schedule.name_some(~connected)} to the rest, so only "
                "the prior places them."
            )
        if self.effective_sample is not None and not self.effective_sample >= 100:
            self.notes.append(
                f"The effective sample is only {self.effective_sample:.3g}: expect noise."
            )

    def win_probability(self, player: Any, opponent: Any, at_home: bool = False) -> float:
        """The chance that `player` beats `opponent`, averaged over the posterior."""
        for name in (player, opponent):
            if name not in self._players:
                raise unknown("player", name, map(str, self._players))
        odds = (
            self._logs[:, self._players.get_loc(player)]
            - self._logs[:, self._players.get_loc(opponent)]
        )
        if at_home and self.home_advantage is None:
            raise InputError("at_home needs a fit with home_advantage=True.")
        return float(expit(odds + (self._logs[:, -1] if at_home else 0), dtype=float).mean())

    def plot(self, top: int = 30) -> "Figure":
        """The strongest `top` players, with their intervals."""
        table = self.table.head(checks.integer("top", top, 1, math.inf)).head(200)
        figure = new_figure(8, 1.5 + 0.3 * len(table))
        axes, rows = figure.subplots(), np.arange(len(table))
        if "interval" in table:
            axes.hlines(rows, *zip(*table.interval, strict=True), color=BLUE, linewidth=2)
        axes.plot(table.strength, rows, "o", color=BLUE)
        names = [
            plot_text(name, 30) + " (unconnected)" * (not linked)
            for name, linked in table.connected.items()
        ]
        axes.set_yticks(rows, names, **fonts_for(names))
        axes.set(xlim=(0, None), ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
        what = "Posterior means and 95% intervals" if "interval" in table else "Maximum likelihood"
        label_axes(
            axes, "share of total strength", "", f"{what}: top {len(table)} of {len(self.table):,}"
        )
        return figure

    def __repr__(self) -> str:
        return "\n".join([repr(self.table), *self.notes])


def _intervals(log_draws: np.ndarray) -> list[tuple[float, float]]:
    parts = (log_draws[:, start : start + 256] for start in range(0, log_draws.shape[1], 256))
    ends = np.exp(
        np.hstack([np.quantile(part.T.copy(), [0.025, 0.975], axis=1) for part in parts]),
        dtype=float,
    )
    return list(zip(*ends.tolist(), strict=True))
