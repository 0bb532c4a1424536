import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bandit_envs import InputError
from bandit_envs.core.kernels import call
from bandit_envs.rendering.figures import new_figure, pixels
from tests.support import assert_rate, make

MATRIX = np.array([[0.5, 0.3, 0.6], [0.7, 0.5, 0.9], [0.4, 0.1, 0.5]])  # 1 is best, then 0
TIED = [[0.5, 0.5, 0.9], [0.5, 0.5, 0.3], [0.1, 0.7, 0.5]]


def read_matrix(problem, out):
    for i in range(len(out)):
        for j in range(len(out)):
            out[i, j] = problem.instance.chance(problem.arms, i, j)


def true_matrix(env):
    out = np.empty((env.features.n_rows,) * 2)
    call(read_matrix, env.batch, out)
    return out


@pytest.mark.parametrize(
    ("regret", "costs"),
    [
        ("weak", [1, 0, 1, 0, 0, 0, 1, 0, 1]),
        ("strong", [1, 1, 1, 1, 0, 1, 1, 1, 1]),
        ("top_two", [1, 0, 1, 0, 1, 1, 1, 1, 1]),
        ("average", [0.2, 0.1, 0.3, 0.1, 0, 0.2, 0.3, 0.2, 0.4]),
    ],
)
def test_each_regret_by_hand_and_delayed(regret, costs):
    for delayed in (False, True):
        env = make(
            "CondorcetDuel", preferences=MATRIX, regret=regret, horizon=9, delay_reward=delayed
        )
        env.reset(seed=0)
        steps = [env.step(action) for action in range(9)]
        assert [-step[1] for step in steps] == pytest.approx(
            [0] * 8 + [sum(costs)] if delayed else costs
        )
        assert steps[-1][2:] == (True, False, {"cost": pytest.approx(sum(costs)), "best_arm": 1})


def test_duels_follow_the_instance_and_are_counted():
    for env, chance in (
        (make("CondorcetDuel", preferences=MATRIX, horizon=10**7, pairwise=True), 0.6),
        (make("BradleyTerryDuel", strengths=[1, 9, 3], horizon=10**7, pairwise=True), 0.25),
    ):
        env.reset(seed=0)
        wins = sum(env.step(2)[0][-1] for _ in range(20_000))
        observation = env.step(4)[0]  # arm 1 against itself counts for nothing
        assert_rate(wins, 20_000, chance)
        for feature, counts in {
            "log_wins": [wins, 0, 20_000 - wins],
            "log_wins_over_2": [wins, 0, 0],
        }.items():
            np.testing.assert_allclose(
                env.features.read(observation, feature), np.log1p(counts) / 10, 1e-6
            )


def test_drawn_matrices_follow_the_thesis():
    env = make("CondorcetDuel", n_arms=300, margin=0.05)
    env.reset(seed=0)
    matrix, best = true_matrix(env), env.state().best_arm
    np.testing.assert_allclose(matrix + matrix.T, 1)
    assert stats.kstest(np.delete(matrix[best], best), stats.uniform(0.55, 0.25).cdf).pvalue > 1e-4
    rest = np.delete(np.delete(matrix, best, 0), best, 1)[np.triu_indices(299, 1)]
    assert stats.kstest(rest, stats.uniform(0.2, 0.6).cdf).pvalue > 1e-4


def test_drawn_instances_have_their_winner_anywhere_and_a_planted_second():
    env, places = make("CondorcetDuel", n_arms=4, regret="top_two"), []
    for seed in range(2000):
        env.reset(seed=seed)
        beaten = (true_matrix(env) > 0.5).sum(1)
        assert sorted(beaten) == [0, 1, 2, 3]
        places.append(4 * beaten.argmax() + beaten.argsort()[-2])
    assert_rate(np.bincount(places, minlength=16), 2000, (1 - np.eye(4)).ravel() / 12)


@pytest.mark.parametrize(("prior", "law"), [(None, stats.expon()), ("uniform", stats.uniform())])
def test_drawn_strengths_follow_their_prior(prior, law):
    env = make("BradleyTerryDuel", n_arms=4000, prior=prior)
    env.reset(seed=0)
    assert stats.kstest(env.state().instance.values, law.cdf).pvalue > 1e-4
    assert env.state().best_arm == env.state().instance.values.argmax()
    assert env.unwrapped.last_step(env.step(4000**2 - 1)[0])[0] == 4000**2 - 1


def test_counts_stay_right_past_float32():
    env = make(
        "CondorcetDuel", preferences=[[0.5, 1], [0, 0.5]], regret="strong", horizon=2**24 + 3
    )
    env.reset(seed=0)
    for field in ("steps", "cost", "seen.wins"):
        env.batch.field(field)[:] = 2**24
    assert [env.step(1)[4] for _ in range(3)][-1]["cost"] == 2**24 + 3 == env.state().seen.wins[0]


def test_every_kind_of_table_works_and_is_left_unchanged():
    frame = pd.DataFrame(MATRIX, list("abc"), list("abc"))
    for given in (
        MATRIX.tolist(),
        MATRIX.astype(np.float32),
        MATRIX.astype(np.float16),
        frame[list("cab")],
    ):
        before = np.array(given)
        env = make("CondorcetDuel", preferences=given)
        env.reset(seed=0)
        np.testing.assert_allclose(true_matrix(env), MATRIX, atol=1e-3)
        np.testing.assert_array_equal(given, before)
    assert env.problem.arms.names == ("a", "b", "c")
    make("CondorcetDuel", preferences=[[0.5, 0.67, 0.6], [0.34, 0.5, 0.5], [0.4, 0.5, 0.5]])


def test_the_best_dueler_pays_for_a_wrong_answer_or_none():
    env = make("BestDueler", preferences=MATRIX, penalty=50)
    assert env.known.epsilon == pytest.approx(0.2)
    for action, reward, answer in ((10, 0, 1), (9, -50, 0), (12, -50, -1)):
        env.reset(seed=0)
        assert env.step(1)[1] == -1
        assert env.step(action)[1:] == (
            reward,
            True,
            False,
            {"cost": 1, "best_arm": 1, "answer": answer, "correct": answer == 1},
        )


@pytest.mark.parametrize(
    ("settings", "right"),
    [
        ({"preferences": MATRIX, "tolerance": 0.19}, [1]),
        ({"preferences": MATRIX, "tolerance": 0.2}, [0, 1]),
        ({"preferences": MATRIX, "tolerance": 0.4, "margin_known": False}, [0, 1, 2]),
        ({"preferences": TIED, "tolerance": 0.1}, [0]),  # arm 1 ties with it, but loses to arm 2
        ({"strengths": [2, 1, 2], "tolerance": 0.01}, [0, 2]),
    ],
)
def test_an_answer_is_right_if_none_beats_it_by_more_than_the_tolerance(settings, right):
    env = make("BestDueler", **settings)
    for answer in range(4):
        env.reset(seed=0)
        _, reward, _, _, info = env.step(9 + answer)
        assert info["correct"] == (reward == 0) == (answer in right)


def test_arms_that_tie_for_best_have_no_margin_and_are_all_marked():
    env = make("BestDueler", strengths=[2, 1, 2], tolerance=0.01, render_mode="ansi", reveal=True)
    env.reset(seed=0)
    assert env.known.epsilon is None
    assert env.render().count("best") == 2


@pytest.mark.slow
def test_the_brackets_legend_covers_nothing():
    env = make("BestDueler", n_arms=3)
    env.reset(seed=0)
    for action in (1, 2, 5, 9):
        env.step(action)
    env.state().draw(figure := new_figure(), True)
    pixels(figure)
    (legend,), (axes,) = figure.legends, figure.axes
    assert axes.get_legend() is None
    assert not legend.get_window_extent().overlaps(axes.get_tightbbox())


@pytest.mark.parametrize(
    ("epsilon", "margin_known"), [(0.05, True), (1 / 6, True), (0.4, True), (0.4, False)]
)
def test_drawn_best_dueler_instances_respect_epsilon(epsilon, margin_known):
    env = make("BestDueler", n_arms=7, epsilon=epsilon, margin_known=margin_known)
    for seed in range(100):
        env.reset(seed=seed)
        row = np.delete(true_matrix(env)[env.state().best_arm], env.state().best_arm)
        assert 0.5 + epsilon <= row.min() <= row.max() <= max(0.8, 0.5 + epsilon)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("CondorcetDuel", {"preferences": MATRIX[:2]}, "square"),
        ("CondorcetDuel", {"preferences": [[0.5, 0.6], [0.4]]}, "must be a table"),
        (
            "CondorcetDuel",
            {"preferences": [[0.5, np.nan], [0.4, 0.5]]},
            r"preferences\[0, 1\].* is nan",
        ),
        (
            "CondorcetDuel",
            {"preferences": [[0.5, 1.2], [-0.2, 0.5]]},
            r"\[0, 1\].*not a probability",
        ),
        ("CondorcetDuel", {"preferences": [[0.5, 0.7], [0.4, 0.5]]}, "must sum to 1"),
        (
            "CondorcetDuel",
            {"preferences": [[0.5, 0.5], [0.5, 0.5]], "arm_names": ["x", "y"]},
            "'y', which ties with arm 'x'",
        ),
        (
            "CondorcetDuel",
            {"preferences": [[0.5, 0.6, 0.4], [0.4, 0.5, 0.6], [0.6, 0.4, 0.5]]},
            "lack a Condorcet winner",
        ),
        (
            "CondorcetDuel",
            {
                "preferences": [[0.5, 0.6, 0.6], [0.4, 0.5, 0.5], [0.4, 0.5, 0.5]],
                "regret": "top_two",
            },
            "clear second",
        ),
        ("CondorcetDuel", {"preferences": MATRIX, "n_arms": 4}, "has 3 arms"),
        ("CondorcetDuel", {"preferences": MATRIX, "margin": 0.1}, "margin cannot be set"),
        ("CondorcetDuel", {"n_arms": 1}, "at least 2"),
        ("CondorcetDuel", {"n_arms": 10**9}, "over the limit"),
        ("CondorcetDuel", {"horizon": 10**15}, "over the limit"),
        ("CondorcetDuel", {"regret": "week"}, "Did you mean 'weak'"),
        ("CondorcetDuel", {"arm_names": ["a", "a"]}, "appears 2 times"),
        ("BradleyTerryDuel", {"strengths": [1, 0, 2]}, "arm 1 has 0"),
        ("BradleyTerryDuel", {"strengths": [2, 1, 2]}, "arm 0 and arm 2 tie for best"),
        ("BradleyTerryDuel", {"strengths": [2, 1, 1], "regret": "top_two"}, "tie for second"),
        ("BradleyTerryDuel", {"prior": "norm"}, "below 0"),
        ("BestDueler", {"preferences": MATRIX, "epsilon": 0.3}, "true margin over 1/2 is only 0.2"),
        ("BestDueler", {"epsilon": 0.6}, "epsilon must be"),
        ("BestDueler", {"epsilon": 1e-7}, "over the limit"),
        ("BestDueler", {"delta": 0}, "delta must be"),
        ("BestDueler", {"margin_known": "no"}, "margin_known must be true or false"),
        ("BestDueler", {"tolerance": 0.5}, "tolerance must be"),
        ("BestDueler", {"preferences": TIED}, "ties with"),
        ("BestDueler", {"strengths": [2, 2], "margin_known": False}, "tie for best"),
        ("BestDueler", {"strengths": [2, 2], "tolerance": 1e-8}, "tolerance=1e-08.*over the limit"),
        ("BestDueler", {"strengths": [2, 2], "tolerance": 0.1, "epsilon": 0.01}, "is only 0"),
        (
            "BestDueler",
            {"preferences": MATRIX, "margin_known": False, "epsilon": 0.1},
            "epsilon cannot be set",
        ),
        (
            "BestDueler",
            {"preferences": [[0.5, 0.6, 0.4], [0.4, 0.5, 0.6], [0.6, 0.4, 0.5]], "tolerance": 0.2},
            "lack an unbeaten arm",
        ),
    ],
)
def test_bad_settings_are_refused_with_their_cause(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        make(name, **settings)
