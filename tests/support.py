"""What many tests share."""

import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from bandit_envs import full_id
from bandit_envs.registry import PROBLEMS, short_name

ROOT = Path(__file__).parents[1]
NAMES = [short_name(id) for id in PROBLEMS]
FAMILIES = ["bernoulli", "gaussian", "poisson", "exponential"]
RUSSO = [0.1, 0.2, 0.3, 0.4, 0.5]
COMMAND = [sys.executable, "-m", "bandit_agents.cli"]

#: Settings under which random play ends episodes often, both ways where there are two.
BRIEF = {
    "Bandit": {"horizon": 9},
    "Reservoir": {"alpha": 0.4, "beta": 0.2, "max_steps": 15},
    "ReservoirStreak": {"alpha": 0.2, "beta": 0.1, "max_steps": 8},
    "ReservoirRegret": {"horizon": 9},
    "CondorcetDuel": {"horizon": 9},
    "BradleyTerryDuel": {"horizon": 9},
    "GeneralDuel": {"horizon": 9},
    "BestDueler": {"max_steps": 12},
    "BestArm": {"n_arms": 2, "min_gap": 0.6, "delta": 0.5, "max_steps": 20},
    "BayesianBestArm": {"n_arms": 3, "delta": 0.3, "budget": 12},
    "FixedBudget": {"budget": 7, "top": 2},
}


def make(name, **settings):
    return gym.make(full_id(name), **settings)


def opposed_means(rng):
    chance = rng.uniform()
    return [chance, 1 - chance]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def mostly_slow(values, *quick):
    """Parameters for the slow tier, except those named: each one has its own code to compile."""
    return [value if value in quick else slow(value) for value in values]


def assert_near(measured, expected, *errors):
    """Within four standard errors, those of the measurement and of the reference together."""
    limit = 4 * np.sqrt(sum(np.square(error) for error in errors))
    assert np.all(abs(np.subtract(measured, expected)) <= limit), (
        f"{measured} is not {expected} ± {limit}"
    )


def assert_cost(row, expected, error=0.0):
    assert row.truncated == 0
    assert_near(row.mean_cost, expected, row.std_error, error)


def assert_rate(count, trials, chance):
    assert_near(
        np.divide(count, trials), chance, np.sqrt(chance * (1 - chance) / trials), 0.5 / trials
    )


def assert_keeps_delta(row, delta, episodes):
    assert row.truncated == 0
    assert 1 - row.accuracy <= delta + 4 * np.sqrt(delta * (1 - delta) / episodes)


def run_episode(env, agent, seed=None):
    """The actions, the rewards and the last info."""
    observation, info = env.reset(seed=seed)
    agent.reset(seed=seed)
    actions, rewards, over = [], [], False
    while not over:
        actions.append(agent.act(observation))
        observation, reward, terminated, truncated, info = env.step(actions[-1])
        rewards.append(reward)
        over = terminated or truncated
    return actions, rewards, info


class Puppet:
    """Feeds an agent outcomes of the test's choosing."""

    def __init__(self, env, agent):
        self.agent, self.last_step = agent, env.unwrapped.problem.last_step
        self.observation = np.zeros(env.observation_space.shape, np.float32)
        self.action = agent.act(self.observation)

    def tell(self, outcome, action=None):
        self.last_step.write(self.observation, self.action if action is None else action, outcome)
        self.action = self.agent.act(self.observation)
        return self.action


def next_actions(env, agent, history, copies=20_000):
    """What many independent copies of an agent choose after a history of (action, outcome)."""
    observations = np.zeros((copies, env.observation_space.shape[0]), np.float32)
    actions, state = agent.predict(observations)
    for action, outcome in history:
        env.unwrapped.problem.last_step.write(observations[0], action, outcome)
        observations[:] = observations[0]
        actions, state = agent.predict(observations, state)
    return actions


def python(code, *arguments, cwd=None, **variables):
    """Runs code in a new process, which must succeed."""
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done
