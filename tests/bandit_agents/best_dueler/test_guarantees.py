import numpy as np
import pytest

from bandit_agents import compare, make_agent
from tests.support import Puppet, assert_cost, assert_keeps_delta, assert_rate, make, slow

TABLE_4_1 = {"strengths": [0.2] * 7 + [0.4], "epsilon": 1 / 6}


def instance(n, epsilon, rivals):
    """The winner, arm 0, beats everyone by exactly epsilon."""
    steps = np.subtract.outer(np.arange(n), np.arange(n))
    leads = {
        "equal": 0.0 * steps,
        "ordered": -epsilon * np.sign(steps),
        "steep": -0.5 * np.sign(steps),
        "cyclic": 0.4 * np.sign(np.sin(2 * np.pi * steps / max(n - 1, 1)).round(9)),
    }[rivals]
    leads[0, 1:], leads[1:, 0] = epsilon, -epsilon
    return 0.5 + leads


@pytest.mark.parametrize(
    ("name", "accuracy", "games"),
    [("grr", 0.9732, 220.29), ("mgrr", 0.9867, 260.50), slow("mgrr:tight=true", 0.9734, 208.35)],
)
def test_table_4_1(name, accuracy, games):
    row = compare("BestDueler", [name], 200_000, **TABLE_4_1).summary.iloc[0]
    assert_cost(row, games)
    assert_rate(row.accuracy * 200_000, 200_000, accuracy)


@pytest.mark.parametrize(("n", "most", "episodes"), [(8, 120, 100_000), (64, 1130, 10_000)])
def test_betting_needs_far_fewer_games_at_the_same_guarantee(n, most, episodes):
    row = compare("BestDueler", ["betting"], episodes, strengths=[1] * (n - 1) + [2]).summary.iloc[
        0
    ]
    assert row.interval[1] <= most
    assert_keeps_delta(row, 0.05, episodes)


@pytest.mark.parametrize("rivals", ["equal", "ordered", "steep", "cyclic"])
@pytest.mark.parametrize(
    ("n", "epsilon", "delta", "episodes"),
    [
        (2, 0.2, 0.05, 20_000),
        (5, 0.25, 0.2, 20_000),
        (16, 0.3, 0.02, 10_000),
        (7, 0.1, 0.05, 200_000),
        (33, 1 / 6, 0.01, 100_000),
    ],
)
@pytest.mark.slow
def test_the_error_stays_within_delta_at_the_least_margin(n, epsilon, delta, episodes, rivals):
    env = make("BestDueler", preferences=instance(n, epsilon, rivals), epsilon=epsilon, delta=delta)
    for _, row in compare(env, ["grr", "mgrr", "select", "betting"], episodes).summary.iterrows():
        assert_keeps_delta(row, delta, episodes)
    for name, fewer in (("knockout", 1000), ("select:one_length=true", 5000)):
        assert_keeps_delta(compare(env, [name], fewer).summary.iloc[0], delta, fewer)


def test_select_plays_hoeffdings_odd_numbers():
    # ln(2^j / 0.05) * 18 is 66.4, 78.9 and 91.4; five arms play 2, 1 and 1 matches.
    assert set(compare("BestDueler", ["select"], 20, n_arms=5).episodes.cost) == {2 * 67 + 79 + 93}
    # With one length for the three rounds, ln(3 / 0.05) * 18 is 73.7.
    assert set(compare("BestDueler", ["select:one_length=true"], 20, n_arms=5).episodes.cost) == {
        4 * 75
    }


def test_mgrr_drops_a_drawn_out_pair_and_names_nobody():
    env = make("BestDueler", n_arms=2)
    puppet, games = Puppet(env, make_agent("mgrr", env, 0)), 0
    while puppet.action < 4:
        games += 1
        puppet.tell(games % 2)
    assert (games, puppet.action) == (np.ceil(3 * np.log(80) * 1.5 * 6), 6)


@pytest.mark.slow
def test_certain_winners_need_no_special_case():
    summary = compare("BestDueler", episodes=200, n_arms=3, epsilon=0.5).summary
    assert (summary.accuracy.drop("random") == 1).all()


def test_guessing_is_marked_ranked_last_and_does_not_pay():
    summary = compare("BestDueler", ["random", "select", "betting"], 2000).summary
    assert summary.index.tolist() == ["betting", "select", "random"]
    assert summary.exceeds_delta.tolist() == [False, False, True]
    assert (summary.mean_cost + summary.mean_penalty).idxmax() == "random"
