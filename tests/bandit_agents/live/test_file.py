"""The file outlives crashes, full disks, other processes and this release."""

import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bandit_envs.errors import InputError
from tests.bandit_agents.live.support import coins, create, play_batch, reopen, same_status, sql
from tests.support import ROOT, python

ENDLESS = {"delta": 1e-100}
WORKER = """
import sys
from bandit_agents import Experiment

experiment = Experiment.open(sys.argv[1])
for _ in range(int(sys.argv[2])):
    (trial,) = experiment.ask()
    experiment.tell(trial, trial.id % 2)
    print(trial.id, flush=True)
"""


def worker(folder, count):
    command = [sys.executable, "-c", WORKER, folder / "live.db", str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def told(folder):
    return dict(sql(folder, "SELECT trial, outcome FROM trials WHERE outcome IS NOT NULL"))


def test_what_is_no_experiment_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "live.db"
    with pytest.raises(InputError, match="no experiment file"):
        reopen(tmp_path)
    sql(tmp_path, "CREATE TABLE events (x)")
    for content in (path.read_bytes(), b"", b"trial,outcome\n0,1\n" * 20):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not an experiment"):
            reopen(tmp_path)
        with pytest.raises(InputError, match="exists"):
            create(tmp_path)
        assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], content)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("PRAGMA user_version = 2", "newer"),
        ("UPDATE events SET first = 3 WHERE event = 2", "event 2 is impossible"),
        ("UPDATE events SET outcome = 'won' WHERE event = 7", "event 7 is impossible"),
        ("DELETE FROM events WHERE event = 8", "deleted"),
        ("DELETE FROM settings WHERE name = 'seed'", "damaged"),
        ("""UPDATE settings SET value = '"absent:Mine"' WHERE name = 'agent'""", "Give it again"),
    ],
)
def test_a_file_that_was_edited_is_refused(tmp_path, edit, message):
    play_batch(create(tmp_path), coins([0.5] * 3), 6)
    sql(tmp_path, edit)
    with pytest.raises(InputError, match=message):
        reopen(tmp_path)


def test_the_recorded_trials_and_answer_stand_under_an_agent_that_would_choose_others(tmp_path):
    experiment = create(tmp_path)
    assert experiment.run(coins([0.2, 0.8, 0.4])) == "b"
    sql(tmp_path, "UPDATE settings SET value = '99' WHERE name = 'seed'")
    sql(
        tmp_path,
        """UPDATE settings SET value = json_set(value, '$.delta', 1e-30) WHERE name = 'settings'""",
    )
    later = reopen(tmp_path)
    assert later.table.evidence.max() < 1
    assert (later.trials, later.answer) == (experiment.trials, "b")
    assert later.table["mean"].equals(experiment.table["mean"])


def test_a_file_of_format_1_opens_whole_and_goes_on(tmp_path):
    shutil.copy(ROOT / "tests/stored/experiment-format-1.db", tmp_path / "live.db")
    experiment = reopen(tmp_path)
    status = experiment.status
    assert (status["outcomes"], status["pending"], status["cancelled"]) == (87, 2, 1)
    assert (status["settings"]["delta"], status["leader"]) == (0.01, "b")
    means = sql(tmp_path, "SELECT avg(outcome) FROM trials GROUP BY first")
    assert experiment.table["mean"].tolist() == [mean for (mean,) in means]
    assert experiment.run(coins([0.3, 0.6, 0.4])) == "b"


def test_threads_and_connections_share_a_file_which_is_then_one_again(tmp_path):
    one, other = create(tmp_path, **ENDLESS), reopen(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        batches = pool.map(lambda each: play_batch(each, lambda arm: 0.5, 3), [one, other] * 20)
        assert sorted(trial.id for batch in batches for trial in batch) == list(range(120))
    assert same_status(one, other)
    one.close()
    other.close()
    assert [path.name for path in tmp_path.iterdir()] == ["live.db"]
    with pytest.raises(InputError, match="closed"):
        one.ask()


@pytest.mark.slow
def test_processes_ask_and_tell_at_once(tmp_path):
    experiment = create(tmp_path, **ENDLESS)
    workers = [worker(tmp_path, 500) for _ in range(3)]
    ids = [int(line) for each in workers for line in each.communicate()[0].split()]
    assert sorted(ids) == list(range(1500))
    assert told(tmp_path) == {id: id % 2 for id in ids}
    assert same_status(experiment, reopen(tmp_path))


@pytest.mark.slow
def test_a_forked_worker_keeps_its_outcomes_when_the_parent_lets_go(tmp_path):
    code = """
import multiprocessing, pickle, sys
from pathlib import Path
from tests.bandit_agents.live.support import create

experiment = create(Path(sys.argv[1]), delta=1e-100)
context = multiprocessing.get_context("fork")
turn = context.Barrier(2)

def work():
    global own
    own = pickle.loads(pickle.dumps(experiment))
    own.run(lambda arm: 1, budget=5)
    turn.wait()
    turn.wait()
    own.run(lambda arm: 1, budget=5)
    experiment.run(lambda arm: 1, budget=5)

child = context.Process(target=work)
child.start()
turn.wait()
experiment.close()
turn.wait()
child.join()
"""
    python(code, tmp_path, cwd=ROOT)
    assert len(told(tmp_path)) == 15


@pytest.mark.slow
def test_every_acknowledged_outcome_survives_a_kill(tmp_path):
    create(tmp_path, **ENDLESS).close()
    for seconds in (0, 0.013, 0.1, 0.2):
        with worker(tmp_path, 10**9) as process:
            lines = [process.stdout.readline()]
            time.sleep(seconds)
            process.send_signal(signal.SIGKILL)
            lines += process.stdout.readlines()
        with reopen(tmp_path) as experiment:
            assert {int(line) for line in lines} <= told(tmp_path).keys()
            assert experiment.status["outcomes"] == len(told(tmp_path))
    assert sql(tmp_path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.slow
def test_a_full_disk_loses_nothing_and_the_experiment_goes_on(tmp_path):
    code = """
import resource, sys
from pathlib import Path
import pytest
from tests.bandit_agents.live.support import *

def limit(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))

folder, judge = Path(sys.argv[1]), coins([0.5] * 3)
experiment, acknowledged = create(folder, delta=1e-100), 0
limit(5000)
with pytest.raises(OSError):
    create(folder / "other")
assert list((folder / "other").iterdir()) == []
limit(150_000)
with pytest.raises(OSError, match="What was recorded before is kept"):
    while True:
        acknowledged += len(play_batch(experiment, judge, 7))
assert experiment.status["outcomes"] == acknowledged > 0
limit(resource.getrlimit(resource.RLIMIT_FSIZE)[1])
experiment.run(judge, budget=20)
assert experiment.status["outcomes"] == acknowledged + 20
assert same_status(experiment, reopen(folder))
assert experiment.ask(9) == reopen(folder).pending
"""
    python(code, tmp_path, cwd=ROOT)
