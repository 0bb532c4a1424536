"""A shared-arm model in a comparison of another size."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from bandit_agents import batched, record, train
from bandit_agents.learned.policies import SharedArmsPolicy, SortedArmsPolicy, policy_options
from bandit_envs import InputError
from tests.bandit_agents.learned.support import jolted
from tests.bandit_agents.players.support import DUELS, costs
from tests.support import make

pytestmark = pytest.mark.slow


def trained(name, **settings):
    return jolted(train(name, 0, steps=64, curve_points=1, horizon=8, **settings))


@pytest.fixture(scope="module")
def recurrent():
    return trained("Bandit", observation="raw")


def test_a_model_plays_another_number_of_arms_with_its_own_weights():
    model, env = trained("BradleyTerryDuel"), make("CondorcetDuel", **DUELS)
    wider = model.policy.resized(env)
    by_logits = batched(lambda rows: wider.get_distribution(rows).distribution.logits, tensors=True)
    assert costs(env, model) == costs(env, by_logits)
    assert model.policy.n_arms == 5


def test_a_model_that_train_did_not_make_finds_its_view_at_another_size():
    env = make("CondorcetDuel", observation="belief")
    model = jolted(PPO(SharedArmsPolicy, env, policy_kwargs=policy_options(env)))
    expected = costs("CondorcetDuel", model, observation="belief", **DUELS)
    assert costs("CondorcetDuel", model, **DUELS) == expected
    rigid = PPO(SortedArmsPolicy, env, policy_kwargs=policy_options(env))
    with pytest.raises(InputError, match="another observation space"):
        costs("CondorcetDuel", rigid, **DUELS)


def test_a_recurrent_model_samples_by_the_episode_and_forgets_between_them(recurrent):
    env = make("Bandit", n_arms=3, horizon=6)
    torch.manual_seed(1)
    many = costs(env, recurrent, 600)
    torch.manual_seed(2)
    assert costs(gym.Wrapper(env), recurrent, 300) == many[:300]
    policy = recurrent.policy.resized(make("Bandit", n_arms=3, horizon=6, observation="raw"))
    by_state = batched(policy.step_logits, "raw", state=np.zeros((3, policy.memory)))
    assert costs(env, by_state, 600) == many
    assert set(record(env, recurrent, 50).actions.tolist()) == {0, 1, 2}


@pytest.mark.parametrize(
    ("name", "settings"),
    [("Bandit", {"family": "gaussian"}), ("BestArm", {}), ("CondorcetDuel", {}), ("Reservoir", {})],
)
def test_another_family_or_kind_of_problem_is_still_refused(name, settings, recurrent):
    for size in [{}] if name == "Reservoir" else [{}, {"n_arms": 3}]:
        with pytest.raises(InputError, match=r"does not fit this env.*Bandit-v0"):
            costs(name, recurrent, **settings, **size)
