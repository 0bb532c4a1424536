import mpmath
import numpy as np
import pytest
from scipy import optimize, special, stats

from bandit_envs import InputError
from bandit_envs.best_arm import best_probabilities, complexity, log_best_probabilities
from bandit_envs.best_arm.posterior import Posterior
from bandit_envs.best_arm.settings import make_family, prior_or_default
from bandit_envs.core.kernels import Batch, call
from tests.bandit_envs.best_arm import oracle
from tests.support import FAMILIES, RUSSO, make, mostly_slow, slow

every_family = pytest.mark.parametrize("family", mostly_slow(FAMILIES, "bernoulli", "gaussian"))


@every_family
@pytest.mark.parametrize("cases", [12, slow(300)])
def test_probabilities_match_integration_at_any_counts(family, cases):
    rng = np.random.default_rng(cases)
    for case in range(cases):
        n = rng.choice([2, 3, 8])
        counts = (10 ** rng.uniform(0, 6, n if case % 2 else 1) * rng.uniform(0.5, 1, n)).astype(
            int
        )
        means = (rng.uniform() + rng.normal(size=n) / np.sqrt(counts + 1)).clip(1e-4, 1 - 1e-4)
        totals = oracle.draw_totals(family, rng, means, counts)
        expected = oracle.integrate(oracle.posteriors(family, totals, counts))
        np.testing.assert_allclose(best_probabilities(totals, counts, family), expected, 0, 2e-7)
        np.testing.assert_allclose(
            np.exp(log_best_probabilities(totals, counts, family)), expected, 1e-6, 1e-10
        )


@every_family
@pytest.mark.parametrize("n", [2, 4, 9, 30, 150, 1000])
def test_equal_arms_are_equally_likely(family, n):
    for count in (0, 1, 2, 5, 40, 10**5):
        chances = best_probabilities(np.full(n, count / 2), np.full(n, count), family)
        np.testing.assert_allclose(chances, 1 / n, 0, 2e-7)


@pytest.mark.parametrize(
    ("ahead", "behind"),
    [
        ((90, 100), (10, 100)),
        ((900_000, 10**6), (0, 300)),
        ((10**6, 10**6), (3, 900)),
        ((999, 1000), (40, 10**6)),
    ],
)
def test_tiny_bernoulli_logarithms_match_the_finite_sum(ahead, behind):
    (a, b), (c, d) = ((1 + wins, 1 + pulls - wins) for wins, pulls in (ahead, behind))
    with mpmath.workdps(40):
        terms = (mpmath.beta(a + i, b + d) / ((d + i) * mpmath.beta(1 + i, d)) for i in range(c))
        expected = float(mpmath.log(mpmath.fsum(terms) / mpmath.beta(a, b)))
    logs = log_best_probabilities(*zip(ahead, behind, strict=True))
    assert logs[1] == pytest.approx(expected, abs=1e-5)
    assert logs[0] == pytest.approx(-np.exp(expected), rel=1e-5, abs=1e-300)


@pytest.mark.parametrize("counts", [(30, 50), (10**6, 10**6), (10**6, 400)])
def test_tiny_logarithms_of_the_other_families_match_closed_forms(counts):
    counts, means = np.array(counts), np.array([3.0, 1.0])
    gap, spread = np.diff(means * counts / (1 + counts))[0], np.sqrt(np.sum(1 / (1 + counts)))
    assert log_best_probabilities(means * counts, counts, "gaussian")[1] == pytest.approx(
        special.log_ndtr(gap / spread), abs=1e-5
    )

    def log_first_smaller(shapes, rates):  # of two Gamma variables with whole shapes
        terms = stats.nbinom.logpmf(np.arange(shapes[1]), shapes[0], rates[0] / rates.sum())
        return special.logsumexp(terms)

    expected = log_first_smaller(1 + means * counts, 1 + counts)
    assert log_best_probabilities(means * counts, counts, "poisson")[1] == pytest.approx(
        expected, abs=1e-5
    )
    expected = log_first_smaller(2 + counts[::-1], 1 + (means * counts)[::-1])
    assert log_best_probabilities(means * counts, counts, "exponential")[1] == pytest.approx(
        expected, abs=1e-5
    )


def test_a_prior_with_poles_at_both_ends():
    expected = mpmath.quad(
        lambda t: mpmath.betainc(3.5, 0.5, 0, mpmath.sin(t) ** 2, regularized=True),
        [0, mpmath.pi / 2],
    )
    chances = best_probabilities([0, 3], [0, 3], prior="beta(0.5, 0.5)")
    assert chances[0] == pytest.approx(float(expected * 2 / mpmath.pi), abs=2e-7)


@pytest.mark.parametrize("family", ["bernoulli", *map(slow, FAMILIES[1:])])
@pytest.mark.parametrize("n", [2, 6, slow(40)])
def test_the_envs_running_posterior_stays_right_down_to_tiny_errors(family, n):
    env = make(
        "BayesianBestArm",
        means=[*np.linspace(0.1, 0.6, n - 1), 0.9],
        family=family,
        prior=prior_or_default(family, None),
        delta=1e-40,
        budget=200_000,
    )
    rng = np.random.default_rng(n)
    env.reset(seed=n)
    for step in range(200_000):
        arm = min(rng.geometric(0.4) - 1, n - 1)
        terminated = env.step(n - 1 - arm if step % 4 else rng.integers(n))[2]
        if step % (1 + step // 8) == 0 or terminated:
            state = env.state()
            exact = np.exp(log_best_probabilities(state.seen.totals, state.seen.counts, family))
            np.testing.assert_allclose(state.certainty.posterior.chances, exact, 0, 3e-7)
            assert state.certainty.posterior.error == pytest.approx(
                np.sort(exact)[:-1].sum(), rel=1e-5, abs=1e-46
            )
        if terminated:
            break
    assert state.certainty.posterior.error < 1e-8


def load(posterior, totals, counts):
    posterior.clear()
    for arm in range(len(counts)):
        posterior.beliefs.add(arm, totals[arm], counts[arm])
    posterior.update()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_values_match_integration_when_a_narrow_leader_has_wide_rivals(family):
    totals, counts = np.array([700.0, 1, 2, 50]), np.array([1000.0, 3, 5, 200])
    posterior = Batch(
        Posterior(make_family(family, 2, prior_or_default(family, None)), 4, by_value=True)
    )
    call(load, posterior, totals, counts)
    expected = oracle.integrate(oracle.posteriors(family, totals, counts), as_values=True)
    np.testing.assert_allclose(posterior.field("merits")[0], expected, 1e-4, 1e-9)


def test_russos_instance_has_the_known_exponents():
    hardness = complexity(RUSSO)
    assert (hardness.gamma, hardness.gamma_beta, hardness.gamma_uniform) == pytest.approx(
        (0.00455194, 0.00450524, 0.00202376), abs=5e-9
    )
    np.testing.assert_allclose(
        hardness.allocation, [0.01267, 0.02483, 0.06279, 0.44885, 0.45087], 0, 5e-6
    )
    assert hardness.lower_bound == pytest.approx(0.9 * np.log(19) / 0.00455194, rel=1e-5)


@every_family
@pytest.mark.parametrize("n", [2, 3, 6])
def test_the_allocation_matches_a_general_optimiser(family, n):
    rng = np.random.default_rng(n)
    means = rng.uniform(0.05, 0.95, n)
    hardness, rivals = complexity(means, family), means < means.max()
    constraints = [
        {"type": "eq", "fun": lambda x: x[1:].sum() - 1},
        {
            "type": "ineq",
            "fun": lambda x: oracle.evidence(family, means, x[1:])[rivals] / hardness.gamma - x[0],
        },
    ]
    found = optimize.minimize(
        lambda x: -x[0],
        np.full(n + 1, 1 / n),
        bounds=[(1e-9, 2)] * (n + 1),
        constraints=constraints,
        tol=1e-12,
    )
    np.testing.assert_allclose(found.x, [1, *hardness.allocation], 0, 1e-4)
    assert hardness.gamma_beta <= hardness.gamma * (1 + 1e-9) <= 2 * hardness.gamma_beta
    np.testing.assert_allclose(
        oracle.evidence(family, means, hardness.allocation_beta)[rivals],
        hardness.gamma_beta,
        1e-7,
    )


def test_means_at_the_ends_of_the_range_have_an_allocation():
    assert complexity([0, 1]).gamma == pytest.approx(np.log(2))
    assert complexity([0, 0, 2], "poisson").allocation.sum() == pytest.approx(1)


def test_impossible_records_are_refused():
    for totals, counts in (([3, 1], [2, 2]), ([1, np.nan], [2, 2]), ([0, 0], [-1, 2])):
        with pytest.raises(InputError, match="not possible"):
            best_probabilities(totals, counts)
