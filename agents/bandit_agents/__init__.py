"""Policies for the `bandit_envs` problems, and ways to train and compare them.

Names load on first use, so importing this package costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from bandit_agents.catalog import AGENTS, make_agent

if TYPE_CHECKING:
    from bandit_agents.agent import Agent
    from bandit_agents.evaluation.comparison import compare
    from bandit_agents.evaluation.store import load_results
    from bandit_agents.evaluation.sweeps import sweep
    from bandit_agents.learned.models import load_model, sampled
    from bandit_agents.learned.training import train
    from bandit_agents.reports.results import Results

__all__ = [
    "Agent",
    "Results",
    "compare",
    "load_model",
    "load_results",
    "make_agent",
    "sampled",
    "sweep",
    "train",
]

_HOMES = {
    "Agent": "bandit_agents.agent",
    "Results": "bandit_agents.reports.results",
    "compare": "bandit_agents.evaluation.comparison",
    "exact_plays": "bandit_agents.learned.exact",
    "load_model": "bandit_agents.learned.models",
    "load_results": "bandit_agents.evaluation.store",
    "make_pool_env": "bandit_agents.best_arm.kl_lucb",
    "plot_learning": "bandit_agents.reports.plots",
    "play": "bandit_agents.teaching.playing",
    "watch": "bandit_agents.teaching.watching",
    "read_instance": "bandit_agents.evaluation.instances",
    "sampled": "bandit_agents.learned.models",
    "solve_reservoir": "bandit_agents.reservoir.optimum",
    "sweep": "bandit_agents.evaluation.sweeps",
    "train": "bandit_agents.learned.training",
    **{entry.cls: entry.module for entry in AGENTS.values()},
}


def __getattr__(name: str) -> Any:
    if name == "bradley_terry":
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
