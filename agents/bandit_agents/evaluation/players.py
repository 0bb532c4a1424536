"""From what a user passes as agents to labelled players that fit the env."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.catalog import AGENTS, make_agent
from bandit_agents.learned.models import ModelPlayer, load_model
from bandit_envs.best_arm.rules import ArmProblem
from bandit_envs.core.kernels import Kernel
from bandit_envs.core.kernels.fingerprint import class_fingerprint, fingerprint
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.dueling.best_dueler import BestDueler
from bandit_envs.dueling.regret import RegretDuel
from bandit_envs.errors import InputError
from bandit_envs.reservoir.rules import Reservoir

_NAMES = {entry.cls: name for name, entry in AGENTS.items()}


def default_line_up(problem: Problem) -> list[str]:
    """The agents that suit a problem's settings, and can finish."""
    if isinstance(problem, Reservoir):
        return _reservoir_line_up(problem)
    if isinstance(problem, RegretDuel):
        if problem.regret == "weak":
            return ["btw", "mbtw", "ws-w", *["bt-thompson"] * (problem.arms.count <= 30), "random"]
        if problem.regret == "top_two":
            return ["bt-thompson", "mbtw", "ws-w", "random"]
        heavy = ["bt-thompson", "dts", "dts+"] if problem.arms.count <= 100 else []
        return ["ws-s", *heavy, "rucb", "rcs", "rmed1", "random"]
    if isinstance(problem, BestDueler):
        return ["betting", "grr", "mgrr", "knockout", "select", "random"]
    if isinstance(problem, ArmProblem):
        names = ["ttts", "eb-tci", "track-and-stop", "kl-lucb", "round-robin"]
        if problem.arms.count <= 100:
            family = problem.evidence.family
            has_values = family.name != "exponential" or family.prior_count > 1
            names += ["ttps", *["ttvs"] * has_values]
        if getattr(problem, "budget", 0):
            names.append("thompson")
        return names + ["random"] * (not problem.agent_stops)
    return ["random"]


def _reservoir_line_up(problem: Reservoir) -> list[str]:
    from bandit_agents.reservoir.lattice import fits

    names = ["zero-failure", "one-chance", "lookahead", "optimal"]
    names += ["n-failure", "improved-n-failure"] * fits(problem.belief, 4)
    plays = {name: make_agent(name, problem).expected_plays for name in names}
    return [name for name in names if plays[name] <= 100 * plays["optimal"]]


def labelled_players(agents: Any, env: gym.Env) -> dict[str, Any]:
    """Players by label, from one agent, a list or a dict of them, or None for the line-up."""
    if agents is None:
        agents = default_line_up(problem_of(env))
    if isinstance(agents, Mapping):
        entries = [(str(label), agent) for label, agent in agents.items()]
    else:
        listed = (
            agents if isinstance(agents, Iterable) and not isinstance(agents, str) else [agents]
        )
        entries = [(_label(agent), agent) for agent in listed]
    if not entries:
        raise InputError("There are no agents to compare.")
    players: dict[str, Any] = {}
    for name, agent in entries:
        label, copies = name, 1
        while label in players:
            copies += 1
            label = f"{name} ({copies})"
        players[label] = _player(agent, env, label)
    return players


def _label(agent: Any) -> str:
    if isinstance(agent, str | os.PathLike):
        return Path(agent).name.removesuffix(".zip") if _is_file(agent) else str(agent)
    if isinstance(agent, ModelPlayer):
        return agent.name
    name = (agent if isinstance(agent, type) else type(agent)).__name__
    return _NAMES.get(name, name)


def _is_file(agent: Any) -> bool:
    if isinstance(agent, os.PathLike):
        return True
    is_name = agent.partition(":")[0].lower() in AGENTS
    return not is_name and (
        agent.endswith(".zip") or any(os.path.isfile(agent + end) for end in ("", ".zip"))
    )


def _player(agent: Any, env: gym.Env, label: str) -> Any:
    if isinstance(agent, str | os.PathLike):
        agent = load_model(agent) if _is_file(agent) else _from_text(str(agent), env)
    if isinstance(agent, type):
        parameters = inspect.signature(agent).parameters
        needs_env = "env" in parameters or any(
            p.default is p.empty and p.kind == p.POSITIONAL_OR_KEYWORD for p in parameters.values()
        )
        agent = agent(env) if needs_env else agent()
    if isinstance(agent, Agent):
        interface = agent.problem_in(env).interface
        if agent.made_for != interface:
            raise InputError(
                f"The agent {label} was made for {agent.made_for}, but this env has {interface}."
            )
    if hasattr(agent, "act"):
        return agent
    if not (isinstance(agent, ModelPlayer) or hasattr(agent, "predict")):
        raise InputError(
            f"{label} is not an agent: give a name, a stable-baselines3 model, or an object with "
            "reset(seed=None) and act(observation)."
        )
    player = agent if isinstance(agent, ModelPlayer) else ModelPlayer(agent)
    player.check(env, label)
    return player


def _from_text(text: str, env: gym.Env) -> Any:
    """An agent of the catalog, or the class that "module:Class" names."""
    found = re.fullmatch(r"([\w.]+):(\w+)", text)
    if not found or found[1].lower() in AGENTS:
        return make_agent(text, env, seed=0)
    module, name = found[1].removesuffix(".py"), found[2]
    if "" not in sys.path:
        sys.path.append("")  # a console script does not look in the working folder
    try:
        home = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"Cannot load the agent {text}: {error}.") from None
    if not hasattr(home, name):
        raise InputError(f"Cannot load the agent {text}: {module} has no {name}.")
    return getattr(home, name)


def identity(player: Any) -> str:
    """A digest of a player's code and options, by which a stored run knows it again."""
    if isinstance(player, ModelPlayer):
        return player.digest()
    return fingerprint(*_essentials(player, depth=4))


def _essentials(value: Any, depth: int) -> Iterable[Any]:
    if isinstance(value, str | int | float | np.generic | np.ndarray | None):
        yield value.tolist() if isinstance(value, np.ndarray) and value.dtype == object else value
    elif depth and isinstance(value, Mapping | list | tuple):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _essentials(item, depth - 1)
    elif inspect.isfunction(value):
        yield value
    elif depth and (hasattr(value, "act") or isinstance(value, Kernel)):
        # Seeds are left out, since `compare` sets them; so is the code of what a version names.
        cls: type = type(value)
        is_ours = cls.__module__.startswith(("bandit_agents.", "bandit_envs."))
        yield cls.__qualname__ if is_ours else class_fingerprint(cls)
        unseeded = ("seed", "_batches", "_act", "_memory", "_batch_memory")
        for name, item in getattr(value, "__dict__", {}).items():
            if name not in unseeded:
                yield from (name, *_essentials(item, depth - 1))
