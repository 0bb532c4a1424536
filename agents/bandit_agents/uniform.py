"""The baseline for every problem."""

from typing import Any

from bandit_agents.agent import Agent
from bandit_envs.core import checks


class RandomAgent(Agent):
    """Takes each action with equal probability.

    Parameters
    ----------
    env : env, str or Known
    self_duels : bool, default False
        Whether it duels an arm with itself even under `weak` and `top_two` regret, where that can
        never help.
    seed : int, optional
    """

    relies_on = ("regret",)
    takes_ties = takes_late_outcomes = True

    def __init__(self, env: Any, seed: int | None = None, self_duels: bool = False) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.self_duels = checks.flag("self_duels", self_duels)
        avoids_self_duels = known.needs_distinct_arms and not self_duels
        self.distinct_among = known.n_arms if avoids_self_duels else 0

    def choose(self) -> int:
        n = self.distinct_among
        if n == 0:
            return self.stream.below(self.n_actions)
        first, second = self.stream.below(n), self.stream.below(n - 1)
        return first * n + second + (second >= first)
