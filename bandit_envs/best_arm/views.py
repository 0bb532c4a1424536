"""The observations of the best-arm problems, from the record of pulls."""

import math

import numpy as np

from bandit_envs.best_arm.evidence import Evidence
from bandit_envs.best_arm.families import Family
from bandit_envs.best_arm.known import prior_scale
from bandit_envs.best_arm.posterior import Posterior
from bandit_envs.core.features import LOG_COUNT, SIGNED, UNIT, Bounds, log_count
from bandit_envs.core.kernels import Kernel, outlined


class ArmSummary(Kernel):
    """An arm's row: its squashed mean, its pulls and their share, then a subclass's features."""

    def __init__(self, family: Family, per_arm: Bounds, overall: Bounds) -> None:
        self.per_arm = {"mean": SIGNED, "log_pulls": LOG_COUNT, "share": UNIT, **per_arm}
        self.overall = {"log_steps": LOG_COUNT, **overall}
        self.width = len(self.per_arm)
        # Means are shown on the prior's scale or, if it has none, on that of the outcomes so far.
        self.has_scale = not family.is_improper
        self.centre, self.spread = prior_scale(family) if self.has_scale else (0.0, 1.0)

    def write_rows(self, seen: Evidence, steps: int, observation: np.ndarray) -> None:
        """Write the features that both problems have."""
        centre, spread = (self.centre, self.spread) if self.has_scale else self.scale_of(seen)
        n_arms, width, share = len(seen.counts), self.width, 1 / max(seen.pulls, 1)
        for arm in range(n_arms):
            row, pulls = np.uint32(arm * width), seen.counts[arm]
            excess = seen.means[arm] - centre if pulls > 0 else 0.0
            observation[row] = excess / (abs(excess) + 2 * spread)
            observation[row + 1] = log_count(int(pulls))
            observation[row + 2] = pulls * share
        observation[n_arms * width] = log_count(steps)

    @outlined
    def scale_of(self, seen: Evidence) -> tuple[float, float]:
        """The mean of all outcomes, and the standard deviation of an outcome at that mean."""
        total = 0.0
        for arm_total in seen.totals:
            total += arm_total
        mean = total / max(seen.pulls, 1)
        return mean, max(math.sqrt(seen.family.variance(mean)), 1e-300)


class EvidenceSummary(ArmSummary):
    """Adds the likelihood ratio for or against each arm, and the way gone to the threshold."""

    def __init__(self, family: Family) -> None:
        super().__init__(family, {"lead": SIGNED}, {"progress": UNIT})

    def write(self, seen: Evidence, steps: int, observation: np.ndarray) -> None:
        """Write all of an observation but the last step."""
        self.write_rows(seen, steps, observation)
        n_arms, width, least = len(seen.counts), self.width, math.inf
        needed = max(seen.threshold.at(float(seen.pulls)), 1e-9)
        for arm in range(n_arms):
            if arm != seen.leader:
                against = seen.against(seen.leader, arm)
                observation[arm * width + 3] = -against / (against + needed)
                least = min(least, against)
        observation[seen.leader * width + 3] = least / (least + needed)
        observation[n_arms * width + 1] = min(least / needed, 1.0)


class PosteriorSummary(ArmSummary):
    """Adds each arm's chance of being best, the way gone to delta, and the budget left."""

    def __init__(self, family: Family, delta: float, budget: int) -> None:
        per_arm, overall = (
            {"p_best": UNIT, "log_p_best": UNIT},
            {"progress": UNIT, "time_left": UNIT},
        )
        super().__init__(family, per_arm, overall)
        self.log_delta, self.budget = math.log(delta), budget

    def write(
        self, seen: Evidence, posterior: Posterior, steps: int, observation: np.ndarray
    ) -> None:
        """Write all of an observation but the last step."""
        self.write_rows(seen, steps, observation)
        n_arms, width, floor = len(seen.counts), self.width, self.log_delta - 9
        for arm in range(n_arms):
            chance = posterior.chances[arm]
            observation[arm * width + 3] = chance
            observation[arm * width + 4] = max(1 - math.log(chance + 1e-300) / floor, 0.0)
        end = n_arms * width
        observation[end + 1] = min(max(posterior.log_error / self.log_delta, 0.0), 1.0)
        observation[end + 2] = 1 - steps / self.budget if self.budget else 1.0
