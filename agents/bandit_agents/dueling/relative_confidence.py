"""RUCB and RCS (Zoghi et al. 2014): a champion meets the arm that may beat it by the most."""

from typing import Any

import numpy as np

from bandit_agents.dueling.base import DuelAgent
from bandit_agents.dueling.pairs import Bounds, Odds, Threats
from bandit_envs.core.kernels import vectorised


class RelativeUpperConfidenceBound(DuelAgent):
    """The champion is one of the arms that may still beat all the others.

    Parameters
    ----------
    env : env, str or KnownDuels
    alpha : float, default 0.51
        Confidence bounds have the radius sqrt(alpha ln t / N).
    seed : int, optional
    """

    takes_late_outcomes = True

    def __init__(self, env: Any, alpha: float = 0.51, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.bounds, self.threats = Bounds(self.n, alpha), Threats(self.n)
        self.alpha = self.bounds.alpha
        self.favourite = -1  # the last sole candidate, while it stays a candidate
        self.candidates = np.zeros(self.n, np.int64)

    def start(self) -> None:
        self.bounds.clear()
        self.threats.clear()
        self.favourite = -1

    def choose(self) -> int:
        champion = self.champion()
        return champion * self.n + self.threats.greatest(self.bounds, champion, self.stream)

    def champion(self) -> int:
        """The favourite half the time, and otherwise another candidate at random."""
        hopes, others, n, count = self.bounds.hopes, self.candidates, self.n, 0
        if self.favourite >= 0 and hopes[self.favourite] < n - 1:
            self.favourite = -1
        favourite = self.favourite
        if favourite >= 0 and self.stream.uniform() < 0.5:
            return favourite
        for arm in range(n):
            others[np.uint64(count)] = arm
            count += (hopes[arm] == n - 1) & (arm != favourite)
        if count == 0:
            return favourite if favourite >= 0 else self.stream.below(n)
        if count == 1 and favourite < 0:
            self.favourite = others[0]
        return others[self.stream.below(count)]

    def observe(self, winner: int, loser: int) -> None:
        self.bounds.add(winner, loser)
        if winner != loser:
            self.threats.update(self.bounds, winner, loser)


class RelativeConfidenceSampling(DuelAgent):
    """The champion wins a tournament sampled from the posterior; else it is the least used one.

    At most one arm can win all its sampled games, so one draw against their chances decides it.

    Parameters
    ----------
    env : env, str or KnownDuels
    alpha : float, default 0.51
        Confidence bounds have the radius sqrt(alpha ln t / N).
    seed : int, optional
    """

    takes_late_outcomes = True

    def __init__(self, env: Any, alpha: float = 0.51, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.bounds, self.threats = Bounds(self.n, alpha), Threats(self.n)
        self.alpha = self.bounds.alpha
        self.odds = Odds(self.n)
        self.sweeps = np.zeros(self.n)  # each arm's chance of winning all its games
        self.freshness = np.zeros(self.n)  # less the times it has been champion

    def start(self) -> None:
        self.bounds.clear()
        self.threats.clear()
        self.odds.clear()
        self.sweeps.fill(0.5 ** (self.n - 1))
        self.freshness.fill(0)

    def choose(self) -> int:
        champion, left = 0, self.stream.uniform()
        for chance in self.sweeps:
            left -= chance
            champion += left >= 0
        if champion == self.n:
            champion = self.stream.argmax(self.freshness, 0.0)
        self.freshness[champion] -= 1
        return champion * self.n + self.threats.greatest(self.bounds, champion, self.stream)

    def observe(self, winner: int, loser: int) -> None:
        self.bounds.add(winner, loser)
        if winner != loser:
            self.threats.update(self.bounds, winner, loser)
            self.odds.update(self.bounds, winner, loser)
            self.sweeps[winner], self.sweeps[loser] = self.sweep(winner), self.sweep(loser)

    @vectorised
    def sweep(self, arm: int) -> float:
        """An arm's chance of winning all its sampled games."""
        beats, chance = self.odds.beats[arm], 1.0
        for rival in range(len(beats)):
            chance *= beats[rival]
        return chance
