"""The belief views of the reservoirs. docs/views.md says what each feature is."""

import math
from typing import Any

import numpy as np

from bandit_envs.core.features import LOG_COUNT, SIGNED, UNIT, Bounds, log_count, log_ratio, squash
from bandit_envs.core.kernels import shared
from bandit_envs.core.views import View
from bandit_envs.reservoir.known import MAX_HORIZON, NEW_ARM, KnownReservoir, KnownReservoirRegret
from bandit_envs.reservoir.record import Record
from bandit_envs.reservoir.views import ARM_FEATURES, FEATURES, RegretSummary, Summary

_PER_DOUBLING = 16  # points in the table of targets


def belief_view(known: Any) -> View:
    """The view for what is known of a reservoir."""
    return AcceptanceView(known) if isinstance(known, KnownReservoir) else TargetView(known)


class PresentArmView(View):
    """Keeps the present arm's record."""

    def __init__(self, per_arm: Bounds, overall: Bounds, by_streak: bool) -> None:
        super().__init__(per_arm, overall)
        self.seen, self.by_streak, self.has_failed = Record(), by_streak, False

    def clear(self) -> None:
        self.seen.clear_arm()
        self.has_failed = False

    def add(self, action: int, outcome: float) -> None:
        if action == NEW_ARM:
            self.seen.clear_arm()
        self.seen.successes += int(outcome)
        self.has_failed = outcome == 0 or (self.by_streak and not self.is_accepted())
        self.seen.failures += self.has_failed

    def is_accepted(self) -> bool:
        """Whether a streak has ended the episode, and so had no failure."""
        return False

    def spread(self, mean: float) -> float:
        """The standard deviation of a posterior with this mean, if the prior were uniform."""
        return math.sqrt(mean * (1 - mean) / (self.seen.successes + self.seen.failures + 3))


class AcceptanceView(PresentArmView):
    """The summary, and how the arm compares with a new one, on scales that suit any `alpha`."""

    def __init__(self, known: KnownReservoir) -> None:
        per_arm = FEATURES | {"odds": SIGNED, "gap": SIGNED, "worth": SIGNED}
        overall = {"log_first_run": LOG_COUNT, "scarcity": SIGNED, "strictness": SIGNED}
        super().__init__(per_arm, overall, known.by_streak)
        self.belief, self.summary = known.belief, Summary(known.belief)
        is_good = known.belief.means >= known.belief.target
        self.first_chance = float(known.belief.weights @ is_good)

    def is_accepted(self) -> bool:
        return self.seen.successes >= self.belief.accepted_at(self.seen.failures, 0)

    def write(self, observation: np.ndarray) -> None:
        belief, seen, first_run = self.belief, self.seen, self.belief.accept_at[0]
        self.summary.write(belief, seen, observation)
        observation[5] = log_ratio(observation[3], self.first_chance)
        mean = float(observation[2])
        observation[6] = squash(mean - belief.target, self.spread(mean))
        plays = seen.successes + seen.failures
        observation[7] = log_ratio(observation[3] * belief.rough_plays, plays + 1)
        observation[8] = log_count(first_run)
        observation[9] = log_ratio(self.first_chance, belief.alpha)
        observation[10] = log_ratio(first_run * belief.alpha, 1.0)


class TargetView(PresentArmView):
    """The summary, and the arm's chance of failing against a target that is worth searching for.

    For t plays left, the target is the chance c with t E[max(c - a new arm's, 0)] = 1, as in Chan and
    Hu (2020). Both are measured from the least chance that the prior allows.
    """

    def __init__(self, known: KnownReservoirRegret) -> None:
        per_arm = ARM_FEATURES | {"failing": SIGNED, "odds": SIGNED, "reach": SIGNED, "gap": SIGNED}
        overall = {"time_left": UNIT, "log_plays_left": LOG_COUNT, "target": SIGNED}
        super().__init__(per_arm, overall, by_streak=False)
        posterior, self.horizon = known.posterior, known.horizon
        self.summary = RegretSummary(posterior, known.horizon)
        self.best_mean = float(posterior.means[-1])
        excess, weights = self.best_mean - posterior.means[::-1], posterior.weights[::-1]
        self.first_excess = float(weights @ excess)
        savings = excess * weights.cumsum() - (excess * weights).cumsum()
        plays = 2.0 ** np.arange(0, math.log2(MAX_HORIZON) + 1, 1 / _PER_DOUBLING)
        self.targets = shared(np.interp(1 / plays, savings, excess))

    def write(self, observation: np.ndarray) -> None:
        seen, left = self.seen, max(self.horizon - self.steps, 0)
        self.summary.write(seen, self.horizon - left, observation)
        observation[7], observation[8] = observation[3], observation[4]  # the time follows the row
        mean, plays = float(observation[2]), seen.successes + seen.failures
        excess = max(self.best_mean - mean, 0.0)
        target = self.targets[int(_PER_DOUBLING * math.log2(max(left, 1)))]
        observation[3] = log_ratio(excess, target)
        observation[4] = log_ratio(excess, self.first_excess)
        observation[5] = log_ratio(left, plays)
        observation[6] = squash(target - excess, self.spread(mean))
        observation[9] = log_ratio(target, self.first_excess)
