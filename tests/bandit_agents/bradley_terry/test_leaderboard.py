import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special, stats

from bandit_agents.bradley_terry import fit
from bandit_envs import InputError
from tests.support import assert_near

ELO, Z = 400 / np.log(10), stats.norm.ppf([0.025, 0.975])
CORE = [("a", "b"), ("a", "b"), ("b", "c"), ("c", "a"), ("b", "a")]
FRINGE = [("a", "weak"), ("top", "a"), ("x", "y"), ("y", "x")]


def test_two_players_by_maximum_likelihood():
    table = fit([[0, 300], [30, 0]], "mm").table
    log_odds = np.log(10) + Z * np.sqrt(1 / 300 + 1 / 30)
    np.testing.assert_allclose(table.rating, [1700, 1300])
    np.testing.assert_allclose(table.rating_interval[0], 1500 + ELO * log_odds / 2)
    np.testing.assert_allclose(table.interval[0], special.expit(log_odds))
    np.testing.assert_allclose(table.interval[1], special.expit(-log_odds)[::-1])
    assert table.rank_interval.tolist() == [(1, 1), (2, 2)]


@pytest.mark.parametrize("advantage", [False, True])
def test_maximum_likelihoods_intervals_are_those_of_a_logistic_regression(advantage):
    rng, n = np.random.default_rng(0), 5
    home, away = np.array([rng.choice(n, 2, replace=False) for _ in range(400)]).T
    neutral = rng.random(400) < 0.3
    won = rng.logistic(size=400) < 0.4 * (home - away) + 0.5 * ~neutral
    games = {"home": home, "away": away, "result": np.where(won, "H", "A"), "neutral": neutral}
    ranking = fit(pd.DataFrame(games), "mm", 0, home_advantage=advantage)
    table = ranking.table.sort_index()

    logs = np.append((table.rating - 1500) / ELO, np.log(ranking.home_advantage or 1))
    design = np.column_stack([np.eye(n)[home] - np.eye(n)[away], advantage & ~neutral])
    chances = special.expit(design @ logs)
    covariance = np.linalg.pinv(design.T * chances * (1 - chances) @ design, 1e-10)
    ends = logs[:, None] + np.sqrt(covariance.diagonal())[:, None] * Z
    np.testing.assert_allclose(table.rating_interval.tolist(), 1500 + ELO * ends[:n], 1e-7)
    if advantage:
        np.testing.assert_allclose(ranking.home_advantage_interval, np.exp(ends[n]), 1e-7)
    for player, share in table.strength.items():
        slope = (np.eye(n)[player] - table.strength) / (1 - share)
        error = np.sqrt(slope @ covariance[:n, :n] @ slope)
        expected = special.expit(special.logit(share) + Z * error)
        np.testing.assert_allclose(table.interval[player], expected, 1e-7)


@pytest.mark.parametrize("method", ["gibbs", "mm"])
def test_rank_intervals_span_only_the_players_who_are_close(method):
    wins = [[0, 50, 90, 99], [50, 0, 90, 99], [10, 10, 0, 90], [1, 1, 10, 0]]
    table = fit(wins, method, seed=0).table
    assert table.rank_interval.tolist() == [(1, 2), (1, 2), (3, 3), (4, 4)]
    assert table["rank"].tolist() == ([1, 1, 3, 4] if method == "mm" else [1, 2, 3, 4])
    assert table.rating.mean() == pytest.approx(1500)


def test_past_its_limit_maximum_likelihood_has_no_intervals_and_says_so(monkeypatch):
    monkeypatch.setattr("bandit_agents.bradley_terry.estimate.MAX_WALD_PLAYERS", 2)
    ranking = fit(CORE, "mm")
    assert ranking.table.columns[:4].tolist() == ["rank", "rating", "strength", "wins"]
    assert "gives intervals" in ranking.notes[0]
    assert ranking.plot().axes[0].get_title() == "Top 3 of 3"


@pytest.mark.parametrize("method", ["gibbs", "importance"])
def test_unconnected_players_come_last_and_change_nothing(method):
    ranking, alone = (fit(games, method, 0, draws=500) for games in (CORE + FRINGE[2:], CORE))
    table = ranking.table
    pd.testing.assert_frame_equal(table.head(3), alone.table)
    assert table.index[~table.connected].tolist() == table.index[3:].tolist() == ["x", "y"]
    assert table.loc["x", ["rank", "rating", "strength", "p_best"]].isna().all()
    assert ranking.notes[0] == "Not ranked: 'x', 'y' (not connected to the main group)."
    assert len(ranking.plot().axes[0].get_yticks()) == 3
    with pytest.raises(InputError, match="'x' is not ranked: not connected"):
        ranking.win_probability("a", "x")


def test_with_no_maximum_the_error_offers_the_largest_group():
    causes = r"'top' \(never lost\); 'x', 'y' \(not connected.*'weak' \(never won\).*3 players.*largest_group"
    with pytest.raises(InputError, match=causes):
        fit(CORE + FRINGE, "mm")
    ranking = fit(CORE + FRINGE, "mm", largest_group=True)
    pd.testing.assert_series_equal(ranking.strengths.dropna(), fit(CORE, "mm").strengths)
    assert ranking.left_out[["top", "weak"]].tolist() == ["never lost", "never won"]
    assert set(fit(CORE + FRINGE, largest_group=True, draws=100).table.dropna().index) == set("abc")


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=8, max_size=25))
def test_the_largest_group_is_as_large_as_any_in_which_all_reach_all(pairs):
    pairs = [(0, 1), (1, 0), *(pair for pair in pairs if pair[0] != pair[1])]
    wins = sparse.coo_array((np.ones(len(pairs)), np.transpose(pairs)), (8, 8)).toarray()
    reaches = np.linalg.matrix_power(wins + np.eye(8), 8) > 0
    shares = fit(wins, "mm", largest_group=True).strengths.dropna()
    assert len(shares) == (reaches & reaches.T).sum(1).max()
    inside, values = wins[np.ix_(shares.index, shares.index)], shares.to_numpy()
    expected = (inside + inside.T) * values[:, None] / np.add.outer(values, values)
    np.testing.assert_allclose(expected.sum(1), inside.sum(1), 1e-6)


@pytest.mark.parametrize("method", ["gibbs", "raw", "stratified", "importance"])
def test_players_with_few_games_are_not_ranked_but_their_games_count(method):
    wins = np.array([[0, 0, 3, 0], [2, 0, 3, 0], [3, 3, 0, 0], [2, 1, 0, 0]])[[3, 0, 1, 2]][
        :, [3, 0, 1, 2]
    ]
    strengths = np.random.default_rng(0).exponential(size=(200_000, 4))
    chances = strengths[:, :, None] / (strengths[:, :, None] + strengths[:, None])
    weights = special.softmax((wins * np.log(chances)).sum((1, 2)))
    shares = strengths[:, 1:] / strengths[:, 1:].sum(1, keepdims=True)
    ranking = fit(wins, method, 0, prior="exponential", min_games=4, effective_sample=3000)
    table, noise = ranking.table.sort_index(), np.sqrt(weights @ weights)
    assert ranking.left_out.to_dict() == {0: "fewer than 4 games"}
    assert table.games.tolist() == [10, 9, 12]
    assert_near(table.strength, weights @ shares, table.mc_error, 0.15 * noise)
    p_best = np.bincount(shares.argmax(1), weights)
    assert_near(table.p_best, p_best, 0.5 * noise, 0.5 / np.sqrt(ranking.effective_sample))


def test_a_minimum_of_games_can_remove_those_who_leave_no_maximum():
    ranking = fit(CORE + FRINGE[:2], "mm", min_games=2)
    pd.testing.assert_series_equal(ranking.strengths, fit(CORE, "mm").strengths)
    hidden = fit(CORE, "mm", min_games=3)
    assert hidden.table.index.tolist() == ["a", "b"]
    assert hidden.win_probability("a", "b") == pytest.approx(ranking.win_probability("a", "b"))
