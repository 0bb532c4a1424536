"""The same jobs here and in release 0.1.0, which is taken from the repository's history."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import release_jobs
from benchmarks.timing import Row, ratio

ROOT = Path(__file__).parents[2]
RELEASE_COMMIT = "97a656b"

_RELEASED = ["ttts", "eb-tci", "track-and-stop", "kl-lucb", "round-robin", "ttps", "ttvs", "random"]
_DUELS = {"n_arms": 300, "horizon": 30_000, "regret": "average"}
_ARMS = {"means": np.linspace(0.05, 0.6, 3795).tolist(), "max_steps": 10**9}
#: A function of `release_jobs`, and its arguments.
_JOBS: dict[str, list[Any]] = {
    "Compiling the line-up of `BestArm`: 8 agents then, 11 now": ["compiling", "BestArm", None],
    "The same, for those 8": ["compiling", "BestArm", _RELEASED],
    "`compare` on `BayesianBestArm`: 9 agents then, 12 now": ["line_up", "BayesianBestArm", None],
    "The same, for those 9": ["line_up", "BayesianBestArm", [*_RELEASED, "thompson"]],
    **{
        f"A million steps of `{id}`, in a batch of 1024": ["batch", id]
        for id in ("Reservoir", "ReservoirStreak", "BestDueler", "BestArm", "BayesianBestArm")
    },
    **{
        f"30,000 duels of `{name}` on 300 arms": ["agent", "CondorcetDuel", name, 30_000, _DUELS]
        for name in ("dts", "bt-thompson")
    },
    "30,000 pulls of `track-and-stop` on 3,795 arms": [
        "agent",
        "BestArm",
        "track-and-stop",
        30_000,
        _ARMS,
    ],
}


@contextlib.contextmanager
def released_code() -> Iterator[Path]:
    """A temporary folder with the release's files."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        yield Path(folder)


def variables_for(code: Path) -> dict[str, str]:
    """The environment in which Python imports the project from this folder."""
    return os.environ | {"PYTHONPATH": f"{code}{os.pathsep}{code / 'agents'}"}


def against_release() -> Iterator[Row]:
    """CPU seconds in release 0.1.0 and here, each in a new process."""
    with released_code() as release:
        for title, job in _JOBS.items():
            then, now = _seconds(release, job), _seconds(ROOT, job)
            yield {
                "job": title,
                "0.1.0": f"{then:.3g}",
                "here": f"{now:.3g}",
                "gain": ratio(then / now),
            }


def _seconds(code: Path, job: list[Any]) -> float:
    with tempfile.TemporaryDirectory() as empty:
        variables = variables_for(code) | (
            {"NUMBA_CACHE_DIR": empty} if job[0] == "compiling" else {}
        )
        command = [sys.executable, "-P", release_jobs.__file__]
        return float(
            subprocess.check_output(command, input=json.dumps(job), env=variables, text=True)
        )
