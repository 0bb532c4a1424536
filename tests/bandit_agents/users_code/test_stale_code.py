"""Compiled code follows every change to what it was made from."""

import numba
import numpy as np
import pytest

from bandit_agents import compare, make_agent
from bandit_envs.core.kernels import helper
from bandit_envs.drivers.env import BanditEnv
from tests.bandit_agents.users_code.support import ENV, FIRST, LATER, Coins, Mine
from tests.support import python

BONUS, OFFSETS = 0, np.zeros(2, np.int64)
action = None  # a script's global, which has nothing to do with `self.action`


@helper
def bonus():
    return BONUS + OFFSETS[1]


def test_an_agent_in_play_follows_each_change_to_its_code(monkeypatch):
    enclosed = 0

    class Changing(Mine):
        EXTRA = 0

        def part(self):
            return 0

        def choose(self):
            return bonus() + enclosed + self.EXTRA + self.part()

    agent = Changing(ENV)
    actions = [agent.act(FIRST)]
    monkeypatch.setitem(globals(), "BONUS", 1)
    actions.append(agent.act(LATER))
    OFFSETS[1] = 1
    actions.append(agent.act(LATER))
    OFFSETS[1], enclosed = 0, 2
    actions.append(agent.act(LATER))
    Changing.EXTRA = 1
    actions.append(agent.act(LATER))
    Changing.part = lambda self: 1
    actions.append(agent.act(LATER))
    assert actions == [0, 1, 2, 3, 4, 5]
    assert agent.round == 5


@pytest.mark.slow
def test_envs_and_compare_follow_changes_too(monkeypatch):
    class Priced(Coins):
        def play(self, action):
            self.terminated = True
            return 1.0 + bonus()

    env, costs = BanditEnv(Priced), []
    for value in (0, 4):
        monkeypatch.setitem(globals(), "BONUS", value)
        env.reset()
        costs += [-env.step(0)[1], compare(env, ["random"], 4).summary.mean_cost.item()]
    assert costs == [1, 1, 5, 5]


@pytest.mark.slow
def test_a_change_to_our_own_class_reaches_the_next_run(monkeypatch):
    before = compare(ENV, ["random"], 20).summary.mean_cost.item()
    monkeypatch.setattr(type(make_agent("random", ENV)), "choose", lambda self: 0)
    stubborn = compare(ENV, ["random"], 20).episodes.cost
    monkeypatch.undo()
    assert set(stubborn) == {0, 200}
    assert compare(ENV, ["random"], 20).summary.mean_cost.item() == before


def test_a_change_that_compiled_code_cannot_see_compiles_nothing(monkeypatch):
    class Counted(Mine):
        calls = 0

        def __init__(self, env):
            super().__init__(env)
            self.action = 2

        def choose(self):
            return self.action

        def act(self, observation):
            Counted.calls += 1
            return super().act(observation)

    agent = Counted(ENV)
    agent.act(FIRST)
    with numba.core.event.install_recorder("numba:compile") as compilations:
        for step in range(3):
            monkeypatch.setitem(globals(), "action", step)
            assert agent.act(LATER) == 2
    assert not compilations.buffer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("definition", "use"),
    [
        ("class Mode(enum.IntEnum):\n    A = {}", "Mode.A + 0"),
        ("class Mode(enum.Enum):\n    A = {}\nCHOSEN = Mode.A", "CHOSEN.value"),
        ("KIND = (np.dtype('int8'), np.dtype('int16'))[{} - 1]", "KIND.type(258) // 256 + 1"),
    ],
)
def test_an_edit_between_processes_is_noticed(tmp_path, definition, use):
    for value in (1, 2):
        (tmp_path / "sched.py").write_text(  # which is also a standard module's name
            "import enum, numpy as np\nfrom bandit_envs.core.kernels import call\n"
            f"{definition.format(value)}\ndef read():\n    return {use}\nprint(call(read))"
        )
        done = python("import sched", cwd=tmp_path, PYTHONDONTWRITEBYTECODE=1)
        assert int(done.stdout) == value


@pytest.mark.slow
def test_lazy_imports_compile_and_load_only_what_compiled_code_names(tmp_path):
    code = """
lazy import math
lazy import sizes
lazy import not_installed
lazy from sizes import SIZE, double
from bandit_agents import Agent

class Lazy(Agent):
    def choose(self):
        return double(SIZE) + sizes.SIZE + int(math.sqrt(4.0))

    def report(self):
        return not_installed.plot()

print(Lazy("CondorcetDuel").ask())
"""
    (tmp_path / "mine.py").write_text(code)
    for size in (1, 2):
        (tmp_path / "sizes.py").write_text(
            f"from bandit_envs.core.kernels import helper\nSIZE = {size}\n"
            "@helper\ndef double(x):\n    return 2 * x"
        )
        done = python("import mine", cwd=tmp_path, PYTHONDONTWRITEBYTECODE=1)
        assert int(done.stdout) == 3 * size + 2


@pytest.mark.slow
def test_python_methods_may_use_any_library():
    import matplotlib.pyplot as plt
    import pandas as pd

    class Reporting(Mine):
        def report(self):
            plt.plot(pd.read_csv("wins.csv"))

    assert Reporting(ENV).act(FIRST) == 3
