"""Ctrl-C stops a user's compiled code."""

import signal
import subprocess
import sys
import time

import pytest

from bandit_envs.core.kernels import Batch
from tests.bandit_agents.users_code.support import ENV, Mine

ENDLESS = """
import numpy as np, gymnasium as gym, bandit_envs
from bandit_agents import Agent, compare
from bandit_envs.core.problem import Problem
from bandit_envs.core.special import log_gamma_tails
from bandit_envs.drivers.env import BanditEnv

class Stuck(Agent):
    def choose(self):
        print("looping")
        while self.stream.uniform() < 2:
            pass
        return 0

class StuckInOurs(Agent):
    def choose(self):
        print("looping")
        return int(log_gamma_tails(1e30, np.log(1e30) - 1e-13)[0])  # some 1e14 terms

class StuckProblem(Problem):
    def __init__(self):
        super().__init__(n_actions=2, n_rows=1, per_arm={}, overall={}, typical_steps=5)
    def start(self): pass
    def describe(self, observation): pass
    def play(self, action):
        print("looping")
        for _ in range(10**18):
            self.outcome = 1 - self.outcome / 2
        return 1.0

duel, stuck = gym.make("bandit_envs/CondorcetDuel-v0"), BanditEnv(StuckProblem)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    ("line", "disable_jit"),
    [
        ("Stuck(duel).act(duel.reset()[0])", 0),
        ("StuckInOurs(duel).act(duel.reset()[0])", 0),
        ("stuck.reset(), stuck.step(0)", 0),
        ("compare(duel, [Stuck], 100, workers=1)", 0),
        ("compare(duel, [Stuck], 100000, workers=3)", 0),
        ("compare(stuck, ['random'], 100000, workers=3)", 0),
        ("compare(duel, [Stuck], 100000, workers=3)", 1),
    ],
)
def test_ctrl_c_ends_an_endless_loop_and_the_process(line, disable_jit, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", str(disable_jit))
    handle = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-u", "-c", handle + ENDLESS + line]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            assert "looping" in process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=15)[1]
        finally:
            process.kill()
    assert errors.splitlines()[-1] == "KeyboardInterrupt"


@pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX timer")
def test_a_long_loop_lets_python_handle_signals():
    def spin(agent, turns):
        for _ in range(turns):
            agent.stream.word()
            agent.round += 1

    def interrupt(*_):
        raise KeyboardInterrupt

    batch, turns = Batch(Mine(ENV)), 10**10
    run, before = batch.bind(spin, 0), signal.signal(signal.SIGVTALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            run(turns)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert 0 < batch.snapshot().round < turns
