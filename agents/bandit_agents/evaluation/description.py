"""A run in plain data, as its folder records it and its titles show it."""

import contextlib
import functools
import inspect
import platform
from importlib import metadata
from typing import Any

from bandit_agents.options import options_of, plain_settings
from bandit_envs.core.arms import Arms
from bandit_envs.drivers.time_limits import limit_of
from bandit_envs.drivers.unwrapping import layers, problem_of, time_limit

_PACKAGES = ("bandit-envs", "gymnasium", "numpy", "scipy", "numba", "stable-baselines3", "torch")


def describe_run(env: Any, episodes: int, seed: int) -> dict[str, Any]:
    """What tells one run from another at a glance, its agents aside."""
    problem, settings = problem_of(env), plain_settings(env.unwrapped.settings)
    if isinstance(problem.arms, Arms) and problem.arms.can_shuffle:
        settings |= {"arm_names": list(problem.arms.names), "shuffle": problem.arms.shuffle}
    *wrappers, _ = layers(env)
    spec = env.unwrapped.spec
    return {
        "id": spec.id if spec else type(problem).__name__,
        "settings": settings,
        "wrappers": [type(wrapper).__name__ for wrapper in wrappers],
        "wrapper_options": [_wrapper_options(wrapper) for wrapper in wrappers],
        "episodes": episodes,
        "seed": seed,
    }


def shown_settings(env: Any) -> dict[str, Any]:
    """The settings for a title: the defaults, as the problem has resolved them, and the user's."""
    problem, given = problem_of(env), plain_settings(env.unwrapped.settings)
    resolved = options_of(problem) | problem.known.settings
    shown = {}
    for name, parameter in inspect.signature(type(problem)).parameters.items():
        default = None if parameter.default is parameter.empty else parameter.default
        if default is True:  # shown only when off, and as text, since titles leave out False
            shown[name] = "False" if given.get(name) is False else None
        elif given.get(name) is not None:
            shown[name] = given[name]
        elif name not in ("max_steps", "penalty"):  # their defaults only keep out of the way
            shown[name] = resolved.get(name, default) or None
    shown.pop("arm_names", None)
    return plain_settings(shown) | {"max_episode_steps": time_limit(env)}


@functools.cache
def versions() -> dict[str, str]:
    """Of Python, and of the installed packages that can affect a number."""
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _wrapper_options(wrapper: Any) -> dict[str, Any]:
    limit = limit_of(wrapper)
    return options_of(wrapper) if limit is None else {"max_episode_steps": limit}
