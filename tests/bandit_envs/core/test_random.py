import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special as reference
from scipy import stats

from bandit_envs import InputError
from bandit_envs.core import special
from bandit_envs.core.kernels import Batch, call
from bandit_envs.core.priors import Quantiles, as_distribution, spelling
from bandit_envs.core.random import Stream, keyed_uniform
from tests.support import assert_near, assert_rate

KINDS = ["uniform", "exponential", "normal", "gamma", "beta", "poisson", "keyed"]


def fill(stream, kind, a, b, out):
    key = stream.a
    for i in range(len(out)):
        if kind == 0:
            out[i] = stream.uniform()
        elif kind == 1:
            out[i] = stream.exponential()
        elif kind == 2:
            out[i] = stream.normal()
        elif kind == 3:
            out[i] = stream.gamma(a)
        elif kind == 4:
            out[i] = stream.beta(a, b)
        elif kind == 5:
            out[i] = stream.poisson(a)
        else:
            out[i] = keyed_uniform(key, i)


def draws(kind, a=0.0, b=0.0, count=400_000, key=(1, 2, 0)):
    stream, out = Batch(Stream()), np.empty(count)
    call(Stream.open, stream, *key)
    call(fill, stream, KINDS.index(kind), float(a), float(b), out)
    return out


def test_the_generator_is_numpys_sfc64_bit_for_bit():
    generator, stream, out = np.random.SFC64(7), Batch(Stream()), np.empty(1000)
    for name, word in zip(
        ("a", "b", "c", "counter"), generator.state["state"]["state"], strict=True
    ):
        stream.field(name)[:] = word
    call(fill, stream, 0, 0.0, 0.0, out)
    assert out.tolist() == np.random.Generator(generator).random(1000).tolist()


@pytest.mark.parametrize(
    ("arguments", "distribution"),
    [
        (("uniform",), stats.uniform()),
        (("keyed",), stats.uniform()),
        (("exponential",), stats.expon()),
        (("normal",), stats.norm()),
        *((("gamma", a), stats.gamma(a)) for a in (0.1, 0.5, 1, 3.5, 1e6)),
        *((("beta", a, b), stats.beta(a, b)) for a, b in ((0.5, 0.5), (2, 900))),
    ],
)
def test_samplers_follow_scipys_distributions(arguments, distribution):
    sample = draws(*arguments, count=2_000_000)
    assert stats.kstest(sample[:300_000], distribution.cdf).pvalue > 1e-4
    assert_near(sample.mean(), distribution.mean(), distribution.std() / np.sqrt(len(sample)))
    for tail in (1e-2, 1e-4):
        assert_rate((sample > distribution.isf(tail)).sum(), len(sample), tail)


@pytest.mark.parametrize("mean", [0.3, 12, 31, 400, 1e6])
def test_poisson_counts_follow_scipys(mean):
    sample, law = draws("poisson", mean), stats.poisson(mean)
    for count in np.unique(law.ppf([0.001, 0.1, 0.5, 0.9, 0.999])):
        assert_rate((sample <= count).sum(), len(sample), law.cdf(count))


def test_neighbouring_keys_give_independent_streams():
    keys = [(seed, episode, role) for seed in range(3) for episode in range(3) for role in range(3)]
    correlations = np.corrcoef([draws("uniform", count=20_000, key=key) for key in keys])
    assert abs(correlations - np.eye(27)).max() < 4.5 / np.sqrt(20_000)
    firsts = [draws("uniform", count=1, key=(0, episode, 0))[0] for episode in range(3000)]
    assert stats.kstest(firsts, "uniform").pvalue > 1e-4


def pick(stream, values, out):
    stream.open(0, 0, 0)
    for i in range(len(out)):
        out[i] = stream.argmax(values, 0.0)


def test_ties_are_broken_evenly():
    out = np.empty(30_000, np.int64)
    call(pick, Batch(Stream()), np.array([2.0, 1, 2, -np.inf, 2]), out)
    assert_rate(np.bincount(out), len(out), np.array([1, 0, 1, 0, 1]) / 3)


def sample_quantiles(quantiles, stream, out):
    stream.open(0, 0, 0)
    for i in range(len(out)):
        out[i] = quantiles.draw(stream)


@pytest.mark.parametrize("prior", ["lognorm(2)", "truncated_beta(1, 2, high=0.95)"])
def test_any_continuous_prior_can_be_drawn_from(prior):
    law, out = as_distribution(prior), np.empty(200_000)
    call(sample_quantiles, Batch(Quantiles(law)), Batch(Stream()), out)
    assert stats.kstest(out, law.cdf).pvalue > 1e-4


def test_spellings_of_a_prior_agree_and_never_run_as_code():
    forms = [
        "Beta(1, 2)",
        "beta(a=1, b=2)",
        ["beta", 1, 2],
        {"name": "beta", "a": 1, "b": 2},
        stats.beta(1, 2),
    ]
    assert {as_distribution(spelling(as_distribution(form))).cdf(0.5) for form in forms} == {0.75}
    for wrong in ("beta(1)", "beta(-1, 2)", "nonsense", "beta(len('a'), 2)", 3, "ttest_ind(1)"):
        with pytest.raises(InputError, match="prior"):
            as_distribution(wrong)


sizes = st.floats(-2, 6).map(lambda power: 10**power)


@given(sizes, sizes, st.floats(-8, 8))
def test_tail_probabilities_match_scipys(a, b, z):
    odds = np.log(a / b) + z * min(np.sqrt(1 / a + 1 / b), 1)
    expected = (
        reference.betainc(a, b, reference.expit(odds)),
        reference.betainc(b, a, reference.expit(-odds)),
    )
    np.testing.assert_allclose(np.exp(special.log_beta_tails(a, b, odds)), expected, 1e-6, 1e-290)
    x = a * np.exp(z * min(a**-0.5, 0.5))
    expected = reference.gammainc(a, x), reference.gammaincc(a, x)
    np.testing.assert_allclose(
        np.exp(special.log_gamma_tails(a, np.log(x))), expected, 1e-6, 1e-290
    )
    np.testing.assert_allclose(
        special.log_normal_tails(z * 9), reference.log_ndtr([z * 9, -z * 9]), 1e-9, 1e-300
    )
    assert special.log_gamma(a) == pytest.approx(reference.gammaln(a), 1e-11, 1e-11)
    for x in (a, round(a)):
        assert special.xlogx(float(x)) == pytest.approx(reference.xlogy(x, x), 1e-15)
    assert special.simd_exp(80 * z) == pytest.approx(np.exp(80 * z), 1e-12, 0)


@given(st.floats(1e-300, 1e300))
def test_the_vectorised_logarithm(x):
    assert special.simd_log(x) == pytest.approx(np.log(x), rel=1e-13, abs=1e-13)
