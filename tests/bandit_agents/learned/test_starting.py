"""`train(start=...)`."""

import copy

import pytest
import torch
from stable_baselines3 import PPO

from bandit_agents import compare, load_model, train
from bandit_envs import InputError
from tests.bandit_agents.learned.support import have_same_weights
from tests.support import ROOT, make

SHORT = {"horizon": 10, "steps": 256}


@pytest.fixture(scope="module")
def small():
    return train("CondorcetDuel", 0, policy_kwargs={"net_arch": [7]}, **SHORT)


def test_training_begins_with_the_models_weights_and_leaves_them_alone(small):
    before = copy.deepcopy(small.policy.state_dict())
    options = {"start": small, "n_arms": 3, "regret": "strong", **SHORT}
    assert have_same_weights(train("CondorcetDuel", 1, learning_rate=0.0, **options), small)
    moved = train("CondorcetDuel", 1, **options)
    assert not have_same_weights(moved, small)
    assert all(map(torch.equal, before.values(), small.policy.state_dict().values(), strict=True))
    assert (small.policy_kwargs["layout"]["n_arms"], moved.action_space.n) == (5, 9)
    assert not moved.policy.layout["masks"]["self_duels"]
    assert moved.trained_on["start"] == small.trained_on
    assert moved.trained_on["cloned"] == "condorcet-bayes"


def test_the_command_starts_from_a_file(small, cli, tmp_path):
    small.save(tmp_path / "small.zip")
    command = (
        "train",
        "CondorcetDuel",
        "-s",
        "horizon=10",
        "--steps",
        256,
        "--out",
        tmp_path / "next",
    )
    assert "no model file" in cli(*command, "--start", tmp_path / "absent.zip")[2]
    assert cli(*command, "--start", tmp_path / "small.zip")[0] == 0
    expected = train("CondorcetDuel", 0, start=small, **SHORT)
    assert have_same_weights(load_model(tmp_path / "next.zip"), expected)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("Bandit", {}, "actions are duels"),
        ("CondorcetDuel", {"observation": "raw"}, "reads the features"),
        ("CondorcetDuel", {"algorithm": "dqn"}, "Set the algorithm to PPO"),
        ("CondorcetDuel", {"policy_kwargs": {"width": 8}}, "Leave out policy_kwargs"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(small, name, options, cause):
    with pytest.raises(InputError, match=cause):
        train(name, start=small, **SHORT, **options)


def test_only_a_shared_arm_model_of_ours_changes_size():
    flat = train("CondorcetDuel", 0, policy="MlpPolicy", **SHORT)
    assert have_same_weights(
        train("CondorcetDuel", 1, start=flat, learning_rate=0.0, **SHORT), flat
    )
    with pytest.raises(InputError, match="only a shared-arm policy changes size"):
        train("CondorcetDuel", start=flat, n_arms=6)
    with pytest.raises(InputError, match="a model that train made"):
        train("CondorcetDuel", start=PPO("MlpPolicy", make("CondorcetDuel")))


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_an_old_file_is_a_start(version):
    path = ROOT / "tests" / "stored" / f"model-format-{version}.zip"
    model = train("ReservoirStreak", 0, start=path, steps=64, learning_rate=0.0)
    assert have_same_weights(model, load_model(path))
    with pytest.raises(InputError, match="does not fit"):
        train("Reservoir", start=path)


@pytest.mark.slow
def test_a_curriculum_beats_the_same_short_run_without_it():
    first = train("BradleyTerryDuel", 0, steps=200_000, n_envs=64, n_arms=4, clone=False)
    options = {"steps": 20_000, "n_arms": 8, "clone": False, "curve_points": 1}
    agents = {
        "curriculum": train("BradleyTerryDuel", 0, start=first, **options),
        "alone": train("BradleyTerryDuel", 0, **options),
    }
    gain = compare("BradleyTerryDuel", agents, 500, n_arms=8).differences("alone")
    assert gain.interval.item()[1] < 0
