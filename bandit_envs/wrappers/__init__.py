"""Reward wrappers for training. Each function takes a single env, a Gymnasium batch or an SB3 one."""

from typing import Any

import gymnasium as gym

from bandit_envs.drivers.unwrapping import is_sb3_vec_env
from bandit_envs.wrappers.shaping import (
    FeaturePotential,
    Potential,
    ShapedEnv,
    ShapedVectorEnv,
    Shaping,
)

__all__ = ["FeaturePotential", "scale_rewards", "shape_rewards"]


def shape_rewards(
    env: Any, potential: Potential | None, gamma: float = 1.0, scale: float = 1.0
) -> Any:
    """Rewards become scale * (reward + gamma * potential(next) - potential(present)).

    `potential` maps observations, with any leading axes, to numbers; it counts as 0 once an episode
    has terminated. Every policy's return at that `gamma` moves by the same amount (Ng et al. 1999).
    """
    shaping = Shaping(potential, gamma, scale)
    if is_sb3_vec_env(env):
        from bandit_envs.wrappers.sb3 import ShapedVecEnv

        return ShapedVecEnv(env, shaping)
    is_batch = isinstance(env, gym.vector.VectorEnv)
    return ShapedVectorEnv(env, shaping) if is_batch else ShapedEnv(env, shaping)


def scale_rewards(env: Any, scale: float) -> Any:
    """Multiplies every reward by `scale`."""
    return shape_rewards(env, None, scale=scale)
