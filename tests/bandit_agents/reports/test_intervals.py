import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from bandit_agents import compare
from bandit_agents.reports.intervals import Sample


def hall_end(values, chance):
    """The mean at which Hall's transformation of the t statistic is at a quantile, by root finding."""
    n, deviation = len(values), values.std(ddof=1)
    skew = stats.moment(values, 3) / deviation**3

    def excess(mean):
        s = (values.mean() - mean) / deviation
        transformed = s + skew * s**2 / 3 + skew**2 * s**3 / 27 + skew / (6 * n)
        return np.sqrt(n) * transformed - stats.t.ppf(chance, n - 1)

    return optimize.brentq(excess, values.mean() - 100 * deviation, values.mean() + 100 * deviation)


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=40).filter(lambda v: len(set(v)) > 1))
def test_the_ends_are_halls_with_one_more_number_beyond_the_farthest(listed):
    values = np.array(listed, float)
    mean = values.mean()
    expected = (
        hall_end(np.append(values, mean + 2 * (values.min() - mean)), 0.975),
        hall_end(np.append(values, mean + 2 * (values.max() - mean)), 0.025),
    )
    sample = Sample.of(values)
    assert sample.interval() == pytest.approx(expected, abs=1e-6)
    assert sample.interval()[0] < mean < sample.interval()[1]
    assert sample.std_error == pytest.approx(stats.sem(values))
    sums = [len(values), *(np.sum(values**power) for power in (1, 2, 3)), min(values), max(values)]
    assert Sample.of_sums(np.array(sums)).interval() == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_many_well_behaved_numbers_get_nearly_students_interval():
    values = np.random.default_rng(0).normal(size=10_000)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert Sample.of(values).interval() == pytest.approx((low, high), abs=0.03 * (high - low))


def coverage(samples, mean):
    intervals = np.array([Sample.of(values).interval() for values in samples])
    return np.mean((intervals[:, 0] <= mean) & (mean <= intervals[:, 1]))


@pytest.mark.parametrize("size", [30, 1000])
@pytest.mark.parametrize(
    "law", [stats.norm(), stats.expon(), stats.lognorm(1.5), stats.truncpareto(1, 10**3)]
)
def test_intervals_cover_from_light_tails_to_heavy(law, size):
    samples = law.rvs((1500, size), random_state=0)
    assert coverage(samples, law.mean()) >= 0.92
    assert coverage(-samples, -law.mean()) >= 0.92


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "agent", "settings"),
    [
        ("CondorcetDuel", "ws-w", {"horizon": 100_000}),
        ("BradleyTerryDuel", "mbtw", {"horizon": 30_000}),
        ("CondorcetDuel", "ws-s", {"horizon": 30_000, "regret": "strong"}),
    ],
)
def test_the_default_episodes_cover_heavy_tailed_regret(name, agent, settings):
    default = compare(name, [agent], **settings)
    assert not default.summary.too_few_episodes.any()
    population = compare(name, [agent], 60_000, seed=1, **settings).episodes.cost.to_numpy()
    samples = np.random.default_rng(0).choice(population, (2000, default.run["episodes"]))
    assert coverage(samples, population.mean()) >= 0.92
