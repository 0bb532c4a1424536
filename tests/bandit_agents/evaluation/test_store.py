"""Nothing finished is lost, and nothing of another run's is touched."""

import errno
import json
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from bandit_agents import compare, load_results, sweep
from bandit_envs import InputError
from tests.support import COMMAND, ROOT, make, python

RUN = {"env": "CondorcetDuel", "agents": ["btw", "mbtw"], "episodes": 64}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def interruptible(command, **options):
    """A test runner in the background may ignore Ctrl-C, and its children would too."""
    return subprocess.Popen(
        command,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        text=True,
        **options,
    )


def test_a_saved_run_loads_whole_and_can_be_repeated_from_its_record(tmp_path):
    frame = pd.DataFrame([[0.3, 0.5], [0.5, 0.7]], ["=weak", "$b$"], ["$b$", "=weak"])
    results = compare(
        "CondorcetDuel",
        {"=1+1": "btw", "_$x$": "mbtw"},
        20,
        seed=3,
        preferences=frame,
        out=tmp_path,
    )
    loaded = load_results(tmp_path)
    for table in ("summary", "episodes", "curves"):
        pd.testing.assert_frame_equal(getattr(results, table), getattr(loaded, table))
    run = json.loads((tmp_path / "run.json").read_text())
    assert (run["format"], "numba" in run["versions"]) == (2, True)
    again = compare(run["id"], ["btw", "mbtw"], run["episodes"], run["seed"], **run["settings"])
    saved = pd.read_csv(tmp_path / "episodes.csv")
    assert saved.cost.tolist() == again.episodes.cost.tolist()
    assert set(saved.agent) == {"'=1+1", "_$x$"}
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("sample", ["results-format-1", "results-format-2"])
def test_a_folder_of_every_format_opens_and_resumes(sample, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "stored" / sample, tmp_path / "run")
    costs = pd.read_csv(folder / "episodes.csv").cost.tolist()
    results = load_results(folder)
    assert (results.agents, results.episodes.cost.tolist()) == (["btw", "mbtw"], costs)
    assert results.curves.step.max() == 20
    assert results.curves[["low", "high"]].notna().all(axis=None)
    assert "horizon=20" in repr(results)
    next(folder.glob("blocks/*-1-1.npz")).unlink()
    with pytest.raises(InputError, match="different run"):
        compare("CondorcetDuel", {"btw": "random", "mbtw": "mbtw"}, 2, horizon=20, out=folder)
    compare("CondorcetDuel", ["btw", "mbtw"], 2, horizon=20, out=folder)
    assert load_results(folder).episodes.cost.tolist() == costs


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"episodes": 65},
        {"horizon": 7},
        {"agents": ["btw"]},
        {"agents": {"btw": "ws-w", "mbtw": "mbtw"}},
        {"env": make("CondorcetDuel", max_episode_steps=9)},
    ],
)
def test_a_different_run_is_refused_and_the_folder_untouched(tmp_path, change):
    compare(**RUN, out=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds a different run"):
        compare(**RUN | change, out=tmp_path)
    assert contents(tmp_path) == before


def test_other_files_newer_formats_and_sweeps_are_respected(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already has a summary\.csv"):
        compare(**RUN, out=tmp_path)
    (tmp_path / "run.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer bandit-envs"):
        load_results(tmp_path)
    folder = tmp_path / "sweep"
    table = sweep("CondorcetDuel", {"n_arms": [2, 3]}, ["btw"], 5, out=folder)
    assert pd.read_csv(folder / "sweep.csv").mean_cost.tolist() == table.mean_cost.tolist()
    with pytest.raises(InputError, match="different run"):
        sweep("CondorcetDuel", {"n_arms": [2, 4]}, ["btw"], 5, out=folder)
    with pytest.raises(InputError, match="not this run's"):
        compare(**RUN, out=folder)


def test_a_full_disk_loses_nothing_and_only_the_rest_is_played(tmp_path, monkeypatch):
    synced = []

    def fill_up(descriptor):
        synced.append(descriptor)
        if len(synced) > 6:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fill_up)
        with pytest.raises(OSError, match="No space"):
            compare(**RUN, workers=1, out=tmp_path)
    with pytest.raises(InputError, match="5 of its 16 blocks"):
        load_results(tmp_path)
    next(tmp_path.glob("blocks/*")).write_bytes(b"damaged")
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("blocks/*")}
    resumed = compare(**RUN, out=tmp_path)
    assert sum(path.stat().st_mtime_ns == written for path, written in kept.items()) == 4
    assert resumed.episodes.equals(compare(**RUN).episodes)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_command_resumes_to_the_same_numbers(tmp_path, stop):
    command = [
        *COMMAND,
        "compare",
        "CondorcetDuel",
        "-a",
        "mbtw",
        "-n",
        "200",
        "-s",
        "horizon=2000000",
        "--out",
        tmp_path,
    ]
    process = interruptible(command, stderr=subprocess.PIPE)
    wait_until(lambda: len(list(tmp_path.glob("blocks/*.npz"))) > 3)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("blocks/*.npz")}
    assert len(finished) < 200
    subprocess.run(command, check=True, capture_output=True)
    assert all(path.stat().st_mtime_ns == written for path, written in finished.items())
    unbroken = compare("CondorcetDuel", ["mbtw"], 200, horizon=2_000_000)
    assert load_results(tmp_path).curves.equals(unbroken.curves)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_is_noticed_inside_one_endless_episode(workers):
    code = (
        "from bandit_agents import compare\n"
        "compare('CondorcetDuel', ['dts'], 1)\nprint(flush=True)\n"
        f"compare('CondorcetDuel', ['dts'], 2, n_arms=300, horizon=10**10, workers={workers})"
    )
    process = interruptible(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    try:
        process.stdout.readline()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]  # the episode takes days
    finally:
        process.kill()


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_numbers_though_a_worker_is_killed(tmp_path):
    code = """
import json, os, pathlib, subprocess, sys, time
from distributed import Client, LocalCluster
from bandit_agents import compare, load_results, score, sweep

out = pathlib.Path(sys.argv[1])
alone = compare("CondorcetDuel", ["mbtw"], 150, horizon=2_000_000, workers=1)
cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
with cluster, Client(cluster) as client:
    victim = next(iter(client.run(os.getpid).values()))
    words = f"compare CondorcetDuel -a mbtw -n 150 -s horizon=2000000 --out {out}"
    words += f" --dask {cluster.scheduler_address}"
    process = subprocess.Popen([sys.executable, "-m", "bandit_agents.cli", *words.split()])
    while len(list(out.glob("blocks/*.npz"))) < 3 and process.poll() is None:
        time.sleep(0.01)
    os.kill(victim, 9)
    assert len(list(out.glob("blocks/*.npz"))) < 150
    assert process.wait() == 0
    assert load_results(out).episodes.equals(alone.episodes) and load_results(out).curves.equals(alone.curves)
    grid = "CondorcetDuel", {"n_arms": [3, 4]}, ["mbtw"], 40
    assert sweep(*grid, executor=client.get_executor()).equals(sweep(*grid, workers=1))
    tasks = "mbtw", "BradleyTerryDuel"
    assert score(*tasks, executor=client.get_executor()).table.equals(score(*tasks).table)
"""
    assert "mbtw" in python(code, tmp_path).stdout
