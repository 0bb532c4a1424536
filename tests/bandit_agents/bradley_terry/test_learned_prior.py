import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special, stats

from bandit_agents.bradley_terry import fit
from tests.support import assert_near, python

ELO = 400 / np.log(10)


def prior_draws(rng, n, size):
    """Log strengths from the documented prior: t(6), times a spread of 0.5 plus an exponential."""
    return stats.t(6).rvs((size, n), random_state=rng) * (0.5 + rng.exponential(1.5, (size, 1)))


def random_wins(logs, n_games, rng):
    n, first = len(logs), rng.integers(len(logs), size=n_games)
    second = (first + rng.integers(1, n, n_games)) % n
    won = rng.logistic(size=n_games) < logs[first] - logs[second]
    cells = np.where(won, first, second), np.where(won, second, first)
    return sparse.coo_array((np.ones(n_games), cells), (n, n))


def weighted_mean(weights, values):
    """The mean, and its standard error."""
    mean = weights @ values
    return mean, np.sqrt(weights**2 @ (values - mean) ** 2)


@pytest.mark.parametrize(
    "wins",
    [
        [[0, 4], [0, 0]],
        [[0, 5, 1], [2, 0, 3], [0, 1, 0]],
        [[0, 25, 1, 0], [20, 0, 0, 0], [0, 0, 0, 30], [0, 0, 14, 0]],
        [[0, 14, 9], [0, 0, 2], [0, 1, 0]],
    ],
)
def test_the_sampler_matches_weighted_draws_from_the_prior(wins):
    wins = np.array(wins)
    logs = prior_draws(np.random.default_rng(0), len(wins), 400_000)
    winners, losers = wins.nonzero()
    weights = special.softmax(
        special.log_expit(logs[:, winners] - logs[:, losers]) @ wins[wins > 0]
    )
    ranking = fit(wins, seed=0, effective_sample=15_000)
    table, size = ranking.table.sort_index(), ranking.effective_sample

    shares, error = weighted_mean(weights, special.softmax(logs, 1))
    assert_near(table.strength, shares, table.mc_error, error)
    ratings = 1500 + ELO * (logs - logs.mean(1, keepdims=True))
    means, error = weighted_mean(weights, ratings)
    assert_near(table.rating, means, np.sqrt(weights @ (ratings - means) ** 2 / size), error)
    for end, share in zip(table.rating_interval[0], (0.025, 0.975), strict=True):
        below, error = weighted_mean(weights, ratings[:, 0] < end)
        assert_near(below, share, np.sqrt(0.025 / size), error)
    p_best, error = weighted_mean(weights, np.eye(len(wins))[logs.argmax(1)])
    assert_near(table.p_best, p_best, 0.5 / np.sqrt(size), error)


def test_a_home_advantage_matches_weighted_draws_from_the_prior():
    rng = np.random.default_rng(0)
    home, away, won, lost = np.array([[0, 1, 2, 0], [1, 0, 1, 2], [7, 5, 3, 2], [2, 3, 1, 4]])
    neutral = np.array([0, 0, 0, 1])
    logs, advantages = prior_draws(rng, 3, 400_000), rng.exponential(size=400_000)
    odds = logs[:, home] - logs[:, away] + np.log(advantages)[:, None] * (1 - neutral)
    weights = special.softmax(special.log_expit(odds) @ won + special.log_expit(-odds) @ lost)
    games = {"home": home, "away": away, "home_wins": won, "away_wins": lost, "neutral": neutral}
    ranking = fit(pd.DataFrame(games), seed=0, home_advantage=True)
    table = ranking.table.sort_index()
    shares, error = weighted_mean(weights, special.softmax(logs, 1))
    assert_near(table.strength, shares, table.mc_error, error)
    mean, error = weighted_mean(weights, advantages)
    spread = np.sqrt(weights @ (advantages - mean) ** 2)
    assert_near(ranking.home_advantage, mean, spread / np.sqrt(ranking.effective_sample), error)


def test_a_long_ladder_is_not_shrunk_to_a_usual_spread():
    wins = sparse.diags_array([np.full(29, 900.0), np.full(29, 100.0)], offsets=[1, -1])
    table = fit(wins, seed=0).table.sort_index()
    link_error = np.sqrt(1 / 900 + 1 / 100)
    assert_near(
        (table.rating[0] - table.rating[29]) / ELO, 29 * np.log(9), link_error * np.sqrt(29) / 4
    )


def test_a_pecking_order_with_no_upset_stays_finite():
    table = fit(np.triu(np.full((100, 100), 20), 1), seed=0, draws=400).table
    assert table.index.tolist() == list(range(100))
    assert np.isfinite(table.rating_interval.tolist()).all()


def test_the_agents_sampler_imports_neither_pandas_nor_scipys_numerics():
    code = "import sys, bandit_agents.bradley_terry.gibbs; print(*sys.modules)"
    assert not {"pandas", "scipy.sparse", "scipy.special"} & set(python(code).stdout.split())


def coverage(n, n_games, deviation, runs, method="gibbs"):
    """For shares and for ratings: how often intervals hold everyone's truth, and the best player's."""
    rng, covered = np.random.default_rng(0), []
    for seed in range(runs):
        if deviation == "exponential":
            logs = np.log(rng.exponential(size=n))
        else:
            logs = rng.normal(0, deviation / ELO, n)
        options = {"draws": 1000} if method == "gibbs" else {}
        table = fit(random_wins(logs, n_games, rng), method, seed, **options).table.sort_index()
        truths = {
            "interval": special.softmax(logs),
            "rating_interval": 1500 + ELO * (logs - logs.mean()),
        }
        for column, truth in truths.items():
            low, high = np.array(table[column].tolist()).T
            inside = (low <= truth) & (truth <= high)
            covered.append([inside.mean(), inside[logs.argmax()]])
    return np.reshape(covered, (runs, 2, 2)).mean(0).T


def test_intervals_cover_widely_spread_players():
    everyone, _ = coverage(20, 380, 400, runs=50)
    assert np.all((everyone > 0.9) & (everyone < 0.99))


@pytest.mark.slow
@pytest.mark.parametrize("deviation", [50, 100, 200, 400, "exponential"])
@pytest.mark.parametrize(
    ("n", "n_games", "runs"), [(20, 380, 150), (50, 2000, 80), (100, 3000, 60)]
)
def test_coverage(n, n_games, runs, deviation):
    everyone, best = coverage(n, n_games, deviation, runs)
    assert np.all((everyone >= 0.92) & (everyone <= 0.98))
    assert np.all(best >= 0.85 - 2 * np.sqrt(0.85 * 0.15 / runs))


@pytest.mark.slow
def test_the_coverage_of_maximum_likelihood():
    everyone, best = coverage(20, 2000, 150, runs=300, method="mm")
    assert_near(everyone, 0.95, np.sqrt(0.95 * 0.05 / 3000))
    assert_near(best, 0.95, np.sqrt(0.95 * 0.05 / 300))
