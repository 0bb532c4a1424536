"""The table of ids. Nothing here imports a problem until it is made."""

import re

import gymnasium as gym

from bandit_envs.errors import unknown

NAMESPACE = "bandit_envs"

PROBLEMS = {
    "Reservoir-v0": (
        "bandit_envs.reservoir.rules:Reservoir",
        "Find a good arm among infinitely many, one play at a time",
    ),
    "ReservoirStreak-v0": (
        "bandit_envs.reservoir.rules:ReservoirStreak",
        "The same, deciding only after each failure",
    ),
    "CondorcetDuel-v0": (
        "bandit_envs.dueling.regret:CondorcetDuel",
        "Duel with little regret; one arm beats all the others",
    ),
    "BradleyTerryDuel-v0": (
        "bandit_envs.dueling.regret:BradleyTerryDuel",
        "Duel with little regret; arms have hidden strengths",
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
}


def register(name: str, problem: str | type, summary: str = "") -> None:
    """Register a `Problem` class, or its "module:Class" path, as `bandit_envs/<name>`."""
    PROBLEMS[name] = (problem, summary)  # type: ignore[assignment]
    gym.register(
        f"{NAMESPACE}/{name}",
        entry_point="bandit_envs.drivers.env:BanditEnv",
        vector_entry_point="bandit_envs.drivers.vector:BanditVectorEnv",
        kwargs={"problem": problem},
        # The env checks actions and the order of calls itself, faster than these wrappers.
        order_enforce=False,
        disable_env_checker=True,
    )


def short_name(env_id: str) -> str:
    """`Reservoir` for `bandit_envs/Reservoir-v0`."""
    return re.sub(r"-v\d+$", "", env_id.removeprefix(f"{NAMESPACE}/"))


def full_id(name: str) -> str:
    """The registered id for a name with or without namespace and version, in any letter case."""
    wanted = name.lower().removeprefix(f"{NAMESPACE}/")
    for known in reversed(PROBLEMS):
        if wanted in (known.lower(), short_name(known).lower()):
            return f"{NAMESPACE}/{known}"
    raise unknown("problem", name, map(short_name, PROBLEMS))
