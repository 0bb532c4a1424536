"""The learning curve, against exact values and against `compare`."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback

from bandit_agents import compare, exact_plays, plot_learning, train
from bandit_envs import InputError
from tests.support import assert_near, make

pytestmark = pytest.mark.slow


class Snapshots(BaseCallback):
    """Keeps the weights that each round of training starts from."""

    def __init__(self):
        super().__init__()
        self.weights = {}

    def _on_rollout_start(self):
        self.weights[self.model.num_timesteps] = copy.deepcopy(self.model.policy.state_dict())

    _on_training_end = _on_rollout_start

    def _on_step(self):
        return True


def points(model):
    curve = model.learning_curve
    return [dict(zip(curve, row, strict=True)) for row in zip(*curve.values(), strict=True)]


def test_each_point_is_its_policys_exact_cost_and_none_beats_the_optimum():
    snapshots = Snapshots()
    model = train("Reservoir", 0, steps=1_000_000, n_envs=128, curve_points=10, callback=snapshots)
    assert len(points(model)) == 10
    errors = []
    for point in points(model):
        assert point["mean_cost"] > 232.386 - 4 * point["std_error"]
        if not point["truncated"]:
            model.policy.load_state_dict(snapshots.weights[point["steps"]])
            errors.append(
                (point["mean_cost"] - exact_plays(model, "Reservoir")) / point["std_error"]
            )
    assert len(errors) >= 5
    assert_near(errors, 0, 1)
    assert_near(np.mean(errors), 0, len(errors) ** -0.5)


def test_a_policy_that_never_finishes_is_marked_and_not_left_out(cli, tmp_path):
    env = gym.wrappers.TransformAction(make("Reservoir"), lambda action: 1, None)
    model = train(env, 0, steps=64)
    (point,) = points(model)
    assert (point["truncated"], point["mean_cost"]) == (1, 2000)
    legend = plot_learning(model, compare("Reservoir", ["optimal"], 50)).legends[0]
    assert "at least this" in [text.get_text() for text in legend.texts]
    command = "train", "Reservoir", "--set", "max_steps=50", "--steps", 64, "--out", tmp_path
    assert "at least 50.00: 16 of 16 new episodes were cut off" in cli(*command)[1]


@pytest.mark.parametrize(
    ("name", "settings", "options"),
    [
        ("BradleyTerryDuel", {"horizon": 30, "delay_reward": True}, {}),
        ("BradleyTerryDuel", {"max_episode_steps": 20}, {"algorithm": "dqn"}),
        ("BradleyTerryDuel", {"horizon": 10}, {"algorithm": RecurrentPPO, "steps": 600}),
        ("BestDueler", {"n_arms": 3, "epsilon": 0.3}, {}),
    ],
)
@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper], ids=["plain", "wrapped"])
def test_the_last_point_agrees_with_compare(name, settings, options, wrap):
    model = train(wrap(make(name, **settings)), 0, **{"steps": 6000} | options)
    results = compare(name, [model], 2000, **settings)
    point, row = points(model)[-1], results.summary.iloc[0]
    assert_near(point["mean_cost"], row.mean_cost, point["std_error"], row.std_error)
    assert point["truncated"] == row.truncated
    if name == "BestDueler":
        variance = row.accuracy * (1 - row.accuracy) * (1 / point["episodes"] + 1 / 2000)
        assert_near(point["accuracy"], row.accuracy, variance**0.5)
        accuracy = plot_learning(model, results).axes[1].lines[0].get_ydata()
        assert accuracy.tolist() == model.learning_curve["accuracy"]


def test_measuring_changes_nothing_that_is_learned():
    rarely, often = (
        train("CondorcetDuel", 0, steps=8192, horizon=20, curve_points=count) for count in (1, 8)
    )
    assert often.learning_curve["steps"] == list(range(1024, 8193, 1024))
    assert points(rarely) == points(often)[-1:]
    assert all(map(torch.equal, rarely.policy.parameters(), often.policy.parameters(), strict=True))
    with pytest.raises(InputError, match="curve_points must be at least 1"):
        train("CondorcetDuel", curve_points=0)
