"""What the problems of pulling arms share: a pull, its record, and for most an answer."""

import math
from typing import Any

import numpy as np

from bandit_envs.best_arm import drawing
from bandit_envs.best_arm.belief_views import belief_view
from bandit_envs.best_arm.instances import Means
from bandit_envs.best_arm.known import KnownArms, KnownPulls
from bandit_envs.core.arms import Arms
from bandit_envs.core.identification import Identification
from bandit_envs.core.problem import NOBODY, Problem
from bandit_envs.core.views import RawView, View


class Pulling(Problem):
    """The base of the problems in which an action pulls an arm, and the outcome is its reward."""

    known: KnownPulls

    def __init__(
        self, known: KnownPulls, arms: Arms, instance: Means, seen: Any, view: Any, **limits: Any
    ) -> None:
        super().__init__(
            known=known, n_rows=arms.count, per_arm=view.per_arm, overall=view.overall, **limits
        )
        self.seen = seen
        self.summary = view
        self.instance = instance
        self.arms = arms

    def start_arms(self) -> int:
        """Draw the means and clear the record. Returns the best arm."""
        self.seen.clear()
        return self.instance.start(self.seen.family, self.arms, self.chance)

    def pull(self, arm: int) -> None:
        """Draw an arm's outcome, and record it."""
        outcome = self.seen.family.draw_for(self.luck, arm, self.instance.values[np.uint32(arm)])
        # Rounded as observations show it, so that every way of playing sees one number.
        self.outcome = np.float32(outcome)  # type: ignore[assignment]
        self.seen.add(arm, self.outcome)

    def add_shares(self, totals: np.ndarray) -> None:
        """Given arms go by the user's numbers; drawn ones by rank, best first."""
        means = self.instance.values
        for arm in range(len(means)):
            place = self.arms.order[arm]
            if not self.arms.given and self.seen.counts[arm] > 0:
                place = 0
                for rival in range(len(means)):
                    is_equal_and_before = (means[rival] == means[arm]) & (rival < arm)
                    place += (means[rival] > means[arm]) | is_equal_and_before
            totals[place] += self.seen.counts[arm] / max(self.seen.pulls, 1)

    @property
    def interface(self) -> dict[str, Any]:
        family, unit = self.known.family.name, self.last_step.outcome_unit
        return super().interface | {"family": family, "outcome unit": unit}

    def belief_view(self) -> View:
        return belief_view(self.known)

    def hidden_instance(self) -> dict[str, Any]:
        return {"best_arm": int(self.instance.leaders[0]), "means": self.instance.values.copy()}

    def text(self, reveal: bool) -> str:
        return drawing.text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw(self, figure, reveal)


class ArmProblem(Pulling, Identification):
    """Pulls that end with an answer of `top` arms.

    For more than one, the result holds the arrays `best_arms` and `answers`.
    """

    cost_name = "pulls"
    known: KnownArms
    #: The pulls after which the episode ends with a guess, or 0.
    budget = 0

    def __init__(
        self, known: KnownArms, arms: Arms, instance: Means, seen: Any, view: Any, **limits: Any
    ) -> None:
        super().__init__(known, arms, instance, seen, view, **limits)
        self.tolerance = known.tolerance
        self.n_named = 0
        self.answers, self.best_arms = np.zeros(known.top, np.int64), np.zeros(known.top, np.int64)
        if known.top > 1:
            self.result_fields = ("best_arms", "answers", "correct")  # type: ignore[misc]

    def start_search(self) -> None:
        """Draw the means, and clear the record and the answer."""
        self.begin_search(self.start_arms())
        self.n_named = 0
        for place in range(len(self.answers)):
            self.answers[place], self.best_arms[place] = NOBODY, self.instance.leaders[place]

    def name_arm(self, arm: int) -> None:
        """Add an arm to the answer. The last of `top` ends the episode."""
        self.answers[self.n_named] = arm
        self.n_named += 1
        if self.n_named == len(self.answers):
            self.conclude(self.answers[0], self.is_right())

    def mask_actions(self, allowed: np.ndarray) -> None:
        first_answer = len(allowed) - self.arms.count
        for place in range(0 if self.terminated else self.n_named):
            allowed[first_answer + self.answers[place]] = False

    def raw_view(self) -> View:
        columns = ["played", "named"] if self.known.agent_stops else ["played"]
        return RawView(self.arms.count, columns, self.budget)

    def is_named(self, arm: int, among: int) -> bool:
        """Whether the arm is one of the first answers."""
        times = 0
        for place in range(among):
            times += self.answers[place] == arm
        return times > 0

    def is_right(self) -> bool:
        """Whether different arms are named, and no other is better; or none by the tolerance.

        The tolerance is measured from the last of the truly best.
        """
        means, top, worst = self.instance.values, len(self.answers), math.inf
        for place in range(top):
            if self.is_named(self.answers[place], place):
                return False
            worst = min(worst, means[self.answers[place]])
        if self.tolerance > 0:
            return worst >= means[self.best_arms[top - 1]] - self.tolerance * (1 + 1e-9)
        missed = 0
        for place in range(top):
            arm = self.best_arms[place]
            missed += means[arm] > worst and not self.is_named(arm, top)
        return missed == 0
