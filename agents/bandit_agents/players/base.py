"""The one kind of player that comparisons and pictures deal with."""

import copy
from typing import Any, Protocol, Self

import gymnasium as gym
import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.players.sight import Sight
from bandit_envs.core.random import derived_seed


class Stepper(Protocol):
    """A player's own copy, which plays one env a step at a time."""

    def begin(self, seed: int, episode: int) -> None:
        """Prepare for the episode that `compare` gives this number."""

    def act(self, observation: np.ndarray) -> Any:
        """The action for an observation."""


class Player:
    """Every player can be stepped. Some also offer a faster way to the same numbers.

    Attributes
    ----------
    name : str
        Its label, unless the user gives one.
    options : dict
        What it was made with, for tables and stored runs.
    sight : Sight
        The view that it needs, and its own wrapper.
    env : env
        Once it is seated, the env as it meets it.
    """

    env: gym.Env

    #: The agent, if the compiled loop can play it.
    kernel: Agent | None = None
    #: Whether it has been seen to end an episode of its env.
    does_finish = False

    def __init__(self, name: str, options: dict[str, Any], sight: Sight) -> None:
        self.name, self.options, self.sight = name, options, sight

    def seated(self, env: gym.Env, given: Sight) -> Self:
        """A copy that is ready for this env, with whatever sight the user has given it."""
        player = copy.copy(self)
        player.sight, player.does_finish = given.over(self.sight), False
        player.take_seat(env)
        return player

    def take_seat(self, env: gym.Env) -> None:
        """Set `env`, from the env of all players."""
        self.env = self.sight.env_from(env)

    def check(self, env: gym.Env, label: str) -> None:
        """Refuse an env that it cannot play honestly."""

    def stepper(self, env: gym.Env) -> tuple[gym.Env, Stepper]:
        """Copies of the env and of the player, to step by hand."""
        raise NotImplementedError

    def digest(self) -> str | None:
        """The same for the same weights; None if it has none."""
        return None


def begin_episode(env: gym.Env, stepper: Stepper, seed: int, episode: int) -> np.ndarray:
    """Reset an env and a player to the episode that `compare` gives this number."""
    stepper.begin(seed, episode)
    return reset_to_episode(env, seed, episode)


def reset_to_episode(env: gym.Env, seed: int, episode: int) -> np.ndarray:
    """The same for an env alone."""
    env.unwrapped.pin(seed, episode)  # type: ignore[attr-defined]
    return env.reset(seed=derived_seed(seed, episode, "wrappers"))[0]
