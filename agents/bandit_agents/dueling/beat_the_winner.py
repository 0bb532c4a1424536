"""The thesis's policies for weak regret (Zhang 2021, sections 4.1.1 and 4.1.2)."""

from typing import Any

import numpy as np

from bandit_agents.dueling.base import MatchAgent
from bandit_envs.core.kernels import Kernel


class BeatTheWinner(MatchAgent):
    """In round k the first two of a queue play to k wins; the loser goes to the back.

    Parameters
    ----------
    env : env, str or KnownDuels
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.queue = np.zeros(self.n, np.int64)  # a ring, from place 1 on
        self.round = self.place = 0

    def start(self) -> None:
        self.stream.permute(self.queue)
        self.round = self.place = 1
        self.open_match(self.queue[0], self.queue[1])

    def after_game(self) -> None:
        if max(self.host_wins, self.guest_wins) == self.round:
            winner, self.queue[self.place] = self.winner_and_loser()
            self.round += 1
            self.place = self.place + 1 if self.place + 1 < self.n else 1
            self.open_match(winner, self.queue[self.place])


class Lottery(Kernel):
    """Whole-number weights in a Fenwick tree, to change and draw from in logarithmic time."""

    def __init__(self, count: int) -> None:
        self.count, self.total = count, 0
        self.tree = np.zeros(2 ** count.bit_length(), np.int64)

    def clear(self) -> None:
        """Give everyone one ticket."""
        self.total = self.count
        for node in range(1, len(self.tree)):
            self.tree[node] = max(min(node, self.count) - (node & (node - 1)), 0)

    def add(self, holder: int, tickets: int) -> None:
        """Give a holder more tickets, or take some away."""
        self.total += tickets
        node = holder + 1
        while node < len(self.tree):
            self.tree[node] += tickets
            node += node & -node

    def holder_of(self, ticket: int) -> int:
        """Who holds a ticket, from 0 to `total - 1`."""
        holder, stride = 0, len(self.tree) >> 1
        while stride:
            tickets = self.tree[np.uint64(holder + stride)]
            passed = tickets <= ticket
            holder, ticket = holder + stride * passed, ticket - tickets * passed
            stride >>= 1
        return holder


class ModifiedBeatTheWinner(MatchAgent):
    """The host plays an arm drawn in proportion to its score, to as many wins as its own score.

    The winner gains a point and hosts; the loser drops one, but not below 1.

    Parameters
    ----------
    env : env, str or KnownDuels
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.scores = np.zeros(self.n, np.int64)
        self.lottery = Lottery(self.n)  # every score but the host's

    def start(self) -> None:
        self.scores.fill(1)
        self.lottery.clear()
        host = self.stream.below(self.n)
        self.lottery.add(host, -1)
        self.invite(host)

    def invite(self, host: int) -> None:
        """Open a match between `host` and a guest from the lottery."""
        self.open_match(host, self.lottery.holder_of(self.stream.below(self.lottery.total)))

    def after_game(self) -> None:
        scores = self.scores
        if max(self.host_wins, self.guest_wins) < scores[self.host]:
            return
        winner, loser = self.winner_and_loser()
        if winner == self.guest:
            self.lottery.add(winner, -scores[winner])
            self.lottery.add(loser, scores[loser])
        scores[winner] += 1
        if scores[loser] > 1:
            scores[loser] -= 1
            self.lottery.add(loser, -1)
        self.invite(winner)
