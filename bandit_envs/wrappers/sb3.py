"""Shaping for stable-baselines3's batches."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from bandit_envs.wrappers.shaping import Shaping


class ShapedVecEnv(VecEnvWrapper):
    """Shapes a stable-baselines3 batch's rewards."""

    def __init__(self, venv: VecEnv, shaping: Shaping) -> None:
        super().__init__(venv)
        self.shaping, self._before = shaping, np.zeros(venv.num_envs)

    def reset(self) -> Any:
        observations: Any = self.venv.reset()
        self._before = self.shaping.potential(observations)
        return observations

    def step_wait(self) -> Any:
        step: Any = self.venv.step_wait()
        observations, rewards, dones, infos = step
        before, self._before = self._before, self.shaping.potential(observations)
        after, terminated = self._before.copy(), dones.copy()
        for lane in dones.nonzero()[0].tolist():
            if infos[lane]["TimeLimit.truncated"]:
                after[lane] = self.shaping.potential(infos[lane]["terminal_observation"])
                terminated[lane] = False
        shaped = self.shaping.reward(rewards, before, after, terminated)
        return observations, shaped.astype(np.float32), dones, infos
