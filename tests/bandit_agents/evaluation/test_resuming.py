"""A stored run resumes only for the agents and the env that made it, however they have changed."""

import functools
import types

import gymnasium as gym
import numpy as np
import pytest

from bandit_agents import compare, load_results, sweep
from bandit_envs import InputError
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.env import BanditEnv
from tests.support import make

FAVOURITES = [0]


class Net:
    """Its weights are out of sight, as in a closure."""

    def __init__(self, number):
        weights = np.random.default_rng(number).normal(size=(25, 28))
        self.act = lambda observation: int((weights @ observation).argmax())


class Configured:
    def __init__(self, config):
        self.config = config

    def act(self, observation):
        return self.config.action


class FromGlobal:
    def act(self, observation):
        return FAVOURITES[0]


class Parent:
    def act(self, observation):
        return 0


class Child(Parent):
    pass


class Forcing(gym.ActionWrapper):
    def __init__(self, env, forced):
        super().__init__(env)
        self.action = lambda action: forced


class Toll(Problem):
    def __init__(self):
        super().__init__(n_actions=2, n_rows=1, per_arm={}, overall={}, typical_steps=1)

    def start(self):
        pass

    def play(self, action):
        self.terminated = True
        return self.luck.uniform()

    def describe(self, observation):
        pass


class HigherToll(Toll):
    def play(self, action):
        self.terminated = True
        return 2 * self.luck.uniform()


def duel():
    return make("CondorcetDuel", horizon=5)


def network(changed, patch):
    return duel(), Net(changed)


def config(changed, patch):
    return duel(), Configured(types.SimpleNamespace(action=6 * changed))


def global_list(changed, patch):
    FAVOURITES[0] = 6 * changed
    return duel(), FromGlobal()


def parent_class(changed, patch):
    patch.setattr(Parent, "act", lambda self, observation: 6 * changed)
    return duel(), Child()


def wrapper(changed, patch):
    return Forcing(duel(), 6 * changed), Parent()


def rules(changed, patch):
    problem = type("Toll", (HigherToll if changed else Toll,), {})
    return BanditEnv(problem), Parent()


def blocks(folder):
    return {path: path.read_bytes() for path in sorted(folder.glob("blocks/*"))}


@pytest.mark.parametrize("setup", [network, config, global_list, parent_class, wrapper, rules])
def test_a_changed_run_is_refused_and_an_unchanged_one_resumes(setup, tmp_path, monkeypatch):
    def run(changed):
        env, agent = setup(changed, monkeypatch)
        return compare(env, {"mine": agent}, 40, out=tmp_path).episodes

    whole = run(0)
    for path in list(blocks(tmp_path))[::2]:
        path.unlink()
    half = blocks(tmp_path)
    with pytest.raises(InputError, match=r"different run \(mine now plays episode \d+ differently"):
        run(1)
    assert blocks(tmp_path) == half
    assert run(0).equals(whole)


class Counted:
    episodes = 0

    def __init__(self, threshold=0.5):
        self.threshold, self.seen = threshold, 0

    def reset(self, seed=None):
        Counted.episodes += 1
        self.seen += 1  # it remembers earlier episodes, which a replay must respect

    def act(self, observation):
        return self.seen % 25


def test_resuming_replays_a_twentieth_and_notices_a_changed_option(tmp_path):
    first = compare(duel(), [Counted()], 1000, out=tmp_path)
    Counted.episodes = 0
    assert compare(duel(), [Counted()], 1000, out=tmp_path).episodes.equals(first.episodes)
    assert 50 <= Counted.episodes < 60
    with pytest.raises(InputError, match="other options"):  # though it changes no episode
        compare(duel(), [Counted(0.6)], 1000, out=tmp_path)


def test_a_sweep_checks_every_point_before_it_plays_any(tmp_path):
    def run(action):
        mine = functools.partial(Configured, config=types.SimpleNamespace(action=action))
        return sweep(
            "CondorcetDuel", {"n_arms": [3, 4]}, {"mine": mine}, 20, out=tmp_path, horizon=5
        )

    whole = run(0)
    for path in blocks(tmp_path / "point-0"):
        path.unlink()
    with pytest.raises(InputError, match="point-1 holds a different run"):
        run(1)
    assert not blocks(tmp_path / "point-0")
    assert run(0).equals(whole)
    assert load_results(tmp_path / "point-0").summary.mean_cost.item() == whole.mean_cost[0]
