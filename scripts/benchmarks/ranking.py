"""Fitting Bradley-Terry strengths: against other packages, and from files against release 0.1.0."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from bandit_agents.bradley_terry import fit
from benchmarks import peers
from benchmarks.against_peers import ask
from benchmarks.release import ROOT, released_code, variables_for
from benchmarks.timing import Row, ratio, seconds


def against_peers() -> Iterator[Row]:
    """Seconds to fit. evalica gives no intervals, so `mm` is timed up to its strengths."""
    games = peers.games(100, 100_000)
    yield _row(
        "default posterior, 100 players, 100,000 games; choix's ep_pairwise",
        seconds(lambda: fit(games, seed=0).table),
        ask("choix", 100, 100_000),
        f"least effective sample {fit(games, seed=0).effective_sample:.0f}",
    )
    pairs = peers.named(peers.games(1000, 10**6))
    theirs, shares = ask("evalica", 1000, 10**6)

    def likelihood_row(job: str, games: Any, their_time: float) -> Row:
        ours = seconds(lambda: fit(games, "mm").strengths, 5)
        apart = (fit(games, "mm").strengths / pd.Series(shares) - 1).abs().max()
        return _row(job, ours, their_time, f"largest relative difference {apart:.0e}")

    job = "`mm`, 1000 players, 10^6 games, from tuples; evalica from two lists"
    yield likelihood_row(job, pairs, theirs["lists"])
    for dtype in peers.COLUMN_TYPES:
        frame = pd.DataFrame(pairs, columns=["winner", "loser"], dtype=dtype)
        yield likelihood_row(f"the same, both from `{dtype}` columns", frame, theirs[dtype])
    job = "the same from tuples, with the table and its intervals"
    yield _row(job, seconds(lambda: fit(pairs, "mm").table), theirs["lists"], "")


def _row(job: str, ours: float, theirs: float, check: str) -> Row:
    times = {"here": f"{ours:.3f}", "peer": f"{theirs:.3f}"}
    return {"job": job, **times, "ratio": ratio(theirs / ours), "check": check}


def from_files() -> Iterator[Row]:
    """`bandit-envs rank` on a million rows of CSV, as a new process: release 0.1.0 / here."""
    with released_code() as release:
        file = release / "games.csv"
        for n_players, method in ((100, "gibbs"), (1000, "mm")):
            pairs = peers.named(peers.games(n_players, 10**6))
            pd.DataFrame(pairs, columns=["winner", "loser"]).to_csv(file, index=False)
            runs = [(_run(release, file, method), _run(ROOT, file, method)) for _ in range(4)]
            (old_time, old_memory), (new_time, new_memory) = map(min, zip(*runs, strict=True))
            yield {
                "job": f"`{method}`, {n_players} players",
                "CPU seconds": f"{old_time:.2f} / {new_time:.2f} = {ratio(old_time / new_time)}",
                "peak MiB": f"{old_memory} / {new_memory} = {ratio(old_memory / new_memory)}",
            }


def _run(code: Path, file: Path, method: str) -> tuple[float, int]:
    """One run's CPU seconds and peak memory. The first in each tree also compiles."""
    # A process inherits its parent's peak memory, so a small one starts the command and reports.
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, "-m", "bandit_agents.cli", "rank", file, "--method", method]
    report = subprocess.check_output(
        [sys.executable, "-c", launcher, *command], cwd=code, env=variables_for(code)
    )
    cpu_seconds, peak = report.split()
    return float(cpu_seconds), int(peak) // (2**20 if sys.platform == "darwin" else 2**10)
