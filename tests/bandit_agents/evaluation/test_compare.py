"""The promises of a comparison."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bandit_agents import Agent, BeatTheWinner, compare, make_agent, sweep
from bandit_envs import InputError
from tests.support import NAMES, RUSSO, assert_cost, assert_near, make, mostly_slow, run_episode


class Stubborn:
    def reset(self, seed=None):
        pass

    def act(self, observation):
        return 0


class GlobalDice:
    def reset(self, seed=None):
        np.random.seed(seed)  # noqa: NPY002

    def act(self, observation):
        return np.random.randint(25)  # noqa: NPY002


class OutOfRange(Agent):
    def choose(self):
        return self.n_actions


def same_numbers(first, second):
    for table in ("episodes", "curves", "summary"):
        pd.testing.assert_frame_equal(
            getattr(first, table), getattr(second, table), check_exact=True
        )


def test_workers_executors_and_run_length_never_change_a_number():
    env, agents = (
        make("CondorcetDuel", regret="average", horizon=60),
        {"a": "mbtw", "b": "ws-s", "c": GlobalDice()},
    )
    alone = compare(env, agents, 90, workers=1)
    same_numbers(alone, compare(env, agents, 90, workers=3))
    for executor in (
        ThreadPoolExecutor(4),
        ProcessPoolExecutor(2, multiprocessing.get_context("fork")),
    ):
        with executor:
            same_numbers(alone, compare(env, agents, 90, executor=executor))
    fewer = compare(env, dict(reversed(agents.items())), 17).episodes.set_index(
        ["agent", "episode"]
    )
    assert fewer.equals(alone.episodes.set_index(["agent", "episode"]).loc[fewer.index])
    assert not compare(env, agents, 90, seed=1).episodes.equals(alone.episodes)


@pytest.mark.parametrize(
    ("name", "agent", "settings"),
    [("CondorcetDuel", "mbtw", {}), ("BestArm", "eb-tci", {"means": [0.1, 0.8, 0.3]})],
)
def test_stepping_through_a_wrapper_gives_the_compiled_loops_numbers(name, agent, settings):
    direct, wrapped = (
        compare(env, [agent], 40)
        for env in (make(name, **settings), gym.Wrapper(make(name, **settings)))
    )
    same_numbers(direct, wrapped)
    assert name != "BestArm" or direct.shares.equals(wrapped.shares)


def test_wrappers_limits_and_overridden_acts_are_honoured():
    env = make(
        "CondorcetDuel", regret="strong", preferences=[[0.5, 0.9], [0.1, 0.5]], shuffle=False
    )
    forced = gym.wrappers.TransformAction(env, lambda action: 0, env.action_space)
    assert compare(forced, ["random"], 5).summary.mean_cost.item() == 0

    class Lazy(BeatTheWinner):
        def act(self, observation):
            return 0

    assert compare(env, [Lazy(env), "btw"], 5).summary.mean_cost.to_dict() == {
        "Lazy": 0,
        "btw": 200,
    }
    assert Lazy(env).predict(np.zeros((3, env.features.size)))[0].tolist() == [0, 0, 0]
    for limited in (gym.wrappers.TimeLimit(env, 30), gym.Wrapper(gym.wrappers.TimeLimit(env, 30))):
        results = compare(limited, ["btw"], 5)
        assert results.summary[["mean_cost", "truncated", "is_lower_bound"]].iloc[0].tolist() == [
            30,
            1,
            True,
        ]
        assert results.curves.step.max() == 30
    assert (
        compare(gym.wrappers.TransformReward(env, abs), ["btw"], 5).summary.mean_cost.item() == 200
    )


def test_given_arms_are_shuffled_unless_that_is_turned_off():
    settings = {"strengths": [9, 1, 1.5, 2]}
    env = make("BradleyTerryDuel", **settings)
    assert_cost(compare(env, [Stubborn()], 400).summary.iloc[0], 150)
    assert compare(env, [Stubborn], 20, shuffle=False).summary.mean_cost.item() == 0
    assert (
        compare(
            make("BradleyTerryDuel", shuffle=False, **settings), Stubborn(), 20
        ).summary.mean_cost.item()
        == 0
    )
    assert sum(run_episode(env, Stubborn(), 0)[1]) == 0


def test_cut_off_episodes_are_never_passed_off_as_finished():
    summary = compare("Reservoir", ["random", "optimal"], 50, max_steps=300).summary
    assert summary.truncated["random"] == 1
    assert 0 < summary.truncated["optimal"] < 1
    assert summary.is_lower_bound.all()
    assert summary[["exact", "gap"]].isna().all(axis=None)


def test_curves_match_regret_summed_by_hand_and_stay_small():
    env = make("CondorcetDuel", regret="average", horizon=333)
    agent, curve = make_agent("ws-w", env), compare(env, ["ws-w"], 30, seed=4).curves
    regrets = -np.cumsum(
        [run_episode(env, agent, None if episode else 4)[1] for episode in range(30)], 1
    )[:, curve.step - 1]
    np.testing.assert_allclose(
        curve[["mean_cost", "std_error"]].T, [regrets.mean(0), stats.sem(regrets)], 1e-7
    )
    long = compare(env.spec.id, ["ws-w"], 2, horizon=10**7).curves
    assert len(long) <= 64
    assert long.step.iloc[-1] == 10**7


def test_shares_follow_the_users_names_through_the_shuffle():
    results = compare("BestArm", ["ttts"], 200, means=pd.Series(RUSSO[::-1], list("abcde")))
    assert results.shares.index.tolist() == list("abcde")
    assert_near(results.shares.ttts["a"], 0.5, 0.004)
    assert results.shares.ttts.is_monotonic_decreasing
    assert "lower_bound" not in compare("BestArm", ["ttts"], 2).facts


@pytest.mark.parametrize("name", mostly_slow(NAMES, "CondorcetDuel"))
def test_the_default_line_up_finishes_and_plots(name):
    results = (
        compare(name, episodes=20) if name != "BayesianBestArm" else compare(name, ["ttts"], 20)
    )
    assert not results.summary.truncated.any()
    figure = results.plot()
    figure.canvas.draw()
    assert len(figure.axes) == 2 + (name.endswith("BestArm") or name == "Bandit")


@pytest.mark.slow
def test_the_asymptotic_bound_is_reported_and_drawn_on_request():
    results = compare("Bandit", ["ucb1"], 40, means=[0, 1], family="gaussian")
    assert "2 ln t" in repr(results)  # the gap over gap^2 / 2
    steps, bound = results.plot("regret", bound=True).axes[0].lines[-1].get_data()
    assert np.allclose(bound, 2 * np.log(steps))
    assert len(results.plot("regret").axes[0].lines) == 1
    with pytest.raises(InputError, match='not on "costs"'):
        results.plot("costs", bound=True)
    with pytest.raises(InputError, match="needs a given instance"):
        compare("Bandit", ["ucb1"], 2).plot(bound=True)


def test_a_sweep_is_one_tidy_table_of_comparisons():
    table = sweep(
        "CondorcetDuel",
        {"n_arms": [3, 6], "regret": ["weak", "strong"]},
        ["btw", "mbtw"],
        50,
        horizon=40,
    )
    assert table.columns[:4].tolist() == ["n_arms", "regret", "agent", "mean_cost"]
    expected = compare("CondorcetDuel", ["mbtw"], 50, n_arms=6, horizon=40).summary.mean_cost.item()
    assert table.set_index(["n_arms", "regret", "agent"]).mean_cost[6, "weak", "mbtw"] == expected
    assert len(table) == 8
    with pytest.raises(InputError, match="at least 2"):
        sweep("CondorcetDuel", {"n_arms": [3, 1]}, ["btw"], 10**8)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"agents": []}, "no agents"),
        ({"agents": [3]}, "not an agent"),
        ({"agents": ["missing.zip"]}, "no model file"),
        ({"agents": ["nowhere:Agent"]}, "Cannot load the agent"),
        ({"agents": [OutOfRange]}, "from 0 to 24, not 25"),
        ({"agents": [BeatTheWinner(make("CondorcetDuel", n_arms=6))]}, "was made for"),
        ({"episodes": 0}, "at least 1"),
        ({"episodes": 10**9}, "over the limit"),
        ({"episodes": 10**6, "horizon": 10**9}, "Run fewer episodes"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
        ({"workers": 2, "executor": ThreadPoolExecutor()}, "together with an executor"),
    ],
)
def test_bad_comparisons_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        compare("CondorcetDuel", **{"agents": ["btw"], "episodes": 3} | arguments)
