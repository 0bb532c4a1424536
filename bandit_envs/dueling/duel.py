"""What all dueling problems share: playing a duel, and the record of results."""

from typing import Any, ClassVar

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.features import LOG_COUNT, UNIT, Bounds, log_count
from bandit_envs.core.kernels import Kernel, helper
from bandit_envs.core.problem import Problem
from bandit_envs.dueling.instances import Instance

RECORD_FEATURES = {"log_wins": LOG_COUNT, "log_losses": LOG_COUNT}


@helper
def split(action: int, n_arms: int) -> tuple[int, int]:
    """The two arms of the action `first * n_arms + second`."""
    first = np.int64(np.uint32(action) // np.uint32(n_arms))
    return first, action - first * n_arms  # type: ignore[return-value]


class Record(Kernel):
    """Wins and losses by arm and, where something needs them, wins by pair."""

    def __init__(self, n_arms: int, by_pair: bool) -> None:
        self.wins = np.zeros(n_arms, np.int64)
        self.losses = np.zeros(n_arms, np.int64)
        self.pair_wins = np.zeros((n_arms * by_pair, n_arms), np.int64)

    def clear(self) -> None:
        self.wins.fill(0)
        self.losses.fill(0)
        self.pair_wins.fill(0)

    def add(self, winner: int, loser: int) -> None:
        counts = winner != loser
        self.wins[np.uint64(winner)] += counts
        self.losses[np.uint64(loser)] += counts
        if len(self.pair_wins):
            self.pair_wins[winner, loser] += counts


class Duel(Problem):
    """The action `i * n + j` duels arm i against arm j; the outcome is 1 if i wins."""

    #: The features of an arm, without the pairwise ones.
    own_width: ClassVar[int]

    def __init__(
        self, arms: Arms, instance: Instance, pairwise: bool, per_arm: Bounds, **problem: Any
    ) -> None:
        pairwise = checks.flag("pairwise", pairwise)
        if pairwise:
            checks.integer("The number of arms with pairwise=True", arms.count, 2, 1000)
        rivals = range(arms.count if pairwise else 0)
        per_arm = {**RECORD_FEATURES, **per_arm, "last_winner": UNIT, "last_loser": UNIT}
        per_arm |= {f"log_wins_over_{rival}": LOG_COUNT for rival in rivals}
        super().__init__(n_rows=arms.count, per_arm=per_arm, **problem)
        self.winner = self.loser = 0
        self.record = Record(arms.count, pairwise)
        self.instance = instance
        self.arms = arms
        self.pairwise = pairwise
        self.width = len(per_arm)

    def start_duels(self) -> None:
        self.instance.start(self.arms, self.chance)
        self.best_arm = self.instance.best
        self.record.clear()
        self.winner = self.loser = 0

    def duel(self, first: int, second: int) -> None:
        won = self.luck.uniform() < self.instance.chance(self.arms, first, second)
        self.outcome = 1.0 * won
        self.winner = winner = first if won else second
        self.loser = loser = first + second - winner
        self.record.add(winner, loser)

    def describe_record(self, observation: np.ndarray) -> None:
        """Write the features that every dueling problem has, around the subclass's own."""
        wins, losses, width, own = self.record.wins, self.record.losses, self.width, self.own_width
        for arm in range(len(wins)):
            row, won, lost = np.uint32(arm * width), wins[arm], losses[arm]
            observation[row], observation[row + 1] = log_count(won), log_count(lost)
            self.describe_arm(observation, row + 2, won - lost)
            observation[row + own - 2] = observation[row + own - 1] = 0
        if self.steps > 0:
            observation[self.winner * width + own - 2] = 1
            observation[self.loser * width + own - 1] = 1
        if self.pairwise:
            for arm in range(len(wins)):
                for rival in range(len(wins)):
                    count = self.record.pair_wins[arm, rival]
                    observation[arm * width + own + rival] = log_count(count)

    def describe_arm(self, observation: np.ndarray, place: Any, score: int) -> None:
        """Write, from `place` on, what follows from the arm's wins less its losses."""

    def keep_history(self) -> None:
        self.record = Record(self.arms.count, by_pair=True)
