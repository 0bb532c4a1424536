"""Prints the numbers of ids and agents through every driver, for another process to compare."""

import json
import sys
import warnings

import gymnasium as gym
import numpy as np

from bandit_agents import compare, make_agent
from bandit_agents.catalog import AGENTS
from bandit_envs import InputError, full_id, make_sb3_vec_env
from tests.support import FAMILIES, RUSSO, make, run_episode

ARMS = {"n_arms": 3, "delta": 0.2, "max_steps": 40}
QUICK = [
    ("Reservoir", {"alpha": 0.4, "beta": 0.2, "prior": "beta(3, 2)"}, ["threshold"]),
    ("CondorcetDuel", {"horizon": 40}, ["ws-w"]),
]
FULL = [
    *[(name, {"alpha": 0.2, "max_steps": 300}, None) for name in ("Reservoir", "ReservoirStreak")],
    ("Reservoir", {"alpha": 0.2, "prior": "triang(1)", "max_steps": 100}, ["random"]),
    ("CondorcetDuel", {"horizon": 150}, None),
    ("CondorcetDuel", {"regret": "top_two", "pairwise": True, "delay_reward": True}, ["random"]),
    ("CondorcetDuel", {"preferences": [[0.5, 1], [0, 0.5]], "regret": "strong"}, ["rcs"]),
    ("BradleyTerryDuel", {"horizon": 60, "regret": "average", "prior": "uniform"}, None),
    ("BestDueler", {"n_arms": 5, "epsilon": 0.3, "delta": 0.2, "max_steps": 300}, None),
    ("BestArm", ARMS, None),
    ("BestArm", ARMS | {"stopping": "agent", "tolerance": 0.1}, ["kl-lucb", "eb-tci", "race"]),
    ("BestDueler", {"strengths": [3, 1, 3], "tolerance": 0.2, "max_steps": 300}, None),
    ("Bandit", {"n_arms": 2, "horizon": 12}, None),
    ("Bandit", {"family": "gaussian", "sigma": [1, 2, 1], "horizon": 12}, ["kl-ucb", "thompson"]),
    ("Bandit", {"instances": "tests.support:opposed_means", "horizon": 5}, ["greedy"]),
    ("ReservoirRegret", {"horizon": 30}, None),
    ("GeneralDuel", {"horizon": 60}, ["ccb", "dts+"]),
    ("FixedBudget", {"budget": 20}, ["sequential-halving", "ucb-e"]),
    ("FixedBudget", {"budget": 20, "top": 2, "loss": "simple_regret"}, ["successive-rejects"]),
    ("BestArm", ARMS | {"top": 2}, ["eb-tci", "kl-lucb"]),
    ("BayesianBestArm", {"means": RUSSO, "budget": 20}, None),
    *[
        (name, ARMS | {"family": family}, agents)
        for family in FAMILIES[1:]
        for name, agents in [("BestArm", ["ttts", "kl-lucb"]), ("BayesianBestArm", ["eb-tci"])]
    ],
]


def agents_for(env, names):
    for name in names or AGENTS:
        options = {"thresholds": [3, 8]} if name == "threshold" else {}
        try:
            yield name, make_agent(name, env, 0, **options)
        except InputError:
            assert names is None  # it plays another problem


def batch_rewards(envs, agent, observations):
    state, rewards = None, []
    for _ in range(12):
        actions, state = agent.predict(observations, state)
        observations, reward = envs.step(actions)[:2]
        rewards.append(reward.tolist())
    return rewards


def numbers(is_full, is_used=False):
    found = {}
    for name, settings, names in FULL if is_full else QUICK:
        env, label = make(name, **settings), f"{name} {settings}"
        for agent_name, agent in agents_for(env, names):
            if is_used:
                run_episode(env, agent, seed=1)
            episodes = compare(env, [agent], 3, progress=False).episodes
            found[f"{label} compare {agent_name}"] = [
                episodes.cost.tolist(),
                episodes.steps.tolist(),
            ]
        *steps, info = run_episode(env, agent, seed=1)
        found[f"{label} env"] = steps, {key: np.asarray(info[key]).tolist() for key in info}
        found[f"{label} observation"] = [env.reset(seed=2)[0].tolist(), env.step(1)[0].tolist()]
        envs = gym.make_vec(full_id(name), 3, **settings)
        found[f"{label} vector"] = batch_rewards(envs, agent, envs.reset(seed=1)[0])
        if is_full:
            envs = make_sb3_vec_env(name, 3, seed=1, **settings)
            found[f"{label} sb3"] = batch_rewards(envs, agent, envs.reset())
    return found


def narrow_default_integers():
    """Make NumPy's constructors give 32-bit integers unasked, as NumPy 1 does on Windows."""

    def narrowed(function, dtype_place):
        def construct(*args, **options):
            result = function(*args, **options)
            asked = options.get("dtype", args[dtype_place] if len(args) > dtype_place else None)
            is_ours = sys._getframe(1).f_globals.get("__name__", "").startswith("bandit_")
            is_typed = any(isinstance(arg, np.ndarray | np.generic) for arg in args)
            is_default = asked is int or (asked is None and not is_typed)
            if is_ours and is_default and result.dtype == np.int64:
                fits = np.all(abs(result) < 2**31)  # otherwise NumPy takes 64 bits there too
                return result.astype(np.int32) if fits or asked is int else result
            return result

        return construct

    places = {"arange": 3, "array": 1, "asarray": 1, "full": 2, "zeros": 1, "ones": 1, "empty": 1}
    for name, dtype_place in places.items():
        setattr(np, name, narrowed(getattr(np, name), dtype_place))


def main():
    warnings.simplefilter("error", RuntimeWarning)
    if "narrow" in sys.argv:
        narrow_default_integers()
    print(json.dumps(numbers("full" in sys.argv, "used" in sys.argv)))
