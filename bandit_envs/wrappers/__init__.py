"""Reward wrappers for training. Each function takes a single env, a Gymnasium batch or an SB3 one."""

from typing import Any

import gymnasium as gym

from bandit_envs.drivers.unwrapping import is_sb3_vec_env, observation_changers
from bandit_envs.errors import InputError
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
    """Make rewards scale * (reward + gamma * potential(next) - potential(present)).

    Every policy's return at that `gamma` moves by the same amount (Ng et al. 1999).

    Parameters
    ----------
    env : Env, VectorEnv or VecEnv
        Shape it before normalising its observations.
    potential : callable or None
        Maps observations, with any leading axes, to numbers. It counts as 0 once an episode has
        terminated.
    gamma : float, default 1
    scale : float, default 1

    Returns
    -------
    Env, VectorEnv or VecEnv
        A wrapper of the same kind.
    """
    if potential is not None:
        _check_readable(env, potential)
    shaping = Shaping(potential, gamma, scale)
    if is_sb3_vec_env(env):
        from bandit_envs.wrappers.sb3 import ShapedVecEnv

        return ShapedVecEnv(env, shaping)
    is_batch = isinstance(env, gym.vector.VectorEnv)
    return ShapedVectorEnv(env, shaping) if is_batch else ShapedEnv(env, shaping)


def scale_rewards(env: Any, scale: float) -> Any:
    """Multiply every reward by a number.

    Parameters
    ----------
    env : Env, VectorEnv or VecEnv
    scale : float

    Returns
    -------
    Env, VectorEnv or VecEnv
        A wrapper of the same kind.
    """
    return shape_rewards(env, None, scale=scale)


def _check_readable(env: Any, potential: Potential) -> None:
    """Features cannot be read once changed, and no potential holds still under running statistics."""
    normalising = (layer for layer in observation_changers(env) if hasattr(layer, "obs_rms"))
    obstacles = (
        observation_changers(env) if isinstance(potential, FeaturePotential) else normalising
    )
    wrapper = next(obstacles, None)
    if wrapper is not None:
        name = type(wrapper).__name__
        raise InputError(
            f"{name} changes the observations that the potential reads. Apply shape_rewards "
            f"first, and {name} around it."
        )
