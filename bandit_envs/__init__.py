"""Gymnasium environments for bandit problems. Importing this package registers their ids."""

from typing import TYPE_CHECKING, Any

import gymnasium as gym

from bandit_envs.errors import InputError, MissingExtraError, require_extra
from bandit_envs.registry import PROBLEMS, full_id, register

if TYPE_CHECKING:
    from bandit_envs.drivers.sb3 import BanditVecEnv

__all__ = ["InputError", "MissingExtraError", "full_id", "make_sb3_vec_env", "register"]


def make_sb3_vec_env(
    id: str, n_envs: int = 1, seed: int | None = None, **settings: Any
) -> "BanditVecEnv":
    """A native stable-baselines3 `VecEnv` of `n_envs` copies of a problem."""
    require_extra("rl", "stable_baselines3", "A stable-baselines3 VecEnv")
    from bandit_envs.drivers.sb3 import BanditVecEnv

    return BanditVecEnv(n_envs, seed=seed, **gym.spec(full_id(id)).kwargs, **settings)


for _name, _entry in PROBLEMS.items():
    register(_name, *_entry)
