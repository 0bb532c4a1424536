"""Any matrix, the named ones, and the hidden instance of every dueling problem."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_envs import InputError
from bandit_envs.dueling.general import GeneralDuel
from bandit_envs.rendering.figures import new_figure
from tests.support import assert_rate, make

#: Arms 0, 1 and 2 beat each other in a ring. Arm 3 loses to two of them and ties with arm 2.
RING = [[0.5, 0.6, 0.1, 0.7], [0.4, 0.5, 0.6, 0.9], [0.9, 0.4, 0.5, 0.5], [0.3, 0.1, 0.5, 0.5]]
RING_SCORES = {"copeland": [2 / 3, 2 / 3, 1 / 3, 0], "borda": [1.4 / 3, 1.9 / 3, 0.6, 0.3]}


def hidden(env):
    return env.unwrapped.state().hidden_instance()


def direct_scores(matrix, winner):
    rows = [[p for j, p in enumerate(row) if j != i] for i, row in enumerate(matrix)]
    return [sum(p if winner == "borda" else p > 0.5 for p in row) / len(row) for row in rows]


@given(
    st.integers(2, 7), st.lists(st.integers(-5, 5), min_size=1), st.sampled_from(list(RING_SCORES))
)
def test_given_scores_and_their_ties_are_those_of_exact_arithmetic(n, tenths, winner):
    leads = np.triu(np.resize(tenths, (n, n)), 1)
    exact = [[Fraction(5 + int(lead), 10) for lead in row] for row in leads - leads.T]
    expected = direct_scores(exact, winner)
    scores = GeneralDuel(preferences=np.array(exact, float), winner=winner).scores.given
    np.testing.assert_allclose(scores, np.array(expected, float), atol=1e-12)
    assert (scores == scores.max()).tolist() == [score == max(expected) for score in expected]


@pytest.mark.parametrize("winner", RING_SCORES)
@pytest.mark.slow
def test_regret_by_hand_and_delayed(winner):
    scores = RING_SCORES[winner]
    costs = [max(scores) - (first + second) / 2 for first in scores for second in scores]
    for delayed in (False, True):
        env = make("GeneralDuel", preferences=RING, winner=winner, horizon=16, delay_reward=delayed)
        env.reset(seed=0)
        steps = [env.step(action) for action in range(16)]
        expected = [0] * 15 + [sum(costs)] if delayed else costs
        assert [-step[1] for step in steps] == pytest.approx(expected)
        info = {"cost": pytest.approx(sum(costs)), "best_arm": np.argmax(scores)}
        assert steps[-1][2:] == (True, False, info)


@given(
    instance=st.sampled_from(
        [{"n_arms": 2}, {"n_arms": 9}, {"preferences": RING, "shuffle": True}]
    ),
    winner=st.sampled_from(list(RING_SCORES)),
    seed=st.integers(0, 999),
)
@pytest.mark.slow
def test_scores_and_costs_follow_the_present_matrix(instance, winner, seed):
    env = make("GeneralDuel", winner=winner, **instance)
    env.reset(seed=seed)
    env.reset()
    truth = hidden(env)
    scores = direct_scores(truth["preferences"], winner)
    np.testing.assert_allclose(truth["scores"], scores)
    assert truth["best_arm"] == np.argmax(scores)
    for action in range(env.action_space.n):
        first, second = divmod(action, len(scores))
        regret = max(scores) - (scores[first] + scores[second]) / 2
        assert -env.step(action)[1] == pytest.approx(regret, abs=1e-12)


@pytest.mark.slow
def test_drawn_matrices_have_no_planted_winner():
    env = make("GeneralDuel", n_arms=300)
    env.reset(seed=0)
    matrix = hidden(env)["preferences"]
    np.testing.assert_allclose(matrix + matrix.T, 1)
    assert stats.kstest(matrix[np.triu_indices(300, 1)], stats.uniform(0.2, 0.6).cdf).pvalue > 1e-4
    env, sweeps = make("GeneralDuel"), 0
    for seed in range(2000):
        env.reset(seed=seed)
        sweeps += env.state().scores.top == 1
    assert_rate(sweeps, 2000, 5 / 16)  # each of five arms wins four tosses once in 16


@pytest.mark.parametrize(
    ("name", "settings", "extra"),
    [
        ("GeneralDuel", {"preferences": RING}, {"scores"}),
        ("GeneralDuel", {}, {"scores"}),
        ("CondorcetDuel", {"preferences": "cyclic"}, set()),
        ("CondorcetDuel", {}, set()),
        ("BradleyTerryDuel", {}, {"strengths"}),
        ("BestDueler", {"strengths": [2, 8, 4]}, {"strengths"}),
    ],
)
@pytest.mark.slow
def test_the_hidden_instance_is_the_one_played_and_a_copy(name, settings, extra):
    length = {"max_steps" if name == "BestDueler" else "horizon": 10**6}
    env = make(name, shuffle=True, **settings, **length)
    env.reset(seed=3)
    truth = hidden(env)
    matrix, n = truth["preferences"], env.features.n_rows
    assert truth.keys() == {"best_arm", "preferences"} | extra
    wins = [sum(env.step(action)[0][-1] for _ in range(1000)) for action in range(n * n)]
    assert_rate(np.array(wins), 1000, matrix.ravel())
    assert (matrix[truth["best_arm"]] > 0.5).sum() == (matrix > 0.5).sum(1).max()
    if "strengths" in truth:
        strengths = truth["strengths"]
        np.testing.assert_allclose(matrix, strengths[:, None] / (strengths[:, None] + strengths))
        assert sorted(strengths) == sorted(settings.get("strengths", strengths))
    for key in extra | {"preferences"}:
        truth[key].fill(-1)
        assert hidden(env)[key].min() >= 0


@pytest.mark.slow
def test_all_who_tie_for_best_are_marked_and_only_when_revealed():
    env = make("GeneralDuel", preferences=RING, horizon=2, render_mode="ansi")
    env.reset(seed=0)
    for is_over in (False, True):
        env.step(1)
        marked = [line[0] for line in env.render().splitlines() if line.endswith("best")]
        assert marked == (["0", "1"] if is_over else [])
        env.state().draw(figure := new_figure(), is_over)
        labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
        assert sorted(label[-1] for label in labels if "★" in label) == marked


@pytest.mark.parametrize("name", ["CondorcetDuel", "GeneralDuel", "BestDueler"])
def test_the_named_matrices(name):
    def matrix(preferences):
        return make(name, preferences=preferences).unwrapped.problem.instance.matrix

    leads = [5, 5, 4, 11, 11, 5, 5, 8, 10, 4, 1, 6, 4, 0, 1]
    np.testing.assert_allclose(100 * matrix("arXiv")[np.triu_indices(6, 1)] - 50, leads, atol=1e-9)
    arms = np.arange(8)
    np.testing.assert_allclose(matrix("arithmetic"), 0.5 + 0.05 * (arms - arms[:, None]))
    np.testing.assert_allclose(matrix("cyclic")[0, 1:], 0.6)
    np.testing.assert_allclose(matrix("cyclic")[[1, 2, 3], [2, 3, 1]], 0.9)
    with pytest.raises(InputError, match=r"Unknown preferences 'arxive'\. Did you mean 'arxiv'"):
        matrix("arxive")


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("CondorcetDuel", {"preferences": RING}, "lack a Condorcet winner.*GeneralDuel takes any"),
        ("BestDueler", {"preferences": RING}, "GeneralDuel takes any"),
        ("CondorcetDuel", {"regret": "borda"}, "Unknown regret"),
        ("GeneralDuel", {"winner": "condorcet"}, "Choose from: copeland, borda"),
        ("GeneralDuel", {"preferences": "cyclic", "n_arms": 5}, "has 4 arms"),
        ("GeneralDuel", {"preferences": [[0.5, 0.7], [0.4, 0.5]]}, "must sum to 1"),
        ("GeneralDuel", {"n_arms": 4001}, "over the limit"),
        ("GeneralDuel", {"n_arms": 1001, "pairwise": True}, "over the limit"),
        ("GeneralDuel", {"horizon": 0}, "at least 1"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        make(name, **settings)
