"""The table of agents by name. Nothing here imports an agent until it is made."""

import importlib
import inspect
from typing import Any, NamedTuple

from bandit_envs.errors import InputError, unknown

RESERVOIRS = ("Reservoir", "ReservoirStreak")
DUELS = ("CondorcetDuel", "BradleyTerryDuel")
BEST_DUELER = ("BestDueler",)
BEST_ARMS = ("BestArm", "BayesianBestArm")


class Entry(NamedTuple):
    problems: tuple[str, ...]
    module: str
    cls: str


def _family(problems: tuple[str, ...], module: str, classes: dict[str, str]) -> dict[str, Entry]:
    return {name: Entry(problems, f"bandit_agents.{module}", cls) for name, cls in classes.items()}


AGENTS = {
    **_family(
        RESERVOIRS,
        "reservoir.thresholds",
        {
            "zero-failure": "ZeroFailure",
            "threshold": "Threshold",
            "n-failure": "NFailure",
            "improved-n-failure": "ImprovedNFailure",
            "one-chance": "OneChance",
            "lookahead": "Lookahead",
            "optimal": "Optimal",
        },
    ),
    **_family(
        DUELS, "dueling.beat_the_winner", {"btw": "BeatTheWinner", "mbtw": "ModifiedBeatTheWinner"}
    ),
    **_family(
        DUELS, "dueling.winner_stays", {"ws-w": "WinnerStaysWeak", "ws-s": "WinnerStaysStrong"}
    ),
    **_family(DUELS, "dueling.bradley_terry_thompson", {"bt-thompson": "BradleyTerryThompson"}),
    **_family(
        DUELS,
        "dueling.relative_confidence",
        {"rucb": "RelativeUpperConfidenceBound", "rcs": "RelativeConfidenceSampling"},
    ),
    **_family(
        DUELS, "dueling.double_thompson", {"dts": "DoubleThompson", "dts+": "DoubleThompsonPlus"}
    ),
    **_family(DUELS, "dueling.rmed", {"rmed1": "RelativeMinimumEmpiricalDivergence"}),
    **_family(
        BEST_DUELER,
        "best_dueler.knockouts",
        {
            "grr": "GamblersRuin",
            "mgrr": "ModifiedGamblersRuin",
            "knockout": "Knockout",
            "select": "Select",
        },
    ),
    **_family(BEST_DUELER, "best_dueler.betting", {"betting": "Betting"}),
    **_family(
        BEST_ARMS,
        "best_arm.top_two",
        {
            "ttps": "TopTwoProbability",
            "ttvs": "TopTwoValue",
            "ttts": "TopTwoThompson",
            "thompson": "Thompson",
            "eb-tci": "EmpiricalBestTransportationCost",
        },
    ),
    **_family(BEST_ARMS, "best_arm.base", {"round-robin": "RoundRobin"}),
    **_family(BEST_ARMS, "best_arm.track_and_stop", {"track-and-stop": "TrackAndStop"}),
    **_family(BEST_ARMS, "best_arm.kl_lucb", {"kl-lucb": "KullbackLeiblerLUCB"}),
    **_family(RESERVOIRS + DUELS + BEST_DUELER + BEST_ARMS, "uniform", {"random": "RandomAgent"}),
}


def agent_names(problem: str) -> list[str]:
    """The agents for a problem's short name."""
    return [name for name, entry in AGENTS.items() if problem in entry.problems or name == "random"]


def make_agent(name: str, env: Any, seed: int | None = None, **options: Any) -> Any:
    """An agent by name. Options may also follow the name, as in "n-failure:n=2"."""
    from bandit_agents.options import parse_options
    from bandit_envs.core import checks

    name, _, written = name.partition(":")
    name = name.strip().lower().replace("_", "-")
    if name not in AGENTS:
        raise unknown("agent", name, AGENTS)
    cls = getattr(importlib.import_module(AGENTS[name].module), AGENTS[name].cls)
    options = {"seed": seed} | parse_options(written) | options
    checks.keywords(f"option of {name}", cls, options)
    for option, parameter in list(inspect.signature(cls).parameters.items())[1:]:
        if parameter.default is parameter.empty and option not in options:
            raise InputError(
                f"The agent {name} needs the option {option}, as in {name}:{option}=..."
            )
    return cls(env, **options)
