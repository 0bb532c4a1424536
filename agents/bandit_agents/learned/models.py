"""Any stable-baselines3 model as a player: loading it, checking it, and asking it for actions."""

import contextlib
import hashlib
import json
import sys
import zipfile
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.errors import InputError, require_extra

FORMAT = 1


class ModelPlayer:
    """What running a model needs, and no more, so that it is cheap to copy to a worker."""

    def __init__(self, model: Any, sample: bool = False) -> None:
        self.name = type(model).__name__
        self.policy = getattr(model, "policy", model)
        self.sample = sample or getattr(self.policy, "always_sample", False)
        self.trained_on = getattr(model, "trained_on", {})
        wrapper = getattr(model, "get_vec_normalize_env", lambda: None)()
        self.normaliser = _Normaliser(wrapper) if wrapper and wrapper.norm_obs else None
        self.is_recurrent = hasattr(self.policy, "lstm_actor")
        if self.sample and not hasattr(self.policy, "get_distribution"):
            raise InputError(f"{self.name} has no distribution of actions to sample from.")

    def check(self, env: gym.Env, label: str) -> None:
        for kind in ("observation_space", "action_space"):
            own, wanted = getattr(self.policy, kind, None), getattr(env, kind)
            if own is not None and own != wanted:
                raise InputError(
                    f"The model {label} was trained with another {kind.replace('_', ' ')} "
                    f"({_size(own)}) than this env's ({_size(wanted)}){self._origin()}."
                )
        if self.trained_on.get("interface", problem_of(env).interface) != problem_of(env).interface:
            raise InputError(f"The model {label} does not fit this env{self._origin()}.")

    def chances(self, observations: np.ndarray) -> np.ndarray:
        """Each action's probability, for a model with no memory."""
        if self.sample:
            return self._distribution(observations, None, None)[0]
        return np.eye(self.policy.action_space.n)[self.actions(observations, None, None, None)[0]]

    def actions(
        self, observations: np.ndarray, state: Any, starts: Any, uniforms: Any
    ) -> tuple[np.ndarray, Any]:
        """Greedy actions or, for a model that samples, those that `uniforms` pick."""
        if self.sample:
            chances, state = self._distribution(observations, state, starts)
            running = chances.cumsum(1)
            return (running[:, :-1] <= uniforms[:, None] * running[:, -1:]).sum(1), state
        observations = self.normaliser(observations) if self.normaliser else observations
        return self.policy.predict(observations, state, starts, deterministic=True)

    def digest(self) -> str:
        """The same for the same weights."""
        weights = self.policy.state_dict().values() if hasattr(self.policy, "state_dict") else ()
        parts = [tensor.cpu().numpy().tobytes() for tensor in weights]
        if self.normaliser:
            parts += [self.normaliser.mean.tobytes(), self.normaliser.spread.tobytes()]
        return hashlib.sha256(b"".join(parts)).hexdigest()[:20] + "-sampled" * self.sample

    def _distribution(
        self, observations: np.ndarray, state: Any, starts: Any
    ) -> tuple[np.ndarray, Any]:
        import torch

        self.policy.set_training_mode(False)
        observations = self.normaliser(observations) if self.normaliser else observations
        tensor = self.policy.obs_to_tensor(observations)[0]
        with torch.no_grad():
            if self.is_recurrent:
                layers, _, size = self.policy.lstm_hidden_state_shape
                state = state or (tensor.new_zeros(layers, len(tensor), size),) * 2
                distribution, state = self.policy.get_distribution(
                    tensor, state, tensor.new_tensor(starts)
                )
            else:
                distribution = self.policy.get_distribution(tensor)
        return distribution.distribution.probs.cpu().numpy().astype(float), state

    def _origin(self) -> str:
        if not self.trained_on:
            return ""
        return (
            f": it is for {self.trained_on['id']} with the settings {self.trained_on['settings']}"
        )


class _Normaliser:
    """The frozen statistics of the `VecNormalize` that a model was trained behind."""

    def __init__(self, wrapper: Any) -> None:
        self.mean = wrapper.obs_rms.mean.copy()
        self.spread, self.limit = np.sqrt(wrapper.obs_rms.var + wrapper.epsilon), wrapper.clip_obs

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        return (
            ((observations - self.mean) / self.spread)
            .clip(-self.limit, self.limit)
            .astype(np.float32)
        )


def _size(space: Any) -> str:
    return (
        f"{space.n} actions" if isinstance(space, gym.spaces.Discrete) else f"shape {space.shape}"
    )


def sampled(model: Any) -> ModelPlayer:
    """Has `compare` draw a model's actions from its distribution, instead of taking the likeliest."""
    return ModelPlayer(model, sample=True)


def load_model(path: str | PathLike[str]) -> Any:
    """A saved model of any of SB3's algorithms for discrete actions, or a recurrent PPO.

    Such a file holds pickled code: load only those you trust.
    """
    require_extra("rl", "stable_baselines3", "Loading a model")
    import stable_baselines3 as sb3

    path = Path(path) if Path(path).is_file() else Path(f"{path}.zip".replace(".zip.zip", ".zip"))
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
        home = data["policy_class"]["__module__"]
    except FileNotFoundError:
        raise InputError(f"There is no model file {path}.") from None
    except (zipfile.BadZipFile, KeyError, ValueError):
        raise InputError(f"{path} is not a saved stable-baselines3 model.") from None
    if data.get("trained_on", {}).get("format", FORMAT) > FORMAT:
        raise InputError(f"{path} was saved by a newer bandit-envs. Upgrade to load it.")
    algorithm: Any = sb3.PPO if "clip_range" in data else sb3.A2C
    if "exploration_rate" in data:
        algorithm = sb3.DQN
    if home.startswith("sb3_contrib"):
        require_extra("dev", "sb3_contrib", "This model (or: pip install sb3-contrib)")
        import sb3_contrib

        algorithm = sb3_contrib.QRDQN if "exploration_rate" in data else sb3_contrib.RecurrentPPO
    return algorithm.load(path, device="cpu")


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, whose number would change the rounding."""
    torch: Any = sys.modules.get("torch")
    threads = torch and torch.get_num_threads()
    if torch:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(threads)
