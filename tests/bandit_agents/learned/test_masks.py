"""What `train` makes of `action_masks()`."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import PPO

from bandit_agents import load_model, record, train
from bandit_agents.learned.policies import SharedArmsPolicy, SortedArmsPolicy, policy_options
from bandit_envs import InputError, make_sb3_vec_env
from bandit_envs.drivers.env import BanditEnv
from bandit_envs.dueling.regret import CondorcetDuel
from tests.support import ROOT, make, slow


def actions_in_training(env, **options):
    played = []

    def note(local_names, global_names):
        played.extend(local_names["actions"].ravel().tolist())
        return True

    train(env, 0, steps=256, callback=note, **options)
    return set(played)


@pytest.mark.parametrize("policy_class", [SharedArmsPolicy, SortedArmsPolicy])
@pytest.mark.parametrize(
    ("name", "settings", "has_masks"),
    [
        ("CondorcetDuel", {"horizon": 9}, True),
        slow("CondorcetDuel", {"horizon": 9, "regret": "strong"}, False),
        slow("CondorcetDuel", {"horizon": 9, "regret": "top_two", "observation": "belief"}, True),
        slow("BestDueler", {"n_arms": 3}, True),
        slow("BestArm", {"top": 3, "stopping": "agent"}, True),
        slow("FixedBudget", {"budget": 7, "top": 3}, True),
        slow("FixedBudget", {"budget": 7, "top": 3, "observation": "belief"}, True),
    ],
)
def test_a_policy_rules_out_just_what_the_env_masks(policy_class, name, settings, has_masks):
    envs = make_sb3_vec_env(name, 16, 0, **settings)
    policy = PPO(policy_class, envs, policy_kwargs=policy_options(envs), seed=0).policy
    observations, was_masked = envs.reset(), False
    for _ in range(60):
        with torch.no_grad():
            chances = policy.get_distribution(torch.tensor(observations)).distribution.probs
        assert np.array_equal(chances > 0, envs.action_masks())
        was_masked |= not envs.action_masks().all()
        observations, *_ = envs.step(policy.predict(observations)[0])
    assert was_masked == has_masks


@pytest.mark.parametrize(
    "options", [{}, {"algorithm": MaskablePPO}, slow({"observation": "raw"})], ids=str
)
def test_training_plays_no_arm_against_itself(options):
    played = actions_in_training("CondorcetDuel", n_arms=3, horizon=10, **options)
    assert played == {1, 2, 3, 5, 6, 7}


def test_a_stored_model_keeps_its_masks():
    model = load_model(ROOT / "tests" / "stored" / "model-format-3.zip")
    actions, _ = model.predict(np.zeros((200, *model.observation_space.shape), np.float32))
    assert set(actions.tolist()) == {1, 2, 3, 5, 6, 7}
    assert model.trained_on["cloned"] == "condorcet-bayes"


def test_a_users_masks_take_effect_or_are_refused():
    masked = ActionMasker(make("CondorcetDuel", horizon=10), lambda env: np.arange(25) % 12 == 1)
    assert actions_in_training(gym.Wrapper(masked), algorithm=MaskablePPO) == {1, 13}
    with pytest.raises(InputError, match=r"ignore the action masks of ActionMasker.*MaskablePPO"):
        train(gym.Wrapper(masked))

    class Picky(CondorcetDuel):
        def mask_actions(self, allowed):
            allowed[1] = False

    with pytest.raises(InputError, match="ignore the action masks of Picky"):
        train(BanditEnv(Picky))


@pytest.mark.slow
@pytest.mark.parametrize("view", ["summary", "belief"])
def test_a_policy_that_stops_by_itself_waits_for_the_test(view):
    settings = {"n_arms": 3, "min_gap": 0.4, "stopping": "agent", "observation": view}
    options = {"steps": 64, "clone": False, "curve_points": 1, **settings}
    features, early = make("BestArm", **settings).features, []
    for overrides in ({}, {"policy_kwargs": {"waits_for_test": False}}):
        steps = record(
            "BestArm", train("BestArm", 0, overrides=overrides, **options), 50, **settings
        )
        progress = features.read(steps.observations, "progress")[steps.actions >= 3]
        assert len(progress) == 50
        early.append((progress < 1).sum())
    assert early[0] == 0
    assert early[1] > 25
