"""MergeRUCB (Zoghi, Whiteson and de Rijke 2015)."""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import MatchAgent
from bandit_envs.core import checks
from bandit_envs.core.kernels import outlined
from bandit_envs.dueling.known import MAX_ARMS


class MergeRUCB(MatchAgent):
    """Arms duel within small batches, which merge in pairs each time the survivors have halved.

    The batches take turns. A random member meets its greatest threat in the batch, and an arm that
    is clearly beaten goes. The last arm plays itself. See Zoghi, Whiteson and de Rijke (2015).

    Parameters
    ----------
    env : env, str or KnownDuels
    alpha : float, default 1.01
        Confidence bounds have the radius sqrt(alpha ln(t + C) / N). It must exceed 1/2.
    batch_size : int, default 4
        The arms start in n // `batch_size` batches, or in one.
    delta : float, default 0.01
        The chance allowed of a wrong bound. It sets
        C = ((4 alpha - 1) n^2 / ((2 alpha - 1) delta))^(1 / (2 alpha - 1)).
    seed : int, optional
    """

    def __init__(
        self,
        env: Any,
        alpha: float = 1.01,
        batch_size: int = 4,
        delta: float = 0.01,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, seed)
        n = self.n
        self.alpha = alpha = checks.number("alpha", alpha, 0.5, 1000, "(]")
        self.batch_size = checks.integer("batch_size", batch_size, 2, MAX_ARMS)
        self.delta = checks.number("delta", delta, 1e-100, 1, "[]")
        # C itself overflows when alpha is near 1/2.
        excess = 2 * alpha - 1
        self.log_c = math.log((4 * alpha - 1) * n * n / (excess * self.delta)) / excess
        self.inverse_c = math.exp(-self.log_c)
        self.t = self.turn = self.n_batches = self.n_survivors = self.merges_at = 0
        self.reach = 0.0  # the radius after one duel
        count = max(n // self.batch_size, 1)
        self.batches = np.zeros(count, np.int64)  # the rows of `members` that are in use
        self.sizes, self.members = np.zeros(count, np.int64), np.zeros((count, n), np.int64)
        self.order, self.uppers, self.wins = np.zeros(n, np.int64), np.zeros(n), np.zeros((n, n))

    def start(self) -> None:
        self.t, self.n_survivors, self.merges_at = 0, self.n, self.n // 2
        self.turn, self.n_batches = 0, len(self.batches)
        self.wins.fill(0)
        self.sizes.fill(0)
        for batch in range(self.n_batches):
            self.batches[batch] = batch
        self.stream.permute(self.order)
        for place in range(self.n):
            self.add(self.order[place], place % self.n_batches)
        self.invite()

    def add(self, arm: int, batch: int) -> None:
        """Put an arm in a batch."""
        self.members[batch, self.sizes[batch]] = arm
        self.sizes[batch] += 1

    def upper(self, arm: int, rival: int) -> float:
        """The upper bound on the arm's chance against the rival; infinite until they have met."""
        games = self.wins[arm, rival] + self.wins[rival, arm]
        if games == 0:
            return math.inf
        return (self.wins[arm, rival] + self.reach * math.sqrt(games)) / games

    def after_game(self) -> None:
        if self.n_survivors == 1:
            return
        winner, loser = self.winner_and_loser()
        self.wins[winner, loser] += 1
        if self.upper(loser, winner) < 0.5:  # time has only widened the other bounds
            self.drop(loser)
        self.invite()

    @outlined
    def drop(self, arm: int) -> None:
        """Take an arm from the batch whose turn it is, and merge the batches if that is due."""
        batch, place = self.batches[self.turn], 0
        while self.members[batch, place] != arm:
            place += 1
        self.sizes[batch] -= 1
        self.members[batch, place] = self.members[batch, self.sizes[batch]]
        self.n_survivors -= 1
        # Batches of one cannot duel, so they merge even if the survivors have not halved.
        if self.n_batches > 1 and self.n_survivors <= max(self.merges_at, self.n_batches):
            self.merges_at //= 2
            self.merge()

    def merge(self) -> None:
        """Join the smallest batch to the largest, and so on inwards."""
        batches, sizes, count = self.batches, self.sizes, self.n_batches
        for end in range(1, count):
            place = end
            while place and sizes[batches[place - 1]] > sizes[batches[place]]:
                batches[place - 1], batches[place] = batches[place], batches[place - 1]
                place -= 1
        for place in range(count // 2):
            self.pour(batches[count - 1 - place], batches[place])
        self.turn, self.n_batches = 0, (count + 1) // 2
        if sizes[batches[self.n_batches - 1]] == 1:  # the odd one out
            self.n_batches -= 1
            self.pour(batches[self.n_batches], batches[self.n_batches - 1])

    def pour(self, source: int, target: int) -> None:
        """Add one batch's arms to another."""
        for place in range(self.sizes[source]):
            self.add(self.members[source, place], target)

    def invite(self) -> None:
        """Open a duel in the next batch that has two arms, or of the last arm with itself."""
        if self.n_survivors == 1:
            winner = self.members[self.batches[0], 0]
            self.open_match(winner, winner)
            return
        self.t += 1
        self.reach = math.sqrt(self.alpha * (self.log_c + math.log(1 + self.t * self.inverse_c)))
        size = 0
        while size < 2:
            self.turn = self.turn + 1 if self.turn + 1 < self.n_batches else 0
            size = self.sizes[self.batches[self.turn]]
        members = self.members[self.batches[self.turn]]
        host = members[self.stream.below(size)]
        for place in range(size):
            self.uppers[place] = self.upper(members[place], host) if members[place] != host else 0.0
        self.open_match(host, members[self.stream.argmax(self.uppers[:size], 0.0)])
