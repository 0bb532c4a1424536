"""Winner Stays (Chen and Frazier 2017)."""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import MatchAgent
from bandit_envs.core import checks
from bandit_envs.errors import InputError


class WinnerStaysWeak(MatchAgent):
    """Plays the best score, wins less losses, against the best of the rest.

    Ties go to the last duel's players. So in round l two arms play until one falls to -l, and a
    random arm that has not yet fallen takes its place: no step needs to look at all the arms.

    Parameters
    ----------
    env : env, str or KnownDuels
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.waiting = np.zeros(self.n, np.int64)  # those yet to play this round, then the fallen
        self.n_waiting = self.round = self.host_margin = 0

    def start(self) -> None:
        self.stream.permute(self.waiting)
        self.n_waiting, self.round, self.host_margin = self.n - 2, 1, 1
        self.open_match(self.waiting[self.n - 1], self.waiting[self.n - 2])

    def after_game(self) -> None:
        # A guest starts one point above the floor, and the host `host_margin` above it.
        lead = self.host_wins - self.guest_wins
        if -self.host_margin < lead < 1:
            return
        winner, loser = self.winner_and_loser()
        waiting = self.waiting
        self.host_margin += 1
        if self.n_waiting == 0:
            self.round += 1
            self.host_margin += 1
            self.n_waiting = self.n - 2
            waiting[0] = waiting[self.n - 2]
            self.open_match(winner, loser)
            self.after_round()
            return
        waiting[self.n_waiting] = loser
        place = self.stream.below(self.n_waiting)
        self.n_waiting -= 1
        guest, waiting[place] = waiting[place], waiting[self.n_waiting]
        self.open_match(winner, guest)

    def after_round(self) -> None:
        """Called when a round has ended and the next has opened."""
        pass


class WinnerStaysStrong(WinnerStaysWeak):
    """After round l of `WinnerStaysWeak`, plays the winner against itself floor(b^l) times.

    Parameters
    ----------
    env : env, str or KnownDuels
    b : float, optional
        By default it is tuned to the horizon. The paper's value is 1.1.
    seed : int, optional
    """

    def __init__(self, env: Any, b: float | None = None, seed: int | None = None) -> None:
        super().__init__(env, seed)
        if b is None:
            horizon = self.known_in(env).horizon
            if horizon is None:
                raise InputError("ws-s needs its option b, or a known horizon to tune it to.")
            b = tuned_base(horizon, self.n)
        self.b = checks.number("b", b, 1, math.inf, "[)")
        self.solo_duels = 0

    def choose(self) -> int:
        if self.round > 1 and self.solo_duels > 0:
            self.solo_duels -= 1
            return self.host * self.n + self.host
        return self.host * self.n + self.guest

    def after_round(self) -> None:
        self.solo_duels = int(min(self.b ** (self.round - 1.0), 2.0**62))


def tuned_base(horizon: int, n_arms: int) -> float:
    """The b whose solo duels fill the horizon after about sqrt(horizon / n) / 3 rounds.

    That count was fitted on drawn instances of 2 to 100 arms, at horizons of 200 to 200,000.
    """
    rounds = max(round(math.sqrt(horizon / n_arms) / 3), 1)
    return max(horizon ** (1 / rounds), 1.1)
