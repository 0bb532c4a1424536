"""`train`: a stable-baselines3 model from a problem's preset."""

import copy
import importlib
import inspect
import math
from os import PathLike
from typing import Any

import gymnasium as gym

from bandit_agents.learned.models import FORMAT, one_torch_thread
from bandit_agents.options import plain_settings
from bandit_agents.progress import progress_bar
from bandit_envs.core import checks
from bandit_envs.core.random import derived_seed, seed_key
from bandit_envs.drivers.unwrapping import (
    copy_for_comparison,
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
    **settings: Any,
) -> Any:
    """Train a model that is right on the plain env.

    `env` is an env, or an id with its `settings`. `algorithm` is "ppo", "a2c", "dqn" or an SB3
    class. `overrides` go to its constructor, as do any of `settings` that it takes. The model's
    `learning_curve` holds the unshaped mean cost against steps.
    """
    require_extra("rl", "stable_baselines3", "Training")
    from bandit_agents.learned.curve import CostRecorder, Foresight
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
    seed = seed_key(seed)
    if preset.penalty is not None:
        vars(problem)["penalty"] = preset.penalty  # of our own copy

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
        recorder = CostRecorder(steps, advance)
        callbacks = [
            recorder,
            *(callback if isinstance(callback, list) else filter(None, [callback])),
        ]
        if preset.first_gamma and hasattr(model, "rollout_buffer"):
            callbacks.append(Foresight(preset.first_gamma, steps))
        model.learn(steps, callback=callbacks)
    model.learning_curve = recorder.curve
    model.trained_on = {
        "format": FORMAT,
        "id": env.spec and env.spec.id,
        "settings": plain_settings(env.unwrapped.settings),
        "interface": problem.interface,
        "seed": seed,
    }
    return model


def _batch_of(env: gym.Env, n_envs: int, limit: int) -> Any:
    from stable_baselines3.common.vec_env import DummyVecEnv

    from bandit_envs.drivers.sb3 import BanditVecEnv

    if is_plain(env):
        return BanditVecEnv(n_envs, problem_of(env), max_episode_steps=limit)
    return DummyVecEnv([lambda: gym.wrappers.TimeLimit(copy.deepcopy(env), limit)] * n_envs)


def _options(
    algorithm: Any, problem: Any, preset: Any, n_envs: int, overrides: dict[str, Any]
) -> dict[str, Any]:
    from stable_baselines3 import A2C, PPO

    from bandit_agents.learned.curve import Decay
    from bandit_agents.learned.policies import policy_options
    from bandit_agents.learned.presets import PPO_BASE

    options: dict[str, Any] = {"gamma": preset.gamma, "device": "cpu"}
    if issubclass(algorithm, PPO):
        options |= PPO_BASE | preset.ppo | {"learning_rate": Decay(preset.learning_rate)}
        rollout = n_envs * overrides.get("n_steps", options["n_steps"])
        options["batch_size"] = min(options["batch_size"], rollout)
    if issubclass(algorithm, PPO | A2C) and "policy" not in overrides:
        own = preset.policy_options | overrides.get("policy_kwargs", {})
        options |= {"policy": preset.policy, "gae_lambda": preset.gae_lambda}
        return options | overrides | {"policy_kwargs": policy_options(problem, **own)}
    return options | {"policy": next(iter(algorithm.policy_aliases))} | overrides
