"""The belief views of the problems of pulling arms. docs/views.md says what each feature is."""

import math
from typing import Any

import numpy as np

from bandit_envs.best_arm.known import KnownArms, KnownBandit
from bandit_envs.best_arm.record import Record
from bandit_envs.core.features import (
    LOG_COUNT,
    SIGNED,
    UNIT,
    log_count,
    log_ratio,
    squash,
    steps_left,
)
from bandit_envs.core.kernels import Kernel, vectorised
from bandit_envs.core.views import View

_TIME = {"time_left": UNIT, "log_pulls_left": LOG_COUNT, "log_arms": LOG_COUNT}
_UNBOUNDED = 1e100  # the spread of an arm that has no posterior yet


def belief_view(known: Any) -> View:
    """The view for what is known of a problem of pulling arms."""
    return SearchView(known) if isinstance(known, KnownArms) else IndexView(known)


class Moments(Kernel):
    """Roughly, the mean and standard deviation of each arm's posterior.

    An arm's widening is the share by which an outcome's variance is larger, one deviation higher up.
    """

    def __init__(self, n_arms: int) -> None:
        self.means, self.spreads = np.zeros(n_arms), np.zeros(n_arms)
        self.widenings = np.zeros(n_arms)
        self.pulls = np.zeros(n_arms)  # with what the prior is worth

    def clear(self, seen: Record) -> None:
        """Go back to the prior, once the record is clear."""
        for arm in range(len(self.means)):
            self.update(seen, arm)

    def update(self, seen: Record, arm: int) -> None:
        """Follow a pull."""
        family, (total, count) = seen.family, seen.belief(arm)
        mean, spread, widening = 0.0, _UNBOUNDED, 0.0
        if count > 0:
            mean = total / count
            variance = max(family.variance(mean), 1e-100)
            spread = math.sqrt(variance / (count + 1))
            widening = family.variance(mean + spread) / variance - 1
        self.means[arm], self.spreads[arm], self.widenings[arm] = mean, spread, widening
        self.pulls[arm] = count / family.weight(arm)

    def index(self, arm: int, pulls_left: int) -> float:
        """A rough Gittins index: an arm is worth more the longer it could be kept, for its pulls.

        As in Wilson's interval, the deviation is that of halfway up to the index.
        """
        deviations = 3 * log_ratio(pulls_left + self.pulls[arm], self.pulls[arm])
        lean = deviations * self.widenings[arm] / 4
        return self.means[arm] + deviations * self.spreads[arm] * (lean + math.sqrt(1 + lean**2))


class IndexView(View):
    """What an index goes by: how far an arm is behind, how unsure that is, and the time to profit."""

    def __init__(self, known: KnownBandit) -> None:
        per_arm = {"gap": SIGNED, "optimism": SIGNED, "leads": UNIT, "doubt": SIGNED}
        per_arm |= {"reach": SIGNED, "widening": SIGNED, "log_pulls": LOG_COUNT, "untried": UNIT}
        super().__init__(per_arm, _TIME | {"leader_reach": SIGNED, "leader_widening": SIGNED})
        self.n, self.horizon = known.n_arms, known.horizon or 0
        self.seen, self.moments = Record(known.family, self.n), Moments(self.n)
        self.indices = np.zeros(self.n)

    def clear(self) -> None:
        self.seen.clear()
        self.moments.clear(self.seen)

    def add(self, action: int, outcome: float) -> None:
        self.seen.add(action, outcome)
        self.moments.update(self.seen, action)

    @vectorised
    def write(self, observation: np.ndarray) -> None:
        moments, means, spreads = self.moments, self.moments.means, self.moments.spreads
        left = steps_left(self.horizon, self.steps)
        leader = int(means.argmax())
        for arm in range(self.n):
            self.indices[arm] = moments.index(arm, left)
        for arm in range(np.uint32(self.n)):
            row, spread = np.uint32(arm * self.width), spreads[arm]
            observation[row] = squash(means[arm] - means[leader], 4 * spread)
            observation[row + 1] = squash(self.indices[arm] - self.indices[leader], spread)
            observation[row + 2] = means[arm] == means[leader]
            observation[row + 3] = log_ratio(spread**2, spreads[leader] ** 2)
            observation[row + 4] = log_ratio(left, moments.pulls[arm])
            observation[row + 5] = squash(moments.widenings[arm], 1.0)
            observation[row + 6] = log_count(int(self.seen.counts[arm]))
            observation[row + 7] = self.seen.counts[arm] == 0
        end = self.n * self.width
        observation[end] = left / self.horizon if self.horizon else 1.0
        observation[end + 1], observation[end + 2] = log_count(left), log_count(self.n)
        observation[end + 3] = observation[leader * self.width + 4]
        observation[end + 4] = squash(moments.widenings[leader], 1.0)


class SearchView(View):
    """What a top-two rule goes by: the evidence against each rival, and which side lacks pulls.

    Each arm is set against the one of nearest mean on the other side of the answer's edge.
    """

    def __init__(self, known: KnownArms) -> None:
        per_arm = {"leads": UNIT, "evidence": UNIT, "excess": UNIT, "balance": SIGNED}
        per_arm |= {"gap": SIGNED, "doubt": SIGNED, "widening": SIGNED, "log_pulls": LOG_COUNT}
        if known.top > 1:
            per_arm["named"] = UNIT
        super().__init__(per_arm, _TIME | {"progress": UNIT, "log_steps": LOG_COUNT})
        self.n, self.top, self.budget = known.n_arms, known.top, known.budget
        self.seen, self.moments = known.new_evidence(), Moments(self.n)
        self.evidence, self.is_named = np.zeros(self.n), np.zeros(self.n, np.bool_)

    def clear(self) -> None:
        self.seen.clear()
        self.moments.clear(self.seen)
        self.is_named.fill(False)

    def add(self, action: int, outcome: float) -> None:
        if action >= self.n or 0 < self.budget <= self.seen.pulls:
            self.is_named[action % self.n] = True
        else:
            self.seen.add(action, outcome)
            self.moments.update(self.seen, action)

    def write(self, observation: np.ndarray) -> None:
        seen, means, spreads = self.seen, self.moments.means, self.moments.spreads
        last_in, first_out = seen.leading(self.top - 1), self.first_out()
        least, inside, outside = math.inf, 0.0, 0.0
        for arm in range(self.n):
            leads, effort = seen.leads(arm), seen.counts[arm] * seen.mass(arm)
            evidence = seen.against(arm if leads else last_in, first_out if leads else arm)
            self.evidence[arm], least = evidence, min(least, evidence)
            inside, outside = inside + leads * effort, outside + (not leads) * effort
        if self.top == 1:
            self.evidence[last_in] = least
        # The best shares of Gaussian arms make the two sides' squared pulls equal.
        balance, needed = (
            log_ratio(outside, inside),
            max(seen.threshold.at(float(seen.pulls)), 1e-9),
        )
        for arm in range(self.n):
            row, leads = arm * self.width, seen.leads(arm)
            rival = first_out if leads else last_in
            own, theirs = spreads[arm] ** 2, spreads[rival] ** 2
            observation[row], observation[row + 1] = leads, squash(self.evidence[arm], needed)
            observation[row + 2] = squash(self.evidence[arm] - least, 4.0)
            observation[row + 3] = balance if leads else -balance
            observation[row + 4] = squash(means[arm] - means[rival], 3 * math.sqrt(own + theirs))
            observation[row + 5], observation[row + 6] = (
                log_ratio(own, theirs),
                squash(self.moments.widenings[arm], 1.0),
            )
            observation[row + 7] = log_count(int(seen.counts[arm]))
            if self.top > 1:
                observation[row + 8] = self.is_named[arm]
        end, left = self.n * self.width, max(self.budget - seen.pulls, 0)
        observation[end] = left / self.budget if self.budget else 1.0
        observation[end + 1], observation[end + 2] = log_count(left), log_count(self.n)
        observation[end + 3], observation[end + 4] = min(least / needed, 1.0), log_count(self.steps)

    def first_out(self) -> int:
        """The arm of best mean among those outside the answer."""
        seen, best = self.seen, -1
        for arm in range(self.n):
            if not seen.leads(arm) and (best < 0 or seen.means[arm] > seen.means[best]):
                best = arm
        return best
