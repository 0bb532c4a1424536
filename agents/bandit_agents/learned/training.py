"""`train`: a stable-baselines3 model from a problem's preset."""

import importlib
import inspect
import math
import shutil
import tempfile
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym

from bandit_agents.learned.models import FORMAT, one_torch_thread
from bandit_agents.options import plain_settings
from bandit_agents.progress import progress_bar
from bandit_envs.core import checks
from bandit_envs.core.random import derived_seed, seed_key
from bandit_envs.drivers.unwrapping import (
    copy_for_comparison,
    copy_together,
    is_plain,
    observation_changer,
    problem_of,
    single_env,
    time_limit,
)
from bandit_envs.errors import InputError, require_extra
from bandit_envs.wrappers import FeaturePotential, shape_rewards

MAX_ACTIONS = 20_000
_ALGORITHMS = ("ppo", "a2c", "dqn")


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C during `train`. The `model` so far has been saved, at `path`."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        handle, name = tempfile.mkstemp(".zip", "interrupted-model-")
        self.path = Path(name)
        with open(handle, "wb") as file:
            model.save(file)

    def move_to(self, path: Path) -> None:
        """Keep the saved model somewhere else than among the temporary files."""
        self.path = Path(shutil.move(self.path, path))

    def __str__(self) -> str:
        return f"Stopped after {self.model.num_timesteps:,} steps. The model is in {self.path}."


def train(
    env: Any,
    seed: int | None = None,
    *,
    steps: int | None = None,
    algorithm: Any = "ppo",
    n_envs: int | None = None,
    overrides: dict[str, Any] | None = None,
    preset: Any = None,
    tensorboard_log: str | PathLike[str] | None = None,
    progress: bool | None = None,
    callback: Any = None,
    shuffle: bool | None = None,
    curve_points: int | None = None,
    **settings: Any,
) -> Any:
    """Train a model that is right on the plain env.

    Parameters
    ----------
    env : env or str
        Wrappers are honoured, unless they change observations.
    seed : int, optional
    steps, n_envs : int, optional
        By default, the preset's.
    algorithm : {"ppo", "a2c", "dqn"} or type, default "ppo"
        Or any stable-baselines3 class. Only PPO is tuned.
    overrides : dict, optional
        For the algorithm's constructor.
    preset : Preset, optional
        By default, that of the problem's profile.
    tensorboard_log : path, optional
    progress : bool, optional
        Whether to show a bar; by default, in a terminal.
    callback : callback, function or list of them, optional
        As stable-baselines3's `learn` takes.
    shuffle : bool, optional
        Whether a given instance is renumbered each episode; by default it is.
    curve_points : int, optional
        How many times the policy is measured, at most once an update. By default up to 25, spaced
        so as to take little of the time.
    **settings
        The problem's, with an id. Any that the algorithm takes go to it instead.

    Returns
    -------
    BaseAlgorithm
        Its `learning_curve` has lists of `steps`, and of the policy's unshaped `mean_cost` then, with
        its `std_error`, over so many new `episodes`. Where a share of them was `truncated`, the
        mean is only a lower bound. A problem with an answer also has `accuracy`.

    Raises
    ------
    TrainingInterrupted
        On Ctrl-C. It is a `KeyboardInterrupt` that holds the model so far, and says where it is saved.
    """
    require_extra("rl", "stable_baselines3", "Training")
    from bandit_agents.learned.curve import CostRecorder, DiscountSchedule, Progress
    from bandit_agents.learned.presets import preset_for

    if isinstance(algorithm, str):
        name = checks.choice("algorithm", algorithm, _ALGORITHMS).upper()
        algorithm = getattr(importlib.import_module("stable_baselines3"), name)
    taken = inspect.signature(algorithm).parameters
    overrides = {key: settings.pop(key) for key in list(settings) if key in taken} | (
        overrides or {}
    )
    checks.keywords(f"option of {algorithm.__name__}", algorithm, overrides)
    env = copy_for_comparison(single_env(env, settings, "train"), shuffle)
    problem = problem_of(env)
    if wrapper := observation_changer(env):
        raise InputError(
            f"Presets read the plain observations, which {type(wrapper).__name__} changes."
        )
    checks.integer("The number of actions to learn", problem.n_actions, 1, MAX_ACTIONS)
    preset = preset or preset_for(problem)
    steps = checks.integer("steps", preset.steps if steps is None else steps, 1, 10**10)
    if n_envs is None:  # a short run still gets several updates
        n_envs = min(preset.n_envs, 2 ** int(math.log2(max(steps / 1024, 1))))
    if curve_points is not None:
        curve_points = checks.integer("curve_points", curve_points, 1, 10_000)
    seed = seed_key(seed)
    if preset.penalty is not None:
        if not problem.penalty and preset.penalty:
            raise InputError("The preset sets a penalty, but this problem has none.")
        problem.penalty = preset.penalty  # the env is our own copy

    limit = min(
        time_limit(env) or checks.MAX_STEPS, math.ceil(preset.patience * problem.typical_steps)
    )
    batch = _batch_of(env, checks.integer("n_envs", n_envs, 1, checks.MAX_ENVS), limit)
    potential = preset.potential and FeaturePotential(problem, *preset.potential)
    shaped = shape_rewards(batch, potential, scale=preset.scale)
    options = _options(algorithm, problem, preset, n_envs, overrides)
    if tensorboard_log is not None:
        require_extra("dev", "tensorboard", "Logging to TensorBoard (or: pip install tensorboard)")
        options["tensorboard_log"] = str(tensorboard_log)
    with (
        one_torch_thread(),
        progress_bar(f"Training {algorithm.__name__}", steps, progress) as advance,
    ):
        try:
            model = algorithm(env=shaped, seed=derived_seed(seed, "learner"), **options)
        except (AssertionError, TypeError, ValueError) as error:
            if not overrides:
                raise
            raise InputError(f"{algorithm.__name__} cannot use {overrides}: {error}") from error
        batch.seed(derived_seed(seed, "training", bits=62))  # far from any seed that is compared on
        recorder = CostRecorder(env, steps, n_envs, seed, curve_points)
        callbacks = [recorder, Progress(advance), *_as_callbacks(callback)]
        if preset.first_gamma and hasattr(model, "rollout_buffer"):
            callbacks.append(DiscountSchedule(preset.first_gamma, steps))
        model.learning_curve = recorder.curve
        model.trained_on = {
            "format": FORMAT,
            "id": env.unwrapped.spec and env.unwrapped.spec.id,
            "settings": plain_settings(env.unwrapped.settings),
            "interface": problem.interface,
            "seed": seed,
        }
        try:
            model.learn(steps, callback=callbacks)
        except KeyboardInterrupt:
            raise TrainingInterrupted(model) from None
    return model


def _as_callbacks(callback: Any) -> list[Any]:
    """stable-baselines3 takes a plain function alone, but not in a list."""
    from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback

    if callback is None:
        return []
    if isinstance(callback, list | tuple):
        return [each for part in callback for each in _as_callbacks(part)]
    if isinstance(callback, BaseCallback):
        return [callback]
    if not callable(callback):
        raise InputError(f"A callback is a function or a BaseCallback, not {callback!r}.")
    return [ConvertCallback(callback)]


def _batch_of(env: gym.Env, n_envs: int, limit: int) -> Any:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv

    from bandit_envs.drivers.sb3 import BanditVecEnv

    if is_plain(env):
        return BanditVecEnv(
            n_envs, problem_of(env), max_episode_steps=limit, spec=env.unwrapped.spec
        )

    def make_copy() -> gym.Env:
        (twin,) = copy_together(env)
        return Monitor(gym.wrappers.TimeLimit(twin, limit))

    return DummyVecEnv([make_copy] * n_envs)


def _options(
    algorithm: Any, problem: Any, preset: Any, n_envs: int, overrides: dict[str, Any]
) -> dict[str, Any]:
    from stable_baselines3 import A2C, PPO

    from bandit_agents.learned.curve import Decay
    from bandit_agents.learned.policies import policy_options
    from bandit_agents.learned.presets import PPO_BASE

    options: dict[str, Any] = {"device": "cpu"}
    if "gamma" in inspect.signature(algorithm).parameters:
        options["gamma"] = preset.gamma
    if issubclass(algorithm, PPO):
        options |= PPO_BASE | preset.ppo | {"learning_rate": Decay(preset.learning_rate)}
        rollout = n_envs * overrides.get("n_steps", options["n_steps"])
        options["batch_size"] = min(options["batch_size"], rollout)
    if issubclass(algorithm, PPO | A2C) and "policy" not in overrides:
        own = preset.policy_options | overrides.get("policy_kwargs", {})
        if "net_arch" in own and "width" not in overrides.get("policy_kwargs", {}):
            own.pop("width", None)
        options |= {"policy": preset.policy, "gae_lambda": preset.gae_lambda}
        return options | overrides | {"policy_kwargs": policy_options(problem, **own)}
    return options | {"policy": next(iter(algorithm.policy_aliases))} | overrides
