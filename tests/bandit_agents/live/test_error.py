"""The error stays within delta on outcomes as they really come, and batches cost little.

To be quick, events skip the file.
"""

import math

import numpy as np
import pytest

from bandit_agents import compare
from bandit_agents.live.setup import Setup
from bandit_agents.live.store import CANCEL, TELL

pytestmark = pytest.mark.slow
DELTA, RUNS, MEANS = 0.05, 100, [0.55, 0.5, 0.5]


def play(id, n_arms, draw, batch, seed, delay=None, cancelled=0.0, agent=None):
    """The answer and the trials. `delay` gives each outcome's, in batches."""
    rng = np.random.default_rng(seed)
    state = Setup.new(id, range(n_arms), agent, seed, None, {"delta": DELTA}).first_state()
    due, day = {}, 0
    while state.answer is None and len(state.actions) < 10**6:
        asks = state.new_trials(batch)
        first, second = np.array([(ask[3], ask[4] or 0) for ask in asks]).T
        outcomes = 1.0 * draw(rng, first, second, day)
        delays = np.zeros(batch) if delay is None else delay(rng, first, outcomes)
        is_lost = rng.random(batch) < cancelled
        for place in np.argsort(delays).tolist():
            kind, outcome = (CANCEL, None) if is_lost[place] else (TELL, float(outcomes[place]))
            event = kind, asks[place][1], None, None, None, outcome
            due.setdefault(day + int(delays[place]), []).append(event)
        for event in asks + due.pop(day, []):
            state.apply(event)
        day += 1
    return state.answer and state.answer[0], len(state.actions)


def assert_keeps_delta(*arguments, **options):
    """Arm 0 is the best. Counting outcomes as they come would name arm 1 nearly every time."""
    errors = sum(play(*arguments, seed, **options)[0] != 0 for seed in range(RUNS))
    assert errors / RUNS <= DELTA + 4 * math.sqrt(DELTA * (1 - DELTA) / RUNS)


def arms(means, drift=lambda day: 0):
    return lambda rng, arm, _, day: rng.random(len(arm)) < np.take(means, arm) + drift(day)


def judge_with_ties(rng, first, second, day):
    chance = 0.5 + 0.06 * ((first == 0) - 1.0 * (second == 0))
    return np.where(rng.random(len(first)) < 0.4, 0.5, rng.random(len(first)) < chance)


def flattering_arm_1(rng, arm, outcome):
    """Its successes come first, and the others' last."""
    return rng.random(len(arm)) + 3 * ((arm == 1) != (outcome == 1))


def test_with_batches_of_1000():
    assert_keeps_delta("BestArm", 3, arms(MEANS), 1000)


def test_with_means_that_drift_together():
    assert_keeps_delta("BestArm", 3, arms(MEANS, lambda day: 0.3 * math.cos(day)), 100)


@pytest.mark.parametrize(
    ("agent", "batch", "means"),
    [("race", 100, MEANS), ("race", 3, [0.6, 0.5]), ("eb-tci", 100, [0.6, 0.5])],
)
def test_with_delays_that_depend_on_the_outcome_and_cancellations_that_do_not(agent, batch, means):
    options = {"delay": flattering_arm_1, "cancelled": 0.1, "agent": agent}
    assert_keeps_delta("BestArm", len(means), arms(means), batch, **options)


def test_with_40_percent_ties_and_delays_that_depend_on_the_winner():
    assert_keeps_delta("BestDueler", 3, judge_with_ties, 100, delay=flattering_arm_1)


def test_batches_of_100_cost_at_most_a_fifth_more():
    means, runs = [0.5] + [0.4] * 19, 100
    single = compare("BestArm", ["race"], 2000, means=means, stopping="agent").summary.iloc[0]
    pulls = [play("BestArm", 20, arms(means), 100, seed)[1] for seed in range(runs)]
    assert 8000 < single.mean_cost < 12_000
    assert np.mean(pulls) <= 1.2 * single.mean_cost
