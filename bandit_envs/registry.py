"""The table of ids. Nothing here imports a problem until it is made."""

import functools
import importlib
import re
import sys
from importlib import metadata
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium as gym

from bandit_envs.errors import InputError, unknown

NAMESPACE = "bandit_envs"


class Entry(NamedTuple):
    """A registered problem: its class, or its "module:Class" path, and a line about it."""

    problem: str | type
    summary: str


PROBLEMS: dict[str, Entry] = {}

_BUILT_IN = {
    "Bandit-v0": (
        "bandit_envs.best_arm.regret:Bandit",
        "Pull arms for as much reward as possible",
    ),
    "Reservoir-v0": (
        "bandit_envs.reservoir.rules:Reservoir",
        "Find a good arm among infinitely many, one play at a time",
    ),
    "ReservoirStreak-v0": (
        "bandit_envs.reservoir.rules:ReservoirStreak",
        "The same, deciding only after each failure",
    ),
    "ReservoirRegret-v0": (
        "bandit_envs.reservoir.regret:ReservoirRegret",
        "Fail as seldom as possible, with infinitely many arms to try",
    ),
    "CondorcetDuel-v0": (
        "bandit_envs.dueling.regret:CondorcetDuel",
        "Duel with little regret; one arm beats all the others",
    ),
    "BradleyTerryDuel-v0": (
        "bandit_envs.dueling.regret:BradleyTerryDuel",
        "Duel with little regret; arms have hidden strengths",
    ),
    "GeneralDuel-v0": (
        "bandit_envs.dueling.general:GeneralDuel",
        "Duel with little regret; there may be no arm that beats all the others",
    ),
    "BestDueler-v0": (
        "bandit_envs.dueling.best_dueler:BestDueler",
        "Name the arm that beats all the others, in few duels",
    ),
    "BestArm-v0": (
        "bandit_envs.best_arm.rules:BestArm",
        "Pull arms until a test with a proven error rate names the best",
    ),
    "BayesianBestArm-v0": (
        "bandit_envs.best_arm.rules:BayesianBestArm",
        "Pull arms until the posterior is sure of the best",
    ),
    "FixedBudget-v0": (
        "bandit_envs.best_arm.fixed_budget:FixedBudget",
        "Spend a budget of pulls, then name the best arms",
    ),
}


def register(name: str, problem: str | type, summary: str = "") -> None:
    """Register a problem with Gymnasium, as `bandit_envs/<name>`.

    Parameters
    ----------
    name : str
        With a version, as in "TwoCoins-v0".
    problem : type or str
        A subclass of `Problem`, or its "module:Class" path, which is imported on first use.
    summary : str, optional
        A line for `bandit-envs list`.
    """
    PROBLEMS[name] = Entry(problem, summary)
    gym.register(
        f"{NAMESPACE}/{name}",
        entry_point="bandit_envs.drivers.env:BanditEnv",
        vector_entry_point="bandit_envs.drivers.vector:BanditVectorEnv",
        kwargs={"problem": problem},
        # The env checks actions and the order of calls itself, faster than these wrappers.
        order_enforce=False,
        disable_env_checker=True,
    )


def register_installed() -> None:
    """Register this package's problems, and those that others declare as entry points."""
    for name, (problem, summary) in _BUILT_IN.items():
        register(name, problem, summary)
    for point in installed_entry_points().select(group="bandit_envs.problems"):
        register(point.name, point.value)


@functools.cache
def installed_entry_points() -> Any:
    """Those of every installed package. Reading them is slow, so it is done once."""
    return metadata.entry_points()


def short_name(env_id: str) -> str:
    """`Reservoir` for `bandit_envs/Reservoir-v0`."""
    return re.sub(r"-v\d+$", "", env_id.removeprefix(f"{NAMESPACE}/"))


def full_id(name: str) -> str:
    """The id that Gymnasium knows a problem by.

    Parameters
    ----------
    name : str
        With or without namespace and version, in any letter case. As in Gymnasium, "module:name"
        first imports the module that registers it.

    Returns
    -------
    str
        Such as "bandit_envs/Reservoir-v0".
    """
    module, _, name = name.rpartition(":")
    if module:
        import_users_module(module)
    wanted = name.lower().removeprefix(f"{NAMESPACE}/")
    for registered in reversed(PROBLEMS):
        if wanted in (registered.lower(), short_name(registered).lower()):
            return f"{NAMESPACE}/{registered}"
    if name in gym.registry:  # such as a user's id for one of our envs with wrappers on it
        return name
    raise unknown("problem", name, map(short_name, PROBLEMS))


def import_users_module(name: str) -> ModuleType:
    """A module that a user has named, which may be a file in the working folder."""
    if "" not in sys.path:
        sys.path.append("")  # a console script does not look there
    try:
        return importlib.import_module(name.removesuffix(".py"))
    except ModuleNotFoundError as error:
        raise InputError(f"Cannot import {name}: {error}.") from None
