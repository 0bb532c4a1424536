"""Policies for the `bandit_envs` problems, and ways to train and compare them.

Names load on first use, so importing this package costs nothing.
"""

import importlib
from typing import Any

from bandit_agents.catalog import BUILT_IN_AGENTS, make_agent, register_agent, register_profile
from bandit_agents.profile import Profile
lazy from bandit_agents.agent import Agent
lazy from bandit_agents.best_arm.kl_lucb import make_pool_env
lazy from bandit_agents.catalog import read_instance
lazy from bandit_agents.evaluation.comparison import compare
lazy from bandit_agents.evaluation.learning import plot_learning
lazy from bandit_agents.evaluation.scoring import score
lazy from bandit_agents.evaluation.store import load_results
lazy from bandit_agents.evaluation.sweeps import sweep
lazy from bandit_agents.evaluation.tasks import TASKS
lazy from bandit_agents.evaluation.trajectories import Trajectories, record
lazy from bandit_agents.learned.models import load_model
lazy from bandit_agents.learned.training import train
lazy from bandit_agents.live.experiment import Experiment
lazy from bandit_agents.players.adapters import batched, normalized, sampled, viewing
lazy from bandit_agents.reports.grids import plot_sweep
lazy from bandit_agents.reports.results import Results
lazy from bandit_agents.reports.scores import Scores
lazy from bandit_agents.reservoir.models import exact_plays
lazy from bandit_agents.reservoir.optimum import solve_reservoir
lazy from bandit_agents.teaching.playing import play
lazy from bandit_agents.teaching.watching import watch

__all__ = [
    "TASKS",
    "Agent",
    "Experiment",
    "Profile",
    "Results",
    "Scores",
    "Trajectories",
    "batched",
    "compare",
    "exact_plays",
    "load_model",
    "load_results",
    "make_agent",
    "make_pool_env",
    "normalized",
    "play",
    "plot_learning",
    "plot_sweep",
    "read_instance",
    "record",
    "register_agent",
    "register_profile",
    "sampled",
    "score",
    "solve_reservoir",
    "sweep",
    "train",
    "viewing",
    "watch",
]

#: The module of each built-in agent's class.
_AGENT_HOMES = {place.partition(":")[2]: place.partition(":")[0] for _, place in BUILT_IN_AGENTS}


def __getattr__(name: str) -> Any:
    if name == "bradley_terry":
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _AGENT_HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_AGENT_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_AGENT_HOMES})
