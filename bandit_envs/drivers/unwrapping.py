"""Finds the problem inside any kind of env: single, batched, wrapped, or just a name."""

import copy
import itertools
import sys
from collections.abc import Iterator
from typing import Any

import gymnasium as gym

from bandit_envs.core import checks
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.env import BanditEnv
from bandit_envs.drivers.time_limits import limit_of
from bandit_envs.errors import InputError
from bandit_envs.registry import full_id

_OBSERVING = (
    gym.ObservationWrapper,
    gym.vector.VectorObservationWrapper,
    gym.wrappers.MaxAndSkipObservation,
)
_CHECKING = (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)


def as_env(env: Any, settings: dict[str, Any] | None = None) -> Any:
    """An env as it is, or a new one for an id or a short name."""
    if isinstance(env, str):
        settings = dict(settings or {})
        reserved = settings.keys() & {"id", "problem"}  # arguments of `gym.make` itself
        if reserved:
            raise InputError(f"Unknown setting {min(reserved)!r}.")
        if (limit := settings.get("max_episode_steps")) is not None:
            settings["max_episode_steps"] = checks.integer(
                "max_episode_steps", limit, 1, checks.MAX_STEPS
            )
        return gym.make(full_id(env), **settings)
    if settings:
        raise InputError(f"Settings ({', '.join(settings)}) go with an id, not with a made env.")
    return env


def layers(env: Any) -> Iterator[Any]:
    """An env, then each one that it wraps; of a batch of separate envs, the first."""
    while env is not None:
        yield env
        inner = getattr(env, "__dict__", {})  # not getattr, which some wrappers pass inwards
        env = inner.get("env") or inner.get("venv") or next(iter(inner.get("envs", ())), None)


def problem_of(env: Any) -> Problem:
    """The problem inside an env of any kind, or a new one for an id."""
    if isinstance(env, Problem):
        return env
    *_, innermost = layers(as_env(env))
    problem = getattr(innermost, "problem", None)
    if problem is None and hasattr(innermost, "get_attr"):  # its envs are in other processes
        is_ours = innermost.get_attr("spec")[0].namespace == "bandit_envs"
        problem = innermost.get_attr("problem")[0] if is_ours else None
    if not isinstance(problem, Problem):
        raise InputError(f"{env!r} is not one of the bandit_envs environments.")
    return problem


def observation_changer(env: Any) -> Any:
    """The first wrapper that changes observations, or None."""
    return next(observation_changers(env), None)


def observation_changers(env: Any) -> Iterator[Any]:
    """The wrappers that change observations, outermost first."""
    for outer, inner in itertools.pairwise(layers(env)):
        if (
            isinstance(outer, _OBSERVING)
            or vars(outer).get("norm_obs")  # stable-baselines3's VecNormalize
            or _single_space(outer) != _single_space(inner)
        ):
            yield outer


def is_plain(env: gym.Env) -> bool:
    """Whether an env's wrappers do no more than check calls and limit its length."""
    *wrappers, innermost = layers(env)
    return type(innermost) is BanditEnv and all(map(_is_transparent, wrappers))


def only_records(env: gym.Env) -> bool:
    """Whether an env is plain, but for wrappers that are known to do no more than keep statistics."""
    monitor = getattr(sys.modules.get("stable_baselines3.common.monitor"), "Monitor", None)
    *wrappers, innermost = layers(env)
    recording = gym.wrappers.RecordEpisodeStatistics, monitor
    others = [wrapper for wrapper in wrappers if type(wrapper) not in recording]
    return is_plain(innermost) and all(map(_is_transparent, others))


def _is_transparent(wrapper: gym.Wrapper) -> bool:
    if type(wrapper) is gym.wrappers.TimeLimit:
        return limit_of(wrapper) is not None
    return type(wrapper) in _CHECKING


def time_limit(env: gym.Env) -> int | None:
    """The steps that the env's `TimeLimit` wrappers allow, if it has any."""
    return min(filter(None, map(limit_of, layers(env))), default=None)


def single_env(env: Any, settings: dict[str, Any], purpose: str) -> gym.Env:
    """The single env that `purpose` needs, from one or from an id."""
    env = as_env(env, settings)
    problem_of(env)
    if isinstance(env, gym.Env):
        return env
    raise InputError(f"{purpose} takes an id or one env from gym.make, and makes its own batches.")


def copy_together(env: gym.Env, *others: Any) -> tuple[Any, ...]:
    """Copies of an env, with its wrappers, and of objects that may refer to it.

    An attribute that cannot be copied, such as a `Monitor`'s open log, is shared with the original.
    """
    problem = problem_of(env)
    shared: dict[int, Any] = {id(problem): problem}  # it never changes
    try:
        return copy.deepcopy((env, *others), dict(shared))
    except TypeError:
        for owner in [*reversed(list(layers(env))), *others]:  # innermost first
            for part in getattr(owner, "__dict__", {}).values():
                try:
                    copy.deepcopy(part, dict(shared))
                except TypeError:
                    shared[id(part)] = part
        return copy.deepcopy((env, *others), shared)


def copy_for_comparison(env: gym.Env, shuffle: bool | None = None) -> gym.Env:
    """A copy of an env with its wrappers, which shuffles a given instance unless told not to."""
    shuffle = None if shuffle is None else checks.flag("shuffle", shuffle)
    (twin,) = copy_together(env)
    twin.unwrapped.problem = problem_of(env).for_comparison(shuffle)
    return twin


def copy_with_view(env: gym.Env, name: str) -> gym.Env:
    """A copy of an env with its wrappers, whose observations are the view of this name."""
    problem = problem_of(env).viewed(name)
    (twin,) = copy_together(env)
    if problem.view_name == problem_of(env).view_name:
        return twin
    if wrapper := observation_changer(env):
        raise InputError(
            f"{type(wrapper).__name__} is made for this env's {problem_of(env).view_name} "
            f"observations, so the env cannot show the {problem.view_name} ones. Give the wrapper "
            "to the player that needs it."
        )
    twin.unwrapped.settings = env.unwrapped.settings | {"observation": problem.view_name}  # type: ignore[attr-defined]
    twin.unwrapped.take_problem(problem)
    return twin


def is_sb3_vec_env(env: Any) -> bool:
    """Without importing torch for those who have not."""
    module = sys.modules.get("stable_baselines3.common.vec_env")
    return module is not None and isinstance(env, module.VecEnv)


def _single_space(env: Any) -> gym.Space:
    is_batch = isinstance(env, gym.vector.VectorEnv)
    return env.single_observation_space if is_batch else env.observation_space
