"""Trains the presets with three seeds, away from the settings that they were tuned on."""

import argparse
import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from bandit_agents import compare, make_agent, train
from bandit_agents.catalog import OWN_AGENTS, every_agent
from bandit_agents.players.models import ModelPlayer
from bandit_envs import InputError
from bandit_envs.drivers.unwrapping import as_env, problem_of
from benchmarks.timing import Row, print_table

SEEDS = (0, 1, 2)
#: Used for nothing else. Training draws its instances from seeds of its own.
EVALUATION_SEED = 20_000_003
MOST_SECONDS = 300

Result = dict[str, Any]


class Case(NamedTuple):
    """A row of the table. Without a `rival`, it is the best published rule."""

    id: str
    settings: dict[str, Any]
    episodes: int
    rival: str | None = None
    target: float = 1.15


class _NarrowPlayer(ModelPlayer):
    """A small batch, since all of it is played until its longest episode ends."""

    lanes = 32


def _duels(id: str, n_arms: int, episodes: int, **settings: Any) -> Case:
    return Case(id, {"n_arms": n_arms, "horizon": 1000, **settings}, episodes)


CASES = {
    "bandit-20": Case("Bandit", {"n_arms": 20}, 4000),
    "bandit-long": Case("Bandit", {"n_arms": 10, "horizon": 1000}, 2000),
    "bandit-gaussian": Case("Bandit", {"n_arms": 20, "horizon": 1000, "family": "gaussian"}, 1000),
    "bandit-exponential": Case("Bandit", {"n_arms": 10, "family": "exponential"}, 10_000),
    "bandit-raw": Case("Bandit", {"observation": "raw"}, 10_000, "thompson", 1.0),
    "best-arm-20": Case("BestArm", {"n_arms": 20}, 300),
    "best-arm-stopping": Case("BestArm", {"n_arms": 10, "stopping": "agent"}, 1000),
    "bayesian-poisson": Case("BayesianBestArm", {"n_arms": 10, "family": "poisson"}, 2000),
    "budget-10": Case("FixedBudget", {"n_arms": 10}, 10_000),
    "budget-20": Case("FixedBudget", {"n_arms": 20, "budget": 1000, "family": "gaussian"}, 16_000),
    "condorcet-weak": _duels("CondorcetDuel", 20, 1000),
    "condorcet-strong": _duels("CondorcetDuel", 10, 2000, regret="strong"),
    "condorcet-top-two": _duels("CondorcetDuel", 10, 500, regret="top_two"),
    "condorcet-delayed": _duels("CondorcetDuel", 10, 2000, delay_reward=True),
    "bradley-terry-strong": _duels("BradleyTerryDuel", 20, 1000, regret="strong"),
    "bradley-terry-average": _duels("BradleyTerryDuel", 10, 2000, regret="average"),
    "copeland": _duels("GeneralDuel", 10, 1000),
    "borda": _duels("GeneralDuel", 20, 500, winner="borda"),
    "best-dueler": Case("BestDueler", {"n_arms": 20}, 2000),
    "reservoir": Case("Reservoir", {"alpha": 0.1}, 2000, "optimal"),
    "reservoir-streak": Case("ReservoirStreak", {"alpha": 0.02}, 2000, "optimal"),
    "reservoir-regret": Case("ReservoirRegret", {"horizon": 2000}, 2000, "optimal"),
}


def measure(case: Case, agents: list[Any], episodes: int) -> list[Result]:
    """The agents' results, best first. Those that err more than they may come last."""
    logging.getLogger("bandit_envs").setLevel(logging.ERROR)
    options = {"seed": EVALUATION_SEED, "workers": 1, "progress": False, **case.settings}
    summary = compare(case.id, agents, episodes, **options).summary
    return json.loads(summary.rename_axis("agent").reset_index().to_json(orient="records"))


def published_rules(case: Case) -> list[str]:
    """The agents that play the case, with the line-up's variants of them, but for our own."""
    problem = problem_of(as_env(case.id, case.settings))
    rules = []
    for name in every_agent(case.id, problem):
        if name in OWN_AGENTS:
            continue
        try:
            make_agent(name, problem.known)
        except InputError:  # it does not play these settings
            continue
        rules.append(name)
    return rules


def best_rival(case: Case) -> Result:
    """Every rule plays a twentieth of the episodes, the best five a quarter, and the best two all."""
    rules = [case.rival] if case.rival else published_rules(case)
    for share, places in ((20, 5), (4, 2)):
        rules = [row["agent"] for row in measure(case, rules, case.episodes // share)[:places]]
    return measure(case, rules, case.episodes)[0]


def learner(case: Case, seed: int) -> Result:
    """A trained model's result, with the CPU seconds of its training and the rule that it cloned."""
    started = time.process_time()
    model = train(case.id, seed, progress=False, **case.settings)
    training = {"seconds": time.process_time() - started, "cloned": model.trained_on["cloned"]}
    if case.id == "BestArm":  # a few episodes are far longer than the rest
        model = _NarrowPlayer(model)
        case = case._replace(settings=case.settings | {"max_episode_steps": 200_000})
    return measure(case, [model], case.episodes)[0] | training


def kept(folder: Path | None, name: str, job: Callable[..., Result], *arguments: Any) -> Result:
    """A job's result, from the folder if an earlier run left it there."""
    if folder is None:
        return job(*arguments)
    path = folder / f"{name}.json"
    if not path.exists():
        path.write_text(json.dumps(job(*arguments)))
    return json.loads(path.read_text())


def _value(result: Result) -> float:
    return result["exact"] or result["mean_cost"]


def _cell(result: Result) -> str:
    if result["exact"]:
        return f"{result['exact']:.2f}"
    mean = result["mean_cost"]
    places = 0 if mean >= 100 else 1 if mean >= 10 else 2 if mean >= 1 else 3
    text = f"{mean:.{places}f} ± {result['std_error']:.{places}f}"
    if result["accuracy"] is not None:
        text += f" ({result['accuracy']:.3f})"
    return f"≥ {text}" if result["is_lower_bound"] else text


def _holds(case: Case, rival: Result, result: Result) -> bool:
    is_inaccurate = result["exceeds_delta"] and not rival["exceeds_delta"]
    is_faulty = is_inaccurate or result["is_lower_bound"] or result["seconds"] > MOST_SECONDS
    return _value(result) <= case.target * _value(rival) and not is_faulty


def _row(case: Case, rival: Result, learned: list[Result]) -> Row:
    settings = ", ".join(f"{name}={value}" for name, value in case.settings.items())
    worst = max(map(_value, learned)) / _value(rival)
    holds = all(_holds(case, rival, result) for result in learned)
    teachers = dict.fromkeys(f"`{result['cloned']}`" for result in learned if result["cloned"])
    return {
        "problem; episodes": f"{case.id}, {settings}; {case.episodes:,}",
        "rival": f"`{rival['agent']}` {_cell(rival)}",
        **{f"seed {seed}": _cell(result) for seed, result in zip(SEEDS, learned, strict=True)},
        "worst ratio": f"{worst:.2f}" if holds else f"{worst:.2f}, MISSED",
        "cloned": ", ".join(teachers),
        "CPU seconds": f"{max(result['seconds'] for result in learned):.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/learning-table", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: {', '.join(CASES)}")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep results here, and reuse those already there"
    )
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no {', '.join(unknown)}")
    if folder := options.keep:
        folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.workers, get_context("spawn")) as pool:
        jobs = []
        for name in options.cases or CASES:
            case = CASES[name]
            rival = pool.submit(kept, folder, f"{name}-rival", best_rival, case)
            learned = [
                pool.submit(kept, folder, f"{name}-{seed}", learner, case, seed) for seed in SEEDS
            ]
            jobs.append((case, rival, learned))
        print_table(
            _row(case, rival.result(), [job.result() for job in learned])
            for case, rival, learned in jobs
        )


if __name__ == "__main__":
    main()
