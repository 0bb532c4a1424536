"""The observations of the problems of pulling arms, from the record of pulls."""

import math
from typing import Any

import numpy as np

from bandit_envs.best_arm.evidence import Evidence, TopEvidence
from bandit_envs.best_arm.family import Family
from bandit_envs.best_arm.known import prior_scale
from bandit_envs.best_arm.posterior import Posterior
from bandit_envs.best_arm.record import RankedRecord, Record
from bandit_envs.core.features import LOG_COUNT, SIGNED, UNIT, Bounds, log_count
from bandit_envs.core.kernels import Kernel, outlined


class ArmSummary(Kernel):
    """An arm's row: its squashed mean, its pulls and their share, then a subclass's features.

    Arms with unequal `sigma` end their rows with `noise`: their own over the largest.
    """

    def __init__(self, family: Family, per_arm: Bounds, overall: Bounds) -> None:
        self.per_arm = {"mean": SIGNED, "log_pulls": LOG_COUNT, "share": UNIT, **per_arm}
        if family.has_unequal_noise:
            self.per_arm["noise"] = UNIT
        self.overall = {"log_steps": LOG_COUNT, **overall}
        self.width = len(self.per_arm)
        # Means are shown on the prior's scale or, if it has none, on that of the outcomes so far.
        self.has_scale = not family.is_improper
        self.centre, self.spread = prior_scale(family) if self.has_scale else (0.0, 1.0)

    def write_rows(self, seen: Record, steps: int, observation: np.ndarray) -> None:
        """Write the features that all the problems have."""
        centre, spread = (self.centre, self.spread) if self.has_scale else self.scale_of(seen)
        n_arms, width, share = len(seen.counts), self.width, 1 / max(seen.pulls, 1)
        for arm in range(np.uint32(n_arms)):
            row, pulls = np.uint32(arm * width), seen.counts[arm]
            excess, divisor = self.excess(seen, arm, centre)
            observation[row] = excess / (abs(excess) + 2 * spread * divisor)
            observation[row + 1] = log_count(int(pulls))
            observation[row + 2] = pulls * share
            self.extend_row(seen, arm, row, observation)
            if seen.family.has_unequal_noise:
                observation[row + width - 1] = 1 / math.sqrt(seen.family.weight(arm))
        observation[np.uint32(n_arms * width)] = log_count(steps)

    def excess(self, seen: Record, arm: int, centre: float) -> tuple[float, float]:
        """How far an arm's mean is above the centre, as a fraction's two parts."""
        return seen.means[arm] - centre if seen.counts[arm] > 0 else 0.0, 1.0

    def extend_row(self, seen: Any, arm: int, row: Any, observation: np.ndarray) -> None:
        """Write a subclass's cheap features of an arm, for which a second loop would cost more."""

    def write_named(self, answers: np.ndarray, n_arms: int, observation: np.ndarray) -> None:
        """Write `named`, for a subclass that has it as a row's fifth feature."""
        for arm in range(np.uint32(n_arms)):
            observation[np.uint32(arm * self.width + 4)] = 0.0
        for arm in answers:
            if arm >= 0:
                observation[arm * self.width + 4] = 1.0

    @outlined
    def scale_of(self, seen: Record) -> tuple[float, float]:
        """The mean of all outcomes, and the standard deviation of an outcome at that mean."""
        total = 0.0
        for arm_total in seen.totals:
            total += arm_total
        mean = total / max(seen.pulls, 1)
        return mean, max(math.sqrt(seen.family.variance(mean)), 1e-300)


class BanditSummary(ArmSummary):
    """Adds the time left, and shows posterior means.

    An empirical mean overrates a lucky start, and a learner's critic is then paid for leaving it
    untested.
    """

    def __init__(self, family: Family, horizon: int) -> None:
        super().__init__(family, {}, {"time_left": UNIT})
        self.horizon = horizon

    def write(self, seen: Record, steps: int, observation: np.ndarray) -> None:
        """Write all of an observation but the last step."""
        self.write_rows(seen, steps, observation)
        observation[np.uint32(len(seen.counts) * self.width + 1)] = 1 - steps / self.horizon

    def excess(self, seen: Record, arm: int, centre: float) -> tuple[float, float]:
        total, count = seen.belief(arm)
        return (total - centre * count, count) if count > 0 else (0.0, 1.0)


class EvidenceSummary(ArmSummary):
    """Adds the likelihood ratio for or against each arm, and the way gone to the threshold."""

    def __init__(self, family: Family, n_arms: int) -> None:
        super().__init__(family, {"lead": SIGNED}, {"progress": UNIT})
        self.leader, self.pulls = 0, 0  # when `evidence` was last brought up to date
        self.evidence = np.zeros(n_arms)  # for the leader, against each arm

    def follow(self, seen: Evidence) -> None:
        """Update `evidence`. One pull of a rival changes only its own."""
        leader, last = seen.leader, seen.last_arm
        if seen.pulls == self.pulls + 1 and leader == self.leader and last != leader:
            self.evidence[np.uint32(last)] = seen.against(leader, last)
        else:
            for arm in range(len(self.evidence)):
                self.evidence[arm] = seen.against(leader, arm)
            self.evidence[np.uint32(leader)] = 1e300  # so that it is never the least
        self.leader, self.pulls = leader, seen.pulls

    def write(
        self, seen: Evidence, answers: np.ndarray, steps: int, observation: np.ndarray
    ) -> None:
        """Write all of an observation but the last step."""
        self.write_rows(seen, steps, observation)
        n_arms, width, least = len(seen.counts), self.width, math.inf
        needed = max(seen.threshold.at(float(seen.pulls)), 1e-9)
        self.follow(seen)
        for arm in range(n_arms):
            against = self.evidence[arm]
            observation[np.uint32(arm * width + 3)] = -against / (against + needed)
            least = min(least, against)
        observation[seen.leader * width + 3] = least / (least + needed)
        observation[n_arms * width + 1] = min(least / needed, 1.0)


class TopEvidenceSummary(ArmSummary):
    """The same for an answer of several arms, with those already named.

    Each arm is set against the one of nearest mean on the other side of the answer's edge.
    """

    def __init__(self, family: Family) -> None:
        super().__init__(family, {"lead": SIGNED, "named": UNIT}, {"progress": UNIT})

    def write(
        self, seen: TopEvidence, answers: np.ndarray, steps: int, observation: np.ndarray
    ) -> None:
        """Write all of an observation but the last step."""
        self.write_rows(seen, steps, observation)
        n_arms, width, least = len(seen.counts), self.width, math.inf
        needed = max(seen.threshold.at(float(seen.pulls)), 1e-9)
        last_in, first_out = seen.ranking.order[seen.top - 1], seen.ranking.order[seen.top]
        for arm in range(n_arms):
            leads = seen.leads(arm)
            against = seen.against(arm, first_out) if leads else seen.against(last_in, arm)
            observation[arm * width + 3] = (against if leads else -against) / (against + needed)
            least = min(least, against)
        self.write_named(answers, n_arms, observation)
        observation[n_arms * width + 1] = min(least / needed, 1.0)


class BudgetSummary(ArmSummary):
    """Adds which arms are among the `top` by their means, those named, and the budget left.

    `progress` is z^2 / (z^2 + 4), for the z-score of the last of those arms against the next.
    """

    def __init__(self, family: Family, budget: int, top: int) -> None:
        overall = {"progress": UNIT, "time_left": UNIT, "naming": UNIT}
        named = {"named": UNIT} if top > 1 else {}
        super().__init__(family, {"leads": UNIT, **named}, overall)
        self.budget, self.top = budget, top

    def write(
        self, seen: RankedRecord, answers: np.ndarray, steps: int, observation: np.ndarray
    ) -> None:
        """Write all of an observation but the last step."""
        self.write_rows(seen, steps, observation)
        n_arms, width = len(seen.counts), self.width
        if self.top > 1:
            self.write_named(answers, n_arms, observation)
        end = np.uint32(n_arms * width)
        observation[end + 1] = self.progress(seen)
        observation[end + 2] = 1 - seen.pulls / self.budget
        observation[end + 3] = seen.pulls == self.budget

    def extend_row(self, seen: RankedRecord, arm: int, row: Any, observation: np.ndarray) -> None:
        observation[row + 3] = seen.ranking.places[arm] < self.top

    def progress(self, seen: RankedRecord) -> float:
        """How clear the edge of the answer is."""
        last_in, first_out = seen.ranking.at(self.top - 1), seen.ranking.at(self.top)
        ahead, behind = seen.mass(last_in), seen.mass(first_out)
        if behind == 0:
            return 0.0
        signal = (seen.means[last_in] - seen.means[first_out]) ** 2 * ahead * behind
        noise = 4 * seen.family.most_variance(seen.means[last_in]) * (ahead + behind)
        return signal / (signal + noise + 1e-300)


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
