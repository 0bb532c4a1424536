"""Experiments: an ask and a tell, each on the disk, and opening a long file."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bandit_agents import Experiment
from benchmarks import optuna_peer
from benchmarks.against_peers import INSTALLS, _cell, ask
from benchmarks.timing import Row, seconds

INSTALLS["optuna"] = [["optuna==5.1.0"]]
ARMS = list("abcdefgh")


def experiment() -> Iterator[Row]:
    """Asks and tells a second, by `race` on 8 arms / in Optuna 5.1.0 on a new SQLite file (target).

    The files are in the working folder, since a temporary one may not be on a disk.
    """
    with tempfile.TemporaryDirectory(dir=".") as folder:
        for id in ("BestArm", "BestDueler"):
            path = Path(folder, f"{id}.db")
            with Experiment.create(path, id, ARMS) as live:
                for outcomes in (100, 100_000):
                    while (lacking := outcomes - len(live.trials)) > 0:
                        live.tell_many(dict.fromkeys(live.ask(min(lacking, 1000)), 0.5))
                    yield {"problem": id, "after outcomes": f"{outcomes:,}", **_times(live, path)}


def _times(live: Experiment, path: Path) -> Row:
    def play() -> None:
        for _ in range(300):
            live.tell(live.ask()[0], 0.5)  # with nothing but ties, it never ends

    study = tempfile.mkdtemp(dir=path.parent)
    theirs = ask("optuna", f"{study}/study.db", ARMS, script=optuna_peer.__file__)
    command = [sys.executable, "-m", "bandit_agents.cli", "experiment", "status", str(path)]
    return {
        "ask and tell": _cell(300 / seconds(play), theirs, 10),
        "open": f"{seconds(lambda: Experiment.open(path)):.2f} s",
        "`status` command": f"{seconds(lambda: subprocess.check_output(command)):.2f} s",
    }
