import functools

import numpy as np
import pytest
from scipy import optimize, stats

from bandit_agents import compare, make_agent
from bandit_agents.bandit.gittins import Retirement
from bandit_agents.bandit.optimum import two_arm_optimum
from bandit_agents.catalog import profile_of
from bandit_envs import InputError
from bandit_envs.best_arm import KnownBandit, best_probabilities
from bandit_envs.core.kernels import Batch, call
from tests.bandit_envs.best_arm import oracle
from tests.support import FAMILIES, assert_cost, assert_near, assert_rate, make, next_actions, slow

MEANS = np.array([0.2, 0.6, 0.45, 0.5])


def choices(agent, family="bernoulli", pulls=150, means=MEANS, seed=0, meddle=0.1):
    """Each choice with the record before it. Now and then another arm is pulled in its place."""
    rng, totals, counts = np.random.default_rng(seed), np.zeros(len(means)), np.zeros(len(means))
    agent.reset(seed)
    for _ in range(pulls):
        arm = agent.ask()
        yield arm, totals.copy(), counts.copy()
        arm = int(rng.integers(len(means))) if rng.random() < meddle else arm
        outcome = float(oracle.draw_totals(family, rng, means[arm], 1))
        agent.tell(arm, outcome)
        totals[arm], counts[arm] = totals[arm] + outcome, counts[arm] + 1


def kl_index(family, mean, count, level):
    top = 1 - 1e-15 if family == "bernoulli" else 1e9
    excess = lambda x: count * oracle.divergence(family, mean, x) - level  # noqa: E731
    return top if mean >= top or excess(top) < 0 else optimize.brentq(excess, mean + 1e-12, top)


def indices(name, family, totals, counts):
    means, log_t = totals / counts, np.log(counts.sum())
    if name == "greedy":
        return means
    if name == "ucb1":
        best = means.max()
        sigma = {"bernoulli": 0.5, "gaussian": 1, "poisson": best**0.5, "exponential": best}[family]
        return means + 2 * sigma * np.sqrt(2 * log_t / counts)
    level = log_t + 3 * np.log(log_t) if "c=3" in name else log_t
    return np.array([kl_index(family, *arm, level) for arm in zip(means, counts, strict=True)])


@pytest.mark.parametrize("family", ["bernoulli", *map(slow, FAMILIES[1:])])
@pytest.mark.parametrize("name", [slow("greedy"), "ucb1", slow("kl-ucb"), slow("kl-ucb:c=3")])
def test_each_choice_has_the_highest_index(name, family):
    agent = make_agent(name, make("Bandit", n_arms=4, family=family))
    for arm, totals, counts in choices(agent, family):
        if counts.min() == 0:
            assert counts[arm] == 0
        else:
            index = indices(name, family, totals, counts)
            assert index[arm] == pytest.approx(index.max(), rel=1e-6)


@pytest.mark.slow
def test_epsilon_greedy_and_thompson_draw_with_the_right_chances():
    env, history = make("Bandit", n_arms=3), [(0, 1), (0, 1), (0, 0), (1, 0), (2, 1), (2, 0)]
    expected = {
        "epsilon-greedy:epsilon=0.3": np.array([0.8, 0.1, 0.1]),
        "thompson": oracle.integrate(oracle.posteriors("bernoulli", [2, 0, 1], [3, 1, 2])),
    }
    for name, chances in expected.items():
        actions = next_actions(env, make_agent(name, env, 0), history)
        assert_rate(np.bincount(actions), len(actions), chances)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_thompson_is_exact_where_it_passes_arms_over(family):
    rng, means = np.random.default_rng(1), np.linspace(0.2, 0.8, 12)
    totals, counts = np.zeros(12), np.zeros(12)
    agent = make_agent("thompson", make("Bandit", n_arms=12, family=family), 0)
    # One arm is never pulled. Asking on the way leaves bars that were set for other records.
    for arm in [*[10] * 30, *rng.integers(1, 12, 150), *[11] * 60]:
        agent.ask()
        agent.tell(arm, outcome := float(oracle.draw_totals(family, rng, means[arm], 1)))
        totals[arm], counts[arm] = totals[arm] + outcome, counts[arm] + 1
    chances = oracle.integrate(oracle.posteriors(family, totals, counts))
    assert_rate(np.bincount([agent.ask() for _ in range(10**6)], minlength=12), 10**6, chances)


@pytest.mark.slow
def test_thompson_weighs_each_arm_by_its_own_noise():
    env = make("Bandit", family="gaussian", sigma=[0.5, 2])
    actions = next_actions(env, make_agent("thompson", env, 0), [(0, 0.5), (1, 1.0)])
    first, second = (0.5 * 4 / 5, 1 / 5), (1.0 * 0.25 / 1.25, 1 / 1.25)  # means and variances
    chance = stats.norm.cdf((second[0] - first[0]) / np.sqrt(first[1] + second[1]))
    assert_rate(actions.sum(), len(actions), chance)
    found = best_probabilities([0.5, 1.0], [1, 1], "gaussian", sigma=[0.5, 2])
    assert found[1] == pytest.approx(chance, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_arms", "horizon", "episodes", "expected"),
    [
        (5, 100, 10_000, {"thompson": (8.24, 0.03), "ucb1": (17.33, 0.03)}),
        (50, 500, 1000, {"thompson": (63.8, 0.2), "ucb1": (176.5, 0.4)}),
    ],
)
def test_regrets_match_an_independent_implementation(n_arms, horizon, episodes, expected):
    summary = compare("Bandit", list(expected), episodes, n_arms=n_arms, horizon=horizon).summary
    for name, reference in expected.items():
        assert_cost(summary.loc[name], *reference)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_every_rule_learns(family):
    summary = compare(
        "Bandit", episodes=300, family=family, means=[0.2, 0.4, 0.8], horizon=1000
    ).summary
    assert len(summary) == 7
    assert (summary.mean_cost.drop("random") < 0.6 * summary.mean_cost["random"]).all()


@pytest.mark.slow
def test_ucb1_keeps_its_bound_and_kl_ucb_nears_lai_and_robbinss():
    means, horizon = np.array([0.1, 0.3, 0.5]), 10**5
    results = compare("Bandit", ["ucb1", "kl-ucb"], 100, means=means, horizon=horizon)
    gaps, regret = 0.5 - means[:2], results.summary.mean_cost
    assert regret["ucb1"] < (8 * np.log(horizon) / gaps + (1 + np.pi**2 / 3) * gaps).sum()
    assert 0.6 < regret["kl-ucb"] / (results.facts["asymptotic_bound"] * np.log(horizon)) < 1.3


def plain_index(a, b, left):
    """By bisection on the whole lattice."""

    def gain(sure):
        values = np.zeros(left + 1)
        for depth in reversed(range(left)):
            chances = (a + np.arange(depth + 1)) / (a + b + depth)
            values = chances - sure + chances * values[1:] + (1 - chances) * values[:-1]
            values = values.clip(0) if depth else values
        return values[0]

    return optimize.brentq(gain, 0, 1, xtol=1e-13)


@pytest.mark.slow
def test_the_gittins_index_is_exact():
    retirement = Batch(Retirement(1000))
    assert plain_index(1, 1, 2) == pytest.approx(5 / 9)
    for a, b, left in [
        (1, 1, 1),
        (1, 1, 2),
        (0.5, 0.5, 37),
        (1, 40, 900),
        (300, 2, 500),
        (1, 1, 1000),
    ]:
        for guess in (a / (a + b), 0.999):
            found = call(Retirement.index, retirement, float(a), float(a + b), left, guess)
            assert found == pytest.approx(plain_index(a, b, left), abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("meddle", [0, 0.2])
def test_gittins_always_pulls_an_arm_of_highest_index(meddle):
    agent = make_agent("gittins", KnownBandit(4, prior="beta(2, 1)", horizon=60))
    index = functools.cache(plain_index)
    for seed in range(4):
        for arm, wins, counts in choices(agent, pulls=60, seed=seed, meddle=meddle):
            left = 60 - int(counts.sum())
            found = [index(2 + w, 1 + n - w, left) for w, n in zip(wins, counts, strict=True)]
            assert found[arm] == pytest.approx(max(found), abs=1e-9)


@pytest.mark.slow
def test_gittins_breaks_ties_evenly_and_wins_at_a_long_horizon():
    env = make("Bandit", n_arms=4)
    actions = next_actions(env, make_agent("gittins", env, 0), [(0, 0)], 3000)
    assert_rate(np.bincount(actions)[1:], 3000, 1 / 3)
    results = compare("Bandit", ["gittins", "thompson"], 300, horizon=1000)
    assert results.differences("gittins").interval.iloc[0][0] > 0


def by_recursion(a, b, horizon):
    """For any state, the expected successes to come after pulling each arm."""

    @functools.cache
    def worth(wins, counts):
        if sum(counts) == horizon:
            return 0, 0
        values = []
        for arm, step in enumerate(np.eye(2, dtype=int)):
            chance, more = (a + wins[arm]) / (a + b + counts[arm]), tuple(counts + step)
            won, lost = max(worth(tuple(wins + step), more)), max(worth(wins, more))
            values.append(chance * (1 + won) + (1 - chance) * lost)
        return values

    return worth


@pytest.mark.slow
@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.3, 0.6), (7, 2)])
def test_the_two_arm_optimum_is_that_of_a_plain_recursion(a, b):
    known, worth = KnownBandit(2, prior=f"beta({a}, {b})", horizon=18), by_recursion(a, b, 18)
    optimum = two_arm_optimum(known)
    assert optimum.successes == pytest.approx(max(worth((0, 0), (0, 0))), abs=1e-11)
    best = stats.beta(a, b).expect(lambda x: 2 * x * stats.beta.cdf(x, a, b))
    assert optimum.regret == pytest.approx(18 * best - optimum.successes, abs=1e-6)
    agent = make_agent("optimal", known)
    for seed in range(60):
        for arm, wins, counts in choices(agent, "bernoulli", 18, MEANS[1:3], seed, meddle=0.5):
            values = worth(tuple(map(int, wins)), tuple(map(int, counts)))
            assert values[arm] == pytest.approx(max(values), abs=1e-9)


@pytest.mark.slow
def test_the_optimum_has_its_known_values_and_its_agent_reaches_them():
    solve = profile_of("Bandit").solve
    assert round(solve({"horizon": 10})["regret"], 4) == 0.6449
    assert [round(solve({})[key], 4) for key in ("regret", "successes")] == [1.7482, 64.9184]
    row = compare("Bandit", ["optimal"], 100_000, n_arms=2).summary.iloc[0]
    assert row.gap == 0
    assert_cost(row, row.exact)
    for settings in ({"means": [0.1, 0.9]}, {"n_arms": 2, "prior": "triang(0.5)"}):
        assert "optimum" not in compare("Bandit", ["optimal"], 2, **settings).facts


@pytest.mark.parametrize(
    ("family", "sigma"), [*((family, None) for family in FAMILIES), ("gaussian", [1, 2, 3, 0.5])]
)
def test_lai_and_robbinss_bound(family, sigma):
    rivals, scale = np.array([0, 2, 3]), np.ones(4) if sigma is None else np.array(sigma)
    divergences = oracle.divergence(family, MEANS[rivals], 0.6) / scale[rivals] ** 2
    solution = profile_of("Bandit").solve({"means": MEANS, "family": family, "sigma": sigma})
    assert_near(solution["asymptotic_bound"], ((0.6 - MEANS[rivals]) / divergences).sum(), 1e-12)


def test_arms_that_tie_or_a_best_that_never_fails_add_nothing_to_the_bound():
    for means in ([0.5, 0.5], [0, 0.3, 1]):
        assert profile_of("Bandit").solve({"means": means})["asymptotic_bound"] == 0


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("optimal", {}, "two arms, not 5: its table would be too large"),
        ("optimal", {"n_arms": 2, "horizon": 10**4}, "over the limit of 400"),
        ("optimal", {"n_arms": 2, "family": "poisson"}, "for Bernoulli arms"),
        ("gittins", {"horizon": 10**6}, "over the limit of 5,000"),
        ("gittins", {"family": "gaussian"}, "for Bernoulli arms"),
        ("epsilon-greedy:epsilon=2", {}, "epsilon must be"),
        ("ttts", {}, "plays BestArm"),
    ],
)
def test_what_a_rule_cannot_play_is_refused(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        make_agent(name, make("Bandit", **settings))
