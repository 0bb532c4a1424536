import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from bandit_envs import InputError
from bandit_envs.reservoir.belief import belief_for
from tests.support import assert_rate, make


def test_the_default_acceptance_thresholds():
    assert belief_for().accept_at[:7].tolist() == [58, 91, 121, 149, 176, 202, 227]


@given(st.floats(0.01, 0.5), st.floats(1e-6, 0.4), st.floats(0.3, 5), st.floats(0.3, 3))
def test_thresholds_are_where_scipys_posterior_crosses_beta(alpha, beta, a, b):
    needed, failures = belief_for(alpha, beta, stats.beta(a, b)).accept_at, np.arange(1024)
    assert (stats.beta.cdf(1 - alpha, a + needed, b + failures) <= beta * (1 + 1e-7)).all()
    assert (
        (stats.beta.cdf(1 - alpha, a + needed - 1, b + failures) > beta * (1 - 1e-7))
        | (needed == 0)
    ).all()


@pytest.mark.parametrize(
    "prior", [stats.triang(0.6), stats.truncnorm(-2, 2, 0.5, 0.25), stats.uniform(0.3, 0.65)]
)
def test_any_scipy_prior_matches_numerical_integration(prior):
    def chance_bad(successes, failures):
        def density(p):
            return prior.pdf(p) * stats.binom.pmf(successes, successes + failures, p)

        bad, good = (
            integrate.quad(density, *ends, epsabs=0, points=[0.3, 0.6, 0.95])[0]
            for ends in ((0, 0.8), (0.8, 1))
        )
        return bad / (bad + good)

    for failures in (0, 3, 40):
        needed = belief_for(0.2, 0.1, prior).accept_at[failures]
        assert chance_bad(needed, failures) <= 0.1 < chance_bad(needed - 1, failures)


def test_exact_ties_count_as_reached():
    assert belief_for(0.1, 0.729).accept_at[0] == 2
    assert belief_for(0.7, 0.05, "discrete([0.1, 0.3])").accept_at[0] == 3  # 1 - 0.7 > 0.3


def test_features_are_the_posteriors_inside_and_outside_the_table():
    env = make("Reservoir", max_steps=3000)
    for seed in range(6):
        env.reset(seed=seed)
        over = False
        while not over:
            observation, _, *ends, _ = env.step(0)
            over, state = (
                any(ends),
                env.state() if np.isclose(observation[0] * 1e4 % 10, 5, atol=0.2) else None,
            )
            if state:
                law = stats.beta(1 + state.seen.successes, 1 + state.seen.failures)
                expected = [
                    np.log1p(state.seen.successes) / 10,
                    np.log1p(state.seen.failures) / 10,
                    law.mean(),
                    law.sf(0.95),
                ]
                np.testing.assert_allclose(observation[:4], expected, atol=1e-6)
    assert env.features.read(observation, "posterior_mean") == observation[2]


@pytest.mark.parametrize("name", ["Reservoir", "ReservoirStreak"])
def test_an_arm_is_accepted_at_exactly_s_k_even_past_the_table(name):
    env = make(name, alpha=0.5, beta=0.05, prior="discrete([0.49, 0.51])", max_steps=50_000)
    failures = []
    for seed in range(12):
        env.reset(seed=seed)
        while not any((step := env.step(0))[2:4]):
            pass
        state = env.state()
        if step[2]:  # the likelihood ratio first reaches 19 at a lead of 74
            assert state.seen.successes - state.seen.failures == 74
            assert step[4]["cost"] == state.seen.successes + state.seen.failures
            failures.append(state.seen.failures)
    assert max(failures) > 1024


def test_arms_come_from_the_prior_and_streaks_are_geometric():
    env = make("ReservoirStreak", prior="beta(2, 3)", alpha=0.2, max_steps=10**9)
    env.reset(seed=0)
    streaks = []
    while len(streaks) < 50_000:
        observation, reward, terminated, _, _ = env.step(1)
        streaks.append(env.unwrapped.last_step(observation)[1])
        assert -reward == streaks[-1] + (not terminated)
        if terminated:
            env.reset()
    for length in (1, 2, 5):
        assert_rate(np.sum(np.array(streaks) >= length), 50_000, stats.beta(2, 3).moment(length))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        *(({"alpha": value}, "alpha must be") for value in (0, 1, np.nan, "0.1", True)),
        ({"beta": 1.5}, "beta must be"),
        ({"prior": "uniform(0, 0.9)"}, "no arm can ever be accepted"),
        ({"prior": "discrete([0.2, 0.9])"}, "no arm can ever be accepted"),
        ({"prior": "beta(60, 1)"}, "already accepted"),
        ({"prior": "norm"}, r"must lie in \[0, 1\]"),
        ({"prior": "beta(1, 30)"}, "over the limit"),
        ({"alpha": 1e-9}, "over the limit"),
        ({"max_steps": 0}, "max_steps"),
        ({"render_mode": "ascii"}, "render_mode"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, cause):
    with pytest.raises(InputError, match=cause), pytest.MonkeyPatch.context() as patch:  # noqa: PT012
        patch.setattr("gymnasium.logger.warn", lambda *_: None)
        make("Reservoir", **settings)
