"""Which duel would tell most about a Condorcet winner, for the regret that it costs."""

import numpy as np

from bandit_envs.core.features import steps_left
from bandit_envs.core.kernels import Kernel, outlined, vectorised
from bandit_envs.core.problem import NOBODY
from bandit_envs.dueling.known import KnownDuels, split
from bandit_envs.dueling.winner_models import WinnerBelief

#: It plans again when a pair's duels have grown by this share.
GROWTH = 1 / 32


class Inquiry(Kernel):
    """A `belief` about the winner, and the `gains` of testing each arm against the `holder`.

    The holder is the `leader` or, under `top_two` regret, the runner-up. The `suspect` is the arm of
    most gain, and the `witness` is its best opponent: the holder, or one that would rule it out sooner.
    """

    def __init__(self, known: KnownDuels) -> None:
        self.n, self.horizon = known.n_arms, known.horizon or 0
        self.is_weak, self.wants_two = known.regret == "weak", known.regret == "top_two"
        self.is_average = known.regret == "average"
        self.belief, self.gains = WinnerBelief(self.n), np.zeros(self.n)
        self.duels = self.leader = self.holder = self.suspect = self.witness = 0
        self.confidence = 0.0  # in the holder, which is what a test gives up
        self.gain = 0.0  # of the witness against the suspect
        self.run, self.won, self.lost = 0, 0.0, 0.0  # a duel's results that the belief still lacks

    def start(self) -> None:
        """Begin an episode, once the `belief` has been cleared."""
        self.duels, self.leader, self.holder = 0, 0, 1
        self.won = self.lost = 0.0
        self.plan()

    def duels_left(self) -> int:
        """The duels to plan for."""
        return steps_left(self.horizon, self.duels)

    def add(self, action: int, outcome: float) -> None:
        """Take in a duel."""
        self.duels += 1
        first, second = split(action, self.n)
        if first == second:
            return
        if action != self.run and self.won + self.lost > 0:
            self.end_run()
        self.run, self.won, self.lost = action, self.won + outcome, self.lost + (1 - outcome)
        if self.won + self.lost > GROWTH * self.belief.ratings.games[first, second]:
            self.end_run()

    @outlined
    def end_run(self) -> None:
        """Add the latest results of one pair to the belief, and plan again."""
        first, second = split(self.run, self.n)
        self.belief.add(first, second, self.won, self.lost)
        self.won = self.lost = 0.0
        self.plan()

    @outlined
    def plan(self) -> None:
        """Find the leader, any runner-up, and the most telling duel."""
        belief, placed = self.belief, NOBODY
        self.leader = holder = belief.likeliest(self.leader, NOBODY)
        if self.wants_two:
            placed = self.leader
            guess = self.holder if self.holder != placed else (placed + 1) % self.n
            holder = belief.likeliest(guess, placed)
        self.holder, self.confidence = holder, belief.chances[holder]
        self.suspect = suspect = self.most_telling_rival(holder, placed)
        self.witness, self.gain = holder, self.gains[suspect]
        if self.is_weak:
            return
        worth = belief.chances[suspect] / self.price(holder, suspect)
        for arm in range(self.n):  # another arm may rule the suspect out sooner
            gain = worth * belief.pairs.rises[suspect, arm] ** 2
            if gain > self.gain and arm != suspect and arm != holder and arm != placed:
                self.witness, self.gain = arm, gain

    @vectorised
    def most_telling_rival(self, holder: int, placed: int) -> int:
        """A duel's gain is the variance of its predicted outcome over the possible winners."""
        chances, gains = self.belief.chances, self.gains
        rises, falls = self.belief.pairs.rises[holder], self.belief.pairs.falls[holder]
        ours = chances[holder]
        for arm in range(self.n):
            theirs, rise, fall = chances[arm], rises[arm], falls[arm]
            gain = ours * (1 - ours) * rise * rise + theirs * (1 - theirs) * fall * fall
            gain += 2 * ours * theirs * rise * fall
            gains[arm] = gain / self.price(holder, arm)
        gains[holder] = -1.0
        if placed != NOBODY:
            gains[placed] = -1.0
        return int(gains.argmax())

    def price(self, holder: int, arm: int) -> float:
        """The regret of testing an arm, for each unit that a duel would lose by overlooking it.

        Under weak regret only the order of prices matters. The constants are fitted.
        """
        chances, ratings = self.belief.chances, self.belief.ratings
        if self.is_weak:
            return max(1 - chances[holder] - chances[arm], 1e-9)
        if self.is_average:  # an arm that seems far behind is dear to test, and can be little ahead
            deficit = max(ratings.chance(holder, arm) - 0.5, 0.0)
            price = 0.5 + 4 * deficit * deficit / ratings.variance(holder, arm)
            return min(price, 1.75)  # since the ratings may be wrong
        return 0.9
