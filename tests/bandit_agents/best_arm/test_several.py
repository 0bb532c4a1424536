"""Finding the `top` arms, and arms of unequal noise."""

import numpy as np
import pytest
from scipy import optimize

from bandit_agents import compare, make_agent
from bandit_envs import InputError
from bandit_envs.best_arm import KnownArms, complexity
from tests.bandit_envs.best_arm import oracle
from tests.support import assert_keeps_delta, assert_near, make

SEVERAL = ["eb-tci", "kl-lucb", "round-robin"]


def least_evidence(family, totals, counts, top, weights=1):
    """Z, by every pair of a leading arm and another."""
    if counts.min() == 0:
        return 0
    means, masses = totals / counts, counts * weights
    order = np.argsort(-means)
    pairs = [[ahead, behind] for ahead in order[:top] for behind in order[top:]]
    return min(oracle.evidence(family, means[pair], masses[pair]).min() for pair in pairs)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "sigma"), [("bernoulli", None), ("gaussian", [0.3, 1, 0.2, 0.5, 0.1])]
)
@pytest.mark.parametrize("top", [1, 2, 3])
def test_the_test_stops_exactly_when_every_pair_passes(family, sigma, top):
    means = [0.1, 0.9, 0.3, 0.7, 0.5]
    env = make("BestArm", means=means, family=family, sigma=sigma, top=top, delta=0.2)
    weights, rng = 1 / np.square(sigma or 1), np.random.default_rng(top)
    totals, counts, over = np.zeros(5), np.zeros(5), False
    threshold = env.unwrapped.known.threshold.at
    if family == "bernoulli":
        assert threshold(50) == pytest.approx(np.log(2 * 50 * top * (5 - top) / 0.2))
    env.reset(seed=top)
    while not over:
        observation, _, over, _, info = env.step(arm := rng.integers(5))
        totals[arm] += env.unwrapped.last_step(observation)[1]
        counts[arm] += 1
        assert over == (
            least_evidence(family, totals, counts, top, weights) > threshold(counts.sum())
        )
    answer = np.atleast_1d(info["answers" if top > 1 else "answer"])
    assert answer.tolist() == np.argsort(-totals / counts)[:top].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"means": [0.4, 0.4, 0.4, 0.6, 0.6, 0.6], "top": 3},
        {"means": [0.4, 0.4, 0.4, 0.6, 0.6, 0.6], "top": 3, "stopping": "agent"},
        {"means": [0.3, 0.45, 0.5, 0.5, 0.7], "top": 2, "stopping": "agent", "tolerance": 0.15},
        {"n_arms": 6, "top": 5, "family": "poisson", "min_gap": 0.2},
        {"means": [0, 0, 0.5, 0.5], "top": 2, "family": "gaussian", "sigma": [1, 0.2, 0.5, 1]},
    ],
    ids=str,
)
def test_the_error_is_at_most_delta(settings):
    summary = compare("BestArm", SEVERAL, 300, delta=0.3, **settings).summary
    for name in SEVERAL:
        assert_keeps_delta(summary.loc[name], 0.3, 300)


@pytest.mark.slow
def test_adaptive_rules_need_fewer_pulls_for_several_arms():
    pulls = compare("BestArm", SEVERAL, 200, n_arms=12, top=4, min_gap=0.1).summary.mean_cost
    assert max(pulls["eb-tci"], pulls["kl-lucb"]) < 0.6 * pulls["round-robin"]


@pytest.mark.slow
def test_kl_lucb_pulls_the_two_arms_whose_bounds_overlap_most():
    agent, rng = make_agent("kl-lucb", KnownArms(6, "gaussian", top=3), 0), np.random.default_rng(0)
    totals, counts = np.zeros(6), np.zeros(6)

    def pull():
        arm = agent.ask()
        agent.tell(arm, outcome := rng.normal(arm / 4))
        totals[arm], counts[arm] = totals[arm] + outcome, counts[arm] + 1
        return arm

    assert sorted(pull() for _ in range(6)) == list(range(6))
    for round_number in range(1, 100):
        level = np.log(405.5 * 6 * round_number**1.1 / 0.05)
        means, reach = totals / counts, np.sqrt(2 * (level + np.log(level)) / counts)
        leads = means >= np.sort(means)[-3]
        weakest = np.where(leads, means - reach, np.inf).argmin()
        strongest = np.where(leads, -np.inf, means + reach).argmax()
        assert (pull(), pull()) == (weakest, strongest)


@pytest.mark.slow
def test_lil_ucb_follows_its_paper():
    agent = make_agent("lil-ucb", KnownArms(3, "gaussian", stopping="agent", delta=0.1), 0)
    totals, counts, rng = np.zeros(3), np.zeros(3), np.random.default_rng(0)
    risk = (np.sqrt(1.1) - 1) ** 2 / (4 * 2.01 / 0.01 * (1 / np.log(1.01)) ** 1.01)
    while (arm := agent.ask()) < 3:
        assert not (counts >= 1 + 9 * (counts.sum() - counts)).any() or counts.min() == 0
        if counts.min():
            reach = 2 * 1.1 * np.sqrt(2 * 1.01 * np.log(np.log(1.01 * counts) / risk) / counts)
            assert arm == np.argmax(totals / counts + reach)
        agent.tell(arm, outcome := rng.normal(2 * arm))
        totals[arm], counts[arm] = totals[arm] + outcome, counts[arm] + 1
    assert arm == 3 + 2
    assert counts[2] == 1 + 9 * counts[:2].sum()


@pytest.mark.slow
def test_the_optimal_shares_for_unequal_noise():
    means, sigma = np.array([0.0, 1.0, 0.4, 0.7]), np.array([2.0, 1.0, 0.3, 0.8])

    def exponent(shares):
        variances = sigma**2 / shares
        return np.delete((1 - means) ** 2 / (2 * (variances + variances[1])), 1).min()

    def loss(logits):
        return -exponent(np.exp(logits) / np.exp(logits).sum())

    found = complexity(means, "gaussian", sigma=sigma)
    best = optimize.differential_evolution(loss, [(-6, 0)] * 4, seed=0, tol=1e-10)
    assert (
        found.gamma
        == pytest.approx(exponent(found.allocation))
        == pytest.approx(-best.fun, rel=1e-5)
    )
    assert found.gamma_beta == pytest.approx(exponent(found.allocation_beta))
    assert found.allocation_beta[1] == pytest.approx(0.5)
    assert found.gamma_uniform == pytest.approx(exponent(np.full(4, 0.25)))
    settings = {"means": means, "family": "gaussian", "sigma": sigma, "delta": 1e-30}
    shares = compare("BestArm", ["track-and-stop"], 30, **settings).shares
    assert_near(shares["track-and-stop"], shares["optimal share"], 0.005)


@pytest.mark.slow
def test_the_bayesian_stop_is_calibrated_under_unequal_noise():
    settings = {"family": "gaussian", "sigma": [0.2, 1, 3], "delta": 0.2, "budget": 10**4}
    for row in compare("BayesianBestArm", ["ttts", "ttps"], 1500, **settings).summary.itertuples():
        assert_keeps_delta(row, 0.2, 1500)
        assert row.accuracy < 0.95


@pytest.mark.parametrize("name", ["ttts", "track-and-stop", "lil-ucb", "eb-tci:beta=adaptive"])
def test_rules_for_one_arm_are_refused(name):
    with pytest.raises(InputError, match="one best arm, not top=2"):
        make_agent(name, KnownArms(5, top=2))


@pytest.mark.slow
def test_kl_lucb_does_not_stall_between_its_own_bounds_and_a_stricter_test():
    summary = compare("BestArm", ["kl-lucb", "round-robin"], 300, family="poisson").summary
    assert not summary.truncated.any()
    assert summary.mean_cost["kl-lucb"] < summary.mean_cost["round-robin"]
