"""The result of a fit."""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
lazy from matplotlib.figure import Figure

from bandit_agents.bradley_terry.estimate import MAX_WALD_PLAYERS, MEAN_RATING, Maximum, Posterior
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_agents.bradley_terry.selection import UNCONNECTED, Selection, describe_left_out
from bandit_agents.data.games import Games
from bandit_agents.reports.canvas import Canvas
from bandit_envs.core import checks
from bandit_envs.errors import InputError, unknown
from bandit_envs.rendering.figures import BLUE, GREY, label_axes
from bandit_envs.rendering.text import fonts_for, plot_text, printable

_NO_INTERVAL = (math.nan, math.nan)


class Ranking:
    """A leaderboard, as `fit` returns it.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each ranked player, by rating. Then come the players whom no chain of games
        links to them, with `connected` false and no estimates.
    strengths : pandas.Series
        The table's shares of strength, which sum to 1, in the order of the input.
    left_out : pandas.Series
        Why each player who is not ranked is not.
    reading : str
        Which column took which role, and how many games and draws there were.
    notes : list of str
        Rows and players that were left out, merged spellings, and doubts about the estimate.
    home_advantage : float or None
        The factor on a home side's strength, if it was estimated.
    method : str
    prior : str or None
    draws : int
        How many were sampled.
    effective_sample : float or None
        The least over the players; None for maximum likelihood.
    """

    def __init__(
        self,
        games: Games,
        schedule: Schedule,
        selection: Selection,
        estimate: Posterior | Maximum,
        method: str,
        prior: str | None,
    ) -> None:
        self.method, self.prior, self.draws = method, prior, estimate.n_draws
        self.reading, self.notes = games.reading, list(games.notes)
        self.left_out = selection.left_out
        self._estimate, players = estimate, schedule.players.rename("player")
        self._ranked = players[selection.ranked]

        listed = selection.ranked.copy()
        listed[~listed] = self.left_out.to_numpy() == UNCONNECTED
        played = schedule.wins + schedule.losses
        record = {"wins": schedule.wins, "games": played, "connected": selection.ranked}
        self._record = pd.DataFrame(record, players)[listed]
        shares = estimate.means[: estimate.n]
        strengths = pd.Series(shares / shares.sum(), self._ranked, name="strength")
        self.strengths = strengths.reindex(self._record.index)
        self.home_advantage = float(estimate.means[-1]) if schedule.n_hosted else None

        if len(self.left_out):
            self.notes.append(describe_left_out(self.left_out))
        self.effective_sample = None
        if isinstance(estimate, Posterior):
            self.effective_sample = least = float(estimate.effective_sample.min())
            if not least >= 100:
                self.notes.append(f"The effective sample is only {least:.3g}: expect noise.")
        elif not estimate.has_intervals:
            self.notes.append(
                f'Past {MAX_WALD_PLAYERS:,} players, only method="gibbs" gives intervals.'
            )

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        """The leaderboard. Its intervals are worked out when it is first used."""
        table = pd.DataFrame(self._estimate.columns(), self._ranked)
        # Rounding lets players whose records are alike share a rank under maximum likelihood.
        ranks = table.rating.round(4).rank(method="min", ascending=False)
        table.insert(0, "rank", ranks.astype("Int64"))
        table.insert(4 if "interval" in table else 2, "strength", self.strengths)
        table = pd.concat([table.reindex(self._record.index), self._record], axis=1)
        for name in table.columns[table.columns.str.endswith("interval")]:
            table[name] = [
                ends if isinstance(ends, tuple) else _NO_INTERVAL for ends in table[name]
            ]
        return table.sort_values("rating", ascending=False, kind="stable")

    @functools.cached_property
    def home_advantage_interval(self) -> tuple[float, float] | None:
        """The 95% interval of `home_advantage`, if there is one."""
        return None if self.home_advantage is None else self._estimate.advantage_interval()

    def win_probability(self, player: Any, opponent: Any, at_home: bool = False) -> float:
        """The chance that one ranked player beats another, averaged over the posterior.

        Parameters
        ----------
        player, opponent
            Their names, as in the table.
        at_home : bool
            Whether `player` has the home advantage. Otherwise the ground is neutral.

        Returns
        -------
        float
            The chance, in which a draw counts as half a win.
        """
        for name in (player, opponent):
            if name in self.left_out.index:
                raise InputError(f"{name!r} is not ranked: {self.left_out.loc[name]}.")
            if name not in self._ranked:
                raise unknown("player", name, map(str, self._ranked))
        logs = self._estimate.log_draws
        odds = logs[:, self._ranked.get_loc(player)] - logs[:, self._ranked.get_loc(opponent)]
        if at_home:
            if self.home_advantage is None:
                raise InputError("at_home needs a fit with home_advantage=True.")
            odds += logs[:, -1]
        return float(expit(odds, dtype=float).mean())

    def plot(self, top: int = 30, *, ax: Any = None) -> Figure:
        """Draw the best players' ratings with their intervals.

        Parameters
        ----------
        top : int
            How many players to show. At most 200 fit.
        ax : matplotlib.axes.Axes, optional
            Your own, to draw on.

        Returns
        -------
        matplotlib.figure.Figure
        """
        top = min(checks.integer("top", top, 1, math.inf), len(self._ranked), 200)
        table, rows = self.table.head(top), np.arange(top)
        canvas = Canvas(ax, 1, (8, 1.5 + 0.3 * top))
        (axes,) = canvas.panels
        title = f"Top {top} of {len(self._ranked):,}"
        if "rating_interval" in table:
            axes.hlines(rows, *zip(*table.rating_interval, strict=True), color=BLUE, linewidth=2)
            title += ", with 95% intervals"
        axes.plot(table.rating, rows, "o", color=BLUE)
        names = [plot_text(name, 30) for name in table.index]
        axes.set_yticks(rows, names, **fonts_for(names))
        axes.set_ylim(top - 0.5, -0.5)
        axes.grid(axis="x", color=GREY, alpha=0.2)
        label_axes(axes, f"rating (Elo scale, mean {MEAN_RATING})", "", title)
        return canvas.finish([])

    def __repr__(self) -> str:
        return "\n".join([repr(self.table), *map(printable, [self.reading, *self.notes])])
