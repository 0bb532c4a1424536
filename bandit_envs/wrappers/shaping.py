"""Potential-based shaping and scaling, and their wrappers for Gymnasium's envs."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from bandit_envs.core import checks
from bandit_envs.drivers.unwrapping import problem_of

Potential = Callable[[np.ndarray], Any]


class FeaturePotential:
    """weight * (feature - 1): a stand-in for minus the cost to come, if the feature nears 1 at the end.

    Parameters
    ----------
    env : env or str
    feature : str
        Of a feature that every arm has, the largest counts.
    weight : float
        Roughly an episode's cost.
    """

    def __init__(self, env: Any, feature: str, weight: float) -> None:
        self.features, self.feature = problem_of(env).features, feature
        self.weight = checks.number("weight", weight, -math.inf, math.inf)
        self.by_arm = np.ndim(self.features.read(np.zeros(self.features.size), feature)) == 1

    def __call__(self, observation: np.ndarray) -> Any:
        value = self.features.read(observation, self.feature)
        return self.weight * ((value.max(-1) if self.by_arm else value).astype(float) - 1)


class Shaping:
    """The formula, for numbers and arrays alike."""

    def __init__(self, potential: Potential | None, gamma: float, scale: float) -> None:
        self._potential = potential
        self.gamma = checks.number("gamma", gamma, 0, 1, "[]")
        self.scale = checks.number("scale", scale, 0, math.inf)

    def potential(self, observation: np.ndarray) -> np.ndarray:
        if self._potential is None:
            return np.zeros(observation.shape[:-1])
        return np.array(self._potential(observation), float)

    def reward(self, reward: Any, before: Any, after: Any, terminated: Any) -> Any:
        return self.scale * (reward + self.gamma * after * np.logical_not(terminated) - before)


class ShapedEnv(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Shapes a single env's rewards."""

    def __init__(self, env: gym.Env, shaping: Shaping) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, shaping=shaping)
        gym.Wrapper.__init__(self, env)
        self.shaping, self._before = shaping, np.zeros(())

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**kwargs)
        self._before = self.shaping.potential(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        before, self._before = self._before, self.shaping.potential(observation)
        shaped = self.shaping.reward(reward, before, self._before, terminated)
        return observation, float(shaped), terminated, truncated, info


class ShapedVectorEnv(gym.vector.VectorWrapper):
    """Shapes a Gymnasium batch's rewards, in any autoreset mode."""

    def __init__(self, env: gym.vector.VectorEnv, shaping: Shaping) -> None:
        super().__init__(env)
        self.shaping, self._before = shaping, np.zeros(env.num_envs)
        self._mode = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._restarting = np.zeros(env.num_envs, bool)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        chosen = (options or {}).get("reset_mask", slice(None))
        observations, infos = self.env.reset(seed=seed, options=options)
        self._before = self.shaping.potential(observations)
        self._restarting[chosen] = False
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        before, self._before = self._before, self.shaping.potential(observations)
        after = self._before
        if self._mode is AutoresetMode.SAME_STEP and truncated.any():
            after = after.copy()
            after[truncated] = self.shaping.potential(np.stack(infos["final_obs"][truncated]))
        rewards = self.shaping.reward(rewards, before, after, terminated)
        if self._mode is AutoresetMode.NEXT_STEP:
            rewards[self._restarting] = 0.0
            self._restarting = terminated | truncated
        return observations, rewards, terminated, truncated, infos
