"""Compiled code's numbers are also those of plain Python, of 32-bit NumPy, and of checked code."""

import functools
import json

import numpy as np
import pytest

from bandit_agents import compare, make_agent
from bandit_envs.drivers.env import BanditEnv
from tests.bandit_agents.numbers_of_every_driver import numbers
from tests.support import ROOT, make, python, slow

SIZES = ["quick", slow("full")]


def elsewhere(*arguments, **variables):
    code = "from tests.bandit_agents.numbers_of_every_driver import main; main()"
    done = python(code, *arguments, cwd=ROOT, **variables)
    assert "Warning" not in done.stderr
    return json.loads(done.stdout)


@functools.cache
def compiled_numbers(size):
    return json.loads(json.dumps(numbers(is_full=size == "full")))


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for key in expected:
        if key.endswith("observation"):  # compiled sums may be added in another order
            np.testing.assert_allclose(found[key], expected[key], 1e-6, 1e-7, err_msg=key)
        else:
            assert found[key] == expected[key], key


@pytest.mark.parametrize("size", SIZES)
def test_plain_python_gives_the_compiled_numbers(size):
    assert_same(elsewhere(size, NUMBA_DISABLE_JIT=1), compiled_numbers(size))


@pytest.mark.parametrize("size", SIZES)
def test_32_bit_default_integers_change_no_number(size):
    assert_same(elsewhere(size, "narrow"), compiled_numbers(size))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "agent"), [("CondorcetDuel", "dts"), ("BestArm", "ttts")])
def test_users_subclasses_that_change_nothing_play_as_ours_do(name, agent):
    env = make(name)
    problem, policy = type(env.unwrapped.problem), type(make_agent(agent, env))
    theirs = compare(BanditEnv(type("Theirs", (problem,), {})), [type("Too", (policy,), {})], 20)
    assert theirs.episodes.cost.tolist() == compare(env, [agent], 20).episodes.cost.tolist()


@pytest.mark.slow
def test_an_agent_that_has_played_compares_as_a_new_one_does():
    found = elsewhere("full", "used", NUMBA_DISABLE_JIT=1)
    for key, expected in compiled_numbers("full").items():
        if "compare" in key:
            assert found[key] == expected, key


MINE = """
import math, sys
import numpy as np
from bandit_agents import Agent, compare
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.env import BanditEnv

class Coins(Problem):
    def __init__(self):
        super().__init__(n_actions=3, n_rows=1, per_arm={}, overall={}, typical_steps=30)
        self.horizon, self.hash = 30, 1
    def start(self):
        self.best_arm = self.chance.below(3)
    def play(self, action):
        self.hash = self.hash * 6364136223846793005 + 1
        self.outcome = self.luck.uniform() < 0.3 + 0.4 * (action == self.best_arm)
        self.terminated = self.steps == self.horizon
        return (action != self.best_arm) + self.hash % 2**10 / 2**20
    def describe(self, observation):
        pass

class Optimist(Agent):
    def __init__(self, env):
        super().__init__(env)
        self.t, self.wins, self.pulls, self.bounds = 0, np.zeros(3), np.zeros(3), np.zeros(3)
    def start(self):
        self.t = 0
        self.wins.fill(0)
        self.pulls.fill(0)
    def choose(self):
        for arm in range(3):
            bonus = math.sqrt(max(math.log(self.t), 1.0) / self.pulls[arm])
            self.bounds[arm] = self.wins[arm] / max(self.pulls[arm], 1) + bonus
        return self.stream.argmax(self.bounds)
    def learn(self, action, outcome):
        self.t += 1
        self.wins[action] += outcome
        self.pulls[action] += 1

costs = compare(BanditEnv(Coins), [Optimist], 6).episodes.cost.tolist()
"""


@pytest.mark.slow
def test_a_users_problem_and_agent_give_the_same_numbers_as_plain_python():
    compiled, plain = (python(MINE + "print(costs)", NUMBA_DISABLE_JIT=off) for off in (0, 1))
    assert len(set(json.loads(compiled.stdout))) > 1
    assert (plain.stdout, plain.stderr) == (compiled.stdout, "")


@pytest.mark.slow
def test_a_debugger_stops_in_the_manuals_agent(tmp_path):
    page = (ROOT / "docs" / "compiled-code.md").read_text("utf-8")
    blocks = [block.partition("```")[0] for block in page.split("```python\n")[1:]]
    (tmp_path / "my_agent.py").write_text("\n".join(blocks), "utf-8")
    code = (
        "import io, sys, my_agent; from bandit_agents import compare\n"
        "sys.stdin = io.StringIO('p self.losses.sum() >= 3, self.duels\\nc\\n')\n"
        "compare('CondorcetDuel', [my_agent.Watched], 1)"
    )
    assert "True, 3)" in python(code, cwd=tmp_path, NUMBA_DISABLE_JIT=1).stdout.replace("_", "")
