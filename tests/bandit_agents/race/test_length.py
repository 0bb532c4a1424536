"""That a race ends, takes batches and saves trials; and where it plays."""

from collections import deque

import numpy as np
import pytest
from scipy import stats

from bandit_agents import compare, make_agent
from bandit_agents.catalog import profile_of
from bandit_envs import InputError
from bandit_envs.dueling import KnownBestDueler
from tests.bandit_agents.best_dueler.test_guarantees import instance
from tests.bandit_agents.race.support import arm_race, coins, duel_race, judge, race, row_of
from tests.support import RUSSO, assert_keeps_delta, assert_near, make

# It ends.


def test_any_outcomes_from_0_to_1_lead_to_the_best():
    rng = np.random.default_rng(0)

    def scores(arms, _):
        return rng.beta(1 + arms, 2)

    assert race(arm_race(3, delta=1e-4), scores, 10)[0] == 2
    assert race(duel_race(4, delta=1e-4), judge(instance(4, 0.3, "cyclic"), rng, 0.4), 10)[0] == 0


@pytest.mark.parametrize("outcome", [0.0, 0.5, 1.0])
def test_with_a_tolerance_it_ends_though_all_outcomes_are_alike(outcome):
    for agent in (arm_race(3, tolerance=0.1), duel_race(3, tolerance=0.1)):
        answer, _ = race(agent, lambda trials, _: np.full(len(trials), outcome), 10, limit=20_000)
        assert answer is not None


def test_a_best_arm_that_is_ruled_out_comes_back_while_the_rest_tie():
    rng = np.random.default_rng(0)
    for agent, unlucky, truth in (
        (arm_race(3), coins([0, 0.5, 0.5], rng), coins([1, 0.5, 0.5], rng)),
        (
            duel_race(3),
            judge(instance(3, -0.5, "equal"), rng),
            judge(instance(3, 0.5, "equal"), rng),
        ),
    ):
        for _ in range(1000):
            agent.tell(action := agent.ask(), unlucky([action], 0)[0])
            if agent.purses.evidence(0) >= 0:
                break
        assert agent.purses.n_rivals == 1
        assert race(agent, truth, 4, limit=100_000)[0] == 0


@pytest.mark.slow
def test_exact_ties_for_best_end_within_the_tolerance():
    for name, settings in (
        ("BestArm", {"means": [0.5] * 5}),
        ("BestArm", {"means": [0, 0, 0]}),
        ("BestArm", {"means": [1, 1, 0.7], "family": "gaussian", "sigma": [1, 0.2, 1]}),
        ("BestArm", {"means": [0, 0], "family": "poisson"}),
        ("BestDueler", {"strengths": [3, 3, 3, 1]}),
    ):
        row = row_of(name, 200, tolerance=0.1, **settings)
        assert_keeps_delta(row, 0.05, 200)


@pytest.mark.slow
def test_a_gap_far_below_the_first_stakes_is_found_near_the_lower_bound():
    """The smallest of those is 0.04 standard deviations, and loses on a gap of under half that."""
    for name, settings, bound in (
        ("BestArm", {"means": [0.503, 0.497]}, 147_000),
        ("BestDueler", {"preferences": instance(2, 0.003, "equal")}, 147_000),
    ):
        row = row_of(name, 40, **settings)
        assert row.truncated == 0
        assert row.mean_cost < 3 * bound


# Batches.


def test_a_batch_is_spread_over_the_rivals_and_all_of_it_counts():
    agent, draw = arm_race(5, delta=1e-30), coins(RUSSO, np.random.default_rng(0))
    told = np.zeros(5)
    for number in range(3):
        arms = np.sort([agent.ask() for _ in range(1000)])
        assert np.bincount(arms, minlength=5).min() >= 140
        for arm, outcome in zip(arms.tolist(), draw(arms, number).tolist(), strict=True):
            agent.tell(arm, outcome)
            told[arm] += outcome
        assert agent.block.n_told == 0
        np.testing.assert_allclose(agent.means * agent.masses - 1, told)

    agent = duel_race(5)
    duels = [agent.ask() for _ in range(1000)]
    pairs = np.unique(np.sort(np.divmod(duels, 5), axis=0), axis=1, return_counts=True)[1]
    assert len(pairs) == 4
    assert pairs.min() > 200
    for duel in duels:
        agent.tell(duel, 1.0)
    assert agent.wins.sum() == 1000


def test_the_order_within_a_batch_of_pulls_changes_no_purse():
    outcomes = np.random.default_rng(0).random((4, 301, 5)) < RUSSO
    purses = []
    for grouped in (False, True):
        agent = arm_race(5, delta=1e-30)
        for table in outcomes:
            trials = [(arm := agent.ask(), row[arm]) for row in table]
            for arm, outcome in sorted(trials) if grouped else trials:
                agent.tell(arm, outcome)
        purses.append(agent.purses.logs - np.log(1e-30))
    np.testing.assert_allclose(*purses)
    assert purses[0][0] > 5


def test_it_ends_though_some_outcomes_are_always_awaited():
    rng = np.random.default_rng(0)
    for agent, draw, best in (
        (arm_race(5, delta=1e-3), coins([0.1, 0.1, 0.3, 0.4, 0.7], rng), 4),
        (duel_race(5, delta=1e-3), judge(instance(5, 0.2, "equal"), rng), 0),
    ):
        awaited = deque(agent.ask() for _ in range(50))
        for _ in range(5000):
            if agent.purses.n_rivals:
                awaited.append(agent.ask())
                agent.tell(action := awaited.popleft(), draw([action], 0)[0])
        assert (agent.purses.n_rivals, agent.purses.leader) == (0, best)


@pytest.mark.slow
@pytest.mark.parametrize("grouped", [False, True])
def test_batches_of_100_cost_at_most_a_fifth_more(grouped):
    means, rng = [0.5] + [0.4] * 19, np.random.default_rng(0)
    agent, single = arm_race(20), row_of("BestArm", 1000, means=means)
    pulls = [race(agent, coins(means, rng), 100, grouped)[1] for _ in range(150)]
    assert np.mean(pulls) + 2 * stats.sem(pulls) <= 1.2 * single.mean_cost


# What it saves, and where it plays.


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "episodes", "share"),
    [({}, 40_000, 0.5), ({"family": "gaussian"}, 2000, 0.5), ({"means": RUSSO}, 2000, 0.4)],
    ids=str,
)
def test_it_needs_a_fraction_of_the_pulls_of_the_likelihood_ratio_test(settings, episodes, share):
    ours = row_of("BestArm", episodes, **settings)
    theirs = row_of("BestArm", episodes, "eb-tci:beta=adaptive", **settings)
    assert ours.mean_cost <= share * theirs.mean_cost
    assert_keeps_delta(ours, 0.05, episodes)


@pytest.mark.slow
def test_table_4_1_takes_under_600_duels_with_no_margin():
    row = row_of("BestDueler", 4000, strengths=[0.2] * 7 + [0.4], margin_known=False)
    assert row.interval[1] <= 600
    assert_keeps_delta(row, 0.05, 4000)


@pytest.mark.slow
def test_the_origin_and_unit_of_gaussian_arms_do_not_matter():
    plain = row_of("BestArm", 500, family="gaussian", means=[0, 1, 1.2], tolerance=0.1)
    moved = row_of("BestArm", 500, family="gaussian", means=[500, 510, 512], sigma=10, tolerance=1)
    assert_near(moved.mean_cost, plain.mean_cost, plain.std_error / 10)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("BestArm", {}, 'needs stopping="agent"'),
        ("BayesianBestArm", {}, "plays BestDueler and BestArm, not"),
        ("FixedBudget", {}, "plays BestDueler and BestArm, not"),
        ("BestArm", {"stopping": "agent", "top": 2}, "one best arm, not top=2"),
        ("BestArm", {"stopping": "agent", "family": "exponential"}, "exponential arms"),
    ],
)
def test_it_is_refused_and_out_of_the_line_up_where_it_cannot_play(name, settings, cause):
    env = make(name, **settings)
    with pytest.raises(InputError, match=cause):
        make_agent("race", env)
    with pytest.raises(InputError):
        compare(env, [arm_race(5)], 1)
    assert "race" not in profile_of(env.problem).line_up(env.problem)


def test_it_is_in_the_line_ups_where_it_can():
    for env in (make("BestArm", stopping="agent"), make("BestDueler")):
        assert "race" in profile_of(env.problem).line_up(env.problem)
    problem = make("BestDueler", margin_known=False).problem
    assert profile_of(problem).line_up(problem) == ["race", "random"]


@pytest.mark.parametrize("name", ["betting", "grr", "mgrr", "knockout", "select"])
def test_agents_that_need_the_margin_are_refused_without_it(name):
    for settings in ({"margin_known": False}, {"strengths": [2, 2, 1], "tolerance": 0.1}):
        env = make("BestDueler", **settings)
        with pytest.raises(InputError, match=r"needs the winner's margin.* Try race"):
            make_agent(name, env)
        with pytest.raises(InputError, match="Try race"):
            compare(env, [make_agent(name, KnownBestDueler(env.known.n_arms, 0.1))], 1)
