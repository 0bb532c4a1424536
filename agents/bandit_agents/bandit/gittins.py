"""The finite-horizon Gittins index, for Bernoulli arms with Beta posteriors."""

import math
from typing import Any

import numpy as np

from bandit_agents.bandit.base import BanditAgent, planning_horizon
from bandit_envs.core.kernels import Kernel, outlined, vectorised
from bandit_envs.core.problem import NOBODY

MAX_HORIZON = 5000
_PRECISION = 1e-12


class Retirement(Kernel):
    """One arm against a sure reward, to which the player may retire for all the pulls left."""

    def __init__(self, horizon: int) -> None:
        # By further successes, at one depth: the gain over retiring, and the pulls that it takes.
        self.gains, self.pulls = np.zeros(horizon + 1), np.zeros(horizon + 1)

    @vectorised
    def gain(self, total: float, count: float, left: int, sure: float) -> float:
        """What pulling once, and then for as long as it pays, gains over retiring at once."""
        gains, pulls = self.gains, self.pulls
        for successes in range(left + 1):
            gains[successes] = pulls[successes] = 0.0
        # With fewer successes than `first` the player retires. Where a success would lead to
        # retiring, so does the state before it; so `first` falls by at most one for each depth.
        first = max(min(int(sure * (count + left - 1) - total), left), 0)
        for depth in range(left - 1, 0, -1):
            first, scale = max(first - 1, 0), 1 / (count + depth)
            for k in range(np.uint32(first), np.uint32(depth + 1)):
                chance = (total + k) * scale
                gain = chance - sure + gains[k] + chance * (gains[k + 1] - gains[k])
                length = 1 + pulls[k] + chance * (pulls[k + 1] - pulls[k])
                gains[k], pulls[k] = (gain, length) if gain > 0 else (0.0, 0.0)
            while first <= depth and gains[first] == 0:
                first += 1
        chance = total / count
        pulls[0] = 1 + pulls[0] + chance * (pulls[1] - pulls[0])
        return chance - sure + gains[0] + chance * (gains[1] - gains[0])

    @outlined
    def index(self, total: float, count: float, left: int, guess: float) -> float:
        """The sure reward at which there is no gain, by Newton's method."""
        sure = guess
        for _ in range(100):
            step = self.gain(total, count, left, sure) / self.pulls[0]
            sure += step
            if abs(step) < _PRECISION:
                break
        return sure


class Gittins(BanditAgent):
    """Pulls the arm of highest index: the sure reward at which retiring ties with playing it on.

    The index is exact, for the pulls that are left. It only falls as time passes or its arm fails,
    so an old value is a ceiling, and is worked out again only when it is the highest.

    Parameters
    ----------
    env : env, str or KnownBandit
        With Bernoulli arms, and a horizon of at most 5000.
    seed : int, optional
    """

    tries_all = False
    relies_on = ("prior", "horizon")

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.last_pull = planning_horizon(self.known_in(env), "gittins", MAX_HORIZON)
        self.retirement = Retirement(self.last_pull)
        self.ceilings = np.zeros(self.n)
        self.exact_at = np.zeros(self.n, np.int64)  # the pulls at which a ceiling was the index
        self.leader = NOBODY  # an arm that is known to have the highest index

    def clear(self) -> None:
        self.ceilings.fill(1.0)
        self.exact_at.fill(-1)
        self.leader = NOBODY

    def observe(self, arm: int, outcome: float) -> None:
        if outcome > 0:
            self.ceilings[arm] = 1.0
        # A success never lowers an index, so the leader stays while it wins.
        if arm != self.leader or outcome < 1:
            self.leader = NOBODY

    def pick(self) -> int:
        left = max(self.last_pull - self.seen.pulls, 1)
        while self.leader == NOBODY:
            arm = self.stream.argmax(self.ceilings, 0.0)
            if self.exact_at[arm] == self.seen.pulls or self.leads_or_lowers(arm, left):
                self.leader = arm
        return self.leader

    @outlined
    def leads_or_lowers(self, arm: int, left: int) -> bool:
        """Whether the arm's index is above all other ceilings. If not, make its own exact."""
        total, count = self.seen.belief(arm)
        rival = -math.inf
        for other in range(self.n):
            rival = rival if other == arm else max(rival, self.ceilings[other])
        # The index with fewer pulls left is lower, and far cheaper.
        for depth in (1, left // 16 + 1, left // 4 + 1, left):
            gain = self.retirement.gain(total, count, depth, rival)
            if gain > depth * _PRECISION:
                return True
        guess = max(rival + gain / self.retirement.pulls[0], total / count)
        index = self.retirement.index(total, count, left, guess)
        for twin in range(self.n):
            if self.seen.belief(twin) == (total, count):
                self.ceilings[twin], self.exact_at[twin] = index, self.seen.pulls
        return False
