"""What a player asks to see: a view of the observations, and a wrapper of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from bandit_agents.options import options_of
from bandit_envs.core import checks
from bandit_envs.core.views import VIEWS
from bandit_envs.drivers.unwrapping import copy_with_view, layers, problem_of, time_limit
from bandit_envs.errors import InputError
from bandit_envs.wrappers.shaping import ShapedEnv

Wrapper = Callable[[gym.Env], gym.Env]


@dataclass(frozen=True)
class Sight:
    """The name of a view, or None for the env's own; and what to wrap the env in, if anything."""

    observation: str | None = None
    wrapper: Wrapper | None = None

    def __post_init__(self) -> None:
        if self.observation is not None:
            checks.choice("observation", self.observation, VIEWS)
        if self.wrapper is not None and not callable(self.wrapper):
            raise InputError(
                "wrapper must be a function from an env to a wrapped env, such as lambda env: "
                f"FrameStackObservation(env, 4), not {self.wrapper!r}."
            )

    @classmethod
    def declared_by(cls, agent: Any) -> "Sight":
        """From an `observation` attribute that is text. Agents often keep an array by that name."""
        name = getattr(agent, "observation", None)
        return cls(name if isinstance(name, str) else None)

    def over(self, own: "Sight") -> "Sight":
        """As given to a player that has its `own`: the view replaces, and the wrapper adds."""
        inner, outer = self.wrapper, own.wrapper
        wrapper = (lambda env: outer(inner(env))) if inner and outer else inner or outer
        return Sight(self.observation or own.observation, wrapper)

    def env_from(self, env: gym.Env) -> gym.Env:
        """The env as the player meets it. The given one is not changed."""
        own_view = problem_of(env).view_name
        if self.observation not in (None, own_view):
            if any(isinstance(layer, ShapedEnv) for layer in layers(env)):
                raise InputError(
                    f"This env's rewards are shaped for its {own_view} observations, so it cannot "
                    f"show the {self.observation} ones. Leave out the shaping: costs ignore it."
                )
            env = copy_with_view(env, self.observation)
        if self.wrapper is None:
            return env
        wrapped = self.wrapper(env)
        if not any(layer is env for layer in layers(wrapped)):
            raise InputError(f"A player's wrapper must wrap the env that it gets, not {wrapped!r}.")
        if time_limit(wrapped) != time_limit(env):
            raise InputError("A time limit is for all players: give it to the env, not to one.")
        return wrapped


def added_wrappers(own_env: gym.Env, env: gym.Env) -> list[gym.Wrapper]:
    """Those that a player's env has beyond the env of all players, outermost first."""
    own = list(layers(own_env))
    return own[: len(own) - len(list(layers(env)))]


def with_layer(env: gym.Env, depth: int, wrapper: Wrapper) -> gym.Env:
    """Put a wrapper into an env, under its `depth` outermost wrappers."""
    if depth == 0:
        return wrapper(env)
    outer = list(layers(env))[depth - 1]
    outer.env = wrapper(outer.env)
    return env


def sight_options(own_env: gym.Env, env: gym.Env) -> dict[str, str]:
    """How a player's env differs from the env of all players, for tables and stored runs."""
    options = {}
    if problem_of(own_env).view_name != problem_of(env).view_name:
        options["observation"] = problem_of(own_env).view_name
    if wrappers := added_wrappers(own_env, env):
        options["wrapper"] = " ".join(map(_spelling, reversed(wrappers)))
    return options


def _spelling(wrapper: gym.Wrapper) -> str:
    values = ", ".join(map(str, options_of(wrapper).values()))
    return type(wrapper).__name__ + (f"({values})" if values else "")
