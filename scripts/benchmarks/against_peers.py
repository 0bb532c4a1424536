"""The same jobs here and in other packages, each of which gets an environment of its own."""

import json
import subprocess
import venv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym

from bandit_envs import full_id
from benchmarks import peers
from benchmarks.drivers import batch_rate
from benchmarks.timing import Row, compare_rate, per_second, ratio

INSTALLS = {
    "duelpy": [["duelpy==1.0.0"]],
    "best_arm": [["numpy", "scipy", "matplotlib"], ["--no-deps", "best-arm==0.1.1"]],
    "choix": [["choix==0.4.1"]],
    "evalica": [["evalica==0.4.2"]],
    # It declares Python 3.14 as its last, and runs on 3.15.
    "gymnax": [
        ["jax", "flax", "gymnasium", "matplotlib", "seaborn"],
        ["--no-deps", "--ignore-requires-python", "gymnax==1.1.0"],
    ],
    "optuna": [["optuna==5.1.0"]],
    "smpybandits": [["SMPyBandits==0.9.7"]],
}


def ask(peer: str, *arguments: Any, script: str = peers.__file__) -> Any:
    home = Path(__file__).parents[2] / ".venv-peers" / peer
    python = home / "bin" / "python"
    if not (home / "ready").exists():
        venv.create(home, with_pip=True)
        for packages in INSTALLS[peer]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        (home / "ready").touch()
    command = [python, "-I", script, json.dumps([peer, *arguments])]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def cell(ours: float, theirs: float) -> str:
    return f"{per_second(ours)} / {per_second(theirs)} = {ratio(ours / theirs)}"


def _by_arms(
    peer: str,
    agents: list[str],
    sizes: tuple[int, ...],
    id: str,
    settings_for: Callable[[int], dict[str, Any]],
) -> Iterator[Row]:
    """A row for each agent, with a cell for each number of arms."""
    for agent in agents:
        row: Row = {"agent": agent}
        for n in sizes:
            ours = compare_rate(id, agent, **settings_for(n))
            row[f"{n} arms"] = cell(ours, ask(peer, agent.partition(":")[0], n))
        yield row


def duelpy() -> Iterator[Row]:
    """Duels a second through `compare` / in duelpy 1.0.0, over 20,000 duels.

    duelpy has no self-sparring, so that row is against its `dts`. Its Borda rule also tests for
    sparsity, and has no limit on rounds, so ours is given none.
    """
    agents = ["ws-w", "rucb", "rcs", "dts", "rmed1", "rmed2", "self-sparring", "interleaved-filter"]
    agents += ["beat-the-mean", "merge-rucb", "savage", "ccb"]
    agents += [f"borda-elimination:rounds={peers.DUELS}"]
    return _by_arms(
        "duelpy",
        agents,
        (5, 20, 100),
        "BradleyTerryDuel",
        lambda n: {"strengths": peers.strengths(n), "horizon": peers.DUELS},
    )


def best_arm() -> Iterator[Row]:
    """Bernoulli pulls a second through `compare` / in best-arm 0.1.1, stopping test included."""
    return _by_arms(
        "best_arm",
        ["eb-tci", "track-and-stop", "ttts"],
        (5, 100),
        "BestArm",
        lambda n: {"means": peers.arm_means(n), "threshold": "heuristic"},
    )


def gymnax() -> Iterator[Row]:
    """Steps a second here / in gymnax 1.1.0's Bernoulli bandit."""
    for name, agent in {
        "Reservoir": "optimal",
        "BradleyTerryDuel": "ws-w",
        "BestArm": "round-robin",
    }.items():
        row: Row = {"id": name}
        for count in (16, 1024, 16_384):
            ours = batch_rate(gym.make_vec(full_id(name), count))
            row[f"batch of {count}"] = cell(ours, ask("gymnax", count, False))
        scanned = max(ask("gymnax", count, True) for count in (1024, 16_384))
        row["compare / its scan"] = cell(compare_rate(name, agent, least=1), scanned)
        yield row
