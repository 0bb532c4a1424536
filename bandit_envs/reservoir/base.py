"""What every reservoir shares: one arm at a time, which can be played or replaced."""

from typing import Any

from bandit_envs.core.problem import Problem
from bandit_envs.core.views import RawView, View
from bandit_envs.reservoir.belief_views import belief_view
from bandit_envs.reservoir.instances import DrawnArms
from bandit_envs.reservoir.known import NEW_ARM
from bandit_envs.reservoir.record import Record


class OneArmAtATime(Problem):
    """A problem whose arms are drawn as they are needed. A dropped arm never comes back."""

    instance: DrawnArms
    seen: Record
    best_arm: int

    def draw_first_arm(self) -> None:
        """Forget the last episode's arms, and draw one."""
        self.instance.clear()
        self.seen.clear()
        self.replace_arm()

    def replace_arm(self) -> None:
        """Drop the present arm, and draw a new one."""
        self.seen.next_arm()
        is_best = self.instance.replace_arm(self.chance)
        self.best_arm = self.seen.arm if is_best else self.best_arm

    def play_once(self, action: int) -> None:
        """Play the present arm or a new one, and record the outcome."""
        if action == NEW_ARM:
            self.replace_arm()
        success = self.instance.succeeds(self.luck)
        self.outcome = 1.0 * success
        self.seen.successes += success
        self.seen.add_failures(1 - success)

    def raw_view(self) -> View:
        return RawView(1, ["stayed", "new_arm"], self.horizon)

    def belief_view(self) -> View:
        return belief_view(self.known)

    def hidden_instance(self) -> dict[str, Any]:
        """The present arm's `mean`; and of the arms so far, the `best_arm` and its `best_mean`."""
        means = {"mean": self.instance.mean, "best_mean": self.instance.best_mean}
        return super().hidden_instance() | means
