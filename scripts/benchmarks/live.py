"""Experiments: an ask and a tell, each on the disk, and opening a long file."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bandit_agents import Experiment
from benchmarks import optuna_peer
from benchmarks.against_peers import ask, cell
from benchmarks.timing import Row, seconds

ARMS = list("abcdefgh")


def experiment() -> Iterator[Row]:
    """Asks and tells a second, by `race` on 8 arms / in Optuna 5.1.0 on a new SQLite file.

    The files are in the working folder, since a temporary one may not be on a disk.
    """
    with tempfile.TemporaryDirectory(dir=".") as folder:
        for id in ("BestArm", "BestDueler"):
            path = Path(folder, f"{id}-long.db")
            with (
                _after(100, Path(folder, f"{id}.db"), id) as short,
                _after(100_000, path, id) as long,
            ):
                turns = [(_rate(short), _rate(long)) for _ in range(9)]
            early, late = map(max, zip(*turns, strict=True))
            theirs = ask("optuna", f"{folder}/{id}-study.db", ARMS, script=optuna_peer.__file__)
            yield {
                "problem": id,
                "after 100 outcomes": cell(early, theirs),
                "after 100,000": cell(late, theirs),
                **_opening(path),
            }


def _after(outcomes: int, path: Path, id: str) -> Experiment:
    """With nothing but ties, it never ends."""
    live = Experiment.create(path, id, ARMS)
    for _ in range(100):
        live.tell_many(dict.fromkeys(live.ask(outcomes // 100), 0.5))
    return live


def _rate(live: Experiment) -> float:
    return 100 / seconds(lambda: [live.tell(live.ask()[0], 0.5) for _ in range(100)], 1)


def _opening(path: Path) -> Row:
    command = [sys.executable, "-m", "bandit_agents.cli", "experiment", "status", str(path)]
    return {
        "opening that": f"{seconds(lambda: Experiment.open(path)):.2f} s",
        "its `status` command": f"{seconds(lambda: subprocess.check_output(command)):.2f} s",
    }
