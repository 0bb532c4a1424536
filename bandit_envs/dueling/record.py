"""What has been seen of the duels."""

import numpy as np

from bandit_envs.core.kernels import Kernel


class Record(Kernel):
    """The last duel's result, wins and losses by arm and, if `by_pair`, wins by pair."""

    def __init__(self, n_arms: int, by_pair: bool) -> None:
        self.winner = self.loser = 0
        self.wins = np.zeros(n_arms, np.int64)
        self.losses = np.zeros(n_arms, np.int64)
        self.pair_wins = np.zeros((n_arms if by_pair else 0, n_arms), np.int64)

    def clear(self) -> None:
        """Forget all duels."""
        self.winner = self.loser = 0
        self.wins.fill(0)
        self.losses.fill(0)
        self.pair_wins.fill(0)

    def add(self, first: int, second: int, first_won: bool) -> None:
        """Count a duel. That of an arm with itself changes no count."""
        self.winner = winner = first if first_won else second
        self.loser = loser = first + second - winner
        counts = winner != loser
        self.wins[np.uint64(winner)] += counts
        self.losses[np.uint64(loser)] += counts
        if len(self.pair_wins):
            self.pair_wins[winner, loser] += counts


class Meetings(Kernel):
    """For pictures: the first `room` unbroken runs of duels between one pair of arms."""

    def __init__(self, room: int) -> None:
        self.count = 0
        self.rows = np.zeros((room, 4), np.int64)  # lower arm, higher arm, first step, last step

    def clear(self) -> None:
        """Forget all duels."""
        self.count = 0

    def add(self, first: int, second: int, step: int) -> None:
        """Extend the last run by a duel, or begin another if there is room."""
        rows, last = self.rows, self.count - 1
        low, high = min(first, second), max(first, second)
        if last >= 0 and rows[last, 0] == low and rows[last, 1] == high:
            rows[last, 3] = step
        elif self.count < len(rows):
            row = rows[self.count]
            row[0], row[1], row[2], row[3] = low, high, step, step
            self.count += 1
