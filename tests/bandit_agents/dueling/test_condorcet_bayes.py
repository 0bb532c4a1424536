import numpy as np
import pytest
from scipy import stats

from bandit_agents import compare, make_agent
from bandit_envs import InputError
from bandit_envs.dueling import KnownDuels
from reproductions.condorcet_bayes import narrow_winner
from tests.support import make, next_actions

OURS = "condorcet-bayes"


def costs(id, agents, episodes, **settings):
    results = compare(id, agents, episodes, seed=11, **settings)
    return results.episodes.pivot(index="episode", columns="agent", values="cost")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("id", "settings", "regret", "rival", "share", "episodes"),
    [
        ("CondorcetDuel", {"n_arms": 100, "horizon": 10**5}, "weak", "mbtw", 0.25, 600),
        ("CondorcetDuel", {"n_arms": 20, "horizon": 10**4}, "strong", "ws-s", 0.5, 3000),
        ("CondorcetDuel", {"n_arms": 20, "horizon": 10**4}, "average", "ws-s", 0.5, 3000),
        ("CondorcetDuel", {}, "weak", "ws-w", 1, 20_000),
        ("CondorcetDuel", {}, "strong", "ws-s", 1, 20_000),
        ("CondorcetDuel", {}, "top_two", "bt-thompson", 1, 2000),
        ("BradleyTerryDuel", {}, "weak", "ws-w", 1, 60_000),
        ("BradleyTerryDuel", {}, "strong", "ws-s", 1, 20_000),
        ("BradleyTerryDuel", {}, "top_two", "bt-thompson", 1, 4000),
        ("BradleyTerryDuel", {"n_arms": 20, "horizon": 20_000}, "average", "ws-s", 1, 1500),
        ("CondorcetDuel", {"preferences": "cyclic", "horizon": 10**4}, "average", "rmed2", 1, 500),
    ],
    ids=str,
)
def test_it_is_clearly_below_a_share_of_a_strong_rivals_regret(
    id, settings, regret, rival, share, episodes
):
    table = costs(id, [OURS, rival], episodes, regret=regret, **settings)
    excess = table[OURS] - share * table[rival]
    assert excess.mean() + 3 * excess.sem() < 0


@pytest.mark.slow
def test_weak_regret_stops_growing():
    results = compare("CondorcetDuel", [OURS], 100, preferences="arithmetic", horizon=10**7)
    early = costs("CondorcetDuel", [OURS], 2000, preferences="arithmetic", horizon=10**4)[OURS]
    late = results.summary.iloc[0]
    assert late.mean_cost < early.mean() + 4 * np.hypot(early.sem(), early.std() / 10)


@pytest.mark.slow
def test_strong_regret_grows_by_equal_steps_for_equal_factors_of_the_horizon():
    settings = {"preferences": "arithmetic", "regret": "strong"}
    short, middle, long = (
        costs("CondorcetDuel", [OURS], 60, horizon=horizon, **settings)[OURS].median()
        for horizon in (10**5, 10**6, 10**7)
    )
    # Growth as the square root would triple it at each step.
    assert short < middle < long < 2 * short


@pytest.mark.slow
@pytest.mark.parametrize("n", [10, 30])
@pytest.mark.parametrize(("regret", "if_missed"), [("strong", 10**6), ("average", 10**5)])
def test_a_narrow_winner_is_not_missed_for_good(n, regret, if_missed):
    settings = {"preferences": narrow_winner(n, 0.1), "regret": regret, "horizon": 10**6}
    assert costs("CondorcetDuel", [OURS], 200, **settings)[OURS].quantile(0.98) < if_missed / 50


@pytest.mark.slow
@pytest.mark.parametrize("regret", ["weak", "strong", "top_two"])
def test_certain_outcomes_and_huge_ranges_of_strength(regret):
    ladder = np.triu(np.ones((8, 8)), 1) + np.eye(8) / 2
    settings = {"regret": regret, "horizon": 10**6}
    # Any rule needs log2(horizon) straight losses to rule an arm out. This allows thrice that.
    most = 3 * 7 * np.log2(10**6)
    assert costs("CondorcetDuel", [OURS], 10, preferences=ladder, **settings)[OURS].max() < most
    strengths = [1e-100, 1e-9, 1, 1e9, 1e100]
    assert costs("BradleyTerryDuel", [OURS], 10, strengths=strengths, **settings)[OURS].max() < most


@pytest.mark.slow
def test_no_arm_is_favoured_for_its_number():
    env = make("CondorcetDuel", n_arms=4, regret="strong")
    first = np.bincount(next_actions(env, make_agent(OURS, env, 0), []), minlength=16).reshape(4, 4)
    assert first.trace() == 0
    assert stats.chisquare((first + first.T)[np.triu_indices(4, 1)]).pvalue > 1e-4


def test_with_no_horizon_it_tests_ever_less_and_takes_ties():
    strengths, rng = np.array([1, 3, 2, 0.5]), np.random.default_rng(0)
    agent, actions = make_agent(OURS, KnownDuels(4), 0), []
    for _ in range(100_000):
        actions.append(agent.ask())
        first, second = strengths[list(divmod(actions[-1], 4))]
        won = rng.random() < first / (first + second)
        agent.tell(actions[-1], 0.5 if rng.random() < 0.3 else won)
    tests = np.flatnonzero(np.array(actions) != 5)  # all but arm 1 against itself
    assert len(tests) < 5000
    assert tests.max() > 10_000


def test_it_is_refused_where_its_horizon_or_regret_is_wrong():
    agent = make_agent(OURS, make("CondorcetDuel", regret="strong"))
    for other, cause in (
        ({"regret": "strong", "horizon": 900}, "horizon=200"),
        ({}, "regret=strong"),
    ):
        with pytest.raises(InputError, match=cause):
            compare(make("CondorcetDuel", **other), [agent], 1)
