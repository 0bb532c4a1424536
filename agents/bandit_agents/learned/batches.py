"""The batch of envs that `train` learns from.

Envs with one horizon move in lock-step, so that a short rollout sees one stage of an episode. Head
starts of different lengths, played with each action in turn, spread them over all the stages.
"""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from bandit_envs.drivers.sb3 import BanditVecEnv
from bandit_envs.drivers.unwrapping import copy_together, is_plain, problem_of


def batch_of(env: gym.Env, n_envs: int, limit: int, spread: int = 0) -> VecEnv:
    """Copies of an env, cut at `limit` steps, whose first episodes are up to `spread` steps in."""
    head_starts = np.arange(n_envs) * spread // n_envs
    if is_plain(env):
        return _NativeBatch(env, limit, head_starts)

    def make_copy(head_start: int) -> gym.Env:
        (twin,) = copy_together(env)
        return Monitor(_HeadStart(gym.wrappers.TimeLimit(twin, limit), head_start))

    return DummyVecEnv([partial(make_copy, steps) for steps in head_starts.tolist()])


class _NativeBatch(BanditVecEnv):
    def __init__(self, env: gym.Env, limit: int, head_starts: np.ndarray) -> None:
        spec = env.unwrapped.spec
        super().__init__(len(head_starts), problem_of(env), max_episode_steps=limit, spec=spec)
        self._head_starts = head_starts

    def reset(self) -> np.ndarray:
        observations = super().reset()
        for left in reversed(range(self._head_starts.max())):
            actions = np.full(self.num_envs, left % self.problem.n_actions)
            observations, _, terminated, truncated, _, _ = self._lanes.step(actions)
            # All envs step together, so each starts anew when just its own head start is left.
            self._lanes.restart(terminated | truncated | (self._head_starts == left), observations)
        return observations


class _HeadStart(gym.Wrapper):
    def __init__(self, env: gym.Env, steps: int) -> None:
        super().__init__(env)
        self._steps = steps

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**kwargs)
        steps, self._steps = self._steps, 0
        for left in reversed(range(steps)):
            action = left % problem_of(self.env).n_actions
            observation, _, terminated, truncated, info = self.env.step(action)
            if terminated or truncated:
                observation, info = self.env.reset()
        return observation, info
