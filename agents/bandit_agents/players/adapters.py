"""From what a user passes as agents to labelled players that fit the env."""

import copy
import functools
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym

from bandit_agents.agent import Agent
from bandit_agents.catalog import is_agent_name, make_agent, name_of, profile_of
from bandit_agents.learned.models import load_model
from bandit_agents.options import make_with_options, parse_options
from bandit_agents.players.base import Player
from bandit_agents.players.models import ModelPlayer
from bandit_agents.players.normalization import Normalizer
from bandit_agents.players.objects import AgentPlayer, ObjectPlayer
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.errors import InputError
from bandit_envs.registry import import_users_module

_IMPORT_PATH = re.compile(r"(?P<module>[\w.]+):(?P<name>\w+)(?::(?P<options>.*))?")
_NORMALIZE = ":normalize="


def labelled_players(agents: Any, env: gym.Env) -> dict[str, Player]:
    """Players by label, from one agent, a list or a dict of them, or None for the line-up."""
    if agents is None:
        problem = problem_of(env)
        agents = profile_of(problem).line_up(problem)
    entries: list[tuple[Any, Any]]
    if isinstance(agents, Mapping):
        entries = [(str(label), agent) for label, agent in agents.items()]
    elif isinstance(agents, Iterable) and not isinstance(agents, str):
        entries = [(None, agent) for agent in agents]
    else:
        entries = [(None, agents)]
    if not entries:
        raise InputError("There are no agents to compare.")
    players: dict[str, Player] = {}
    for given_label, agent in entries:
        player = as_player(agent, env)
        name = player.name if given_label is None else given_label
        label, copies = name, 1
        while label in players:
            copies += 1
            label = f"{name} ({copies})"
        player.check(env, label)
        players[label] = player
    return players


def as_player(agent: Any, env: gym.Env) -> Player:
    """The player for a name, a file, a class, a factory, an agent or a model."""
    if isinstance(agent, Player):
        return agent
    if isinstance(agent, os.PathLike) or (isinstance(agent, str) and _is_model_file(agent)):
        return _from_file(os.fspath(agent))
    if isinstance(agent, str):
        return _from_text(agent, env)
    if isinstance(agent, type):
        return _from_factory(agent, name_of(agent), env, {})
    if isinstance(agent, Agent):
        return AgentPlayer(agent)
    if hasattr(agent, "act"):
        return ObjectPlayer(agent)
    if hasattr(agent, "predict"):
        return ModelPlayer(agent)
    if callable(agent) and not hasattr(agent, "forward"):  # a torch module is no factory
        return _from_factory(agent, _factory_name(agent), env, {})
    raise InputError(
        f"{type(agent).__name__} is not an agent: give a name, a stable-baselines3 model, an object "
        "with reset(seed=None) and act(observation), or a class or function that makes one."
    )


def sampled(model: Any) -> ModelPlayer:
    """Have `compare` draw a model's actions from its distribution, instead of taking the likeliest.

    Parameters
    ----------
    model : stable-baselines3 model, path, or the result of `normalized`

    Returns
    -------
    ModelPlayer
        To pass as an agent.
    """
    player = _own_model_player(model)
    player.start_sampling()
    player.options = player.options | {"sampled": True}
    return player


def normalized(model: Any, statistics: Any) -> ModelPlayer:
    """Give a saved model the `VecNormalize` statistics that it was trained behind.

    Parameters
    ----------
    model : stable-baselines3 model, path, or the result of `sampled`
    statistics : VecNormalize or path
        The wrapper, or the file of its `save`. That holds pickled code: load only one you trust.

    Returns
    -------
    ModelPlayer
        To pass as an agent.
    """
    player = _own_model_player(model)
    is_file = isinstance(statistics, str | os.PathLike)
    player.normalizer = Normalizer.load(statistics) if is_file else Normalizer(statistics)
    return player


def _own_model_player(model: Any) -> ModelPlayer:
    if isinstance(model, str | os.PathLike):
        return _from_file(os.fspath(model))
    return copy.copy(model) if isinstance(model, ModelPlayer) else ModelPlayer(model)


def _is_model_file(text: str) -> bool:
    path = text.partition(_NORMALIZE)[0]
    exists = os.path.isfile(path) or os.path.isfile(f"{path}.zip")
    return not is_agent_name(text) and (exists or path.endswith(".zip"))


def _from_file(text: str) -> ModelPlayer:
    path, _, statistics = text.partition(_NORMALIZE)
    player = ModelPlayer(load_model(path))
    player.name = Path(path).name.removesuffix(".zip")
    if statistics:
        player.normalizer = Normalizer.load(statistics)
    return player


def _from_text(text: str, env: gym.Env) -> Player:
    """A registered agent, or what "module:name" or "module:name:options" refers to."""
    path = _IMPORT_PATH.fullmatch(text)
    if path is None or is_agent_name(text):
        return _named(as_player(make_agent(text, env, seed=0), env), text)
    try:
        found = getattr(import_users_module(path["module"]), path["name"], None)
    except InputError as error:
        raise InputError(f"Cannot load the agent {text}. {error}") from None
    if found is None:
        raise InputError(f"Cannot load the agent {text}: {path['module']} has no {path['name']}.")
    if not path["options"]:
        return _named(as_player(found, env), text)
    if not callable(found):
        raise InputError(f"{text} has options, but {path['name']} is no class or function.")
    name = f"{path['module']}:{path['name']}"
    return _named(_from_factory(found, name, env, parse_options(path["options"])), text)


def _from_factory(factory: Any, name: str, env: gym.Env, options: dict[str, Any]) -> Player:
    try:
        agent = make_with_options(factory, name, env, options)
    except TypeError as error:
        error.add_note(f"{name} was called with the env, to make an agent.")
        raise
    return _named(as_player(agent, env), name)


def _factory_name(factory: Any) -> str:
    if isinstance(factory, functools.partial):
        return _factory_name(factory.func)
    if isinstance(factory, type):
        return name_of(factory)
    return getattr(factory, "__name__", type(factory).__name__)


def _named(player: Player, name: str) -> Player:
    player = copy.copy(player)
    player.name = name
    return player
