"""The belief views of the dueling problems. docs/views.md says what each feature is."""

import math
from typing import Any

import numpy as np

from bandit_envs.core.features import (
    LOG_COUNT,
    SIGNED,
    UNIT,
    log_count,
    log_ratio,
    squash,
    steps_left,
)
from bandit_envs.core.kernels import vectorised
from bandit_envs.core.views import View
from bandit_envs.dueling.inquiry import Inquiry
from bandit_envs.dueling.known import WINNERS, KnownBestDueler, KnownDuels, split
from bandit_envs.dueling.score_belief import ScoreBelief
from bandit_envs.dueling.views import NOMINAL_MARGIN
from bandit_envs.dueling.wagers import Wagers

_TIME = {"time_left": UNIT, "log_duels_left": LOG_COUNT, "log_arms": LOG_COUNT}


def belief_view(known: Any) -> View:
    """The view for what is known of a dueling problem."""
    if isinstance(known, KnownBestDueler):
        return WagerView(known)
    return ScoreView(known) if known.regret in WINNERS else WinnerView(known)


class WinnerView(View):
    """What `condorcet-bayes` goes by: who may be the winner, and which test would pay."""

    def __init__(self, known: KnownDuels) -> None:
        per_arm = {"chance": UNIT, "odds": SIGNED, "leads": UNIT, "holds": UNIT, "gain": SIGNED}
        per_arm |= {"witness": SIGNED, "deficit": SIGNED, "log_meetings": LOG_COUNT}
        super().__init__(per_arm, _TIME | {"confidence": UNIT, "best_gain": SIGNED})
        self.inquiry = Inquiry(known)

    def clear(self) -> None:
        self.inquiry.belief.clear()
        self.inquiry.start()

    def add(self, action: int, outcome: float) -> None:
        self.inquiry.add(action, outcome)

    @vectorised
    def write(self, observation: np.ndarray) -> None:
        inquiry, belief = self.inquiry, self.inquiry.belief
        holder, suspect, left = inquiry.holder, inquiry.suspect, inquiry.duels_left()
        # A test pays if its gain is above the bar. Under weak regret, the best one always does.
        bar = inquiry.gain if inquiry.is_weak else inquiry.confidence / max(left, 1)
        worth = belief.chances[suspect] / inquiry.price(holder, suspect)
        direct = max(inquiry.gains[suspect], bar)
        for arm in range(np.uint32(inquiry.n)):
            row, chance = np.uint32(arm * self.width), belief.chances[arm]
            observation[row], observation[row + 1] = chance, log_ratio(chance, inquiry.confidence)
            observation[row + 2] = observation[row + 3] = 0.0
            observation[row + 4] = log_ratio(max(inquiry.gains[arm], 0.0), bar)
            observation[row + 5] = log_ratio(worth * belief.pairs.rises[suspect, arm] ** 2, direct)
            observation[row + 6] = 2 * belief.ratings.chance(holder, arm) - 1
            observation[row + 7] = log_count(int(belief.ratings.games[holder, arm]))
        observation[suspect * self.width + 4] = best_gain = log_ratio(max(inquiry.gain, 0.0), bar)
        observation[suspect * self.width + 5] = -1.0
        for arm in (inquiry.leader, holder):
            observation[arm * self.width + 4] = observation[arm * self.width + 5] = 0.0
        observation[inquiry.leader * self.width + 2] = observation[holder * self.width + 3] = 1.0
        end = inquiry.n * self.width
        observation[end] = left / inquiry.horizon if inquiry.horizon else 1.0
        observation[end + 1], observation[end + 2] = log_count(left), log_count(inquiry.n)
        observation[end + 3], observation[end + 4] = inquiry.confidence, best_gain


class ScoreView(View):
    """The posterior of each arm's Copeland or Borda score, and what a duel would add to it."""

    def __init__(self, known: KnownDuels) -> None:
        per_arm = {"gap": SIGNED, "optimism": SIGNED, "leads": UNIT, "hopeful": UNIT}
        per_arm |= {"doubt": SIGNED, "gain": SIGNED, "witness": SIGNED, "shortfall": SIGNED}
        super().__init__(per_arm, _TIME | {"leader_doubt": SIGNED, "best_gain": SIGNED})
        self.n, self.horizon = known.n_arms, known.horizon or 0
        self.belief = ScoreBelief(known.n_arms, known.regret == "borda")

    def clear(self) -> None:
        self.belief.clear()

    def add(self, action: int, outcome: float) -> None:
        first, second = split(action, self.n)
        if first != second:
            self.belief.add(first, second, outcome)

    @vectorised
    def write(self, observation: np.ndarray) -> None:
        belief, leader, hopeful = self.belief, self.belief.leader, self.belief.hopeful
        left = steps_left(self.horizon, self.steps)
        top, unit, best_gain = belief.means[leader], math.sqrt(belief.first_variance), -1.0
        for arm in range(np.uint32(self.n)):
            row, shortfall = np.uint32(arm * self.width), top - belief.means[arm]
            variance = belief.variances[arm] + belief.variances[leader]
            gain = log_ratio(left * belief.news[leader, arm], variance)
            observation[row] = squash(-shortfall, 3 * math.sqrt(variance))
            observation[row + 1] = squash(belief.upper(arm) - top, 3 * unit)
            observation[row + 2], observation[row + 3] = arm == leader, arm == hopeful
            observation[row + 4] = log_ratio(belief.variances[arm], belief.first_variance)
            observation[row + 5] = 0.0 if arm == leader else gain
            observation[row + 6] = log_ratio(left * belief.news[hopeful, arm], variance)
            observation[row + 7] = squash(shortfall, 3 * unit)
            best_gain = max(best_gain, gain)
        end = self.n * self.width
        observation[end] = left / self.horizon if self.horizon else 1.0
        observation[end + 1], observation[end + 2] = log_count(left), log_count(self.n)
        observation[end + 3], observation[end + 4] = observation[leader * self.width + 4], best_gain


class WagerView(View):
    """What `betting` goes by: each arm's weight as the winner, and how near it is to being out."""

    def __init__(self, known: KnownBestDueler) -> None:
        per_arm = {"belief": UNIT, "odds": SIGNED, "leads": UNIT, "risk": SIGNED, "out": UNIT}
        super().__init__(per_arm, {"log_survivors": LOG_COUNT, "confidence": UNIT, "margin": UNIT})
        self.n, self.survivors = known.n_arms, known.n_arms
        self.wagers = Wagers(known.n_arms, known.epsilon or NOMINAL_MARGIN, known.delta)

    def clear(self) -> None:
        self.wagers.clear()
        self.survivors = self.n

    def add(self, action: int, outcome: float) -> None:
        first, second = split(action, self.n)
        if first == second or first >= self.n or self.survivors == 1:
            return
        wagers, bystanders = self.wagers, 0.0
        for arm in range(self.n):
            if arm != first and arm != second and not wagers.is_out(arm):
                bystanders += wagers.weights[arm]
        winner, loser = (first, second) if outcome > 0.5 else (second, first)
        was_in = not wagers.is_out(loser)
        wagers.settle(winner, loser, bystanders)
        self.survivors -= was_in and wagers.is_out(loser)

    def write(self, observation: np.ndarray) -> None:
        wagers, weights, top, total = self.wagers, self.wagers.weights, 0.0, 0.0
        for arm in range(self.n):
            total += weights[arm]
            top = top if wagers.is_out(arm) else max(top, weights[arm])
        for arm in range(self.n):
            row, is_out = arm * self.width, wagers.is_out(arm)
            observation[row] = weights[arm] / total
            observation[row + 1] = log_ratio(weights[arm], top)
            observation[row + 2] = weights[arm] == top and not is_out
            observation[row + 3], observation[row + 4] = log_ratio(wagers.risks[arm], 1.0), is_out
        end = self.n * self.width
        observation[end], observation[end + 1] = log_count(self.survivors), top / total
        observation[end + 2] = 2 * wagers.epsilon
