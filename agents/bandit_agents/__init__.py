"""Policies for the `bandit_envs` problems, and ways to train and compare them.

Names load on first use, so importing this package costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from bandit_agents.catalog import BUILT_IN_AGENTS, make_agent, register_agent, register_profile
from bandit_agents.profile import Profile

if TYPE_CHECKING:
    from bandit_agents.agent import Agent
    from bandit_agents.evaluation.comparison import compare
    from bandit_agents.evaluation.scoring import score
    from bandit_agents.evaluation.store import load_results
    from bandit_agents.evaluation.sweeps import sweep
    from bandit_agents.evaluation.tasks import TASKS
    from bandit_agents.evaluation.trajectories import Trajectories, record
    from bandit_agents.learned.models import load_model
    from bandit_agents.learned.training import train
    from bandit_agents.live.experiment import Experiment
    from bandit_agents.players.adapters import batched, normalized, sampled, viewing
    from bandit_agents.reports.results import Results
    from bandit_agents.reports.scores import Scores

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
    "load_model",
    "load_results",
    "make_agent",
    "normalized",
    "record",
    "register_agent",
    "register_profile",
    "sampled",
    "score",
    "sweep",
    "train",
    "viewing",
]

#: The module that each name comes from.
_HOMES = {
    "Agent": "agent",
    "Experiment": "live.experiment",
    "Results": "reports.results",
    "Scores": "reports.scores",
    "TASKS": "evaluation.tasks",
    "Trajectories": "evaluation.trajectories",
    "batched": "players.adapters",
    "compare": "evaluation.comparison",
    "exact_plays": "reservoir.models",
    "load_model": "learned.models",
    "load_results": "evaluation.store",
    "make_pool_env": "best_arm.kl_lucb",
    "normalized": "players.adapters",
    "play": "teaching.playing",
    "plot_learning": "evaluation.learning",
    "plot_sweep": "reports.grids",
    "read_instance": "catalog",
    "record": "evaluation.trajectories",
    "sampled": "players.adapters",
    "score": "evaluation.scoring",
    "solve_reservoir": "reservoir.optimum",
    "sweep": "evaluation.sweeps",
    "train": "learned.training",
    "viewing": "players.adapters",
    "watch": "teaching.watching",
    **{place.partition(":")[2]: place.partition(":")[0] for _, place in BUILT_IN_AGENTS},
}


def __getattr__(name: str) -> Any:
    if name == "bradley_terry":
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
