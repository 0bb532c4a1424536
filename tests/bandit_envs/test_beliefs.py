"""What the belief views show, against SciPy and the formulas in the manual."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bandit_envs.core.features import log_ratio
from tests.support import make


def versus(above, below):
    return np.tanh(np.log(np.divide(above, below)) / 8)


def squashed(value, scale):
    return value / (abs(value) + scale)


def after(env, actions):
    """A reader of the last observation's features, and the outcomes."""
    observation, outcomes = env.reset(seed=0)[0], []
    for action in actions:
        observation = env.step(action)[0]
        outcomes.append(env.last_step(observation)[1])
    return lambda name: env.features.read(observation, name), np.array(outcomes)


def near(values, error=1e-5):
    return pytest.approx(values, abs=error)


@settings(derandomize=True, max_examples=50)
@given(st.floats(1e-30, 1e30), st.floats(1e-30, 1e30))
def test_log_ratio_is_the_manuals(above, below):
    assert log_ratio(above, below) == near(versus(above, below), 1e-6)


def test_a_bandits_features_come_from_its_beta_posteriors():
    actions = np.array([0, 0, 0, 1, 0, 1, 0])
    env = make("Bandit", means=[0.9, 0.3, 0.5], prior="beta(2, 1)", horizon=9, observation="belief")
    read, outcomes = after(env, actions)
    pulls, wins = np.bincount(actions, minlength=3), np.bincount(actions, outcomes, 3)
    posterior = stats.beta(2 + wins, 1 + pulls - wins)
    means, variances, leader = posterior.mean(), posterior.var(), posterior.mean().argmax()
    assert read("gap") == near(squashed(means - means[leader], 4 * variances**0.5))
    assert read("doubt") == near(versus(variances, variances[leader]))
    assert read("reach") == near(versus(2, pulls + 3))
    higher = means + variances**0.5
    assert read("widening") == near(squashed(higher * (1 - higher) / (means * (1 - means)) - 1, 1))
    assert read("untried").tolist() == [0, 0, 1]


@pytest.mark.slow
def test_the_evidence_is_the_likelihood_ratio_and_the_balance_is_of_squared_pulls():
    actions = np.array([0] * 9 + [1] * 5 + [2] * 3)
    env = make("BestArm", means=[2, 1.5, 0], family="gaussian", observation="belief")
    read, outcomes = after(env, actions)
    pulls = np.bincount(actions)
    means = np.bincount(actions, outcomes) / pulls
    leads = means == means.max()
    ratios = (means.max() - means) ** 2 / 2 / (1 / pulls + 1 / pulls[leads])
    ratios[leads] = ratios[~leads].min()
    assert read("evidence") == near(squashed(ratios, env.known.threshold.at(17)))
    assert read("excess") == near(squashed(ratios - ratios.min(), 4))
    balance = versus((pulls[~leads] ** 2).sum(), pulls[leads] ** 2)
    assert read("balance") == near(np.where(leads, balance, -balance))


@pytest.mark.slow
@pytest.mark.parametrize("winner", ["borda", "copeland"])
def test_scores_have_the_moments_of_posterior_draws(winner):
    rng = np.random.default_rng(0)
    actions, wins = rng.integers(16, size=150), np.zeros((4, 4))
    env = make("GeneralDuel", n_arms=4, winner=winner, observation="belief")
    _, outcomes = after(env, actions)
    np.add.at(wins, (actions // 4, actions % 4), outcomes)
    np.add.at(wins, (actions % 4, actions // 4), 1 - outcomes)
    chances = rng.beta(3.5 + wins, 3.5 + wins.T, (100_000, 4, 4))
    scores = (chances if winner == "borda" else chances > 0.5).sum(2, where=~np.eye(4, dtype=bool))
    belief = env.state().observer.belief
    assert belief.means == near(scores.mean(0), 0.02)  # Copeland's is an approximation
    assert belief.variances == pytest.approx(scores.var(0), rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["CondorcetDuel", "BestDueler"])
def test_an_arm_that_always_wins_comes_to_lead(name):
    sure = [[0.5, 0.5, 0], [0.5, 0.5, 0], [1, 1, 0.5]]
    read, _ = after(make(name, preferences=sure, observation="belief"), [2, 5] * 20)
    chances = read("chance" if name == "CondorcetDuel" else "belief")
    assert read("leads").tolist() == [0, 0, 1]
    assert chances.sum() == near(1)
    assert chances[2] == read("confidence") > 0.99


@pytest.mark.slow
def test_a_reservoirs_arm_is_set_against_a_new_one_and_the_target():
    read, outcomes = after(make("Reservoir", alpha=0.2, observation="belief"), [0] * 6)
    posterior = stats.beta(1 + outcomes.sum(), 7 - outcomes.sum())
    assert read("odds") == near(versus(posterior.sf(0.8), 0.2))
    assert read("gap") == near(squashed(posterior.mean() - 0.8, posterior.std()))
    read, outcomes = after(make("ReservoirRegret", horizon=262, observation="belief"), [0] * 6)
    target = (2 / 256) ** 0.5  # for a uniform prior
    assert read("failing") == near(versus((7 - outcomes.sum()) / 8, target), 1e-3)
    assert read("time_left") == near(256 / 262)
