"""Copeland confidence bound (Zoghi, Karnin, Whiteson and de Rijke 2015)."""

from typing import Any

import numpy as np

from bandit_agents.dueling.base import DuelAgent
from bandit_agents.dueling.pairs import Bounds, Threats
from bandit_envs.core.kernels import Kernel, outlined
from bandit_envs.core.random import Stream


class Hypotheses(Kernel):
    """CCB's working beliefs: the `favourites`, and for each other arm some `witnesses` that beat it.

    A winner is thought to lose to `winners_losses` arms, so one witness more rules an arm out. Arm i
    is `beaten` by j while its upper bound against j is below 1/2.
    """

    def __init__(self, n: int) -> None:
        self.n, self.winners_losses, self.is_disproven = n, n, False
        self.victories, self.defeats = np.zeros(n, np.int64), np.zeros(n, np.int64)
        self.favourites, self.n_witnesses = np.zeros(n, np.bool_), np.zeros(n, np.int64)
        self.n_doubted = 0
        self.doubted = np.zeros(n, np.int64)  # each arm's witnesses by which it is no longer beaten
        self.beaten, self.witnesses = np.zeros((n, n), np.bool_), np.zeros((n, n), np.bool_)

    def clear(self) -> None:
        """Forget all duels."""
        self.victories.fill(0)
        self.defeats.fill(0)
        self.beaten.fill(False)
        self.reset()

    @outlined
    def reset(self) -> None:
        """Give up all beliefs."""
        self.winners_losses, self.is_disproven = self.n, False
        self.favourites.fill(True)
        for arm in range(self.n):
            self.dismiss_witnesses(arm)

    def follow(self, bounds: Bounds, first: int, second: int) -> None:
        """Catch up with bounds that have counted a duel of this pair."""
        self.note(bounds, first, second)
        self.note(bounds, second, first)
        for arm in range(self.n):
            if self.defeats[arm] + bounds.hopes[arm] != self.n - 1:  # time has undone a defeat
                for rival in range(self.n):
                    self.note(bounds, arm, rival)

    def note(self, bounds: Bounds, arm: int, rival: int) -> None:
        """Record whether the arm is beaten by the rival."""
        is_beaten = bounds.needs[arm, rival] > bounds.log_t
        if is_beaten == self.beaten[arm, rival]:
            return
        change = 1 if is_beaten else -1
        self.beaten[arm, rival] = is_beaten
        self.defeats[arm] += change
        self.victories[rival] += change
        if self.witnesses[arm, rival]:
            self.doubt(arm, -change)
        if is_beaten and self.witnesses[rival, arm]:
            self.is_disproven = True

    def doubt(self, arm: int, count: int) -> None:
        """Add to the number of an arm's witnesses that are in doubt."""
        self.doubted[arm] += count
        self.n_doubted += count

    def revise(self, stream: Stream) -> None:
        """Bring the beliefs into line with the bounds."""
        if self.is_disproven:
            self.reset()
        self.demote()
        self.promote(stream)

    def promote(self, stream: Stream) -> None:
        """Favour the most hopeful arms whose pairs are all clear, and take their losses as the mark."""
        fewest_defeats, has_settled = self.n, False
        for arm in range(self.n):
            fewest_defeats = min(fewest_defeats, self.defeats[arm])
        for arm in range(self.n):
            is_settled = self.victories[arm] + self.defeats[arm] == self.n - 1
            if is_settled and self.defeats[arm] == fewest_defeats:
                self.favourites[arm], has_settled = True, True
                self.dismiss_witnesses(arm)
        if has_settled:
            self.winners_losses = fewest_defeats
            for arm in range(self.n):
                if self.n_witnesses[arm] <= fewest_defeats:
                    self.dismiss_witnesses(arm)
                elif self.n_witnesses[arm] > fewest_defeats + 1:
                    self.keep_witnesses(arm, fewest_defeats + 1, stream)

    def demote(self) -> None:
        """Drop the favourites that cannot hope for as many wins as some arm is sure of."""
        most_victories, left = 0, 0
        for arm in range(self.n):
            most_victories = max(most_victories, self.victories[arm])
        for arm in range(self.n):
            if self.favourites[arm] and self.n - 1 - self.defeats[arm] < most_victories:
                self.favourites[arm] = False
                if self.n_witnesses[arm] != self.winners_losses + 1:
                    self.call_witnesses(arm)
            left += self.favourites[arm]
        if left == 0:
            self.reset()

    def dismiss_witnesses(self, arm: int) -> None:
        """Leave an arm with no witnesses."""
        if self.n_witnesses[arm]:
            self.witnesses[arm].fill(False)
            self.n_witnesses[arm] = 0
            self.doubt(arm, -self.doubted[arm])

    @outlined
    def call_witnesses(self, arm: int) -> None:
        """Make an arm's witnesses those by which it is beaten."""
        self.dismiss_witnesses(arm)
        self.n_witnesses[arm] = self.defeats[arm]
        for rival in range(self.n):
            self.witnesses[arm, rival] = self.beaten[arm, rival]

    @outlined
    def keep_witnesses(self, arm: int, count: int, stream: Stream) -> None:
        """Keep this many of an arm's witnesses, at random."""
        unseen, self.n_witnesses[arm] = self.n_witnesses[arm], count
        for rival in range(self.n):
            if self.witnesses[arm, rival]:
                if stream.below(unseen) < count:
                    count -= 1
                else:
                    self.witnesses[arm, rival] = False
                    self.doubt(arm, 0 if self.beaten[arm, rival] else -1)
                unseen -= 1

    @outlined
    def doubted_duel(self, stream: Stream) -> int:
        """The action that sets an arm against a witness in doubt, at random among all such."""
        arm, rival, skip = 0, -1, stream.below(self.n_doubted)
        while skip >= self.doubted[arm]:
            skip -= self.doubted[arm]
            arm += 1
        while skip >= 0:
            rival += 1
            skip -= self.witnesses[arm, rival] and not self.beaten[arm, rival]
        return arm * self.n + rival


class CopelandConfidenceBound(DuelAgent):
    """CCB (Zoghi et al. 2015). An arm that may have the most wins meets its greatest open threat.

    A quarter of the time it first checks a defeat that ruled an arm out, if one has come into doubt.
    It assumes that no pair is at exactly 1/2.

    Parameters
    ----------
    env : env, str or KnownDuels
    alpha : float, default 0.51
        Confidence bounds have the radius sqrt(alpha ln t / N).
    seed : int, optional
    """

    def __init__(self, env: Any, alpha: float = 0.51, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.bounds, self.threats = Bounds(self.n, alpha), Threats(self.n)
        self.alpha = self.bounds.alpha
        self.beliefs = Hypotheses(self.n)
        self.merits = np.zeros(self.n)

    def start(self) -> None:
        self.bounds.clear()
        self.threats.clear()
        self.beliefs.clear()

    def observe(self, winner: int, loser: int) -> None:
        self.bounds.add(winner, loser)
        if winner != loser:
            self.threats.update(self.bounds, winner, loser)
        self.beliefs.follow(self.bounds, winner, loser)
        self.beliefs.revise(self.stream)

    def choose(self) -> int:
        if self.beliefs.n_doubted and self.stream.uniform() < 1 / 4:
            return self.beliefs.doubted_duel(self.stream)
        champion = self.champion()
        return champion * self.n + self.opponent(champion)

    def champion(self) -> int:
        """An arm with the fewest sure defeats. Two times in three, favourites among them come first."""
        bonus = 0.5 if self.stream.uniform() < 2 / 3 else 0.0
        for arm in range(self.n):
            self.merits[arm] = bonus * self.beliefs.favourites[arm] - self.beliefs.defeats[arm]
        return self.stream.argmax(self.merits, 0.0)

    def opponent(self, champion: int) -> int:
        """The greatest threat that is not sure to win. Half the time, its witnesses come first."""
        beaten, witnesses = self.beliefs.beaten[champion], self.beliefs.witnesses[champion]
        only_witnesses = self.beliefs.doubted[champion] > 0 and self.stream.uniform() < 1 / 2
        self.threats.measure(self.bounds, champion)
        uppers = self.threats.uppers
        for arm in range(self.n):
            if beaten[arm] or (only_witnesses and not witnesses[arm]):
                uppers[arm] = -1.0
        return self.stream.argmax(uppers, 0.0)
