"""Imitating a rule before PPO, and saying so."""

import dataclasses

import gymnasium as gym
import pytest
from stable_baselines3.common.monitor import Monitor

from bandit_agents import compare, load_model, train
from bandit_agents.learned.presets import preset_for
from bandit_envs import InputError
from bandit_envs.dueling.regret import CondorcetDuel
from tests.bandit_agents.learned.support import have_same_weights
from tests.support import make

SHORT = {"horizon": 10}


@pytest.mark.parametrize(
    ("options", "cloned"),
    [
        ({}, "condorcet-bayes"),
        ({"clone": False}, None),
        ({"algorithm": "a2c"}, None),
        ({"algorithm": "a2c", "clone": True}, "condorcet-bayes"),
        ({"policy": "MlpPolicy"}, None),
        ({"policy": "MlpPolicy", "clone": "condorcet_bayes"}, "condorcet_bayes"),
    ],
)
def test_a_model_says_what_it_cloned(options, cloned):
    assert train("CondorcetDuel", 0, steps=64, **SHORT, **options).trained_on["cloned"] == cloned


def test_nothing_is_cloned_unasked_where_the_task_may_differ(caplog):
    class Variant(CondorcetDuel):
        pass

    env = make("CondorcetDuel", **SHORT)
    assert train(Monitor(env), 0, steps=64).trained_on["cloned"]
    reversed_task = gym.wrappers.TransformReward(env, lambda reward: -reward)
    assert train(reversed_task, 0, steps=64).trained_on["cloned"] is None
    assert "from scratch, since the env's wrappers" in caplog.text
    assert preset_for(Variant()).teacher is None


@pytest.mark.parametrize("name", ["Reservoir", "ReservoirStreak", "ReservoirRegret"])
def test_the_reservoirs_learn_from_scratch(name):
    assert preset_for(name).teacher is None
    with pytest.raises(InputError, match="no rule to clone"):
        train(name, clone=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"clone": "ws"}, "Unknown agent"),
        ({"clone": "gittins"}, "Gittins plays"),
        ({"clone": 2}, "clone must be"),
        ({"clone": True, "algorithm": "dqn"}, "actor-critic"),
        ({"clone": "ws-w", "observation": "raw"}, "no memory"),
    ],
)
def test_what_cannot_be_cloned_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        train("CondorcetDuel", steps=64, **SHORT, **options)


def test_the_command_says_what_it_cloned(cli, tmp_path):
    command = "train", "CondorcetDuel", "-s", "horizon=10", "--steps", 64, "--force"
    command += "--out", tmp_path / "model.zip"
    assert "clone of condorcet-bayes" in cli(*command)[1]
    assert load_model(tmp_path / "model.zip").trained_on["cloned"] == "condorcet-bayes"
    assert "clone of" not in cli(*command, "--no-clone")[1]
    assert "--no-clone" in cli(*command, "--no-clone", "--clone", "ws-w")[2]


def test_delayed_regret_is_paid_at_once_in_training_alone():
    delayed = make("CondorcetDuel", delay_reward=True, **SHORT)
    prompt = train("CondorcetDuel", 0, steps=256, **SHORT)
    assert have_same_weights(train(delayed, 0, steps=256), prompt)
    assert delayed.unwrapped.problem.delay_reward
    as_it_is = dataclasses.replace(preset_for(delayed), pays_at_once=False)
    assert not have_same_weights(train(delayed, 0, steps=256, preset=as_it_is), prompt)


@pytest.mark.slow
def test_a_clone_plays_as_its_teacher_and_not_as_another_rule():
    frozen = {"steps": 100_000, "learning_rate": 0.0, "curve_points": 1}
    rules = ["greedy", "ucb1"]
    agents = {f"{rule} clone": train("Bandit", 0, clone=rule, **frozen) for rule in rules}
    costs = compare("Bandit", agents | {rule: rule for rule in rules}, 4000).summary.mean_cost
    apart = abs(costs["ucb1"] - costs["greedy"])
    assert all(abs(costs[f"{rule} clone"] - costs[rule]) < apart / 10 for rule in rules)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings", "rival"),
    [
        ("CondorcetDuel", {"n_arms": 8, "delay_reward": True}, "ws-w"),
        ("BestArm", {"n_arms": 12, "min_gap": 0.15}, "eb-tci"),
        ("FixedBudget", {"budget": 100}, "eb-tci"),
    ],
)
def test_a_short_run_comes_near_a_published_rule(name, settings, rival):
    model = train(name, 0, steps=200_000, curve_points=1, **settings)
    episodes = 10_000 if name == "FixedBudget" else 1000
    summary = compare(name, {"ppo": model, rival: rival}, episodes, **settings).summary
    assert summary.truncated["ppo"] == 0
    assert summary.mean_cost["ppo"] < 1.15 * summary.mean_cost[rival]
