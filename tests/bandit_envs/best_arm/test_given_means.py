"""With given means and no prior, the origin and the unit of measurement do not matter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_agents import compare
from bandit_agents.catalog import agent_names
from tests.support import assert_cost, assert_keeps_delta, assert_near, make, slow

#: Two descriptions of one instance. Outcomes are rounded to float32, and so differ slightly.
TWINS = {
    "gaussian": ({"means": [0, 1, 2]}, {"means": [500, 510, 520], "sigma": 10}),
    "exponential": ({"means": [1, 2, 4]}, {"means": [1000, 2000, 4000]}),
}


def features(name, **settings):
    """Of a fixed run of pulls. The last place is left out: it holds the outcome as it is."""
    env = make(name, delta=1e-30, **settings)
    env.reset(seed=0)
    return [env.step(arm)[0][:-1] for arm in (0, 0, 2, 1, 1, 2, 0, 2, 2, 1)]


@pytest.mark.parametrize("name", ["BestArm", slow("BayesianBestArm")])
@given(origin=st.floats(-1000, 1000), unit=st.floats(-9, 9).map(lambda power: 10**power))
def test_gaussian_features_depend_on_neither_origin_nor_unit(name, origin, unit):
    means = unit * (origin + np.array([0, 1, 2]))
    moved = features(name, family="gaussian", means=means, sigma=unit)
    np.testing.assert_allclose(moved, features(name, family="gaussian", means=[0, 1, 2]), atol=3e-4)


@pytest.mark.parametrize("name", [slow("BestArm"), slow("BayesianBestArm")])
@given(unit=st.floats(-12, 12).map(lambda power: 10**power))
def test_exponential_features_do_not_depend_on_the_unit(name, unit):
    scaled = features(name, family="exponential", means=[unit, 2 * unit, 4 * unit])
    np.testing.assert_allclose(
        scaled, features(name, family="exponential", means=[1, 2, 4]), atol=1e-5
    )


@pytest.mark.parametrize(
    ("name", "family", "agents"),
    [
        ("BestArm", "gaussian", ["round-robin"]),
        *(
            slow(name, family, [agent for agent in agent_names(name) if agent != "race"])
            for name in ("BestArm", "BayesianBestArm")
            for family in TWINS
        ),
    ],
)
def test_twin_instances_cost_the_same_episode_by_episode(name, family, agents):
    if name == "BestArm":  # it would hardly ever pull the other arms enough
        agents = [agent for agent in agents if agent != "thompson"]
    plain, moved = (
        compare(name, agents, 200, family=family, **instance).episodes for instance in TWINS[family]
    )
    assert not plain.truncated.any()
    assert (plain.cost == moved.cost).mean() > 0.99


@pytest.mark.parametrize(
    ("family", "means"),
    [
        ("gaussian", [10, 11, 12]),
        ("gaussian", [999_990, 999_991, -999_990]),
        ("poisson", [100, 104, 108]),
        ("exponential", [1000, 1500, 2200]),
    ],
)
@pytest.mark.slow
def test_far_means_are_told_apart_about_as_surely_as_claimed(family, means):
    row = compare("BayesianBestArm", ["ttts"], 1000, family=family, means=means).summary.iloc[0]
    assert_keeps_delta(row, 0.05, 1000)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "means"),
    [
        ("gaussian", [100, 101, 102]),
        ("poisson", [95, 100, 110]),
        ("exponential", [500, 1000, 2000]),
    ],
)
def test_the_default_line_up_finishes_on_far_means(family, means):
    summary = compare("BestArm", episodes=200, family=family, means=means).summary
    assert not summary.truncated.any()
    assert summary.mean_cost["ttts"] < summary.mean_cost["round-robin"]


@pytest.mark.parametrize("family", ["gaussian", "poisson", "exponential"])
@pytest.mark.slow
def test_the_posterior_is_that_of_jeffreyss_prior(family):
    env = make("BayesianBestArm", family=family, means=[100, 100.5, 101], delta=1e-30)
    env.reset(seed=1)
    totals, counts = np.zeros(3), np.zeros(3)
    for arm in (0, 1, 1, 2, 2, 2, 0):
        observation = env.step(arm)[0]
        totals[arm] += env.unwrapped.last_step(observation)[1]
        counts[arm] += 1
        chances = env.features.read(observation, "p_best")
        assert counts.all() or chances.tolist() == [np.float32(1 / 3)] * 3
    laws = {
        "gaussian": stats.norm(totals / counts, counts**-0.5),
        "poisson": stats.gamma(totals + 0.5, scale=1 / counts),
        "exponential": stats.invgamma(counts, scale=totals),
    }[family]
    best = laws.rvs((200_000, 3), random_state=0).argmax(1)
    assert_near(chances, np.bincount(best) / 200_000, 0.5 / 200_000**0.5)


@pytest.mark.slow
def test_the_first_observation_and_the_spaces_betray_nothing():
    near, far = (make("BayesianBestArm", family="gaussian", means=m) for m in ([0, 1], [907, 900]))
    assert near.observation_space == far.observation_space
    assert near.reset()[0].tolist() == far.reset()[0].tolist()
    assert near.known.settings == far.known.settings
    assert near.step(0)[0][:-1].tolist() == far.step(0)[0][:-1].tolist()


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.slow
def test_arms_with_no_posterior_yet_can_be_drawn(mode):
    env = make("BayesianBestArm", family="gaussian", means=[500, 510], sigma=10, render_mode=mode)
    env.reset(seed=0)
    frames = [env.render()]
    env.step(0)
    frames.append(env.render())
    assert not np.array_equal(*frames)
    if mode == "ansi":
        assert f"{env.state().outcome:.4g}" in frames[1]
        assert "nan" not in frames[1]


@pytest.mark.slow
def test_the_gaussian_threshold_gives_the_known_pulls():
    means = [0, 0.25, 0.5, 0.75, 1]
    assert_cost(
        compare("BestArm", ["eb-tci"], 2000, family="gaussian", means=means).summary.iloc[0],
        2458,
        39,
    )
