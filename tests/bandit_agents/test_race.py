"""`race` on arms and on duels: fair bets, the error where it is tightest, batches, and endings."""

import itertools
from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_agents import compare, make_agent
from bandit_agents.catalog import profile_of
from bandit_envs import InputError
from bandit_envs.best_arm import KnownBestArm
from bandit_envs.dueling import KnownBestDueler
from tests.bandit_agents.best_dueler.test_guarantees import instance
from tests.support import RUSSO, assert_keeps_delta, assert_near, make

OUTCOMES = st.sampled_from([0.0, 1.0, 1.0, 0.5, 0.2])


def arm_race(n_arms, **settings):
    return make_agent("race", KnownBestArm(n_arms, stopping="agent", **settings), seed=0)


def duel_race(n_arms, **settings):
    return make_agent("race", KnownBestDueler(n_arms, **settings), seed=0)


def row_of(name, episodes, agent="race", **settings):
    settings |= {"stopping": "agent"} if name == "BestArm" else {}
    return compare(name, [agent], episodes, **settings).summary.iloc[0]


def race(agent, draw, batch=1, grouped=False, limit=10**6):
    """The answer, or None at the limit, and the trials. `draw` gets a batch and its number."""
    trials = 0
    for number in itertools.count():
        actions = [agent.ask() for _ in range(batch)]
        if agent.purses.n_rivals == 0 or trials >= limit:
            answer = None if agent.purses.n_rivals else actions[0] % agent.n
            agent.reset()
            return answer, trials
        actions = np.sort(actions) if grouped else np.array(actions)
        for action, outcome in zip(actions.tolist(), draw(actions, number).tolist(), strict=True):
            agent.tell(action, outcome)
        trials += batch


def coins(means, rng):
    return lambda arms, _: 1.0 * (rng.random(len(arms)) < np.take(means, arms))


def judge(preferences, rng, ties=0.0):
    def draw(duels, _):
        wins = 1.0 * (rng.random(len(duels)) < np.take(preferences, duels))
        return np.where(rng.random(len(duels)) < ties, 0.5, wins)

    return draw


def assert_rarely_wrong(answers, right, delta):
    """Enough must also be wrong to show that the case is a tight one."""
    wrong = np.mean([answer not in (right, None) for answer in answers])
    assert delta / 20 < wrong <= delta + 4 * np.sqrt(delta * (1 - delta) / len(answers))


# Every bet is fair.


def after_rounds(agent, outcomes):
    """Plays at least these outcomes from the start, up to the end of a round."""
    agent.reset(seed=0)
    for step, outcome in enumerate(itertools.cycle(outcomes), 1):
        agent.tell(agent.ask(), outcome)
        if step >= len(outcomes) and agent.block.n_told == 0:
            return


def factors_on_a_rival(agent, history, size, values):
    """For each way a batch can turn out: the factor, the outcomes, and which are the leader's."""
    for outcomes in itertools.product(values, repeat=size):
        after_rounds(agent, history)
        purses = agent.purses
        leader, rival = purses.leader, purses.rivals[0]
        before, arms = purses.evidence(rival), np.array([agent.ask() for _ in range(size)])
        for arm, outcome in zip(arms.tolist(), outcomes, strict=True):
            agent.tell(arm, outcome)
        yield np.exp(purses.evidence(rival) - before), np.array(outcomes), arms == leader


@given(
    history=st.lists(OUTCOMES, min_size=3, max_size=20),
    n_arms=st.integers(2, 3),
    size=st.integers(4, 5),
    tolerance=st.sampled_from([0, 0.2]),
    values=st.sampled_from([(0.0, 1.0), (0.0, 1.0), (0.1, 0.9)]),
)
def test_a_bet_against_an_arm_that_is_ahead_expects_no_gain(
    history, n_arms, size, tolerance, values
):
    agent = arm_race(n_arms, delta=1e-9, tolerance=tolerance)
    low, high = values
    leader_means = np.linspace(low, high - tolerance, 41)
    expected = np.zeros(41)
    for factor, outcomes, is_leader in factors_on_a_rival(agent, history, size, values):
        means = leader_means[:, None] + np.where(is_leader, 0, tolerance)
        chances = (means - low) / (high - low)
        expected += factor * np.where(outcomes == high, chances, 1 - chances).prod(1)
    assert expected.max() <= 1 + 1e-12
    if values == (0, 1) and not tolerance:  # and nothing is given away
        assert expected.max() > 0.999


@pytest.mark.parametrize(
    ("settings", "law"),
    [
        ({"family": "gaussian", "sigma": [2, 0.5]}, lambda mean, arm: stats.norm(mean, 2 / 4**arm)),
        ({"family": "poisson"}, lambda mean, arm: stats.poisson(mean)),
    ],
    ids=["gaussian", "poisson"],
)
@pytest.mark.parametrize("tolerance", [0, 0.3])
@pytest.mark.slow
def test_bets_on_unbounded_outcomes_are_fair(settings, law, tolerance):
    agent, rng = arm_race(2, delta=1e-30, tolerance=tolerance, **settings), np.random.default_rng(0)
    for mean in (1.5, 2.5, 3.5):
        factors = []
        for _ in range(20):
            draws = [law(mean + tolerance * arm, arm).rvs((300, 2), rng) for arm in (0, 1)]
            for first, second in zip(*draws, strict=True):
                agent.reset()
                for arm, outcome in ((0, 3), (1, 2)):
                    agent.tell(arm, outcome)
                if agent.purses.leader == 0:
                    before = agent.purses.evidence(1)
                    for _ in range(3):
                        agent.ask()
                    for arm, outcome in ((0, first[0]), (0, first[1]), (1, second[0])):
                        agent.tell(arm, outcome)
                    factors.append(np.exp(agent.purses.evidence(1) - before))
        assert len(factors) > 2000
        assert 0.85 < np.mean(factors) <= 1 + 4 * stats.sem(factors)


@given(
    history=st.lists(st.tuples(st.integers(0, 8), OUTCOMES), max_size=25),
    duel=st.sampled_from([(0, 1), (1, 0), (2, 0), (1, 2)]),
    tolerance=st.sampled_from([0, 0.2]),
    tie=st.sampled_from([0, 0.4]),
)
def test_a_bet_against_a_dueler_that_is_ahead_expects_no_gain(history, duel, tolerance, tie):
    agent, (first, second) = duel_race(3, delta=1e-9, tolerance=tolerance), duel
    first_wins = 0.5 - tolerance - tie / 2
    expected = 0.0
    for outcome, chance in ((1.0, first_wins), (0.5, tie), (0.0, 1 - tie - first_wins)):
        agent.reset(seed=0)
        for action, earlier in [(0, 0.0), *history]:
            agent.tell(action, earlier)
        purse = (first, second) if tolerance else second
        before = agent.purses.logs[purse]
        agent.tell(first * 3 + second, outcome)
        expected += chance * np.exp(agent.purses.logs[purse] - before)
    assert expected <= 1 + 1e-12


# The error, where the guarantee is tightest.


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"means": [0.5, 0.5 - 1e-9]},
        {"means": [0.02, 0.02 - 1e-9]},
        {"means": [0.5] + [0.5 - 1e-9] * 4},
        {"means": [0.5, 0.45 - 1e-9], "tolerance": 0.05},
        {"means": [1e-5, 0], "family": "gaussian", "sigma": [1, 3]},
        {"means": [2, 2 - 1e-9], "family": "poisson"},
    ],
    ids=str,
)
@pytest.mark.parametrize("delta", [0.05, 0.5])
def test_arms_all_but_equal_keep_delta(settings, delta):
    results = compare(
        "BestArm", ["race"], 2000, stopping="agent", delta=delta, max_steps=5000, **settings
    )
    wrong = (~results.episodes.correct & ~results.episodes.truncated).mean()
    assert wrong <= delta + 4 * np.sqrt(delta * (1 - delta) / 2000)
    assert wrong > 0 or delta == 0.05


@pytest.mark.slow
@pytest.mark.parametrize("delta", [0.05, 0.5])
@pytest.mark.parametrize(
    ("n", "margin", "rivals", "tolerance"),
    [
        (2, 0.001, "equal", 0),
        (4, 0.001, "equal", 0),
        (4, 0.001, "cyclic", 0),
        (6, 0.001, "steep", 0),
        (2, 0.050001, "equal", 0.05),
        (4, 0.050001, "equal", 0.05),
    ],
)
def test_duelers_all_but_equal_keep_delta(n, margin, rivals, tolerance, delta):
    settings = {"preferences": instance(n, margin, rivals), "tolerance": tolerance, "delta": delta}
    episodes = compare(
        "BestDueler", ["race"], 2000, margin_known=False, max_steps=4000, **settings
    ).episodes
    wrong = (~episodes.correct & ~episodes.truncated).mean()
    assert wrong <= delta + 4 * np.sqrt(delta * (1 - delta) / 2000)
    assert wrong > 0 or delta == 0.05


@pytest.mark.slow
def test_many_equal_rivals_keep_a_large_delta():
    assert_keeps_delta(row_of("BestArm", 300, means=[0.6] + [0.4] * 39, delta=0.5), 0.5, 300)
    row = row_of("BestDueler", 300, strengths=[2] + [1] * 39, margin_known=False, delta=0.5)
    assert_keeps_delta(row, 0.5, 300)


@pytest.mark.slow
def test_an_answer_within_the_tolerance_is_tested_against_arms_that_others_beat():
    """Arm 1 ties with the unbeaten arm 0, but loses heavily to an arm that 0 quickly beats."""
    preferences = [[0.5, 0.5, 0.9], [0.5, 0.5, 0.3], [0.1, 0.7, 0.5]]
    row = row_of("BestDueler", 2000, preferences=preferences, tolerance=0.1, delta=0.1)
    assert_keeps_delta(row, 0.1, 2000)


@pytest.mark.slow
@pytest.mark.parametrize(("batch", "grouped"), [(4, False), (51, True)])
def test_means_that_drift_together_keep_delta(batch, grouped):
    """Arm 0 is best by a hair. Every mean swings widely from batch to batch."""
    agent, rng = arm_race(3, delta=0.3), np.random.default_rng(0)

    def draw(arms, number):
        level = 0.5 + 0.4 * np.sin(number * batch / 100)
        return 1.0 * (rng.random(len(arms)) < level - np.array([0, 1e-9, 0.3 * level])[arms])

    answers = [race(agent, draw, batch, grouped, limit=600)[0] for _ in range(600)]
    assert_rarely_wrong(answers, 0, 0.3)


@pytest.mark.slow
@pytest.mark.parametrize(("batch", "grouped"), [(5, False), (100, True)])
def test_duels_that_drift_and_tie_keep_delta(batch, grouped):
    agent, rng = duel_race(3, delta=0.3), np.random.default_rng(0)

    def draw(duels, number):
        preferences = instance(3, 1e-9, "equal")
        preferences[1, 2] = 0.5 + 0.4 * np.sin(number * batch / 100)
        preferences[2, 1] = 1 - preferences[1, 2]
        return judge(preferences, rng, ties=0.4)(duels, number)

    answers = [race(agent, draw, batch, grouped, limit=600)[0] for _ in range(500)]
    assert_rarely_wrong(answers, 0, 0.3)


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
