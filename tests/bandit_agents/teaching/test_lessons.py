"""What each lesson says in fixed words must hold at both ends of its sliders."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from bandit_agents import solve_reservoir
from bandit_agents.teaching.classroom import originals
from tests.support import assert_cost

pytestmark = pytest.mark.slow


def run_lesson(number, plain=None, **controls):
    """A lesson's variables. What is given takes the place of the cells that define it."""
    given = {name: SimpleNamespace(value=value) for name, value in controls.items()}
    app = runpy.run_path(str(originals(number)[0]))["app"]
    return SimpleNamespace(**app.run(defs=given | (plain or {}))[1])


@pytest.mark.parametrize("percent", [80, 95, 97])
def test_lesson_1_is_a_valley_above_the_optimum(percent):
    import marimo

    lesson = run_lesson(1, {"percent": marimo.ui.slider(80, 97, 1, percent)})
    assert lesson.answer == "only after a run of heads"
    slopes = np.sign(np.diff(lesson.flips))
    assert (slopes[: lesson.best] < 0).all()
    assert (slopes[lesson.best :] > 0).all()
    assert lesson.optimum < min(lesson.flips)
    optimum = solve_reservoir(alpha=1 - percent / 100)
    assert optimum.thresholds[0] < optimum.thresholds[1] < optimum.accept_at[1]
    if percent == 95:
        assert list(optimum.accept_at[:2]) == [58, 91]
        assert (lesson.flips[-1], lesson.optimum) == pytest.approx((274.13, 232.39), abs=0.01)


@pytest.mark.parametrize(("arms", "duels"), [(3, 100), (3, 2000), (12, 100), (12, 2000)])
def test_lesson_2_has_a_winner_for_each_regret(arms, duels):
    lesson = run_lesson(2, arms=arms, duels=duels)
    assert lesson.answer == "Challenger under weak, Settler under strong"
    assert lesson.runs["strong"].summary.mean_cost["Challenger"] == duels
    curve = lesson.runs["weak"].curves.query("agent == 'Challenger'").set_index("step").mean_cost
    assert curve[duels] - curve[duels // 2] < 0.6 * curve[duels // 2]
    known = lesson.env.unwrapped.known  # the exercise's
    assert (known.n_arms, known.horizon, known.regret) == (arms, duels, "strong")
    sentence = lesson.exercises.try_agent(lesson.env, lesson.MyAgent(), ("S", "ws-s"), 20, "duels")
    assert "averages" in sentence


@pytest.mark.parametrize(("confidence", "beta"), [(80, 0.1), (99.5, 0.9)])
def test_lesson_3_finds_thompson_slowest(confidence, beta):
    levels = [80, 90, 95, 98, 99, 99.5]
    lesson = run_lesson(3, {"levels": levels}, confidence=confidence, beta=beta)
    assert lesson.answer == "Thompson"
    assert lesson.growth["Thompson"] > 2 * max(
        lesson.growth["Top-two"], lesson.growth["Take-turns"]
    )
    runs = [lesson.play(level, agent="thompson") for level in levels]
    assert not any(run.summary.truncated.item() for run in runs)
    assert (np.diff([run.shares.iloc[-1, 0] for run in runs]) > 0).all()
    # The exercise starts from Thompson sampling.
    mine = lesson.compare(lesson.game(90), [lesson.MyAgent()], 300).summary.iloc[0]
    assert_cost(mine, runs[1].summary.mean_cost.item(), runs[1].summary.std_error.item())


def test_lesson_4_gives_both_learners_the_same_budget_and_each_switch_one_change():
    lesson = run_lesson(4, {"budget": 51_200})  # the browser test trains on the whole budget
    assert lesson.finished[50] == 0 < lesson.finished[99] < lesson.budget / lesson.optimum
    full = vars(lesson.preset_with(lesson.all_changes))
    touched = {
        change: {
            name
            for name, value in vars(lesson.preset_with(set(lesson.all_changes) - {change})).items()
            if value != full[name]
        }
        for change in lesson.all_changes
    }
    assert touched == {
        "Shaping": {"potential"},
        "Far sight": {"gamma", "first_gamma"},
        "Scaling": {"scale"},
        "Large batches": {"ppo"},
    }
    (yours, _), (plain, _) = lesson.learn(lesson.all_changes, 0), lesson.learn((), 0)
    assert yours.num_timesteps == plain.num_timesteps >= lesson.budget
    assert (yours.batch_size, plain.batch_size, yours.gamma, plain.gamma) == (1024, 64, 1, 0.99)
