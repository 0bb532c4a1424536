"""Trains each preset with three seeds, and sets every result beside the hand-crafted agents."""

import argparse
import logging
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from bandit_agents import compare, train
from benchmarks.timing import Row, print_table

SEEDS = (0, 1, 2)
OURS = ["condorcet-bayes", "race"]
#: Used for nothing else. Training draws its instances from seeds of its own.
EVALUATION = {"episodes": 10_000, "seed": 20_000_003, "workers": 1, "progress": False}
#: An id, its settings, the agent to match (by default the best published), and the largest ratio.
CASES: dict[str, tuple[str, dict[str, Any], str | None, float]] = {
    "Bandit": ("Bandit", {}, None, 1.15),
    "FixedBudget": ("FixedBudget", {}, None, 1.15),
    "Reservoir": ("Reservoir", {}, "optimal", 237 / 232.38603),
    "ReservoirStreak": ("ReservoirStreak", {}, "optimal", 237 / 232.38603),
    "ReservoirRegret": ("ReservoirRegret", {}, "optimal", 1.1),
    "BradleyTerryDuel-weak": ("BradleyTerryDuel", {}, None, 1.1),
    "BradleyTerryDuel-strong": ("BradleyTerryDuel", {"regret": "strong"}, None, 1.1),
    "CondorcetDuel-weak": ("CondorcetDuel", {}, None, 1.1),
    "CondorcetDuel-strong": ("CondorcetDuel", {"regret": "strong"}, None, 1.1),
    "GeneralDuel": ("GeneralDuel", {}, None, 1.1),
    "BestDueler": ("BestDueler", {}, "mgrr", 1.0),
    "BestArm": ("BestArm", {}, None, 1.15),
    "BayesianBestArm": ("BayesianBestArm", {}, None, 1.05),
}


def run(case: str, seed: int | None) -> tuple[Any, float]:
    """A trained model's summary and CPU seconds; with no seed, the hand-crafted agents'."""
    logging.getLogger("bandit_envs").setLevel(logging.ERROR)
    id, settings, *_ = CASES[case]
    started = time.process_time()
    agents = None if seed is None else [train(id, seed, progress=False, **settings)]
    taken = time.process_time() - started
    return compare(id, agents, **EVALUATION, **settings).summary, taken  # type: ignore[arg-type]


def _value(row: Any) -> float:
    return row.exact if row.exact > 0 else row.mean_cost


def _cell(row: Any) -> str:
    if row.exact > 0:
        return f"{row.exact:.2f}"
    places = 1 if row.mean_cost >= 10 else 2 if row.mean_cost >= 1 else 3
    text = f"{row.mean_cost:.{places}f} ± {row.std_error:.{places}f}"
    if row.accuracy >= 0:
        text += f" ({row.accuracy:.3f})"
    return f"≥ {text}" if row.is_lower_bound else text


def _row(case: str, crafted: Any, learned: list[tuple[Any, float]]) -> Row:
    *_, rival, target = CASES[case]
    rival = rival or crafted.mean_cost[~crafted.exceeds_delta].drop(OURS, errors="ignore").idxmin()
    rows = [summary.iloc[0] for summary, _ in learned]
    ratio = statistics.median(map(_value, rows)) / _value(crafted.loc[rival])
    inaccurate = case == "BestDueler" and statistics.median(row.accuracy for row in rows) < 0.95
    verdict = ", MISSED" if ratio > target or inaccurate else ""
    shown = [rival, "betting"] if case == "BestDueler" else [rival]
    return {
        "problem": case.replace("-", ", "),
        "hand-crafted": "; ".join(f"`{name}` {_cell(crafted.loc[name])}" for name in shown),
        **{f"seed {seed}": _cell(row) for seed, row in zip(SEEDS, rows, strict=True)},
        "median ratio (target)": f"{ratio:.3f} ({target:.3g}{verdict})",
        "CPU seconds": f"{max(taken for _, taken in learned):.0f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/learning-table", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of: {', '.join(CASES)}")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no {', '.join(unknown)}")
    with ProcessPoolExecutor(options.workers, get_context("spawn")) as pool:
        jobs = {
            case: [pool.submit(run, case, seed) for seed in (None, *SEEDS)]
            for case in options.cases or CASES
        }
        print_table(
            [
                _row(case, own[0].result()[0], [job.result() for job in own[1:]])
                for case, own in jobs.items()
            ]
        )
