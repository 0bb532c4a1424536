import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_agents import compare, exact_plays, make_agent, solve_reservoir
from bandit_envs import InputError
from bandit_envs.core.distributions import truncated_beta
from tests.support import assert_cost, assert_keeps_delta, assert_rate, make, slow

ENV = make("Reservoir")
PRIORS = [
    {"alpha": 0.45, "prior": "discrete([0.4, 0.6], [0.9, 0.1])"},
    {"prior": "beta(0.5, 0.5)"},
    {"alpha": 0.2723, "prior": "truncated_beta(1, 2, high=0.95)"},
    {"alpha": 0.2, "prior": stats.triang(0.7)},
    {"prior": stats.bernoulli(0.1)},
]


def value(thresholds, env=ENV):
    return make_agent("threshold", env, thresholds=thresholds).expected_plays


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n-failure", [274.1290, 245.9787, 238.3847, 235.3494, 233.9717]),
        ("improved-n-failure", [274.1290, 246.0941, 238.3873, 235.4890, 234.2811]),
        ("lookahead", [232.8489, 233.6094, 233.3623, 232.9254, 232.7232]),
        ("one-chance", [246.0941]),
    ],
)
def test_the_thesis_tables(name, values):
    assert [make_agent(name, ENV, n=n).expected_plays for n in range(len(values))] == pytest.approx(
        values, abs=6e-5
    )


def test_the_known_thresholds():
    assert [make_agent("n-failure", ENV, n=n).thresholds for n in (2, 3, 4)] == [
        (23, 55),
        (22, 51, 83),
        (21, 50, 79, 111),
    ]
    assert make_agent("improved-n-failure", ENV).thresholds == (23, 54, 83, 111)
    assert make_agent("optimal", ENV).thresholds[:8] == (21, 48, 75, 102, 128, 153, 178, 203)
    assert value([]) == pytest.approx(59 * sum(1 / n for n in range(1, 59)), rel=1e-12)


@pytest.mark.parametrize(
    ("settings", "optimum"),
    [
        ({}, 232.386030),
        ({"alpha": 0.01}, 1501.957816),
        (PRIORS[1], 75.887142),
        (PRIORS[0], 178.115088),
        ({"prior": "beta(60, 1)"}, 0),
        (PRIORS[4], 10),
    ],
)
def test_the_bounds_meet_at_the_optimum(settings, optimum):
    solved = solve_reservoir(**settings)
    assert solved.is_exact
    assert (solved.lower, solved.upper) == pytest.approx((optimum, optimum), abs=2e-6)


@pytest.mark.parametrize(
    ("b", "alpha", "beta", "lookahead", "optimal"),
    [
        (1, 0.107, 0.05, 330.59, 329.9296),
        (1, 0.1431, 0.1, 111.93, 111.9040),
        (2, 0.2723, 0.05, 120.52, 119.7241),
        (2, 0.2723, 0.1, 95.54, 95.0505),
    ],
)
def test_table_3_4(b, alpha, beta, lookahead, optimal):
    env = make("Reservoir", alpha=alpha, beta=beta, prior=truncated_beta(1, b, high=0.95))
    assert make_agent("lookahead", env).expected_plays == pytest.approx(lookahead, abs=0.006)
    assert make_agent("optimal", env).expected_plays == pytest.approx(optimal, abs=6e-5)


@pytest.mark.slow
def test_a_hard_prior_gets_bounds_and_no_claim():
    solved = solve_reservoir(prior="beta(2, 5)")
    assert not solved.is_exact
    assert solved.lower < 1e6 < solved.upper


def by_enumeration(thresholds, means, weights, accept_at):
    """Each kind of arm's plays and chance of acceptance, over its own paths."""

    def follow(mean, successes, failures):
        if successes >= accept_at[failures]:
            return np.array([0.0, 1.0])
        total = np.array([1.0, 0.0]) + mean * follow(mean, successes + 1, failures)
        keeps = failures < len(thresholds) and successes >= thresholds[failures]
        return total + (1 - mean) * follow(mean, successes, failures + 1) if keeps else total

    plays, chance = sum(
        weight * follow(mean, 0, 0) for mean, weight in zip(means, weights, strict=True)
    )
    return plays / chance


def test_values_and_the_best_policy_match_exhaustive_search():
    means, weights = [0.3, 0.6, 0.9], [0.5, 0.3, 0.2]
    env = make("Reservoir", alpha=0.15, beta=0.1, prior=["discrete", means, weights])
    accept_at = env.problem.belief.accept_at
    policies = list(itertools.product(range(accept_at[1] + 1), range(accept_at[2] + 1)))
    values = [by_enumeration(policy, means, weights, accept_at) for policy in policies]
    assert [value(policy, env) for policy in policies] == pytest.approx(values, rel=1e-10)
    assert make_agent("n-failure", env, n=2).expected_plays == pytest.approx(min(values), rel=1e-10)


@given(st.lists(st.integers(0, 90), min_size=1, max_size=4).map(sorted), st.data())
def test_lemma_16_the_value_is_unimodal_in_each_threshold(thresholds, data):
    place = data.draw(st.integers(0, len(thresholds) - 1))
    padded = [0, *thresholds, 91]
    values = [
        value([*thresholds[:place], m, *thresholds[place + 1 :]])
        for m in range(padded[place], padded[place + 2])
    ]
    changes = np.diff(values)
    signs = np.sign(changes[abs(changes) > 1e-9])
    assert (np.diff(signs) >= 0).all()


@given(
    st.floats(0.05, 0.4),
    st.floats(0.01, 0.3),
    st.floats(0.5, 2),
    st.floats(0.8, 2),
    st.integers(0, 3),
)
@pytest.mark.slow
def test_lemma_20_looking_ahead_never_hurts(alpha, beta, a, b, n):
    env = make("Reservoir", alpha=alpha, beta=beta / 2, prior=stats.beta(a, b))
    plays = [
        make_agent(name, env, n=n).expected_plays
        for name in ("improved-n-failure", "n-failure", "one-chance", "lookahead")
    ]
    assert (np.diff([*plays, make_agent("optimal", env).expected_plays]) <= 1e-8 * plays[0]).all()


@pytest.mark.parametrize("name", ["Reservoir", slow("ReservoirStreak")])
@pytest.mark.parametrize("settings", [{}, *map(slow, PRIORS)])
@pytest.mark.parametrize("episodes", [20_000, slow(400_000)])
def test_simulation_agrees_with_every_exact_value(name, settings, episodes):
    summary = compare(name, episodes=episodes, **settings).summary
    assert len(summary) >= 6
    for _, row in summary.drop("learned").iterrows():  # it has no exact value
        assert_cost(row, row.exact)
        assert_keeps_delta(row, 0.05, episodes)


def test_an_accepted_arm_is_good_as_often_as_its_posterior_says():
    row = compare(ENV, ["zero-failure"], 100_000).summary.iloc[0]
    assert_rate(row.accuracy * 100_000, 100_000, 1 - 0.95**59)


@pytest.mark.parametrize("allowed", [3, 200])
def test_arms_that_never_succeed_only_add_their_plays(allowed):
    # Each arm with the mean 0 is played until it is dropped. Others are accepted at a lead of 8.
    env = make("Reservoir", alpha=0.45, prior="discrete([0, 0.4, 0.6], [0.5, 0.25, 0.25])")
    without = make("Reservoir", alpha=0.45, prior="discrete([0.4, 0.6])")
    thresholds = [0] * allowed
    accepted = np.mean([chance_of_lead(mean, 8, allowed) for mean in (0.4, 0.6)])
    expected = value(thresholds, without) + (allowed + 1) / accepted
    assert value(thresholds, env) == pytest.approx(expected, rel=1e-9)


def chance_of_lead(mean, lead, allowed):
    """That successes lead failures by so many before more are seen than allowed (ballot theorem)."""
    failures = np.arange(allowed + 1)
    plays = lead + 2 * failures
    return np.sum(lead / plays * stats.binom.pmf(failures, plays, 1 - mean))


def test_only_a_policy_on_the_summary_has_an_exact_value():
    with pytest.raises(InputError, match="reads the summary"):
        exact_plays(object(), make("Reservoir", observation="raw"))
