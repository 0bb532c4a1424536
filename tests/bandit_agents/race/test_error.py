"""Fair bets, and the error where the guarantee is tightest."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_agents import compare
from tests.bandit_agents.best_dueler.test_guarantees import instance
from tests.bandit_agents.race.support import arm_race, duel_race, judge, race, row_of
from tests.support import assert_keeps_delta

OUTCOMES = st.sampled_from([0.0, 1.0, 1.0, 0.5, 0.2])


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
