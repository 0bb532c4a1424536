"""What is told is kept, and what cannot be right changes nothing."""

import math
from collections import Counter

import numpy as np
import pytest

from bandit_envs.errors import InputError
from bandit_envs.rendering.figures import pixels
from tests.bandit_agents.live.support import coins, create, play_batch, reopen, sql
from tests.support import assert_rate


def test_outcomes_wait_for_their_batch_and_the_status_says_so(tmp_path, caplog):
    experiment, judge = create(tmp_path), coins([0.2, 0.8, 0.4])
    play_batch(experiment, judge, 30)
    first, *rest = experiment.ask(300)
    experiment.tell_many({trial: judge(*trial.arms) for trial in rest})
    assert not experiment.done
    assert experiment.pending == [first]
    assert "299 outcomes wait" in experiment.status["notes"][0]
    assert "oldest is trial 30" in experiment.status["notes"][0]
    experiment.cancel(*experiment.ask())
    assert "oldest is trial 30" in caplog.text
    experiment.cancel(first)
    assert experiment.answer == "b"
    assert "2 of 331 trials were cancelled" in experiment.status["notes"][0]
    table = experiment.table
    assert table.state.tolist() == ["ruled out", "answer", "ruled out"]
    assert (table.evidence[["a", "c"]] >= 1).all()
    rows = sql(tmp_path, "SELECT count(outcome), avg(outcome) FROM trials GROUP BY first")
    np.testing.assert_allclose(table[["outcomes", "mean"]], rows)


def test_outcomes_after_the_answer_are_kept_and_the_answer_stands(tmp_path):
    experiment = create(tmp_path)
    batches = [experiment.ask(size) for size in (30, 300, 3000)]
    for batch, winner in zip(batches, "aac", strict=True):
        experiment.tell_many({trial: trial.arms == (winner,) for trial in batch})
    assert experiment.answer == reopen(tmp_path).answer == "a"
    assert experiment.table.outcomes.sum() == 3330
    assert experiment.ask(5) == []


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda live: live.tell(6, 1), "no trial 6"),
        (lambda live: live.tell(-1, 1), "no trial -1"),
        (lambda live: live.tell("2", 1), "whole number"),
        (lambda live: live.tell(live.pending[0]._replace(arms=("z",)), 1), "another experiment"),
        (lambda live: live.tell(2, 1.5), "from 0 to 1"),
        (lambda live: live.tell(2, math.nan), "not nan"),
        (lambda live: live.tell(2, None), "not None"),
        (lambda live: live.tell(2, 10**400), "from 0 to 1"),
        (lambda live: live.tell(0, 0), "already told as 1"),
        (lambda live: live.tell(1, 0), "already cancelled"),
        (lambda live: live.cancel(2, 0), "cannot be cancelled"),
        (lambda live: live.tell_many([(2, 1), (3, 1), (2, 0)]), "already told"),
        (lambda live: live.tell_many([1, 0]), "pairs"),
        (lambda live: live.tell_counts({"z": (1, 1)}), "Unknown arm 'z'"),
        (lambda live: live.tell_counts({"a": (2, 1)}), "2 successes in 1"),
        (lambda live: live.tell_counts({"a": (0.5, 1)}), "whole number"),
        (lambda live: live.tell_counts({"a": (1, 9)}), "told before"),
        (lambda live: live.tell_counts({"a": (1, 10**9)}, unasked=True), "over the limit"),
        (lambda live: live.ask(0), "at least 1"),
        (lambda live: live.ask(10**9), "over the limit"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(tmp_path, mistake, message):
    experiment = create(tmp_path)
    experiment.ask(6)
    for _ in range(2):  # the second time is harmless
        experiment.tell(0, True)
        experiment.cancel(1)
    before = repr(experiment.status)
    with pytest.raises(InputError, match=message):
        mistake(experiment)
    assert repr(experiment.status) == before
    assert sql(tmp_path, "SELECT count(*) FROM events") == [(8,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "FixedBudget"}, "An experiment is one of"),
        ({"arms": "abc"}, "list of names"),
        ({"arms": ["a"]}, "two or more"),
        ({"arms": ["a", "a"]}, "must differ"),
        ({"arms": ["a", " "]}, "not blank"),
        ({"means": [0.1, 0.2, 0.3]}, "Unknown setting"),
        ({"delta": 2}, "delta"),
        ({"family": "gaussian"}, "need sigma"),
        ({"agent": "rase"}, "Did you mean 'race'"),
        ({"id": "BestDueler", "agent": "betting"}, "needs the winner's margin"),
        ({"id": "BestDueler", "margin_known": True}, "if epsilon is set"),
    ],
)
def test_bad_settings_leave_no_file(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        create(tmp_path, **options)
    assert list(tmp_path.iterdir()) == []


def test_counts_give_what_single_outcomes_would(tmp_path):
    single, pooled = create(tmp_path / "single"), create(tmp_path / "pooled")
    judge = coins([0.3, 0.5, 0.45])
    while not single.done:
        outcomes = {trial: judge(*trial.arms) for trial in single.ask(200)}
        single.tell_many(outcomes)
        assert pooled.ask(200) == list(outcomes)
        trials = Counter(trial.arms[0] for trial in outcomes)
        successes = Counter(trial.arms[0] for trial in outcomes if outcomes[trial])
        pooled.tell_counts({arm: (successes[arm], trials[arm]) for arm in trials})
        np.testing.assert_allclose(pooled.table.evidence, single.table.evidence)
    assert pooled.answer == single.answer == "b"


def test_counts_need_not_match_the_ask_and_their_successes_fall_evenly(tmp_path):
    experiment = create(tmp_path)
    experiment.ask(3000)
    counts = {"a": (600, 1200), "b": (450, 900), "c": (500, 1000)}
    experiment.tell_counts(counts, unasked=True, cancel_rest=True)
    assert experiment.table.outcomes.tolist() == [1200, 900, 1000]
    assert (experiment.table["mean"] == 0.5).all()
    assert (experiment.status["cancelled"], experiment.pending) == (100, [])
    assert sql(tmp_path, "SELECT DISTINCT batch FROM trials") == [(0,)]
    assert_rate(sql(tmp_path, "SELECT sum(outcome) FROM trials WHERE trial < 900")[0][0], 900, 0.5)


def test_a_run_keeps_its_budget_and_resumes_where_its_judge_failed(tmp_path, capsys):
    experiment, calls = create(tmp_path), []

    def judge(arm):
        calls.append(arm)
        if len(calls) == 8:
            raise TimeoutError
        return arm == "c"

    assert experiment.run(judge, budget=5, progress=True) is None
    assert len(calls) == 5
    assert "100%" in capsys.readouterr().err
    with pytest.raises(TimeoutError):
        experiment.run(judge)
    assert [trial.id for trial in experiment.pending] == [7]
    assert reopen(tmp_path).run(judge) == "c"
    assert experiment.status["outcomes"] == len(calls) - 1


def test_names_stay_text(tmp_path):
    names = ["'); DROP TABLE events; --", "$\\frac{$", "007", "é\nж"]
    experiment = create(tmp_path, arms=names)
    assert experiment.run(lambda arm: arm == names[0]) == names[0]
    assert reopen(tmp_path).table.index.tolist() == names
    assert {name for (name,) in sql(tmp_path, "SELECT first FROM trials")} == set(names)
    assert pixels(experiment.plot()).std() > 0


@pytest.mark.slow
def test_a_duels_mean_counts_a_tie_as_half_for_each(tmp_path):
    experiment = create(tmp_path, "BestDueler", ["a", "b"])
    for trial, for_a in zip(experiment.ask(4), [1, 0.5, 0.5, 0.75], strict=True):
        experiment.tell(trial, for_a if trial.arms[0] == "a" else 1 - for_a)
    assert experiment.table["mean"].tolist() == [2.75 / 4, 1.25 / 4]
    assert experiment.status["leader"] == "a"


@pytest.mark.slow
def test_a_horizon_bounds_the_trials_and_a_cancelled_one_frees_its_place(tmp_path, caplog):
    experiment = create(tmp_path, "Bandit", horizon=10)
    first, *rest = experiment.ask(50)
    assert "only 10 of the 50" in caplog.text
    experiment.tell_many(dict.fromkeys(rest, 0.25))
    assert (experiment.ask(), experiment.done) == ([], False)
    experiment.cancel(first)
    experiment.run(lambda arm: 0.25)
    assert (experiment.done, experiment.answer, experiment.status["outcomes"]) == (True, None, 10)
    assert experiment.status["guarantee"][0].startswith("None")


@pytest.mark.parametrize("later", [0.0, 1.0])
def test_a_trial_that_two_runs_judge_keeps_both_outcomes(tmp_path, later):
    def slow_judge(arm):
        reopen(tmp_path).run(lambda arm: 1.0, budget=1)
        return later

    create(tmp_path).run(slow_judge, budget=2)
    arms, outcomes = zip(*sql(tmp_path, "SELECT first, outcome FROM trials"), strict=True)
    assert arms[::2] == arms[1::2]
    assert outcomes == (1.0, later) * 2
