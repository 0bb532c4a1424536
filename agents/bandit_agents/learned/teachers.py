"""Whether `train` clones a rule, and which."""

import logging
from typing import Any

import gymnasium as gym
from stable_baselines3 import PPO

from bandit_agents.agent import Agent
from bandit_agents.catalog import make_agent
from bandit_agents.learned.measuring import has_memory
from bandit_agents.learned.presets import Preset
from bandit_envs.core import checks
from bandit_envs.core.random import derived_seed
from bandit_envs.drivers.unwrapping import only_records, problem_of
from bandit_envs.errors import InputError


def rule_to_clone(
    clone: Any, preset: Preset, env: gym.Env, algorithm: type, has_own_policy: bool
) -> str | None:
    """The rule's name, for `train`'s argument `clone`; or None, to learn from rewards alone."""
    if isinstance(clone, str):
        return clone
    if clone is not None:
        if checks.flag("clone", clone) and not preset.teacher:
            raise InputError("This preset has no rule to clone. Give an agent's name as clone.")
        return preset.teacher if clone else None
    if not (preset.teacher and issubclass(algorithm, PPO)) or has_own_policy:
        return None
    if not only_records(env):
        logging.getLogger("bandit_envs").warning(
            "PPO starts from scratch, since the env's wrappers may change the task that %s is made "
            "for. clone=True clones it anyway.",
            preset.teacher,
        )
        return None
    return preset.teacher


def teacher_for(policy: Any, rule: str, env: gym.Env, seed: int) -> Agent:
    """The rule's agent, if the policy can learn from it."""
    if has_memory(policy) or not hasattr(policy, "get_distribution"):
        raise InputError(
            f"Cloning needs an actor-critic policy with no memory, not {type(policy).__name__}."
        )
    teacher = make_agent(rule, problem_of(env), derived_seed(seed, "teacher"))
    if not isinstance(teacher, Agent):
        raise InputError(f"Cloning needs a subclass of Agent, which {rule} is not.")
    return teacher
