"""Training on raw and belief observations."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.evaluation import evaluate_policy

from bandit_agents import compare, load_model, train
from bandit_envs import InputError, make_sb3_vec_env
from tests.bandit_agents.learned.support import jolted
from tests.support import BRIEF, NAMES, assert_near, make

RAW = {"observation": "raw", "horizon": 6}


@pytest.fixture(scope="module")
def model():
    return jolted(train("Bandit", 0, steps=64, **RAW))


def test_whole_episodes_are_judged_as_they_were_played():
    model = train("Bandit", 0, steps=48, n_envs=4, learning_rate=0.0, **RAW)
    batches = list(model.rollout_buffer.get(12))
    assert [batch.observations.shape[:2] for batch in batches] == [(6, 2), (6, 2)]
    for batch in batches:
        values, log_chances, _ = model.policy.evaluate_actions(batch.observations, batch.actions)
        torch.testing.assert_close(log_chances, batch.old_log_prob)
        torch.testing.assert_close(values.flatten(), batch.old_values)


@torch.no_grad()
def test_the_memory_lasts_an_episode_and_no_longer(model):
    envs, policy = make_sb3_vec_env("Bandit", 3, 0, **RAW), model.policy
    observations, state, predicted_state = envs.reset(), None, None
    for step in range(14):
        tensor = torch.tensor(observations)
        log_chances, state = policy.step_logits(tensor, state)
        assert torch.equal(log_chances, policy.step_logits(tensor, None)[0]) == (step % 6 == 0)
        actions, predicted_state = model.predict(observations, predicted_state)
        assert np.array_equal(predicted_state, state)
        observations, *_ = envs.step(actions)
    with pytest.raises(InputError, match="pass predict the state"):
        model.predict(observations)


@torch.no_grad()
def test_a_resized_memory_treats_arms_alike(model, tmp_path):
    model.save(tmp_path / "model")
    env = make("Bandit", n_arms=3, **RAW)
    policy, order = load_model(tmp_path / "model").policy.resized(env), [2, 0, 1]
    observation, state = env.reset(seed=0)[0], None
    for action in (0, 1, 1):
        observation, *_ = env.step(action)
        pair = torch.tensor(np.array([observation, [*observation[order], *observation[3:]]]))
        (plain, renumbered), state = policy.step_logits(pair, state)
    assert len(set(plain.tolist())) == 3
    torch.testing.assert_close(renumbered, plain[order])


class EndsEarly(gym.Wrapper):
    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated or action == 0, truncated, info


def test_what_does_not_give_whole_episodes_is_refused():
    with pytest.raises(InputError, match="its n_steps is 6"):
        train("Bandit", n_steps=4, **RAW)
    with pytest.raises(InputError, match="steps times arms"):
        train("Bandit", observation="raw", horizon=10**6)
    with pytest.raises(InputError, match="exactly 6 steps"):
        train(EndsEarly(make("Bandit", **RAW)), 0, steps=256)
    assert train("Bandit", 0, steps=64, max_episode_steps=4, **RAW).n_steps == 4


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("view", ["raw", "belief"])
def test_every_id_trains_on_every_view_or_says_why_not(name, view):
    env = make(name, observation=view, **BRIEF[name])
    if view == "raw" and "horizon" not in BRIEF[name]:
        with pytest.raises(InputError, match=f"end at a horizon, which {name} lacks"):
            train(env)
        return
    model = train(env, 0, steps=256)
    assert model.observation_space == env.observation_space
    assert np.isfinite(model.learning_curve["mean_cost"]).all()
    assert all(weights.isfinite().all() for weights in model.policy.parameters())


@pytest.mark.slow
def test_the_recurrent_preset_learns_to_beat_thompson():
    settings = {"horizon": 30, "observation": "raw"}
    model = train("Bandit", 0, steps=500_000, curve_points=1, **settings)
    assert model.trained_on["cloned"] is None
    envs = make_sb3_vec_env("Bandit", 500, 0, **settings)
    successes, spread = evaluate_policy(model, envs, 10_000)
    regret, error = 30 * 5 / 6 - successes, spread / 100  # the best of five means averages 5 / 6
    thompson = compare("Bandit", ["thompson"], 10_000, horizon=30).summary.mean_cost.item()
    assert regret + 4 * error < thompson
    curve = model.learning_curve
    assert_near(curve["mean_cost"][-1], regret, curve["std_error"][-1], error)
