"""What all the drivers make of a caller's options, and say of a caller's mistakes."""

import inspect
from collections.abc import Mapping
from typing import Any

from gymnasium.error import ResetNeeded

from bandit_envs.core import checks
from bandit_envs.core.problem import Problem
from bandit_envs.errors import InputError, unknown


def chosen_episode(options: Mapping[str, Any] | None, *others: str) -> int | None:
    """The episode that a reset's options ask for, if any. The caller deals with the `others`."""
    if not options:
        return None
    strangers = [name for name in options if name not in ("episode", *others)]
    if strangers:
        raise unknown("option of reset", strangers[0], ["episode", *others])
    if "episode" not in options:
        return None
    return checks.integer("episode", options["episode"], 0, 2**62)


def setting_names(problem: Problem) -> frozenset[str]:
    """The names that cannot be assigned on an env, because it would change nothing."""
    own = inspect.signature(type(problem)).parameters
    return frozenset([*own, "observation", "max_episode_steps"])


def fixed_setting(name: str) -> InputError:
    """The error for assigning to a setting."""
    return InputError(f"{name} is fixed once an env is made. Make a new env with {name}=...")


def bad_action(action: object, n_actions: int) -> InputError:
    """The error for an action outside the action space."""
    return InputError(f"An action is one integer from 0 to {n_actions - 1}, not {action!r}.")


def reset_needed(started: bool) -> ResetNeeded:
    """The error for a step outside an episode."""
    cause = "The episode has ended" if started else "No episode has started"
    return ResetNeeded(f"{cause}: call reset() first.")
