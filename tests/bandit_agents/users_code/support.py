"""An agent and a problem as a user writes them. Each mistake in one works, or is refused at its line."""

import re
from pathlib import Path

import numpy as np
import pytest

from bandit_agents import Agent
from bandit_envs import InputError
from bandit_envs.core.problem import Problem
from tests.support import make

ENV = make("CondorcetDuel")
FIRST = ENV.reset(seed=0)[0]
LATER = ENV.step(1)[0]


class Mine(Agent):
    def __init__(self, env, seed=0):
        super().__init__(env, seed)
        self.wins, self.empty = np.zeros(5), np.zeros(0)
        self.k, self.round, self.rng = 3, 0, np.random.default_rng(0)

    def choose(self):
        return int(self.k + self.wins[0])

    def learn(self, action, outcome):
        self.round += 1


class Coins(Problem):
    def __init__(self):
        super().__init__(n_actions=2, n_rows=1, per_arm={"x": (0, 1)}, overall={}, typical_steps=5)
        self.horizon, self.price = 5, 1.0

    def start(self):
        self.best_arm = 0

    def play(self, action):
        self.outcome, self.terminated = 0.0, self.steps == self.horizon
        return self.price

    def describe(self, observation):
        observation[0] = 0


def assert_refused(run, reason):
    """In one line, with nothing chained, at the line of these tests that is marked as wrong."""
    with pytest.raises(InputError, match=reason) as caught:
        run()
    message = str(caught.value)
    file, line = re.search(r'File "(.*)", line (\d+)', message).groups()
    assert Path(file).parent == Path(__file__).parent
    assert Path(file).read_text("utf-8").splitlines()[int(line) - 1].endswith("# wrong")
    assert len(message.splitlines()) == 1
    assert len(message) < 400 + len(file)
    assert caught.value.__cause__ is caught.value.__context__ is None


def with_choose(choose):
    return type("Chooser", (Mine,), {"choose": choose})(ENV)
