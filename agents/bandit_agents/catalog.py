"""The tables of agents and profiles. Nothing here imports one until it is used."""

import pkgutil
from collections.abc import Mapping
from os import PathLike
from typing import Any

import gymnasium as gym

from bandit_agents.options import make_with_options, parse_options
from bandit_agents.profile import Profile
from bandit_envs.errors import InputError, listed, unknown
from bandit_envs.registry import PROBLEMS, full_id, installed_entry_points, short_name

#: Each agent's name, and where it is within `bandit_agents`. Agents of different problems may
#: share a name.
BUILT_IN_AGENTS = (
    ("zero-failure", "reservoir.thresholds:ZeroFailure"),
    ("threshold", "reservoir.thresholds:Threshold"),
    ("n-failure", "reservoir.thresholds:NFailure"),
    ("improved-n-failure", "reservoir.thresholds:ImprovedNFailure"),
    ("one-chance", "reservoir.thresholds:OneChance"),
    ("lookahead", "reservoir.thresholds:Lookahead"),
    ("optimal", "reservoir.thresholds:Optimal"),
    ("k-failure", "reservoir_regret.rules:KFailure"),
    ("m-run", "reservoir_regret.rules:MRun"),
    ("two-target", "reservoir_regret.rules:TwoTarget"),
    ("optimal", "reservoir_regret.optimum:LeastFailures"),
    ("btw", "dueling.beat_the_winner:BeatTheWinner"),
    ("mbtw", "dueling.beat_the_winner:ModifiedBeatTheWinner"),
    ("ws-w", "dueling.winner_stays:WinnerStaysWeak"),
    ("ws-s", "dueling.winner_stays:WinnerStaysStrong"),
    ("bt-thompson", "dueling.bradley_terry_thompson:BradleyTerryThompson"),
    ("rucb", "dueling.relative_confidence:RelativeUpperConfidenceBound"),
    ("rcs", "dueling.relative_confidence:RelativeConfidenceSampling"),
    ("dts", "dueling.double_thompson:DoubleThompson"),
    ("dts+", "dueling.double_thompson:DoubleThompsonPlus"),
    ("rmed1", "dueling.rmed:RelativeMinimumEmpiricalDivergence"),
    ("rmed2", "dueling.rmed:RelativeMinimumEmpiricalDivergence2"),
    ("self-sparring", "dueling.self_sparring:SelfSparring"),
    ("interleaved-filter", "dueling.interleaved_filter:InterleavedFilter"),
    ("beat-the-mean", "dueling.beat_the_mean:BeatTheMean"),
    ("merge-rucb", "dueling.merge_rucb:MergeRUCB"),
    ("savage", "dueling.savage:Savage"),
    ("ccb", "dueling.copeland_confidence:CopelandConfidenceBound"),
    ("borda-elimination", "dueling.borda_elimination:BordaElimination"),
    ("condorcet-bayes", "dueling.condorcet_bayes:CondorcetBayes"),
    ("grr", "best_dueler.knockouts:GamblersRuin"),
    ("mgrr", "best_dueler.knockouts:ModifiedGamblersRuin"),
    ("knockout", "best_dueler.knockouts:Knockout"),
    ("select", "best_dueler.knockouts:Select"),
    ("betting", "best_dueler.betting:Betting"),
    ("race", "best_dueler.race:DuelRace"),
    ("ttps", "best_arm.top_two:TopTwoProbability"),
    ("ttvs", "best_arm.top_two:TopTwoValue"),
    ("ttts", "best_arm.top_two:TopTwoThompson"),
    ("thompson", "best_arm.top_two:Thompson"),
    ("eb-tci", "best_arm.top_two:EmpiricalBestTransportationCost"),
    ("round-robin", "best_arm.base:RoundRobin"),
    ("track-and-stop", "best_arm.track_and_stop:TrackAndStop"),
    ("kl-lucb", "best_arm.kl_lucb:KullbackLeiblerLUCB"),
    ("lil-ucb", "best_arm.lil_ucb:LilUCB"),
    ("race", "best_arm.race:ArmRace"),
    ("sequential-halving", "fixed_budget.elimination:SequentialHalving"),
    ("successive-rejects", "fixed_budget.elimination:SuccessiveRejects"),
    ("ucb-e", "fixed_budget.ucb_e:UpperConfidenceExploration"),
    ("greedy", "bandit.textbook:Greedy"),
    ("epsilon-greedy", "bandit.textbook:EpsilonGreedy"),
    ("ucb1", "bandit.textbook:UCB1"),
    ("kl-ucb", "bandit.textbook:KullbackLeiblerUCB"),
    ("thompson", "bandit.thompson:ThompsonSampling"),
    ("gittins", "bandit.gittins:Gittins"),
    ("optimal", "bandit.optimum:TwoArmOptimal"),
    ("learned", "shipped.agents:LearnedBandit"),
    ("learned", "shipped.agents:LearnedReservoir"),
    ("learned", "shipped.agents:LearnedReservoirRegret"),
    ("learned", "shipped.agents:LearnedDuels"),
    ("learned", "shipped.agents:LearnedBestDueler"),
    ("learned", "shipped.agents:LearnedSearch"),
    ("random", "uniform:RandomAgent"),
)
#: Those that began here, and so are never "the best published rule".
OWN_AGENTS = ("condorcet-bayes", "betting", "race", "learned")
_BUILT_IN_PROFILES = {
    "Bandit": "bandit.profile:BanditProfile",
    "Reservoir": "reservoir.profile:ReservoirProfile",
    "ReservoirStreak": "reservoir.profile:ReservoirProfile",
    "ReservoirRegret": "reservoir_regret.profile:ReservoirRegretProfile",
    "CondorcetDuel": "dueling.profile:CondorcetProfile",
    "BradleyTerryDuel": "dueling.profile:BradleyTerryProfile",
    "GeneralDuel": "dueling.profile:GeneralProfile",
    "BestDueler": "best_dueler.profile:BestDuelerProfile",
    "BestArm": "best_arm.profile:BestArmProfile",
    "BayesianBestArm": "best_arm.profile:BayesianProfile",
    "FixedBudget": "fixed_budget.profile:FixedBudgetProfile",
}

#: By name: the classes or factories, or their "module:name" paths.
AGENTS: dict[str, list[Any]] = {}
#: By the problem's short name in lower case: a class, or its "module:Class" path.
PROFILES: dict[str, Any] = {}


def register_agent(name: str, agent: Any) -> None:
    """Give an agent a name, by which `make_agent`, `compare` and the command know it.

    Parameters
    ----------
    name : str
        Letter case does not matter, and `_` is the same as `-`.
    agent : callable or str
        A class or a factory, or its "module:name" path, which is imported on first use.
    """
    if name != name.strip() or not name or set(name) & set(":,="):
        raise InputError(
            f"An agent's name has no colon, comma, = or outer spaces, unlike {name!r}."
        )
    if _plain_name(name) in dict(BUILT_IN_AGENTS):
        raise InputError(f"{name} is the name of a built-in agent. Choose another.")
    AGENTS[_plain_name(name)] = [agent]


def register_profile(problem: str, profile: type[Profile] | str) -> None:
    """Give a problem its profile. Subclasses of the problem share it, unless they have their own.

    Parameters
    ----------
    problem : str
        The name that the problem is registered under, with or without its version.
    profile : type or str
        A subclass of `Profile`, or its "module:Class" path, which is imported on first use.
    """
    PROFILES[short_name(problem).lower()] = profile


def is_agent_name(text: str) -> bool:
    """Whether the text is a registered agent's name, with or without options."""
    return _plain_name(text.partition(":")[0]) in AGENTS


def name_of(cls: type) -> str:
    """The name that a class is registered under, or else its own."""
    path = f"{cls.__module__}:{cls.__qualname__}"
    names = (name for name, entries in AGENTS.items() if cls in entries or path in entries)
    return next(names, cls.__name__)


def agent_names(problem: str) -> list[str]:
    """The registered agents that play a problem. One that does not say what it needs plays all."""
    offered = _loaded(PROBLEMS[full_id(problem).partition("/")[2]].problem).offers()
    return [
        name for name, entries in AGENTS.items() if any(_plays(each, offered) for each in entries)
    ]


def every_agent(id: str, problem: Any) -> list[str]:
    """`agent_names`, with the variants of them that are in the problem's line-up."""
    variants = [name for name in profile_of(problem).line_up(problem) if isinstance(name, str)]
    return list(dict.fromkeys([*agent_names(id), *variants]))


def make_agent(name: str, env: Any, seed: int | None = None, **options: Any) -> Any:
    """Make an agent by name.

    Parameters
    ----------
    name : str
        Options may follow it, as in "n-failure:n=2".
    env : env, str or Known
        What the agent is made for.
    seed : int, optional
    **options
        The agent's.

    Returns
    -------
    Agent
    """
    name, _, written = name.partition(":")
    name = _plain_name(name)
    if name not in AGENTS:
        raise unknown("agent", name, AGENTS)
    options = parse_options(written) | options
    return make_with_options(_agent_for(name, env), name, env, options, seed)


def profile_of(problem: Any) -> Profile:
    """The profile of a problem, or of its id. It is the general one if none is registered."""
    if isinstance(problem, str):
        name = short_name(full_id(problem))
        cls = _loaded(gym.spec(full_id(problem)).kwargs.get("problem", object))
    else:
        name, cls = type(problem).__name__, type(problem)
    for base in cls.__mro__:
        for registered, entry in PROBLEMS.items():
            key = short_name(registered).lower()
            if key in PROFILES and _is(entry.problem, base):
                return _loaded(PROFILES[key])(name)
    return Profile(name)


def read_instance(
    id: str,
    path: str | PathLike[str],
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8-sig",
) -> dict[str, Any]:
    """Settings that make a problem play the instance in a file.

    Parameters
    ----------
    id : str
        The problem, whose profile reads the file. Best-arm problems take means. Dueling ones take
        a preference matrix, or game results through their posterior mean strengths.
    path : path
    columns : mapping of str to str, optional
        The column for each role that is not recognised.
    encoding : str, default "utf-8-sig"

    Returns
    -------
    dict
        For `gym.make`, `compare` or `train`.
    """
    return profile_of(id).read_instance(path, columns, encoding)


def _plays(entry: Any, offered: type) -> bool:
    return issubclass(offered, getattr(_loaded(entry), "needs", object))


def _agent_for(name: str, env: Any) -> Any:
    """Of the agents with this name, the one that plays the env."""
    if len(AGENTS[name]) == 1:
        return _loaded(AGENTS[name][0])
    from bandit_envs.core.known import Known
    from bandit_envs.drivers.unwrapping import as_env, problem_of

    source = env if isinstance(env, Known) else problem_of(as_env(env))
    known = source if isinstance(source, Known) else source.known
    for entry in AGENTS[name]:
        if _plays(entry, type(known)):
            return _loaded(entry)
    problems = [problem for entry in AGENTS[name] for problem in _loaded(entry).problems()]
    raise InputError(f"{name} plays {listed(problems)}, not {type(source).__name__}.")


def _plain_name(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _loaded(entry: Any) -> Any:
    return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry


def _is(entry: str | type, cls: type) -> bool:
    """Whether an entry is this class. A path to a class of another name is not imported."""
    if isinstance(entry, str) and not entry.endswith(cls.__name__):
        return False
    return _loaded(entry) is cls


def _register_installed() -> None:
    for name, place in BUILT_IN_AGENTS:
        AGENTS.setdefault(name, []).append(f"bandit_agents.{place}")
    for name, place in _BUILT_IN_PROFILES.items():
        register_profile(name, f"bandit_agents.{place}")
    installed = installed_entry_points()
    for point in installed.select(group="bandit_envs.agents"):
        register_agent(point.name, point.value)
    for point in installed.select(group="bandit_envs.profiles"):
        register_profile(point.name, point.value)


_register_installed()
