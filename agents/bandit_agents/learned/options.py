"""The arguments of an algorithm's constructor, from a preset and a user's overrides."""

import inspect
from typing import Any

import gymnasium as gym
from stable_baselines3 import A2C, PPO

from bandit_agents.learned.curve import Decay
from bandit_agents.learned.policies import policy_options
from bandit_agents.learned.presets import PPO_BASE, Preset
from bandit_agents.learned.recurrent import RecurrentArmsPolicy, WholeEpisodes
from bandit_agents.learned.starting import policy_like
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.unwrapping import layers, problem_of
from bandit_envs.errors import InputError

MAX_RECURRENT_STEPS = 2**16  # an episode's, times its arms: gradients pass through all of them


def algorithm_options(
    algorithm: Any,
    problem: Problem,
    preset: Preset,
    n_envs: int,
    limit: int,
    overrides: dict[str, Any],
    start: Any,
) -> dict[str, Any]:
    """All but the env and the seed, for `n_envs` envs whose episodes are cut at `limit` steps."""
    options: dict[str, Any] = {"device": "cpu"}
    if "gamma" in inspect.signature(algorithm).parameters:
        options["gamma"] = preset.gamma
    is_ppo = issubclass(algorithm, PPO) or _reads_masks(algorithm)
    if is_ppo:
        options |= PPO_BASE | preset.ppo | {"learning_rate": Decay(preset.learning_rate)}
    if is_ppo or issubclass(algorithm, A2C):
        options["gae_lambda"] = preset.gae_lambda
    options |= overrides | _policy(algorithm, problem, preset, overrides, start)
    if isinstance(options["policy"], type) and issubclass(options["policy"], RecurrentArmsPolicy):
        options |= _whole_episodes(problem, limit, overrides)
    if is_ppo and "batch_size" not in overrides:
        options["batch_size"] = min(options["batch_size"], n_envs * options["n_steps"])
    return options


def check_masks(env: gym.Env, algorithm: Any) -> None:
    """Refuse masks of a user's own, unless the algorithm asks the env for them."""
    if _reads_masks(algorithm):
        return
    *wrappers, _ = layers(env)
    owners: list[Any] = [wrapper for wrapper in wrappers if hasattr(wrapper, "action_masks")]
    problem = problem_of(env)
    if not type(problem).mask_actions.__module__.startswith("bandit_envs."):
        owners.append(problem)
    if owners:
        raise InputError(
            f"{algorithm.__name__} would ignore the action masks of {type(owners[0]).__name__}. "
            "Train with algorithm=sb3_contrib.MaskablePPO."
        )


def _reads_masks(algorithm: Any) -> bool:
    return "use_masking" in inspect.signature(algorithm.learn).parameters


def _policy(
    algorithm: Any, problem: Problem, preset: Preset, overrides: dict[str, Any], start: Any
) -> dict[str, Any]:
    if start is not None:
        if given := overrides.keys() & {"policy", "policy_kwargs"}:
            raise InputError(f"The model to start from fixes the network. Leave out {min(given)}.")
        return policy_like(start, problem)
    if "policy" in overrides or not issubclass(algorithm, PPO | A2C):
        return {"policy": overrides.get("policy") or next(iter(algorithm.policy_aliases))}
    own = preset.policy_options | overrides.get("policy_kwargs", {})
    if "net_arch" in own and "width" not in overrides.get("policy_kwargs", {}):
        own.pop("width", None)
    return {"policy": preset.policy, "policy_kwargs": policy_options(problem, **own)}


def _whole_episodes(problem: Problem, limit: int, overrides: dict[str, Any]) -> dict[str, Any]:
    length, n_arms = min(problem.horizon, limit), problem.features.n_rows
    remedy = 'Train on observation="summary", or with algorithm=sb3_contrib.RecurrentPPO.'
    if not length:
        raise InputError(
            "The preset for raw observations learns from episodes that end at a horizon, which "
            f"{type(problem).__name__} lacks. {remedy}"
        )
    if length * n_arms > MAX_RECURRENT_STEPS:
        raise InputError(
            f"The preset for raw observations takes up to {MAX_RECURRENT_STEPS:,} steps times arms, "
            f"not {length:,} times {n_arms:,}. {remedy}"
        )
    options = {"n_steps": length, "rollout_buffer_class": WholeEpisodes}
    for name, needed in options.items():
        if overrides.get(name, needed) != needed:
            raise InputError(
                f"The recurrent policy learns from whole episodes, so its {name} is {needed}."
            )
    return options
