"""The statistics of the `VecNormalize` that a model was trained behind."""

import pickle
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from bandit_envs.errors import InputError


class Normalizer:
    """Normalises observations as a `VecNormalize` would, with its statistics frozen."""

    def __init__(self, wrapper: Any) -> None:
        if not getattr(wrapper, "norm_obs", False):
            raise InputError(f"{wrapper!r} is not a VecNormalize that normalises observations.")
        self.mean = wrapper.obs_rms.mean.copy()
        self.spread, self.limit = np.sqrt(wrapper.obs_rms.var + wrapper.epsilon), wrapper.clip_obs

    @classmethod
    def of_model(cls, model: Any) -> Self | None:
        """From the env that a model in memory still has, if that normalises observations."""
        wrapper = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
        return cls(wrapper) if wrapper is not None and wrapper.norm_obs else None

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """From a file of `VecNormalize.save`."""
        try:
            return cls(pickle.loads(Path(path).read_bytes()))
        except FileNotFoundError:
            raise InputError(f"There is no file {path}.") from None
        except pickle.UnpicklingError, EOFError:
            raise InputError(f"{path} is not a file from VecNormalize.save.") from None

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        standard = (observations - self.mean) / self.spread
        return standard.clip(-self.limit, self.limit).astype(np.float32)


def saw_changed_observations(model: Any) -> bool:
    """Whether a model that has lost its env shows signs of a `VecNormalize` in training.

    stable-baselines3 saves the last observations with a model. That wrapper leaves the space as
    it was, but centres counts that are never negative, so they lie outside it.
    """
    last = getattr(model, "_last_obs", None)
    if isinstance(last, np.ndarray):
        space = model.observation_space
        return bool(np.any(last < space.low) or np.any(last > space.high))
    # Loading a model onto an env drops them. On-policy models keep originals only behind that wrapper.
    kept_originals = getattr(model, "_last_original_obs", None) is not None
    return kept_originals and hasattr(model, "rollout_buffer") and not model.get_vec_normalize_env()
