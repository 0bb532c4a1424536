"""Tables and functions of instances, a sigma for each arm, and reading the hidden means."""

import copy
import itertools
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cloudpickle
import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from bandit_agents import compare, load_results
from bandit_envs import InputError, full_id, make_sb3_vec_env
from tests.support import assert_near, assert_rate, make, opposed_means, slow

TABLE = [[0.1, 0.9, 0.5], [0.8, 0.2, 0.3], [0.0, 0.4, 1.0]]


def hidden_means(env, episodes, seed=0):
    env.reset(seed=seed)
    means = []
    for _ in range(episodes):
        means.append(tuple(env.unwrapped.hidden_instance()["means"]))
        env.reset()
    return means


@pytest.mark.parametrize(
    "name", ["Bandit", *map(slow, ["BestArm", "BayesianBestArm", "FixedBudget"])]
)
def test_each_row_of_a_table_is_as_likely_and_keeps_its_order(name):
    env = make(name, instances=pd.DataFrame(TABLE, columns=list("abc")))
    counts = pd.Series(hidden_means(env, 300)).value_counts()
    assert sorted(counts.index) == sorted(map(tuple, TABLE))
    assert_rate(counts.to_numpy(), 300, 1 / 3)
    assert env.unwrapped.problem.arms.names == tuple("abc")
    assert len(set(hidden_means(make(name, instances=TABLE, shuffle=True), 300))) == 18


@pytest.mark.slow
def test_compare_shuffles_a_table_only_on_request():
    class First:
        def reset(self, seed=None):
            pass

        def act(self, observation):
            return 0

    settings = {"instances": [[0.9, 0.1], [0.6, 0.5]], "horizon": 1}
    assert compare("Bandit", [First], 50, **settings).summary.mean_cost.item() == 0
    assert compare("Bandit", [First], 50, shuffle=True, **settings).summary.mean_cost.item() > 0


@pytest.mark.slow
def test_a_function_draws_each_episode_alike_through_every_driver(tmp_path):
    settings = {"instances": lambda rng: opposed_means(rng), "horizon": 3}
    env = make("Bandit", **settings)
    means = np.array(hidden_means(env, 2000, seed=4))
    assert len(np.unique(means[:, 0])) == 2000
    assert np.allclose(means.sum(1), 1)
    assert_near(means[:, 0].mean(), 0.5, np.sqrt(1 / 12 / 2000))

    batch, sb3 = (
        gym.make_vec(full_id("Bandit"), 2, **settings),
        make_sb3_vec_env("Bandit", 2, 4, **settings),
    )
    batch.reset(seed=4)
    sb3.reset()
    for instances in (batch.unwrapped.hidden_instances(), sb3.env_method("hidden_instance")):
        assert instances[0]["means"].tolist() == means[0].tolist()
    for twin in (copy.deepcopy(env), cloudpickle.loads(cloudpickle.dumps(env))):
        assert hidden_means(twin, 3, seed=4) == list(map(tuple, means[:3]))

    # Two pulls try both arms, which costs the gap between them.
    settings = {"instances": opposed_means, "horizon": 2}
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for way in ({"workers": 2, "out": tmp_path}, {"out": tmp_path}, {"executor": pool}):
            costs = compare("Bandit", ["greedy"], 2000, 4, **way, **settings).episodes.cost
            assert np.allclose(costs, np.ptp(means, axis=1))
    assert len(load_results(tmp_path).episodes) == 2000
    settings["instances"] = "tests.support:opposed_means"
    assert hidden_means(make("Bandit", **settings), 1, seed=4) == [tuple(means[0])]


@pytest.mark.slow
def test_a_late_fault_in_the_function_is_raised():
    def rarely_wrong(rng):
        return [0.5, 7 if rng.uniform() < 1e-4 else 0.2]

    with pytest.raises(InputError, match="arm 1 has 7"):
        compare("Bandit", ["greedy"], 10**5, instances=rarely_wrong, horizon=1, workers=2)


@pytest.mark.slow
def test_min_gap_passes_over_close_instances():
    for instances in (opposed_means, [[0.5, 0.5], [0.45, 0.5], [0.1, 0.9]]):
        means = hidden_means(make("BestArm", instances=instances, min_gap=0.3), 100)
        assert np.ptp(means, axis=1).min() >= 0.3
    means = np.sort(hidden_means(make("BestArm", n_arms=6, top=3, min_gap=0.2), 100))
    assert (means[:, 3] - means[:, 2]).min() >= 0.2 > (means[:, 5] - means[:, 4]).min()


@pytest.mark.slow
def test_each_arm_keeps_its_noise_through_a_shuffle():
    sigma, means = [1, 5, 1, 0.1, 1], [10, 20, 30, 40, 50]
    env = make("Bandit", means=means, family="gaussian", sigma=sigma, shuffle=True, horizon=10**4)
    counts = pd.Series(hidden_means(env, 600)).value_counts()
    orders = [(a, 20, b, 40, c) for a, b, c in itertools.permutations([10, 30, 50])]
    assert sorted(counts.index) == orders
    assert_rate(counts.to_numpy(), 600, 1 / 6)
    steps = [env.step(pull % 5) for pull in range(10**4)]
    rewards = np.reshape([step[1] for step in steps], (-1, 5))
    assert_near(rewards.std(0) / sigma, 1, 1 / np.sqrt(2 * 2000))
    assert np.allclose(env.unwrapped.features.read(steps[-1][0], "noise"), np.divide(sigma, 5))


GAUSSIAN = {"family": "gaussian"}


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("Bandit", {"instances": TABLE, "means": TABLE[0]}, "means cannot be set with instances"),
        ("Bandit", {"instances": TABLE, "n_arms": 4}, "n_arms is 4"),
        ("Bandit", {"instances": TABLE[0]}, "must be a table"),
        ("Bandit", {"instances": [[0.1, 0.2], [0.3]]}, "must be a table"),
        ("Bandit", {"instances": np.zeros((0, 3))}, "no rows"),
        ("Bandit", {"instances": [[0, 1], [0.5, np.nan]]}, "row 1 of instances.*arm 1 has nan"),
        ("Bandit", {"instances": "means.csv"}, "a table, a function"),
        ("Bandit", {"instances": lambda: [0, 1]}, "take one argument"),
        ("Bandit", {"instances": lambda rng: 0.5}, "must be a list"),
        ("Bandit", {"instances": lambda rng: rng.random(rng.integers(2, 9))}, "means for . arms"),
        (
            "Bandit",
            {"instances": lambda _: np.random.default_rng().random(3)},
            "from the generator",
        ),
        ("Bandit", {"instances": TABLE, "prior": "triang(0.5)"}, "conjugate with instances"),
        ("BestArm", {"instances": [[0.1, 0.9], [0.5, 0.5]]}, r"begins \[0.5, 0.5\].*tie for best"),
        ("BestArm", {"instances": TABLE, "min_gap": 0.7}, "None of 3 instances"),
        ("Bandit", {"sigma": [1, 2]}, "only for gaussian"),
        ("Bandit", GAUSSIAN | {"sigma": [1, 2], "n_arms": 3}, "2 values for 3 arms"),
        ("Bandit", GAUSSIAN | {"sigma": [1, 0]}, "sigma must be"),
        ("Bandit", GAUSSIAN | {"sigma": [1, 1e9]}, "within a factor"),
        (
            "Bandit",
            GAUSSIAN | {"sigma": pd.Series([1, 2], ["b", "a"]), "arm_names": ["a", "b"]},
            "labels",
        ),
    ],
)
def test_bad_instances_are_refused(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        make(name, **settings)
