"""The rules of `Bandit-v0` and `FixedBudget-v0`, and answers of several arms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_envs import InputError
from tests.support import FAMILIES, assert_near, make, slow


@pytest.mark.parametrize("family", ["bernoulli", *map(slow, FAMILIES[1:])])
def test_the_reward_is_the_outcome_and_the_cost_is_the_regret(family):
    means = np.array([0.2, 0.7, 0.4])
    env = make("Bandit", means=means, family=family, horizon=3000)
    env.reset(seed=0)
    steps = [env.step(pull % 3) for pull in range(3000)]
    assert all(step[1] == env.unwrapped.last_step(step[0])[1] for step in steps)
    rewards = np.reshape([step[1] for step in steps], (-1, 3))
    assert_near(rewards.mean(0), means, rewards.std(0) / np.sqrt(1000))
    assert all(step[2:] == (False, False, {}) for step in steps[:-1])
    assert steps[-1][2:] == (True, False, {"cost": pytest.approx(800), "best_arm": 1})


@st.composite
def answers(draw):
    means = draw(st.lists(st.sampled_from([0, 0.2, 0.5, 0.9]), min_size=3, max_size=6))
    arms = st.integers(0, len(means) - 1)
    return means, draw(st.lists(arms, min_size=2, max_size=len(means) - 1))


@given(answers(), st.sampled_from(["error", "simple_regret"]))
def test_the_loss_of_any_answer(case, loss):
    means, named = case
    top, budget = len(named), len(means)
    env = make("FixedBudget", means=means, budget=budget, top=top, loss=loss)
    env.reset(seed=0)
    steps = [env.step(action) for action in [0] * budget + named]
    worth = [min(means) if arm in named[:place] else means[arm] for place, arm in enumerate(named)]
    regret = (sum(sorted(means)[-top:]) - sum(worth)) / top
    is_right = len(set(named)) == top and regret < 1e-9
    expected = regret if loss == "simple_regret" else 1 - is_right
    assert all(step[1:] == (0, False, False, {}) for step in steps[:-1])
    _, reward, terminated, _, info = steps[-1]
    assert (terminated, info["correct"], info["answers"].tolist()) == (True, is_right, named)
    assert -reward == info["cost"] == pytest.approx(expected, abs=1e-12)
    assert [means[arm] for arm in info["best_arms"]] == sorted(means)[::-1][:top]
    read = env.unwrapped.features.read
    assert [read(step[0], "naming") for step in steps[: budget + 1]] == [0] * (budget - 1) + [1, 1]
    assert np.flatnonzero(read(steps[budget][0], "named")).tolist() == named[:1]


def test_leads_marks_the_best_means_so_far():
    env, rng = make("FixedBudget", n_arms=8, top=3, budget=300), np.random.default_rng(0)
    read, _ = env.unwrapped.features.read, env.reset(seed=0)
    for arm in [*range(8), *rng.integers(8, size=290)]:
        observation = env.step(arm)[0]
        means, leads = read(observation, "mean"), read(observation, "leads") == 1
        means = np.where(read(observation, "share") > 0, means, -np.inf)
        assert leads.sum() == 3
        assert means[leads].min() >= means[~leads].max()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("named", "is_right"), [((3, 2), True), ((1, 3), True), ((0, 3), False), ((3, 3), False)]
)
def test_an_agent_names_several_arms_within_the_tolerance(named, is_right):
    settings = {"stopping": "agent", "tolerance": 0.1, "penalty": 9, "top": 2}
    env = make("BestArm", means=[0.3, 0.4, 0.5, 0.9], **settings)
    env.reset(seed=0)
    observation, *first = env.step(4 + named[0])
    assert first[:2] == [0, False]
    assert env.unwrapped.features.read(observation, "named").argmax() == named[0]
    _, reward, terminated, _, info = env.step(4 + named[1])
    assert (reward, terminated, info["correct"]) == (0 if is_right else -9, True, is_right)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("FixedBudget", {"budget": 4}, "budget of 4 pulls is less than one for each of the 5 arms"),
        ("FixedBudget", {"top": 5}, "top is 5, but must be less than the 5 arms"),
        ("FixedBudget", {"top": 0}, "top must be at least 1"),
        ("FixedBudget", {"loss": "regret"}, "Unknown loss"),
        ("BestArm", {"top": 1.5}, "whole number"),
        ("BestArm", {"top": 2, "means": [0.9, 0.5, 0.5]}, "arm 1 and arm 2 tie for place 2"),
        ("BestArm", {"top": 3, "min_gap": 0.9}, "Lower min_gap"),
        ("BayesianBestArm", {"top": 2}, "Unknown setting"),
        ("Bandit", {"horizon": 0}, "horizon must be at least 1"),
        ("Bandit", {"horizon": 10**12}, "over the limit"),
    ],
)
def test_bad_settings_are_refused(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        make(name, **settings)
