"""What the problems that end by naming an arm share: the answer, and the penalty for a wrong one."""

import math

from bandit_envs.core import checks
from bandit_envs.core.problem import NOBODY, Problem


class Identification(Problem):
    """A problem that ends with an answer. A wrong one takes `penalty` from the reward."""

    result_fields = ("best_arm", "answer", "correct")
    best_arm: int
    answer: int

    def begin_search(self, best_arm: int) -> None:
        """Set up the result, at the start of an episode."""
        self.best_arm, self.answer = best_arm, NOBODY

    def conclude(self, answer: int, is_correct: bool) -> None:
        """End the episode with an answer."""
        self.terminated, self.answer, self.correct = True, answer, is_correct

    def reward(self, cost: float) -> float:
        return 0.0 - cost - (self.penalty if self.terminated and not self.correct else 0.0)


def checked_penalty(penalty: float | None, typical_cost: float, delta: float, n_arms: int) -> float:
    """The user's penalty, or by default one at which guessing does not pay."""
    if penalty is None:
        penalty = typical_cost / min(delta, 1 - 1 / n_arms)
    return checks.number("penalty", penalty, 0, math.inf, "[)")
