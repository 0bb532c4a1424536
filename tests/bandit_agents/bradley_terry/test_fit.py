import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, signal, sparse, special

from bandit_agents.bradley_terry import fit
from bandit_agents.bradley_terry.sampling import effective_sample
from bandit_envs import InputError
from tests.support import assert_near, slow

SAMPLERS = ["gibbs", "raw", "stratified", "importance"]
THREE = np.array([[0, 5, 1], [2, 0, 3], [0, 1, 0]])


def league(strengths, games, rng):
    wins = np.triu(rng.binomial(games, strengths[:, None] / np.add.outer(strengths, strengths)), 1)
    return wins + np.triu(games - wins, 1).T


def on_the_simplex(wins):
    """Shares on a fine grid, and their posterior weights."""
    n, grid = len(wins), (np.arange(900) + 0.5) / 900
    shares = np.stack(np.meshgrid(*[grid] * (n - 1)), -1).reshape(-1, n - 1)
    shares = np.column_stack([shares, 1 - shares.sum(1)])[shares.sum(1) < 1 - 1e-9]
    weights = np.prod((shares[:, :, None] / (shares[:, :, None] + shares[:, None])) ** wins, (1, 2))
    return shares, weights / weights.sum()


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.parametrize("wins", [np.array([[0, 4], [0, 0]]), THREE])
def test_every_sampler_matches_numerical_integration(method, wins):
    shares, weights = on_the_simplex(wins)
    ranking = fit(wins, method, seed=0, prior="exponential", effective_sample=20_000)
    table, noise = ranking.table.sort_index(), 0.5 / np.sqrt(ranking.effective_sample)
    assert ranking.effective_sample >= 20_000
    assert_near(table.strength, weights @ shares, table.mc_error, 1e-4)
    assert_near(table.p_best, np.bincount(shares.argmax(1), weights), noise, 3e-4)
    assert_near(
        ranking.win_probability(1, 0),
        weights @ (shares[:, 1] / shares[:, :2].sum(1)),
        0.2 / np.sqrt(2000),
    )
    assert_near(
        [weights[shares[:, 0] < end].sum() for end in table.interval[0]],
        [0.025, 0.975],
        np.sqrt(0.025 / 2000),
    )


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.slow
def test_the_monte_carlo_error_is_the_scatter_between_seeds(method):
    tables = [fit(THREE, method, seed, draws=3001).table.sort_index() for seed in range(60)]
    ratios = np.std([table.strength for table in tables], 0, ddof=1) / np.mean(
        [table.mc_error for table in tables], 0
    )
    assert_near(ratios, 1, 1 / np.sqrt(2 * 59))
    assert fit(THREE, method, 0, draws=3001).draws == 3001
    assert fit(THREE, method, 0, draws=3001).table.sort_index().equals(tables[0])


def test_the_effective_sample_knows_correlation_and_disagreement():
    noise = np.random.default_rng(0).normal(size=(4, 40_000, 3))
    draws = signal.lfilter([1], [1, -0.8], noise, axis=1)
    np.testing.assert_allclose(effective_sample(draws), 160_000 * 0.2 / 1.8, 0.1)
    assert effective_sample(noise + np.arange(4)[:, None, None]).max() < 20


def test_heavily_played_groups_joined_by_a_few_games():
    wins = np.array([[0, 5e5, 9, 0], [5e5, 0, 0, 0], [1, 0, 0, 5e5], [0, 0, 5e5, 0]])
    table = fit(wins, seed=0, prior="exponential").table.sort_index()
    # Each pair is locked together, so the first pair's share is Beta(2 + 9, 2 + 1).
    assert_near(table.strength, np.array([11, 11, 3, 3]) / 28, table.mc_error)
    np.testing.assert_allclose(fit(wins, "mm").strengths, [0.45, 0.45, 0.05, 0.05], 1e-6)


def test_large_groups_joined_by_one_game():
    wins = np.kron(np.eye(2), 3000 * (1 - np.eye(20)))
    wins[0, 20] = 1
    table = fit(wins, seed=0, prior="exponential").table.sort_index()
    assert_near(table.strength[:20].sum(), 21 / 41, table.mc_error[:20].sum())


@pytest.mark.slow
def test_a_chain_matches_a_sampler_that_moves_its_links():
    n, won, lost, rng = 30, 60, 50, np.random.default_rng(0)

    def log_shares(links):
        return special.log_softmax(np.column_stack([np.zeros(len(links)), links.cumsum(1)]), 1)

    # But for the prior, which is the product of the shares, the links are independent Betas.
    links = np.zeros((1500, n - 1))
    for link in np.tile(np.arange(n - 1), 60):
        proposal = links.copy()
        proposal[:, link] += 0.3 * rng.normal(size=len(links))
        gain = log_shares(proposal).sum(1) - log_shares(links).sum(1)
        for sign, odds in ((1, proposal[:, link]), (-1, links[:, link])):
            gain += sign * (lost * special.log_expit(odds) + won * special.log_expit(-odds))
        links = np.where((gain > -rng.exponential(size=len(links)))[:, None], proposal, links)
    shares = np.exp(log_shares(links))
    wins = sparse.diags_array(
        [np.full(n - 1, 1.0 * won), np.full(n - 1, 1.0 * lost)], offsets=[1, -1]
    )
    table = fit(wins, seed=0, prior="exponential").table.sort_index()
    assert_near(
        table.strength, shares.mean(0), table.mc_error, shares.std(0) / np.sqrt(len(shares))
    )
    np.testing.assert_allclose(np.diff(np.log(fit(wins, "mm").strengths)), np.log(lost / won), 1e-7)


def test_maximum_likelihood_matches_a_general_optimiser_with_venues():
    rng = np.random.default_rng(0)
    home, away = np.array([rng.choice(6, 2, replace=False) for _ in range(600)]).T
    neutral, logs = rng.random(600) < 0.3, rng.normal(size=6)
    margin = np.round(logs[home] - logs[away] + 0.5 * ~neutral + rng.logistic(size=600))
    games = pd.DataFrame(
        {
            "home_team": home,
            "away_team": away,
            "home_score": margin.clip(0),
            "away_score": (-margin).clip(0),
            "neutral": neutral,
        }
    )
    points = (np.sign(margin) + 1) / 2

    for advantage in (False, True):

        def loss(x, advantage=advantage):
            odds = x[home] - x[away] + advantage * x[6] * ~neutral
            return (
                x[0] ** 2
                - points @ special.log_expit(odds)
                - (1 - points) @ special.log_expit(-odds)
            )

        best = optimize.minimize(loss, np.zeros(7), jac="3-point", tol=1e-9).x
        ranking = fit(games, "mm", home_advantage=advantage)
        np.testing.assert_allclose(ranking.strengths.sort_index(), special.softmax(best[:6]), 1e-6)
    assert ranking.home_advantage == pytest.approx(np.exp(best[6]), rel=1e-6)
    assert ranking.win_probability(0, 1, at_home=True) == pytest.approx(
        special.expit(best[0] - best[1] + best[6]), rel=1e-6
    )


def test_the_home_advantages_posterior_matches_integration():
    games = pd.DataFrame(
        {
            "home": list("aba"),
            "away": list("bab"),
            "home_wins": [7, 5, 2],
            "away_wins": [2, 3, 4],
            "neutral": [0, 0, 1],
        }
    )

    def moment(of):
        def density(s, h):
            first, second = h * s / (h * s + 1 - s), h * (1 - s) / (h * (1 - s) + s)
            return (
                of(s, h)
                * np.exp(-h)
                * 1e6
                * first**7
                * (1 - first) ** 2
                * second**5
                * (1 - second) ** 3
                * s**2
                * (1 - s) ** 4
            )

        return integrate.dblquad(density, 0, 30, 0, 1)[0]

    ranking, mass = (
        fit(games, seed=0, prior="exponential", home_advantage=True),
        moment(lambda s, h: 1),
    )
    assert_near(ranking.strengths["a"], moment(lambda s, h: s) / mass, ranking.table.mc_error["a"])
    spread = np.sqrt(moment(lambda s, h: h * h) / mass - (moment(lambda s, h: h) / mass) ** 2)
    assert_near(
        ranking.home_advantage,
        moment(lambda s, h: h) / mass,
        spread / np.sqrt(ranking.effective_sample),
    )


@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (
            "standard_exponential",
            {"stratified": 0.0222, "importance": 0.0205, "mm": 0.0332, "gibbs": 0.0196},
        ),
        ("uniform", {"stratified": 0.0146, "importance": 0.0147, "mm": 0.0245, "gibbs": 0.0143}),
    ],
)
@pytest.mark.parametrize("runs", [20, slow(1000)])
def test_tables_5_1_and_5_2(draw, expected, runs):
    rng, errors = np.random.default_rng(0), {method: [] for method in expected}
    for seed in range(runs):
        strengths = getattr(rng, draw)(size=8)
        wins = league(strengths, 4, rng)
        for method, draws in {
            "stratified": 40_320,
            "importance": 5000,
            "mm": None,
            "gibbs": 2000,
        }.items():
            if (
                method != "mm"
                or sparse.csgraph.connected_components(wins, connection="strong")[0] == 1
            ):
                prior = None if method == "mm" else "exponential"
                shares = fit(wins, method, seed, prior=prior, draws=draws).strengths
                errors[method].append(np.sum((shares - strengths / strengths.sum()) ** 2))
    for method, own in errors.items():
        assert_near(
            np.mean(own), expected[method], np.std(own) / np.sqrt(len(own)), 0.02 * expected[method]
        )


@pytest.mark.slow
@pytest.mark.parametrize("method", ["raw", "gibbs"])
def test_table_5_3(method):
    rng, strengths = np.random.default_rng(0), np.array([12.0, 8, 7, 5, 4, 4, 2, 1])
    chances = [
        fit(wins, method, seed, prior="exponential", draws=10_000).table.p_best.sort_index()
        for seed, wins in enumerate(league(strengths, 4, rng) for _ in range(1000))
    ]
    error = np.std(chances, 0) / np.sqrt(1000)
    assert_near(
        np.mean(chances, 0),
        [0.52, 0.218, 0.156, 0.056, 0.025, 0.025, 0.001, 0.00002],
        error,
        error,
        1e-5,
    )


@pytest.mark.parametrize("method", SAMPLERS[1:])
def test_weighted_methods_refuse_rather_than_collapse(method, monkeypatch):
    monkeypatch.setattr("bandit_agents.bradley_terry.weighted.MAX_WORK", 1e7)
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="gibbs"):
        fit(league(rng.exponential(size=20), 4, rng), method)
    assert (
        "effective sample is only"
        in fit(league(rng.exponential(size=8), 40, rng), method, 0, draws=500).notes[0]
    )


@pytest.mark.slow
def test_gibbs_refuses_past_its_cap_on_work(monkeypatch):
    monkeypatch.setattr("bandit_agents.bradley_terry.sampling.MAX_WORK", 1e7)
    with pytest.raises(InputError, match="past the limit on work"):
        fit(THREE, effective_sample=10**6)
    with pytest.raises(InputError, match="reached an effective sample of only"):
        fit(sparse.diags_array([np.full(299, 500.0)] * 2, offsets=[1, -1]), seed=0)


@pytest.mark.parametrize(
    ("games", "options", "cause"),
    [
        ([[0, 1, 2], [1, 0, 1]], {}, "square"),
        ([[0, -1], [1, 0]], {}, "cannot have -1 wins"),
        ([[1, 1], [1, 0]], {}, "0 cannot have 1 wins over 0"),
        ([[0, 0], [0, 0]], {}, "There are 0 games"),
        ([[0.5, 0.6], [0.4, 0.5]], {}, "win probabilities"),
        ([("a", "b"), ("a", "a")], {}, "game 1: 'a' is both players"),
        ([("a", "b"), ("a", None)], {}, "name is missing"),
        ([("a", "b"), ("a", "b", "c")], {}, "must be a pair"),
        ([], {}, "Games must be"),
        (THREE, {"method": "gibs"}, "Did you mean 'gibbs'"),
        (THREE, {"method": "mm", "draws": 5}, "does not sample"),
        (THREE, {"method": "mm", "prior": "exponential"}, "prior cannot be set for mm"),
        (THREE, {"method": "raw", "prior": "learned"}, "only the exponential prior"),
        (THREE, {"prior": "exponental"}, "Did you mean 'exponential'"),
        (THREE, {"min_games": 10}, "fewer than two players"),
        (THREE, {"columns": {"winner": "W"}}, "goes with a file or a DataFrame"),
        (THREE, {"encoding": "cp1252"}, "goes with a file"),
        ([("a", "b"), ("b", "c")], {"largest_group": True}, "No maximum-likelihood"),
        (THREE, {"home_advantage": True}, "needs games with a home side"),
        (
            pd.DataFrame({"home": ["a"], "away": ["b"], "home_wins": [2], "away_wins": [1]}),
            {"method": "mm", "home_advantage": True},
            "cannot tell a home advantage",
        ),
        (
            pd.DataFrame(
                {"home": ["a", "b"], "away": ["b", "a"], "home_wins": [2, 2], "away_wins": [0, 1]}
            ),
            {"method": "mm", "home_advantage": True},
            "No maximum-likelihood",
        ),
    ],
)
def test_bad_games_are_refused_with_their_cause(games, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(games, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("prior", "n"), [("exponential", 50_000), ("learned", 5000)])
def test_many_players_with_sparse_games(prior, n):
    rng = np.random.default_rng(0)
    logs, first = np.log(rng.exponential(size=n)), np.tile(np.arange(n), 4)
    second = (first + rng.integers(1, n, 4 * n)) % n
    won = rng.logistic(size=4 * n) < logs[first] - logs[second]
    games = pd.DataFrame(
        {"winner": np.where(won, first, second), "loser": np.where(won, second, first)}
    )
    table = fit(games, seed=0, prior=prior).table.sort_index()
    # A share also depends on the sum of all strengths, which is an error that everyone shares.
    low, high = np.array(table.rating_interval.tolist()).T
    ratings = 1500 + (logs - logs.mean()) * 400 / np.log(10)
    assert table.effective_sample.min() >= 400
    assert_near(np.mean((low <= ratings) & (ratings <= high)), 0.95, np.sqrt(0.05 / n), 0.002)
    if prior == "exponential":
        low, high = np.array(table.interval.tolist()).T
        covered = (low <= special.softmax(logs)) & (special.softmax(logs) <= high)
        assert covered.mean() == pytest.approx(0.95, abs=0.007)
