import numpy as np
import pytest
from scipy import optimize, special, stats

from bandit_envs import InputError
from tests.bandit_envs.best_arm import oracle
from tests.support import FAMILIES, assert_near, make, mostly_slow, slow

every_family = pytest.mark.parametrize("family", mostly_slow(FAMILIES, "bernoulli", "gaussian"))


def threshold(family, kind, t, n, delta):
    if kind == "heuristic":
        return np.log((np.log(t) + 1) / delta)
    if family == "bernoulli":
        return np.log(2 * t * (n - 1) / delta)
    if family == "gaussian":
        tilts = np.linspace(0.5, 1, 100_001)[1:-1]
        mixing = 2 * tilts * (1 - np.log(4 * tilts)) + np.log(special.zeta(2 * tilts))
        bounds = (np.log((n - 1) / delta) / 2 + mixing - np.log(1 - tilts) / 2) / tilts
        return 4 * np.log(4 + np.log(t / 2)) + 2 * bounds.min()

    def invert(x):
        return optimize.brentq(lambda u: u - np.log(u) - x, 1, 1e3)

    x = (invert(1 + np.log((n - 1) / delta) / 2) + np.log(np.pi**2 / 3)) / 2
    g = (
        invert(x) * np.exp(1 / invert(x))
        if invert(x) >= 1 / np.log(1.5)
        else 1.5 * (x - np.log(np.log(1.5)))
    )
    return 6 * np.log(np.log(t / 2) + 1) + 4 * g


@every_family
@pytest.mark.parametrize("kind", ["proven", "heuristic"])
def test_the_env_stops_exactly_when_a_direct_test_does(family, kind):
    env = make("BestArm", means=[0.2, 0.9, 0.1], family=family, threshold=kind, delta=0.1)
    rng = np.random.default_rng(0)
    for seed in range(3):
        env.reset(seed=seed)
        totals, counts, terminated = np.zeros(3), np.zeros(3), False
        while not terminated:
            observation, _, terminated, _, info = env.step(rng.integers(3))
            arm, outcome = env.unwrapped.last_step(observation)
            totals[arm] += outcome
            counts[arm] += 1
            least = oracle.evidence(family, totals / counts, counts).min() if counts.all() else -1
            assert terminated == (
                counts.all() and least > threshold(family, kind, counts.sum(), 3, 0.1)
            )
        assert info["answer"] == np.argmax(totals / counts)


@pytest.mark.parametrize(
    ("family", "settings", "law"),
    [
        ("bernoulli", {}, stats.bernoulli(0.3)),
        ("gaussian", {"sigma": 2.0, "prior": "norm(5, 3)"}, stats.norm(0.3, 2)),
        slow("poisson", {}, stats.poisson(0.3)),
        slow("exponential", {}, stats.expon(scale=0.3)),
    ],
)
def test_outcomes_follow_their_family(family, settings, law):
    env = make("BestArm", means=[0.3, 0.31], family=family, **settings)
    env.reset(seed=0)
    outcomes = np.array([env.unwrapped.last_step(env.step(0)[0])[1] for _ in range(20_000)])
    for values, expected in ((outcomes, law.moment(1)), (outcomes**2, law.moment(2))):
        assert_near(values.mean(), expected, stats.sem(values))


@every_family
def test_drawn_means_follow_the_prior_and_keep_the_gap(family):
    env = make("BestArm", n_arms=4000, family=family, min_gap=0, max_steps=9)
    env.reset(seed=0)
    assert (
        stats.kstest(env.state().instance.values, oracle.posteriors(family, 0, 0).cdf).pvalue > 1e-4
    )
    env = make("BestArm", family=family)
    for seed in range(200):
        env.reset(seed=seed)
        assert np.diff(np.sort(env.state().instance.values))[-1] >= 0.1


def test_an_agent_may_name_any_arm_within_the_tolerance():
    env = make("BestArm", means=[0.5, 0.45, 0.3], stopping="agent", tolerance=0.05, penalty=9)
    for arm, reward in enumerate([0, 0, -9]):
        env.reset(seed=0)
        assert env.step(3 + arm)[1:3] == (reward, True)


def test_a_budget_ends_the_episode_with_a_guess():
    env = make("BayesianBestArm", means=[0.5, 0.5], budget=3, delta=1e-6)
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(3)]
    assert [step[2:4] for step in steps] == [(False, False), (False, False), (True, False)]
    assert steps[-1][4]["correct"]


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("BestArm", {"means": [0.5, 1.2]}, "arm 1 has 1.2"),
        ("BestArm", {"means": [0.5, np.nan], "family": "gaussian"}, "arm 1 has nan"),
        ("BestArm", {"means": [-1, 2], "family": "poisson"}, "arm 0 has -1"),
        ("BestArm", {"means": [0, 2], "family": "exponential"}, "arm 0 has 0"),
        ("BestArm", {"means": [0.5]}, "at least 2"),
        ("BestArm", {"means": [0.5, 0.2, 0.5]}, "arm 0 and arm 2 tie for best"),
        ("BestArm", {"means": [0.5, 0.5 + 1e-9]}, "over 1e\\+10 pulls"),
        ("BestArm", {"delta": 1}, "delta must be"),
        ("BestArm", {"min_gap": 0.95}, "Lower min_gap"),
        ("BestArm", {"min_gap": 0}, "Widen their gap"),
        ("BestArm", {"tolerance": 0.1}, "unless stopping"),
        ("BestArm", {"sigma": 2}, "only for gaussian"),
        ("BestArm", {"prior": "norm"}, "goes outside"),
        ("BestArm", {"family": "gauss"}, "Did you mean 'gaussian'"),
        ("BestArm", {"means": [0.2, 0.5], "prior": "triang(0.5)"}, "conjugate with given means"),
        ("BayesianBestArm", {"means": [0.5, 0.5]}, "Set a budget"),
        ("BayesianBestArm", {"prior": "triang(0.5)"}, "must be conjugate"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        make(name, **settings)


@pytest.mark.parametrize(
    ("family", "means"),
    [
        ("bernoulli", [0, 0, 0]),
        ("bernoulli", [1e-12, 0]),
        ("poisson", [0, 0]),
        ("exponential", [1e-9, 1e-9]),
    ],
)
@pytest.mark.parametrize("top", [1, 2])
def test_means_far_below_the_tolerance_are_an_easy_problem(family, means, top):
    settings = {"family": family, "stopping": "agent", "tolerance": 0.1, "top": top}
    assert make("BestArm", means=[*means, means[-1]], **settings).problem.typical_steps < 5000
