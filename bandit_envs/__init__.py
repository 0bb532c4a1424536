"""Gymnasium environments for bandit problems. Importing this package registers their ids."""

import dataclasses
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from bandit_envs.errors import InputError, MissingExtraError, require_extra
from bandit_envs.registry import NAMESPACE, full_id, register, register_installed

if TYPE_CHECKING:
    from bandit_envs.drivers.sb3 import BanditVecEnv

__all__ = ["InputError", "MissingExtraError", "full_id", "make_sb3_vec_env", "register"]


def make_sb3_vec_env(
    id: str, n_envs: int = 1, seed: int | None = None, **settings: Any
) -> "BanditVecEnv":
    """A native stable-baselines3 `VecEnv`, which behaves as that library's `make_vec_env` would.

    Parameters
    ----------
    id : str
        A problem's id or short name.
    n_envs : int, default 1
    seed : int, optional
        Env i gets `seed + i` at the first reset.
    **settings
        The problem's, and `max_episode_steps`, `render_mode` and `reveal`.

    Returns
    -------
    BanditVecEnv
    """
    require_extra("rl", "stable_baselines3", "A stable-baselines3 VecEnv")
    from bandit_envs.drivers.sb3 import BanditVecEnv

    spec = gym.spec(full_id(id))
    if spec.namespace != NAMESPACE:
        raise InputError(f"{id} has no native batch. Use stable-baselines3's make_vec_env.")
    limit = settings.pop("max_episode_steps", None)
    spec = dataclasses.replace(spec, kwargs=spec.kwargs | settings, max_episode_steps=limit)
    return BanditVecEnv(n_envs, seed=seed, max_episode_steps=limit, spec=spec, **spec.kwargs)


register_installed()
