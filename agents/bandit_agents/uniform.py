"""The baseline for every problem."""

from typing import Any

from bandit_agents.agent import Agent
from bandit_envs.core import checks


class RandomAgent(Agent):
    """Takes each action with equal probability.

    Under `weak` and `top_two` regret, where a duel of an arm with itself can never help, it draws
    two different arms unless `self_duels` is true.
    """

    def __init__(self, env: Any, seed: int | None = None, self_duels: bool = False) -> None:
        super().__init__(env, seed)
        problem = self.problem_in(env)
        distinct = getattr(problem, "regret", None) in ("weak", "top_two")
        distinct &= not checks.flag("self_duels", self_duels)
        self.distinct_among = problem.arms.count if distinct else 0

    def choose(self) -> int:
        n = self.distinct_among
        if n == 0:
            return self.stream.below(self.n_actions)
        first, second = self.stream.below(n), self.stream.below(n - 1)
        return first * n + second + (second >= first)
