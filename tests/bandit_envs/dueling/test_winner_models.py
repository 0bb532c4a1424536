"""The posteriors behind condorcet-bayes, run as plain Python against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from bandit_envs.core.problem import NOBODY
from bandit_envs.dueling.winner_models import (
    MARGIN_WEIGHTS,
    MARGINS,
    PairModel,
    StrengthModel,
    WinnerBelief,
)

ARMS = 4
PAIRS = list(itertools.combinations(range(ARMS), 2))
CHANCES = np.concatenate([0.5 + MARGINS, 0.5 - MARGINS])


def runs(most):
    counts = st.integers(0, most).map(float)
    pairs = st.sampled_from(list(itertools.permutations(range(ARMS), 2)))
    return st.lists(st.tuples(pairs, counts, counts), max_size=12)


def told(cls, history, n=ARMS):
    model, wins = cls(n), np.zeros((n, n))
    model.clear()
    for (arm, rival), won, lost in history:
        model.add(arm, rival, won, lost)
        wins[arm, rival] += won
        wins[rival, arm] += lost
    return model, wins


def pair_posterior(wins, arm, rival, favourite):
    """The weight of each of `CHANCES` for the arm, with the favourite given or else open."""
    ahead = {arm: 1.0, rival: 0.0, None: 0.5}[favourite]
    prior = np.concatenate([ahead * MARGIN_WEIGHTS, (1 - ahead) * MARGIN_WEIGHTS])
    return prior * (2 * CHANCES) ** wins[arm, rival] * (2 - 2 * CHANCES) ** wins[rival, arm]


def likelihood(wins, planted):
    """Of all duels, if each planted arm is the favourite against every arm that is not."""
    total = 1.0
    for pair in PAIRS:
        among = [arm for arm in pair if arm in planted]
        total *= pair_posterior(wins, *pair, among[0] if len(among) == 1 else None).sum()
    return total


def test_the_prior_on_margins_sums_to_one():
    assert MARGIN_WEIGHTS.sum() == pytest.approx(1)


@given(runs(12))
def test_the_pair_model_is_bayes_rule_over_the_winners(history):
    model, wins = told(PairModel, history)
    likelihoods = np.array([likelihood(wins, [arm]) for arm in range(ARMS)])
    assert model.weigh(NOBODY) == pytest.approx(np.log(likelihoods.mean()), abs=1e-7)
    np.testing.assert_allclose(model.chances, likelihoods / likelihoods.sum(), 1e-7)


@given(runs(12), st.integers(0, ARMS - 1))
def test_and_over_the_partners_of_a_placed_arm(history, placed):
    model, wins = told(PairModel, history)
    model.weigh(placed)
    likelihoods = np.array([likelihood(wins, [arm, placed]) for arm in range(ARMS)])
    likelihoods[placed] = 0
    np.testing.assert_allclose(model.chances, likelihoods / likelihoods.sum(), 1e-7, 1e-100)


@given(runs(12))
def test_rises_and_falls_are_what_a_winner_would_do_to_the_prediction(history):
    model, wins = told(PairModel, history)
    for arm, rival in itertools.permutations(range(ARMS), 2):
        if_ahead, as_it_is, if_behind = (
            np.average(CHANCES, weights=pair_posterior(wins, arm, rival, favourite))
            for favourite in (arm, None, rival)
        )
        assert model.rises[arm, rival] == pytest.approx(if_ahead - as_it_is, abs=1e-7)
        assert model.falls[arm, rival] == pytest.approx(as_it_is - if_behind, abs=1e-7)


def test_beating_many_arms_does_not_rule_out_an_untried_one():
    model, _ = told(PairModel, [((0, rival), 40.0, 0.0) for rival in range(1, 29)], n=30)
    model.weigh(NOBODY)
    assert model.chances[29] == pytest.approx(2.0**-28, rel=1e-3)
    assert model.sceptical_chances[29] == pytest.approx(1 / (2 + 28 * np.log(2)), rel=1e-3)


@given(runs(6))
def test_newton_steps_reach_the_likeliest_strengths(history):
    model, wins = told(StrengthModel, history)
    for arm in list(range(ARMS)) * 150:
        model.refit(arm)

    def loss(logs):
        duels = (wins * special.log_expit(logs[:, None] - logs)).sum()
        return -duels - (logs - np.exp(logs)).sum()

    np.testing.assert_allclose(
        np.log(model.strengths), optimize.minimize(loss, np.zeros(ARMS)).x, atol=0.01
    )


@pytest.mark.parametrize(("won", "lost"), [(1, 0), (3, 1), (12, 8), (6, 0), (60, 40), (530, 470)])
def test_two_strengths_have_about_the_exact_beta_posterior(won, lost):
    outcomes = np.random.default_rng(0).permutation([1.0] * won + [0.0] * lost)
    model, _ = told(StrengthModel, [((0, 1), each, 1 - each) for each in outcomes], n=2)
    model.weigh(0, NOBODY)
    assert 0.5 < model.chances[1] / stats.beta.cdf(0.5, won + 1, lost + 1) < 2
    exact_evidence = (won + lost) * np.log(2) + special.betaln(won + 1, lost + 1)
    assert model.evidence == pytest.approx(exact_evidence, abs=0.5)


@given(runs(10**9), st.integers(0, ARMS - 1), st.booleans())
def test_chances_stay_a_distribution_whatever_the_results(history, guess, has_placed):
    belief, _ = told(WinnerBelief, history)
    placed = (guess + 1) % ARMS if has_placed else NOBODY
    assert belief.likeliest(guess, placed) != placed
    assert belief.chances.min() >= 0
    assert belief.chances.sum() == pytest.approx(1)
