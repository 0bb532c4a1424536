"""Track-and-Stop with D-tracking (Garivier and Kaufmann 2016)."""

import math
from typing import Any

import numpy as np

from bandit_agents.best_arm.base import ArmAgent
from bandit_envs.best_arm.allocation import FREE, Allocator


class TrackAndStop(ArmAgent):
    """Pulls the arm furthest behind the optimal shares for the empirical means.

    An arm with fewer than sqrt(t) - n/2 pulls goes first. From 100 arms on, the shares are renewed
    only every n/50 pulls, since one pull then moves them very little.

    Parameters
    ----------
    env : env, str or KnownArms
    seed : int, optional
    """

    tries_all = takes_late_outcomes = True

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.allocator = Allocator(self.evidence.family, self.n)
        self.arrears = np.zeros(self.n)
        self.interval, self.due = self.n // 50, 0

    def clear(self) -> None:
        self.allocator.clear()
        self.due = 0

    def pick(self) -> int:
        counts, arrears, pulls = self.evidence.counts, self.arrears, self.evidence.pulls
        fewest = math.inf
        for count in counts:
            fewest = min(fewest, count)
        starved = fewest < math.sqrt(pulls) - self.n / 2
        if not starved and pulls >= self.due:
            self.allocator.solve(self.evidence.means, FREE, min(1e-3, 0.3 / pulls))
            self.due = pulls + self.interval
        for arm in range(self.n):
            arrears[arm] = (0.0 if starved else pulls * self.allocator.shares[arm]) - counts[arm]
        return self.stream.argmax(arrears, 1e-9)
