import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from bandit_envs import InputError
from bandit_envs.core.kernels import Batch, Kernel, call, nth, shared
from tests.support import python


class Counter(Kernel):
    STEP = 2

    def __init__(self):
        self.count, self.seen, self.label = 0, np.zeros((2, 3), np.float32), "stays in Python"

    def bump(self):
        self.count += self.STEP

    def spoil(self):
        self.count = 0.5


class Holder(Kernel):
    def __init__(self):
        self.inner, self.table, self.flag = Counter(), shared([5, 7]), False


def work(first, lane):
    holder = nth(first, lane)
    holder.inner.bump()
    holder.inner.seen[1, 2] += holder.table[1]
    holder.flag = True
    return holder.inner.count


def test_copies_are_independent_and_survive_pickling():
    batch = Batch(Holder(), 3)
    assert [call(work, batch, lane) for lane in (2, 2, 0)] == [2, 4, 2]
    twin = pickle.loads(pickle.dumps(batch))
    assert call(work, twin, 2) == 6
    assert batch.field("inner.count").tolist() == [2, 0, 4]
    assert twin.field("inner.seen")[:, 1, 2].tolist() == [7, 0, 21]
    state = twin.snapshot(2)
    assert (state.flag, state.inner.label, batch.template.inner.count) == (
        True,
        "stays in Python",
        0,
    )


def test_a_fraction_is_never_cut_to_fit_a_whole_field():
    with pytest.raises(InputError, match="began as int64"):
        call(Counter.spoil, Batch(Counter()))


def test_a_batch_past_the_memory_limit_is_refused():
    holder = Holder()
    holder.big = np.zeros(10**6)
    with pytest.raises(InputError, match="over the limit of 8 GiB"):
        Batch(holder, 10**5)


FILES = {
    "numbers_": "from bandit_envs.core.kernels import helper\nimport numpy as np\n"
    "BASE = 1\nTABLE = np.array([10])\n@helper\ndef offset():\n    return 100 + TABLE[0]\n",
    "parent": "from bandit_envs.core.kernels import Kernel\nimport numbers_\n"
    "class Parent(Kernel):\n    EXTRA = 1000\n    def value(self):\n"
    "        return numbers_.BASE + numbers_.offset() + self.EXTRA + 10000\n",
    "program": "from bandit_envs.core.kernels import Batch, call\nfrom parent import Parent\n"
    "class Child(Parent):\n    pass\ndef entry(child):\n    return child.value()\n"
    "print(call(entry, Batch(Child())))\n",
}


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        (tmp_path / f"{name}.py").write_text(text)
    return tmp_path


def run(project, before=""):
    done = python(
        f"{before}\nimport program",
        cwd=project,
        PYTHONDONTWRITEBYTECODE=1,
        NUMBA_CACHE_DIR=project / "cache",
    )
    return int(done.stdout), "Compiling" in done.stderr


def test_no_edit_anywhere_leaves_stale_code_running(project):
    assert [run(project), run(project)] == [(11111, True), (11111, False)]
    edits = [
        ("numbers_", "BASE = 1", "BASE = 2", 11112),
        ("numbers_", "[10]", "[20]", 11122),
        ("numbers_", "100 +", "200 +", 11222),
        ("parent", "EXTRA = 1000", "EXTRA = 2000", 12222),
        ("parent", "+ 10000", "+ 20000", 22222),
    ]
    for name, old, new, expected in edits:
        path = project / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))
        assert run(project) == (expected, True)


@pytest.mark.slow
def test_a_damaged_or_unwritable_cache_still_gives_the_right_result(project):
    run(project)
    for path in project.rglob("*.nbc"):
        path.write_bytes(b"")
    assert run(project) == (11111, True)
    read_only = (
        "import tempfile\ndef refuse(*args, **kwargs): raise PermissionError\n"
        "tempfile.TemporaryFile = refuse"  # how Numba tries each folder
    )
    assert run(project, read_only) == (11111, True)
    for path in project.rglob("*.nb?"):
        path.unlink()
    full = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))"
    assert run(project, full) == (11111, True)


@pytest.mark.slow
def test_processes_that_start_together_on_a_cold_cache_agree(tmp_path):
    code = (
        "import sys; from bandit_agents import compare; names = sys.argv[1:]\n"
        "print(sorted(compare('CondorcetDuel', names, 50).summary.mean_cost.items()))"
    )
    orders = [["btw", "mbtw", "ws-w"], ["ws-w", "btw", "mbtw"], ["mbtw", "ws-w", "btw"]] * 2
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    racers = [
        subprocess.Popen(
            [sys.executable, "-c", code, *order], env=cold, stdout=subprocess.PIPE, text=True
        )
        for order in orders
    ]
    outputs = {racer.communicate()[0] for racer in racers}
    again = python(code, *orders[0], NUMBA_CACHE_DIR=tmp_path)
    assert outputs == {again.stdout} == {python(code, *orders[0]).stdout}
    assert "Compiling" not in again.stderr


def test_imports_are_light_and_leave_others_numba_code_alone():
    python(
        "import sys, bandit_envs, bandit_agents.cli\n"
        "assert not {'numba', 'torch', 'pandas', 'matplotlib', 'scipy'} & set(sys.modules)\n"
        "import bandit_agents.agent; from bandit_envs.core import kernels, random, special\n"
        "assert not {'numba', 'llvmlite'} & set(sys.modules)\n"
        "bandit_agents.compare('CondorcetDuel', ['btw'], 5)\n"
        "assert not {'torch', 'pandas', 'matplotlib'} & set(sys.modules)\n"
        "import collections, numba, numpy\n"
        "Pair = collections.namedtuple('Pair', 'step reset')\n"
        "assert numba.njit(lambda pair: numpy.ones(pair.step).sum())(Pair(3, 4)) == 3"
    )
