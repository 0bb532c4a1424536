"""Odd settings and odd actions. The first test runs this file's others with bounds checking on."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from bandit_agents import make_agent
from bandit_agents.catalog import agent_names
from bandit_envs import InputError
from tests.support import FAMILIES, NAMES, ROOT, make, python, slow


def powers(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


chances = st.one_of(st.floats(0.001, 0.999), powers(-30, -1))
arms = {"n_arms": st.integers(2, 9)}
strengths = {"strengths": st.lists(powers(-200, 200), min_size=2, max_size=6)}
matrices = st.builds(
    lambda n, leads: (
        0.5 + np.triu(np.resize(leads, (n, n)), 1) - np.triu(np.resize(leads, (n, n)), 1).T
    ),
    st.integers(2, 5),
    st.lists(st.sampled_from([0.5, 0.3, 1e-3, 0.1, -0.2, 0]), min_size=1, max_size=7),
)
common = {"pairwise": st.booleans(), "shuffle": st.booleans(), "render_mode": st.just("ansi")}
regrets = common | {
    "regret": st.sampled_from(["weak", "strong", "top_two", "average"]),
    "horizon": st.integers(1, 600),
    "delay_reward": st.booleans(),
}
reservoirs = st.fixed_dictionaries(
    {"alpha": st.floats(0.03, 0.999), "beta": chances.filter(lambda beta: beta > 1e-9)},
    optional={
        "prior": st.sampled_from(
            [
                "beta(0.02, 0.02)",
                "beta(40, 30)",
                "discrete([0, 1])",
                "discrete([0, 0.5, 0.99])",
                "triang(1)",
            ]
        ),
        "max_steps": st.integers(1, 300),
        "render_mode": st.just("ansi"),
    },
)


def one_of(*instances, **optional):
    return st.one_of([st.fixed_dictionaries(instance, optional=optional) for instance in instances])


def arm_problems(family, is_timed=False, **optional):
    ends = {
        "bernoulli": [0, 1, 1e-9],
        "gaussian": [-40, 0, 60],
        "poisson": [0, 1e-6, 900],
        "exponential": [1e-9, 1e6],
    }
    priors = {"bernoulli": "beta", "gaussian": "norm", "poisson": "gamma", "exponential": "gamma"}[
        family
    ]
    second = {"beta": "b", "norm": "scale", "gamma": "scale"}[priors]
    prior = st.builds(f"{priors}({{}}, {second}={{}})".format, powers(-1.5, 3), powers(-1.5, 3))
    means = st.lists(st.sampled_from(ends[family]) | st.floats(0.01, 1), min_size=2, max_size=5)
    fixed = {"family": st.just(family)}
    if not is_timed:
        fixed["max_steps"] = st.integers(1, 300)
        optional["delta"] = chances
    if family == "gaussian":
        optional["sigma"] = st.sampled_from([0.01, [1, 0.001], [3, 0.2, 3]])
    return one_of(
        arms | fixed,
        {"means": means} | fixed,
        {"instances": means.map(lambda row: [row, row[::-1]])} | fixed,
        shuffle=st.booleans(),
        prior=prior,
        render_mode=st.just("ansi"),
        **optional,
    )


def odd_settings(name, family):
    stopping = {"stopping": st.just("agent"), "tolerance": st.sampled_from([0, 0.3])}
    top = st.integers(1, 3)
    loss = st.sampled_from(["error", "simple_regret"])
    return {
        "Bandit": arm_problems(family, True, horizon=st.integers(1, 60)),
        "FixedBudget": arm_problems(family, True, budget=st.integers(2, 60), top=top, loss=loss),
        "ReservoirRegret": reservoirs.map(
            lambda own: {"prior": own.get("prior", "uniform"), "horizon": own.get("max_steps", 1)}
        ),
        "GeneralDuel": one_of(
            arms,
            {"preferences": matrices},
            winner=st.sampled_from(["copeland", "borda"]),
            **{name: values for name, values in regrets.items() if name != "regret"},
        ),
        "Reservoir": reservoirs,
        "ReservoirStreak": reservoirs,
        "CondorcetDuel": one_of(
            arms | {"margin": st.floats(0, 0.5)}, {"preferences": matrices}, **regrets
        ),
        "BradleyTerryDuel": one_of(
            arms, strengths, arms | {"prior": st.just("pareto(0.1)")}, **regrets
        ),
        "BestDueler": one_of(
            arms | {"epsilon": st.floats(0.01, 0.5)},
            strengths,
            {"preferences": matrices},
            delta=chances,
            margin_known=st.booleans(),
            tolerance=st.sampled_from([0, 1e-3, 0.2, 0.499]),
            **common,
        ),
        "BestArm": st.builds(
            lambda own, stops: own | stops,
            arm_problems(family, threshold=st.just("heuristic"), top=top),
            one_of({}, stopping),
        ),
        "BayesianBestArm": arm_problems(family, budget=st.integers(1, 200)),
    }[name]


def cases():
    for name in NAMES:
        pulls_arms = name.endswith("BestArm") or name in ("Bandit", "FixedBudget")
        for family in FAMILIES if pulls_arms else FAMILIES[:1]:
            for agent in agent_names(name):
                if name == "BayesianBestArm" and agent not in ("random", "ttts"):
                    continue  # agents cannot tell the two ids apart
                if name == "FixedBudget" and agent in ("ttps", "ttvs", "track-and-stop"):
                    continue  # they name their answer as the other samplers do
                if agent == "race" and family == "exponential":
                    continue  # it is always refused
                if agent in ("gittins", "optimal") and family != "bernoulli":
                    continue
                is_quick = family == "bernoulli" and agent in (
                    "random",
                    "optimal",
                    "mbtw",
                    "betting",
                )
                yield (pytest.param if is_quick else slow)(name, family, agent)


@pytest.mark.slow
@pytest.mark.skipif(numba.config.BOUNDSCHECK, reason="already in the checking process")
def test_with_bounds_checking_on(request):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        __file__,
        "-k",
        "survive",
        *(["--slow"] if request.config.getoption("--slow") else []),
    ]
    done = subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert " passed" in done.stdout


if numba.config.BOUNDSCHECK:

    @pytest.mark.parametrize(("name", "family", "agent_name"), list(cases()))
    @settings(max_examples=40, report_multiple_bugs=False)
    @given(data=st.data())
    def test_envs_and_agents_survive(name, family, agent_name, data):
        try:
            env = make(name, **data.draw(odd_settings(name, family)))
            agent = make_agent(
                agent_name, env, 0, **{"thresholds": [0, 3, 1]} if agent_name == "threshold" else {}
            )
        except InputError:
            reject()
        # None lets the agent have its way; a number overrules it.
        script = data.draw(
            st.lists(st.none() | st.integers(0, env.action_space.n - 1), min_size=1, max_size=6)
        )
        observation, _ = env.reset(seed=data.draw(st.integers(0, 99)))
        for step in range(300):
            assert observation in env.observation_space
            wanted, forced = agent.act(observation), script[step % len(script)]
            assert wanted in env.action_space
            observation, reward, terminated, truncated, info = env.step(
                wanted if forced is None else forced
            )
            assert np.isfinite(reward)
            assert reward <= 0 or name == "Bandit"
            if terminated or truncated:
                assert observation in env.observation_space
                assert 0 <= info["cost"] < np.inf
                assert agent.act(observation) in env.action_space  # as a batch's autoreset asks
                observation, _ = env.reset()
        if env.render_mode:
            assert "nan" not in env.render().split()

    def test_the_checks_that_they_survive_can_fail():
        env = make("CondorcetDuel")
        env.reset()
        with pytest.raises(IndexError):
            env._step(0, np.empty(3, np.float32))


@pytest.mark.slow
def test_sizes_past_the_limits_are_refused_under_a_cap_on_memory():
    code = """
import resource
import gymnasium as gym
from bandit_agents import compare
from bandit_envs import InputError

compare("CondorcetDuel", ["btw"], 1)
compare("BayesianBestArm", ["random"], 1)
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for attempt in (
    lambda: compare("CondorcetDuel", n_arms=10**6),
    lambda: compare("BestArm", n_arms=10**9),
    lambda: compare("BestArm", means=range(10**10)),
    lambda: compare("CondorcetDuel", horizon=10**18),
    lambda: compare("Reservoir", episodes=10**12),
    lambda: gym.make_vec("bandit_envs/CondorcetDuel-v0", 10**9),
    lambda: gym.make_vec("bandit_envs/BayesianBestArm-v0", 10**6),
    lambda: gym.make("bandit_envs/CondorcetDuel-v0", n_arms=4000, pairwise=True),
):
    try:
        attempt()
    except InputError as error:
        print("over the limit" in str(error))
"""
    assert python(code).stdout.split() == ["True"] * 8
