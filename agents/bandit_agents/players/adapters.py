"""From what a user passes as agents to labelled players that fit the env."""

import copy
import functools
import os
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym

from bandit_agents.agent import Agent
from bandit_agents.catalog import is_agent_name, make_agent, name_of, profile_of
from bandit_agents.learned.models import load_model
from bandit_agents.options import make_with_options, parse_options
from bandit_agents.players.base import Player
from bandit_agents.players.batches import BatchPlayer
from bandit_agents.players.models import ModelPlayer
from bandit_agents.players.networks import NetworkPlayer
from bandit_agents.players.normalization import Normalizer
from bandit_agents.players.objects import AgentPlayer, ObjectPlayer
from bandit_agents.players.sight import Sight, Wrapper
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.errors import InputError
from bandit_envs.registry import import_users_module

_IMPORT_PATH = re.compile(r"(?P<module>[\w.]+):(?P<name>\w+)(?::(?P<options>.*))?")
_NORMALIZE = ":normalize="


@dataclass(frozen=True)
class Viewing:
    """What `viewing` returns. The agent stays as it was given until there is an env to make it for."""

    agent: Any
    sight: Sight


def labelled_players(agents: Any, env: gym.Env) -> dict[str, Player]:
    """Players by label, from one agent, a list or a dict of them, or None for the line-up."""
    if agents is None:
        problem = problem_of(env)
        agents = profile_of(problem).line_up(problem)
    players: dict[str, Player] = {}
    for given_label, agent in label_entries(agents):
        player = as_player(agent, env, Sight())
        player.name = unused_label(player.name if given_label is None else given_label, players)
        player.check(player.env, player.name)
        players[player.name] = player
    return players


def label_entries(agents: Any) -> list[tuple[str | None, Any]]:
    """Each of a user's agents, after the label that it was given, if any."""
    entries: list[tuple[str | None, Any]]
    if isinstance(agents, Mapping):
        entries = [(str(label), agent) for label, agent in agents.items()]
    elif isinstance(agents, Iterable) and not isinstance(agents, str):
        entries = [(None, agent) for agent in agents]
    else:
        entries = [(None, agents)]
    if not entries:
        raise InputError("There are no agents to compare.")
    return entries


def unused_label(name: str, taken: Container[str]) -> str:
    """The name, with a number after it if it is taken."""
    label, copies = name, 1
    while label in taken:
        copies += 1
        label = f"{name} ({copies})"
    return label


def as_player(agent: Any, env: gym.Env, sight: Sight) -> Player:
    """The seated player for a name, a file, a class, a factory, an agent or a model."""
    if isinstance(agent, Viewing):
        return as_player(agent.agent, env, sight.over(agent.sight))
    if isinstance(agent, ObjectPlayer) and agent.make:  # it may hold the env of an earlier seat
        return _named(_made(agent.make, env, sight.over(agent.sight)), agent.name)
    if isinstance(agent, Player):
        return agent.seated(env, sight)
    if isinstance(agent, os.PathLike) or (isinstance(agent, str) and _is_model_file(agent)):
        return _from_file(os.fspath(agent)).seated(env, sight)
    if isinstance(agent, str):
        return _from_text(agent, env, sight)
    if isinstance(agent, type):
        return _from_factory(agent, name_of(agent), env, sight, {})
    if isinstance(agent, Agent):
        return AgentPlayer(agent).seated(env, sight)
    if hasattr(agent, "act"):
        return ObjectPlayer(agent).seated(env, sight)
    if hasattr(agent, "predict"):
        return ModelPlayer(agent).seated(env, sight)
    if hasattr(agent, "forward"):
        raise InputError(f"{type(agent).__name__} is not an agent: give batched(network) for it.")
    if callable(agent):
        return _from_factory(agent, _factory_name(agent), env, sight, {})
    raise InputError(
        f"{type(agent).__name__} is not an agent: give a name, a stable-baselines3 model, an object "
        "with reset(seed=None) and act(observation), a class or function that makes one, or "
        "batched(function) for a function of observations."
    )


def batched(
    network: Callable[..., Any],
    observation: str | None = None,
    *,
    wrapper: Wrapper | None = None,
    state: Any = None,
    sample: bool | None = None,
    tensors: bool | None = None,
) -> NetworkPlayer:
    """Make a player of a torch module, or of any function of a batch of observations.

    Parameters
    ----------
    network : callable
        Takes observations, a row for each episode. Returns logits of shape (batch, actions), or
        whole-number actions of shape (batch,). Logits are masked by the env's `action_masks`; a
        network with a parameter of that name is also given them.
    observation : {"summary", "raw", "belief"}, optional
        The view that it reads; by default, the env's own.
    wrapper : callable, optional
        As for `viewing`.
    state : array, tensor or tuple of them, optional
        One episode's recurrent state at its start. With it, `network(observations, state)` returns
        `(output, state)`, and each part of the state has the batch as its first axis.
    sample : bool, optional
        Logits are sampled from, with numbers seeded by the episode. False takes the largest.
    tensors : bool, optional
        Whether it takes torch tensors in place of NumPy arrays; by default, if it is a torch module
        or a method of one.

    Returns
    -------
    NetworkPlayer
        To pass as an agent.
    """
    if isinstance(network, type) or not callable(network):
        raise InputError(f"batched takes a torch module or a function, not {network!r}.")
    sight = Sight(observation, wrapper).over(Sight.declared_by(network))
    return NetworkPlayer(network, _factory_name(network), sight, state, sample, tensors)


def viewing(
    agent: Any, observation: str | None = None, *, wrapper: Wrapper | None = None
) -> Viewing:
    """Give one player a view of its own, or an observation wrapper. It meets the same episodes.

    Parameters
    ----------
    agent : object
        Anything that `compare` takes as an agent. A class or factory gets the env as it will see it.
    observation : {"summary", "raw", "belief"}, optional
        By default, the view that it would have had.
    wrapper : callable, optional
        From an env to a wrapped env, such as `lambda env: FrameStackObservation(env, 4)`. It goes
        outside the env's own wrappers.

    Returns
    -------
    Viewing
        To pass as an agent.
    """
    return Viewing(agent, Sight(observation, wrapper))


def sampled(model: Any) -> BatchPlayer:
    """Have `compare` draw a model's actions from its distribution, instead of taking the likeliest.

    Parameters
    ----------
    model : stable-baselines3 model, path, or the result of `normalized` or `batched`

    Returns
    -------
    Player
        To pass as an agent.
    """
    player = _own_batch_player(model)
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
    player = _own_batch_player(model)
    if not isinstance(player, ModelPlayer):
        raise InputError("normalized is for models. A batched network can normalise for itself.")
    is_file = isinstance(statistics, str | os.PathLike)
    player.normalizer = Normalizer.load(statistics) if is_file else Normalizer(statistics)
    return player


def _own_batch_player(model: Any) -> BatchPlayer:
    if isinstance(model, Viewing):
        player = _own_batch_player(model.agent)
        player.sight = model.sight.over(player.sight)
        return player
    if isinstance(model, str | os.PathLike):
        return _from_file(os.fspath(model))
    if isinstance(model, BatchPlayer):
        return copy.copy(model)
    if not hasattr(model, "predict"):
        raise InputError(f"{type(model).__name__} is not a model: it has no predict.")
    return ModelPlayer(model)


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


def _from_text(text: str, env: gym.Env, sight: Sight) -> Player:
    """A registered agent, or what "module:name" or "module:name:options" refers to."""
    path = _IMPORT_PATH.fullmatch(text)
    if path is None or is_agent_name(text):
        return _named(_made(lambda own_env: make_agent(text, own_env, seed=0), env, sight), text)
    try:
        found = getattr(import_users_module(path["module"]), path["name"], None)
    except InputError as error:
        raise InputError(f"Cannot load the agent {text}. {error}") from None
    if found is None:
        raise InputError(f"Cannot load the agent {text}: {path['module']} has no {path['name']}.")
    if not path["options"]:
        return _named(as_player(found, env, sight), text)
    if not callable(found):
        raise InputError(f"{text} has options, but {path['name']} is no class or function.")
    name = f"{path['module']}:{path['name']}"
    return _named(_from_factory(found, name, env, sight, parse_options(path["options"])), text)


def _from_factory(
    factory: Any, name: str, env: gym.Env, sight: Sight, options: dict[str, Any]
) -> Player:
    def make(own_env: gym.Env) -> Any:
        try:
            return make_with_options(factory, name, own_env, options)
        except (TypeError, AttributeError) as error:
            error.add_note(
                f"{name} was called with the env, to make an agent. If it is a function of "
                "observations, give batched(function)."
            )
            raise

    declarer = factory.func if isinstance(factory, functools.partial) else factory
    return _named(_made(make, env, sight, Sight.declared_by(declarer)), name)


def _made(
    make: Callable[[gym.Env], Any], env: gym.Env, sight: Sight, declared: Sight | None = None
) -> Player:
    """The player of an agent that is made from the very env that it will play, and may keep."""
    own_env = sight.over(declared or Sight()).env_from(env)
    player = as_player(make(own_env), env, sight)
    if not isinstance(player, ObjectPlayer):
        return player
    if problem_of(player.env).view_name != problem_of(own_env).view_name:
        return _made(make, env, Sight(player.sight.observation, sight.wrapper))
    if player.sight.wrapper is sight.wrapper:
        player.env, player.make = own_env, None if player.kernel else make
    return player


def _factory_name(factory: Any) -> str:
    if isinstance(factory, functools.partial):
        return _factory_name(factory.func)
    if isinstance(factory, type):
        return name_of(factory)
    return getattr(factory, "__name__", type(factory).__name__)


def _named(player: Player, name: str) -> Player:
    player.name = name
    return player
