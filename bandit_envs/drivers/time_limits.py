"""Finds what Gymnasium's `TimeLimit` wrappers allow."""

import inspect

import gymnasium as gym

from bandit_envs.core.problem import NO_LIMIT


def limit_of(wrapper: object) -> int | None:
    """The steps that a `TimeLimit` allows. None for other wrappers, and where it has no spec."""
    if isinstance(wrapper, gym.wrappers.TimeLimit) and wrapper.spec is not None:
        return wrapper.spec.max_episode_steps
    return None


def limit_around(env: gym.Env) -> int:
    """From inside `env.reset`: the steps that the wrappers around it will allow.

    Gymnasium tells an env nothing of its wrappers, not even of `max_episode_steps`. But each one's
    `reset` calls the next, so they are all on the call stack.
    """
    limit, frame = NO_LIMIT, inspect.currentframe()
    while frame is not None:
        caller = frame.f_locals.get("self") if frame.f_code.co_name == "reset" else None
        if isinstance(caller, gym.Wrapper) and caller.unwrapped is env:
            limit = min(limit, limit_of(caller) or NO_LIMIT)
        frame = frame.f_back
    return limit
