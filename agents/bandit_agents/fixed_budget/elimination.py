"""Rules that pull their survivors equally, and drop the worst after each round."""

import math
from typing import Any

import numpy as np

from bandit_agents.best_arm.base import LAST_RESORT, ArmAgent
from bandit_envs.best_arm.known import KnownFixedBudget
from bandit_envs.core.kernels import outlined, shared


class Elimination(ArmAgent):
    """Plays a schedule of rounds. The last goes on until the budget is spent.

    A subclass passes, for each round, how many arms take part and the pulls that each must have had
    by its end.
    """

    needs = KnownFixedBudget
    finds_several = True

    def __init__(self, env: Any, seed: int | None, sizes: Any, quotas: Any) -> None:
        super().__init__(env, seed)
        self.sizes, self.quotas = shared(sizes, np.int64), shared(quotas, np.int64)
        self.round = self.turn = self.quota = 0
        self.survivors = np.zeros(self.n, np.int64)  # the first `sizes[round]` of these
        self.shortfalls = np.zeros(self.n)
        self.has_survived = np.zeros(self.n, np.bool_)

    def clear(self) -> None:
        self.round = self.turn = 0
        self.quota = self.quotas[0]
        self.stream.permute(self.survivors)
        self.has_survived.fill(True)
        self.begin_round()

    def pick(self) -> int:
        while True:
            # Taking turns keeps the pulls level, should the budget end within a round.
            for _ in range(self.sizes[self.round]):
                self.turn = (self.turn + 1) % self.sizes[self.round]
                if self.evidence.counts[self.survivors[self.turn]] < self.quota:
                    return self.survivors[self.turn]
            if self.round == len(self.sizes) - 1:
                self.quota += 1
            else:
                self.next_round()

    @outlined
    def next_round(self) -> None:
        """Drop the worst survivors, with ties broken at random."""
        survivors, shortfalls, size = self.survivors, self.shortfalls, self.sizes[self.round]
        for place in range(size):
            shortfalls[place] = -self.score(survivors[place])
        self.round += 1
        for last in range(size - 1, self.sizes[self.round] - 1, -1):
            worst = self.stream.argmax(shortfalls[: last + 1], 0.0)
            self.has_survived[survivors[worst]] = False
            survivors[worst], shortfalls[worst] = survivors[last], shortfalls[last]
        self.quota = self.quotas[self.round]
        self.begin_round()

    def merit(self, arm: int) -> float:
        return max(self.score(arm), LAST_RESORT) if self.has_survived[arm] else LAST_RESORT

    def begin_round(self) -> None:
        """Note whatever `score` needs."""

    def score(self, arm: int) -> float:
        """What the survivors are ranked by."""
        return self.evidence.means[arm]


class SequentialHalving(Elimination):
    """Karnin, Koren and Somekh 2013. Equal budgets for each round; the better half goes on.

    Arms are judged by that round's pulls alone. For the `top` arms, halving stops at that many. If a
    round's budget is less than a pull for each, it takes one each from the later rounds.

    Parameters
    ----------
    env : env, str or KnownFixedBudget
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        known = self.known_in(env)
        sizes = [known.n_arms]
        while math.ceil(sizes[-1] / 2) > known.top:
            sizes.append(math.ceil(sizes[-1] / 2))
        pulls = [max(known.budget // (size * len(sizes)), 1) for size in sizes]
        super().__init__(env, seed, sizes, np.cumsum(pulls))
        self.earlier_totals, self.earlier_counts = np.zeros(self.n), np.zeros(self.n)

    def begin_round(self) -> None:
        for arm in range(self.n):
            self.earlier_totals[arm] = self.evidence.totals[arm]
            self.earlier_counts[arm] = self.evidence.counts[arm]

    def score(self, arm: int) -> float:
        pulls = self.evidence.counts[arm] - self.earlier_counts[arm]
        if pulls == 0:  # the budget ended before its turn
            return self.evidence.means[arm]
        return (self.evidence.totals[arm] - self.earlier_totals[arm]) / pulls


class SuccessiveRejects(Elimination):
    """Audibert, Bubeck and Munos 2010. Each phase drops the worst arm, and is longer than the last.

    For the `top` arms, the phases end when that many are left.

    Parameters
    ----------
    env : env, str or KnownFixedBudget
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        known = self.known_in(env)
        sizes = np.arange(known.n_arms, known.top, -1)
        harmonic = 1 + (1 / sizes[:-1]).sum()  # the paper's log-bar, when `top` is 1
        quotas = np.ceil((known.budget - known.n_arms) / (harmonic * sizes) - 1e-9)
        super().__init__(env, seed, sizes, np.maximum(quotas, 1))
