import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr

from bandit_agents import compare, read_instance
from bandit_agents.catalog import profile_of
from tests.support import make


def bound(name, **settings):
    problem = make(name, **settings).unwrapped.problem
    return profile_of(problem).facts(problem).get("asymptotic_bound")


def direct_bound(matrix, best):
    def term(i, j):
        p = matrix[i][j]
        return (
            (matrix[best][i] + matrix[best][j] - 1) / 2 / (rel_entr(p, 0.5) + rel_entr(1 - p, 0.5))
        )

    arms = range(len(matrix))
    return sum(min(term(i, j) for j in arms if matrix[i][j] < 0.5) for i in arms if i != best)


def test_the_bound_on_the_cyclic_matrix_by_hand():
    # Each of three arms loses nine in ten to another, at a regret of 0.1 a duel.
    expected = 3 * 0.1 / (0.9 * np.log(1.8) + 0.1 * np.log(0.2))
    assert bound("CondorcetDuel", preferences="cyclic", regret="average") == pytest.approx(expected)


@given(st.integers(2, 7), st.lists(st.integers(-5, 5), min_size=1), st.integers(0, 99))
def test_the_bound_is_the_direct_sum(n, tenths, seed):
    leads, rng = np.triu(np.resize(tenths, (n, n)), 1) / 10, np.random.default_rng(seed)
    leads[0, 1:], order = rng.choice([0.01, 0.2, 0.5], n - 1), rng.permutation(n)
    matrix = (0.5 + leads - leads.T)[np.ix_(order, order)]
    found = bound("CondorcetDuel", preferences=matrix, regret="average")
    assert found == pytest.approx(direct_bound(matrix, order.argmin()))


def test_the_bound_on_strengths_is_that_of_their_matrix():
    strengths = [1, 5, 2, 2]
    expected = direct_bound([[a / (a + b) for b in strengths] for a in strengths], 1)
    assert bound("BradleyTerryDuel", strengths=strengths, regret="average") == pytest.approx(
        expected
    )
    # For a lead g near 0, the term is (g / 2) / (2 g^2).
    close = bound("BradleyTerryDuel", strengths=[1, 1 + 4e-9], regret="average")
    assert close == pytest.approx(1 / 4e-9, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("CondorcetDuel", {"regret": "average"}),
        ("CondorcetDuel", {"preferences": "arxiv", "regret": "strong"}),
        ("BradleyTerryDuel", {"regret": "average"}),
        ("BradleyTerryDuel", {"strengths": [1, 2]}),
        ("GeneralDuel", {"preferences": "arxiv"}),
        ("BestDueler", {"preferences": "arxiv"}),
    ],
)
def test_there_is_no_bound_where_the_theorem_does_not_hold(name, settings):
    assert bound(name, **settings) is None


@pytest.mark.parametrize(
    ("winner", "agents"),
    [("copeland", {"dts", "dts+", "ccb", "savage"}), ("borda", {"borda-elimination"})],
)
@pytest.mark.slow
def test_the_line_up_is_made_for_the_winner_and_beats_chance(winner, agents):
    results = compare("GeneralDuel", episodes=100, winner=winner, horizon=20_000)
    assert set(results.agents) == agents | {"learned", "random"}
    for interval in results.differences("random").interval:
        assert interval[1] < 0


@pytest.mark.slow
def test_a_file_with_no_condorcet_winner_plays_as_it_is(tmp_path):
    path = tmp_path / "ring.csv"
    path.write_text(",rock,paper,scissors\nrock,.5,.1,.9\npaper,.9,.5,.2\nscissors,.1,.8,.5\n")
    env = make("GeneralDuel", winner="borda", **read_instance("GeneralDuel", path))
    env.reset(seed=0)
    assert env.problem.arms.names == ("rock", "paper", "scissors")
    np.testing.assert_allclose(env.state().hidden_instance()["scores"], [0.5, 0.55, 0.45])
