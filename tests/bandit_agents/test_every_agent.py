"""What every agent owes its users, on every id that it plays."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

import bandit_agents
from bandit_agents import compare, make_agent
from bandit_agents.catalog import BUILT_IN_AGENTS, agent_names
from bandit_envs import InputError, full_id, make_sb3_vec_env
from tests.support import FAMILIES, NAMES, assert_near, make, run_episode, slow

QUICK = {
    "Bandit": {"n_arms": 2, "horizon": 40},
    "Reservoir": {"alpha": 0.2, "max_steps": 300},
    "ReservoirStreak": {"alpha": 0.2, "max_steps": 300},
    "CondorcetDuel": {"regret": "strong"},
    "BestArm": {"min_gap": 0.3, "max_steps": 500},
    "BayesianBestArm": {"budget": 80},
    "FixedBudget": {"budget": 40},
}


#: One agent for each id is in the fast tier, since every pair has its own code to compile.
FAST = {"Reservoir": "optimal", "CondorcetDuel": "btw", "BestDueler": "grr", "BestArm": "ttts"}


def cases():
    for name in NAMES:
        for agent in agent_names(name):
            if agent == "race" and name == "BestArm":
                continue  # it needs stopping="agent", as below
            spelt = "threshold:thresholds=3,8" if agent == "threshold" else agent
            tier = pytest.param if FAST.get(name) == agent else slow
            yield tier(name, spelt, QUICK.get(name, {}))
            if name.endswith("BestArm"):
                for family in FAMILIES[1:]:
                    yield slow(name, agent, QUICK[name] | {"family": family})
            if name == "Bandit" and agent not in ("gittins", "optimal"):
                for family in FAMILIES[1:]:
                    yield slow(name, agent, QUICK[name] | {"family": family})
            if name == "BestArm":
                yield tier(name, agent, QUICK[name] | {"stopping": "agent", "tolerance": 0.1})
    yield slow("CondorcetDuel", "bt-thompson:sampler=metropolis", {})
    for agent in ("eb-tci", "kl-lucb"):
        yield slow("BestArm", agent, {"top": 2, "stopping": "agent", "max_steps": 3000})
        yield slow("FixedBudget", agent, {"top": 2})
    yield slow("BestArm", "ttts:beta=adaptive", QUICK["BestArm"])
    for more in ({}, {"tolerance": 0.1}, {"family": "gaussian"}, {"family": "poisson"}):
        yield slow("BestArm", "race", QUICK["BestArm"] | {"stopping": "agent"} | more)
    yield slow("BestDueler", "race", {"margin_known": False})
    yield slow("BestDueler", "race", {"strengths": [3, 1, 3], "tolerance": 0.1, "shuffle": True})


@pytest.mark.parametrize(("name", "spelt", "settings"), list(cases()), ids=str)
def test_by_hand_gives_the_compiled_loops_numbers(name, spelt, settings):
    env = make(name, **settings)
    agent = make_agent(spelt, env)
    episodes = compare(env, [spelt], 12, seed=7).episodes
    for episode in episodes.itertuples():
        actions, _, info = run_episode(env, agent, 7 if episode.episode == 0 else None)
        assert (len(actions), info["cost"]) == (episode.steps, episode.cost)
        assert "correct" not in info or info["correct"] == episode.correct


@pytest.mark.parametrize(
    ("name", "spelt"),
    [
        slow("Reservoir", "optimal"),
        ("CondorcetDuel", "dts"),
        slow("BestDueler", "betting"),
        slow("BestArm", "ttts"),
    ],
)
def test_predict_agrees_with_compare_in_every_kind_of_batch(name, spelt):
    row = compare(name, [spelt], 4000).summary.iloc[0]
    expected = row.mean_cost + np.nan_to_num(row.mean_penalty)
    envs = make_sb3_vec_env(name, 64, seed=100)
    mean, spread = evaluate_policy(make_agent(spelt, envs, 0), envs, 2000)
    assert_near(-mean, expected, spread / np.sqrt(2000), spread / np.sqrt(4000))

    envs = gym.make_vec(full_id(name), 500)
    agent, (observations, _) = make_agent(spelt, envs, 0), envs.reset(seed=200)
    costs = [[] for _ in range(500)]
    while min(map(len, costs)) < 2:
        observations, _, terminated, _, infos = envs.step(
            agent.predict(observations, deterministic=True)[0]
        )
        for lane in np.flatnonzero(terminated):
            costs[lane].append(infos["cost"][lane])
    second = np.array([own[1] for own in costs])
    assert_near(second.mean(), row.mean_cost, row.std_error, row.std_error * np.sqrt(8))


def test_a_copy_made_mid_episode_carries_on_alike():
    env = make("CondorcetDuel")
    agent, (observation, _) = make_agent("dts", env, 0), env.reset(seed=0)
    for _ in range(20):
        observation = env.step(agent.act(observation))[0]
    futures = []
    for own_env, own in (
        pickle.loads(pickle.dumps((env, agent))),
        copy.deepcopy((env, agent)),
        (env, agent),
    ):
        futures.append([observation])
        for _ in range(50):
            futures[-1].append(own_env.step(own.predict(futures[-1][-1])[0])[0])
    assert np.array_equal(futures[0], futures[1])
    assert np.array_equal(futures[0], futures[2])


def test_an_env_and_an_agent_with_one_seed_draw_independent_numbers():
    env = make("CondorcetDuel", horizon=1)
    agent = make_agent("btw", env)
    hits = [
        (run := run_episode(env, agent, seed))[0][0] // 5 == run[2]["best_arm"]
        for seed in range(2000)
    ]
    assert_near(np.mean(hits), 0.2, np.sqrt(0.16 / 2000))


def test_every_class_is_importable_by_name():
    assert all(
        issubclass(getattr(bandit_agents, place.partition(":")[2]), bandit_agents.Agent)
        for _, place in BUILT_IN_AGENTS
    )
    assert bandit_agents.NFailure(make("Reservoir"), n=1).thresholds == (25,)


@pytest.mark.parametrize(
    ("spelt", "name", "cause"),
    [
        (
            "btw",
            "Reservoir",
            "BeatTheWinner plays CondorcetDuel, BradleyTerryDuel and GeneralDuel, not Reservoir",
        ),
        (
            "optimal",
            "BestArm",
            "plays Reservoir, ReservoirStreak, ReservoirRegret and Bandit, not BestArm",
        ),
        ("optimall", "Reservoir", "Did you mean 'optimal'"),
        ("n-failure:m=2", "Reservoir", "Unknown option of n-failure 'm'"),
        ("n-failure:n=-1", "Reservoir", "at least 0"),
        ("n-failure:n=9000", "Reservoir", "past the limit"),
        ("threshold", "Reservoir", "needs the option thresholds"),
        ("threshold:thresholds=1.5", "Reservoir", "whole number"),
        ("ttts:beta=2", "BestArm", "beta must be"),
    ],
)
def test_wrong_names_options_and_problems_are_refused(spelt, name, cause):
    with pytest.raises(InputError, match=cause):
        make_agent(spelt, make(name))


def test_changed_observations_and_foreign_envs_are_refused():
    env = make("CondorcetDuel")
    changed = [
        gym.wrappers.NormalizeObservation(env),
        gym.wrappers.FrameStackObservation(env, 2),
        VecNormalize(make_sb3_vec_env("CondorcetDuel", 2)),
        gym.wrappers.vector.NormalizeObservation(gym.make_vec(env.spec.id, 2)),
    ]
    for wrapped in changed:
        with pytest.raises(InputError, match="plain observations"):
            make_agent("btw", wrapped)
    with pytest.raises(InputError, match="not one of the bandit_envs"):
        make_agent("random", gym.make("CartPole-v1"))
    agent, observation = make_agent("btw", env), env.reset(seed=0)[0]
    for wrong in (
        observation[:-1],
        observation + np.float32(0.01),
        observation * np.nan,
        env.reset(),
    ):
        with pytest.raises(InputError, match="bservation"):
            agent.act(wrong)
