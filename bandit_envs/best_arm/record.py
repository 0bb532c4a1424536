"""What has been seen of each arm."""

import math

import numpy as np

from bandit_envs.best_arm.families import Gaussian
from bandit_envs.best_arm.family import Family
from bandit_envs.core.kernels import Kernel


class Record(Kernel):
    """Counts, totals and means of standard outcomes. An arm's mean is -inf until it is pulled."""

    def __init__(self, family: Family, n_arms: int) -> None:
        self.pulls = 0
        # Gaussian arms with no prior have no natural zero, so outcomes count from the first one.
        self.origin = family.centre
        self.finds_origin = isinstance(family, Gaussian) and family.is_improper
        self.counts, self.totals, self.means = np.zeros(n_arms), np.zeros(n_arms), np.zeros(n_arms)
        self.family = family

    def clear(self) -> None:
        """Forget all pulls."""
        self.pulls = 0
        self.counts.fill(0)
        self.totals.fill(0)
        self.means.fill(-math.inf)
        self.clear_more()

    def add(self, arm: int, outcome: float) -> None:
        """Count a pull, whose outcome is in the user's units."""
        if self.pulls == 0 and self.finds_origin:
            self.origin = outcome
        place = np.uint32(arm)  # which spares the test for a negative index
        before = self.means[place]
        self.pulls += 1
        self.counts[place] = count = self.counts[place] + 1
        self.totals[place] = total = self.totals[place] + self.standard(outcome)
        self.means[place] = total / count
        self.follow(arm, before)

    def clear_more(self) -> None:
        """Forget what a subclass keeps."""

    def follow(self, arm: int, before: float) -> None:
        """Update what a subclass keeps, after a pull has moved an arm's mean from `before`."""

    def standard(self, outcome: float) -> float:
        """An outcome in the units of `totals`."""
        return (outcome - self.origin) / self.family.unit

    def mass(self, arm: int) -> float:
        """What an arm's pulls are worth in standard ones: more than their count if it is quiet."""
        return self.counts[arm] * self.family.weight(arm)

    def belief(self, arm: int) -> tuple[float, float]:
        """The total and count of an arm's posterior."""
        family = self.family
        total = self.totals[arm] * family.weight(arm) + family.prior_total
        return total, self.mass(arm) + family.prior_count


class Ranking(Kernel):
    """The arms in `order` of their means, best first. Of equal ones, the first to get there leads."""

    def __init__(self, n_arms: int) -> None:
        self.order, self.places = np.zeros(n_arms, np.int32), np.zeros(n_arms, np.int32)

    def clear(self) -> None:
        """Go back to the order of their numbers."""
        for arm in range(len(self.order)):
            self.order[arm] = self.places[arm] = arm

    def move(self, arm: int, means: np.ndarray) -> None:
        """Put an arm whose mean has changed in its place."""
        place, mean = self.places[np.uint32(arm)], means[np.uint32(arm)]
        while place > 0 and mean > means[self.at(place - 1)]:
            self.put(self.at(place - 1), place)
            place -= 1
        while place < len(means) - 1 and mean < means[self.at(place + 1)]:
            self.put(self.at(place + 1), place)
            place += 1
        self.put(arm, place)

    def at(self, place: int) -> int:
        """The arm in a place. Unsigned indices spare the test for a negative one."""
        return np.uint32(self.order[np.uint32(place)])  # type: ignore[return-value]

    def put(self, arm: int, place: int) -> None:
        """Note an arm's place."""
        self.order[np.uint32(place)], self.places[np.uint32(arm)] = arm, place


class RankedRecord(Record):
    """A record with its `ranking`."""

    def __init__(self, family: Family, n_arms: int) -> None:
        super().__init__(family, n_arms)
        self.ranking = Ranking(n_arms)

    def clear_more(self) -> None:
        self.ranking.clear()

    def follow(self, arm: int, before: float) -> None:
        self.ranking.move(arm, self.means)
