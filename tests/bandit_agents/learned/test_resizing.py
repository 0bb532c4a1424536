"""One set of weights at any size."""

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from bandit_agents.learned.policies import SharedArmsPolicy, policy_options
from bandit_envs import InputError
from tests.bandit_agents.learned.support import jolted
from tests.support import make


def policy_for(name, **settings):
    env = make(name, **settings)
    options = policy_options(env, net_arch=[6], activation_fn=torch.nn.Tanh, always_sample=True)
    return jolted(PPO(SharedArmsPolicy, env, policy_kwargs=options)).policy


def chances(policy):
    shape = 7, *policy.observation_space.shape
    observations = torch.tensor(np.random.default_rng(0).random(shape, np.float32) / 10)
    with torch.no_grad():
        return policy.get_distribution(observations).distribution.probs


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Bandit", {"horizon": 7}),
        ("CondorcetDuel", {"pairwise": True}),
        ("BestDueler", {}),
        ("BestArm", {"stopping": "agent"}),
    ],
)
@pytest.mark.parametrize("n_arms", [2, 9])
def test_a_resized_policy_is_one_made_at_that_size_with_the_same_weights(name, settings, n_arms):
    original, env = policy_for(name), make(name, n_arms=n_arms, **settings)
    if name == "BestArm":
        original = policy_for(name, **settings)
    before, random_state = chances(original), torch.get_rng_state()
    resized = original.resized(env.unwrapped.problem)
    assert torch.equal(random_state, torch.get_rng_state())
    assert torch.equal(chances(resized), chances(policy_for(name, n_arms=n_arms, **settings)))
    assert (resized.observation_space, resized.always_sample) == (env.observation_space, True)
    resized.actor[0].weight.data.zero_()
    assert torch.equal(chances(original), before)


@pytest.mark.parametrize(
    ("own", "other", "settings", "cause"),
    [
        ("Bandit", "CondorcetDuel", {}, "actions are pulls, but this env's are duels"),
        ("BestArm", "BestArm", {"stopping": "agent"}, "this env's are pulls and answers"),
        ("Bandit", "Reservoir", {}, "2 that name no arm"),
        ("BestArm", "FixedBudget", {}, "lead, log_steps.* shows .*leads"),
        ("BestArm", "BestArm", {"top": 2}, "shows .*named"),
    ],
)
def test_other_features_or_kinds_of_action_are_refused(own, other, settings, cause):
    with pytest.raises(InputError, match=cause):
        policy_for(own).resized(make(other, **settings))


def test_a_policy_from_before_masks_is_resized_and_still_has_none():
    old = policy_for("CondorcetDuel")
    del old.layout["masks"], old.layout["overall_features"]
    assert chances(old.resized(make("CondorcetDuel", n_arms=3))).all()
