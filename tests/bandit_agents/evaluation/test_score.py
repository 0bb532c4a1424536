import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest

from bandit_agents import TASKS, batched, compare, load_results, make_agent, score
from bandit_agents.catalog import OWN_AGENTS
from bandit_agents.evaluation import scheduling
from bandit_agents.evaluation.tasks import SEED, VERSION, chosen_tasks
from bandit_envs import InputError
from tests.support import NAMES, ROOT, assert_near, make, mostly_slow

EASY_DUELS = "BradleyTerryDuel-easy"
LEADERBOARD = (ROOT / "docs" / "leaderboard.md").read_text("utf-8")


def test_version_1_never_changes():
    fields = json.dumps([SEED, *map(vars, TASKS.values())])
    assert (VERSION, hashlib.sha256(fields.encode()).hexdigest()[:12]) == (1, "a6e67a974300")


def test_every_id_has_three_levels_and_the_manual_lists_them():
    assert set(TASKS) == {f"{id}-{level}" for id in NAMES for level in ("easy", "medium", "hard")}
    page = (ROOT / "docs" / "scoring.md").read_text("utf-8")
    for task in TASKS.values():
        row = re.search(rf"^\| {task.name} \|.*", page, re.M).group()
        assert f"| {task.episodes:,} | `{task.reference}` " in row


def test_the_leaderboards_best_published_rule_is_each_tasks_reference():
    for task in TASKS.values():
        table = LEADERBOARD.split(f"**{task.id}: ")[1].split("**")[1]
        header, _, *rows = (line.split(" | ") for line in table.splitlines() if line[:1] == "|")
        place = [title.strip(" |") for title in header].index(task.level)
        scores = {row[0][2:]: float(row[place].split()[0].replace("-", "0")) for row in rows}
        published = set(scores) - {*OWN_AGENTS, "optimal"}
        assert scores[task.reference] == 1 == max(scores[name] for name in published)


@pytest.mark.parametrize("name", mostly_slow(TASKS, EASY_DUELS))
def test_each_reference_scores_1(name):
    task = TASKS[name]
    row = score(task.reference, name).table.loc[name]
    assert_near(row.mean_cost, task.reference_cost, row.std_error / 4)
    assert row.score_interval[0] < 1 < row.score_interval[1]


def test_a_score_is_the_reference_over_the_cost_that_compare_finds():
    task = TASKS[EASY_DUELS]
    cost = compare(task.id, ["btw"], task.episodes, SEED, **task.settings).summary.iloc[0]
    row = score("btw", EASY_DUELS).table.loc[EASY_DUELS]
    assert (row.mean_cost, row.interval) == (cost.mean_cost, cost.interval)
    assert row.score == task.reference_cost / cost.mean_cost
    assert row.score_interval == tuple(task.reference_cost / np.array(cost.interval[::-1]))


def test_tasks_are_chosen_by_any_of_their_names():
    def names(selection):
        return [task.name for task in chosen_tasks(selection)]

    assert names("ALL") == list(TASKS)
    assert (len(names("duels")), len(names("hard")), len(names(["Bandit", "easy"]))) == (9, 11, 13)
    assert names(("reservoir-Easy",)) == ["Reservoir-easy"]
    with pytest.raises(InputError, match="Did you mean 'duels'"):
        names("duel")
    for nothing in ([], None, 3):
        with pytest.raises(InputError, match="task"):
            names(nothing)


def test_an_agent_plays_only_what_it_fits():
    scores = score("ws-w", [EASY_DUELS, "Bandit"])
    assert scores.table.index.tolist() == [EASY_DUELS]
    assert set(scores.skipped) == {("ws-w", name) for name in TASKS if name.startswith("Bandit")}
    assert "ws-w does not fit 3 of the tasks" in repr(scores)
    assert scores.summary.loc["ws-w"].tolist() == [scores.table.score.item(), 1]
    with pytest.raises(InputError, match=r"fits none of the tasks\. On Bandit-easy: .* plays"):
        score("ws-w", ["Bandit", "FixedBudget-easy"])
    with pytest.raises(InputError, match="Did you mean 'ws-w'"):
        score("ws-ww", "Bandit")


@pytest.mark.slow
def test_a_network_plays_the_tasks_that_its_shape_fits():
    env = make("BradleyTerryDuel")
    weights = np.zeros((env.observation_space.shape[0], env.action_space.n))
    made = make_agent("bt-thompson", env)
    scores = score({"mine": batched(lambda rows: rows @ weights), "made": made}, "BradleyTerryDuel")
    assert scores.table.index.tolist() == [EASY_DUELS] * 2
    assert scores.skipped["mine", "BradleyTerryDuel-hard"].startswith("ValueError: matmul")


def guesses(observations):
    return np.full(len(observations), 64)


def test_an_agent_that_breaks_delta_earns_nothing():
    scores = score(batched(guesses), "BestDueler-easy")
    row = scores.table.iloc[0]
    assert (row.mean_cost, row.breaks_delta, row.score, row.score_interval) == (0, True, 0, (0, 0))
    assert "earns nothing" in scores.to_markdown()


@pytest.mark.slow
def test_an_agent_that_is_cut_off_earns_nothing():
    row = score("random", "Reservoir-easy").table.iloc[0]
    assert (row.truncated > 0.9, row.score) == (True, 0)


def test_a_folder_resumes_and_refuses_another_run(tmp_path, monkeypatch):
    first = score(["ws-w", "btw"], EASY_DUELS, out=tmp_path)
    assert load_results(tmp_path / EASY_DUELS).episodes.equals(first.results[EASY_DUELS].episodes)
    assert pd.read_csv(tmp_path / "scores.csv").score.tolist() == pytest.approx(
        first.table.score.tolist()
    )
    next((tmp_path / EASY_DUELS / "blocks").iterdir()).unlink()
    run, played = scheduling.Runner.run, {}

    def counting(self, title, jobs, on_done):
        played[title] = len(jobs)
        run(self, title, jobs, on_done)

    monkeypatch.setattr(scheduling.Runner, "run", counting)
    assert score(["ws-w", "btw"], EASY_DUELS, out=tmp_path).table.equals(first.table)
    assert played[EASY_DUELS] == 1
    with pytest.raises(InputError, match="different run"):
        score("ws-w", EASY_DUELS, out=tmp_path)


def test_the_command_prints_the_librarys_tables(cli):
    scores, words = score(["ws-w", "btw"], EASY_DUELS), ["score", "ws-w", "btw", "-t", EASY_DUELS]
    assert cli(*words)[1] == f"{scores!r}\n"
    assert cli(*words, "--markdown")[1] == scores.to_markdown()
    assert cli(*words, "--latex")[1] == scores.to_latex()
    report = json.loads(cli(*words, "--json")[1])
    assert [row["score"] for row in report["table"]] == scores.table.score.tolist()
    assert "only one of" in cli(*words, "--json", "--latex")[2]


@pytest.mark.slow
@pytest.mark.parametrize("id", ["ReservoirStreak", "ReservoirRegret"])
def test_with_no_agent_the_command_makes_the_leaderboard(cli, id):
    assert cli("score", "--tasks", id, "--markdown")[1] in LEADERBOARD
