"""What `train`, `load_model` and `compare` owe stable-baselines3 and sb3-contrib."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecNormalize

from bandit_agents import compare, load_model, normalized, sampled, train
from bandit_envs import InputError, make_sb3_vec_env
from tests.support import make

SHORT = {"horizon": 10}
#: Arm 0 always wins, so a duel is free under strong regret only if the action is 0.
SURE = {"preferences": [[0.5, 1], [0, 0.5]], "regret": "strong", "shuffle": False, **SHORT}


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, TRPO, MaskablePPO, RecurrentPPO, QRDQN, ARS])
def test_a_file_loads_as_the_algorithm_that_saved_it(algorithm, tmp_path):
    env = make("CondorcetDuel", **SHORT)
    options = {"buffer_size": 10} if algorithm in (DQN, QRDQN) else {}
    model = algorithm(next(iter(algorithm.policy_aliases)), env, seed=0, **options)
    model.save(tmp_path / "model")
    assert type(load_model(tmp_path / "model")) is algorithm
    if algorithm is not MaskablePPO:
        costs = compare(env, {"kept": model, "loaded": tmp_path / "model.zip"}, 5).episodes.cost
        assert costs[:5].tolist() == costs[5:].tolist()


@pytest.mark.parametrize("allowed", [0, 3])
def test_a_maskable_model_plays_with_its_masks_or_not_at_all(allowed):
    plain = make("CondorcetDuel", **SURE)
    masked = ActionMasker(plain, lambda env: np.arange(4) == allowed)
    model = MaskablePPO("MlpPolicy", masked, seed=0)
    summary = compare(masked, [model, sampled(model)], 3).summary
    assert summary.mean_cost.tolist() == [10 if allowed else 0] * 2
    with pytest.raises(InputError, match="plays with action masks"):
        compare(gym.wrappers.TransformAction(masked, int, plain.action_space), [model], 3)


@pytest.mark.parametrize("algorithm", [A2C, DQN])
def test_a_saved_model_needs_its_normalising_statistics(algorithm, tmp_path):
    envs = VecNormalize(make_sb3_vec_env("CondorcetDuel", 4, 0, **SHORT))
    options = {"buffer_size": 200} if algorithm is DQN else {}
    model = algorithm("MlpPolicy", envs, seed=0, **options).learn(100)
    path, statistics = tmp_path / "model.zip", tmp_path / "statistics.pkl"
    model.save(path)
    envs.save(statistics)
    bare_models = [path, algorithm.load(path)]
    if algorithm is A2C:
        bare_models.append(algorithm.load(path, make("CondorcetDuel", **SHORT)))
    for bare in bare_models:
        with pytest.raises(InputError, match="VecNormalize"):
            compare("CondorcetDuel", [bare], 5, **SHORT)
    agents = [model, normalized(path, statistics), f"{path}:normalize={statistics}"]
    costs = compare("CondorcetDuel", agents, 50, **SHORT).episodes.cost.to_numpy().reshape(3, -1)
    assert (costs == costs[0]).all()


def test_a_saved_model_that_normalised_only_rewards_needs_nothing(tmp_path):
    envs = VecNormalize(make_sb3_vec_env("CondorcetDuel", 4, 0, **SHORT), norm_obs=False)
    model = A2C("MlpPolicy", envs, seed=0).learn(100)
    model.save(tmp_path / "model")
    costs = compare("CondorcetDuel", [model, tmp_path / "model.zip"], 5, **SHORT).episodes.cost
    assert costs[:5].tolist() == costs[5:].tolist()


def widths(network):
    return [layer.out_features for layer in network if isinstance(layer, torch.nn.Linear)][:-1]


@pytest.mark.parametrize("name", ["CondorcetDuel", "BestArm"])
def test_train_builds_the_network_that_was_asked_for(name, tmp_path):
    options = {"net_arch": {"pi": [7], "vf": [9, 8, 3]}, "activation_fn": torch.nn.Tanh}
    train(name, 0, steps=64, policy_kwargs=options).save(tmp_path / "model")
    policy = load_model(tmp_path / "model").policy
    policy.save(tmp_path / "policy")
    for own in (policy, type(policy).load(tmp_path / "policy")):
        assert (widths(own.actor), widths(own.critic)) == ([7], [9, 8, 3])
        assert isinstance(own.actor[1], torch.nn.Tanh)
    with pytest.raises(InputError, match="no use for ortho_init"):
        train(name, steps=64, policy_kwargs={"ortho_init": False})


def test_a_plain_function_is_a_callback_and_ppo_logs_the_plain_returns():
    calls = []

    def callback(local_names, global_names):
        calls.append(local_names["self"].num_timesteps)
        return len(calls) < 25

    model = train("CondorcetDuel", 0, steps=10**6, n_envs=2, callback=callback, clone=False, **SURE)
    assert calls == list(range(2, 52, 2))
    assert [episode["l"] for episode in model.ep_info_buffer] == [10] * 4
    assert {episode["r"] for episode in model.ep_info_buffer} <= set(range(-10, 1))


def test_training_writes_to_a_monitors_file(tmp_path):
    env = Monitor(make("CondorcetDuel", **SHORT), str(tmp_path / "log"))
    train(env, 0, steps=128, n_envs=2)
    assert pd.read_csv(tmp_path / "log.monitor.csv", skiprows=1).l.tolist() == [10] * 12


def test_ctrl_c_keeps_the_model_so_far(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    update = PPO.train

    def update_then_stop(model):
        update(model)
        raise KeyboardInterrupt

    monkeypatch.setattr(PPO, "train", update_then_stop)
    with pytest.raises(KeyboardInterrupt, match="Stopped after 128 steps") as stop:
        train("CondorcetDuel", 0, n_envs=2, clone=False)
    saved, kept = load_model(stop.value.path), stop.value.model
    assert all(map(torch.equal, saved.policy.parameters(), kept.policy.parameters(), strict=True))
    assert saved.trained_on["id"] == "bandit_envs/CondorcetDuel-v0"

    command = "train", "CondorcetDuel", "--steps", 5000, "--out", tmp_path / "model.zip"
    code, _, errors = cli(*command)
    assert (code, "model.zip" in errors) == (130, True)
    assert 0 < load_model(tmp_path / "model.zip").num_timesteps < 5000
    before = (tmp_path / "model.zip").read_bytes()
    assert "interrupted-model" in cli(*command, "--force", "--seed", 1)[2]
    assert (tmp_path / "model.zip").read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [TRPO, ARS, MaskablePPO])
def test_train_takes_sb3_contribs_algorithms(algorithm):
    env = make("CondorcetDuel", **SURE)
    model = train(gym.Wrapper(env), 0, steps=300, algorithm=algorithm, n_envs=1)
    assert type(model) is algorithm
    assert model.num_timesteps >= 300
