import csv
import io
import json

import pytest

from bandit_agents import Experiment

NAMES = ["=1+1", "two,\r=words", "Ünï"]


@pytest.fixture
def live(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (
        cli("experiment", "new", "live.db", "BestArm", "--arms", *NAMES, "-s", "delta=0.01")[0] == 0
    )
    return lambda command, *arguments: cli("experiment", command, "live.db", *arguments)


def test_a_spreadsheet_is_enough(live, tmp_path):
    for _ in range(2):
        header, *rows = csv.reader(io.StringIO(live("ask", "-n", 150)[1], newline=""))
        assert {row[1] for row in rows} <= {"'=1+1", *NAMES[1:]}
        with (tmp_path / "told.csv").open("w", newline="", encoding="utf-8") as file:
            filled = [[id, arm.upper(), "0,9" if "1+1" in arm else "0"] for id, arm, _ in rows]
            csv.writer(file, delimiter=";").writerows([["Monday"], [], header, *filled[::-1]])
        status = json.loads(live("tell", "told.csv", "--json")[1])
    assert status["answer"] == "=1+1"
    assert status["arms"][0]["mean"] == pytest.approx(0.9)
    assert json.loads(live("tell", "told.csv", "--json")[1]) == status
    assert "The answer is =1+1." in live("status", "--out", "table.csv")[1]
    assert "\n'=1+1,answer," in (tmp_path / "table.csv").read_text("utf-8")
    assert live("ask", "--json")[:2] == (0, "[]\n")


def test_blank_cells_stay_pending_and_counts_end_a_batch(live, tmp_path):
    live("ask", "-n", 30, "--out", "asked.csv")
    (tmp_path / "some.csv").write_text("Trial ID,Result\n0,tie\n1,\n2,Cancel\n")
    live("tell", "some.csv")
    live("tell", "--trial", 3, "--outcome", 1)
    pending = json.loads(live("ask", "--pending", "--json")[1])
    assert [each["trial"] for each in pending] == [1, *range(4, 30)]
    counts = "variant,visitors,conversions\n'=1+1,5,1\nünï,6,2\n"
    (tmp_path / "counts.csv").write_text(counts, "utf-8")
    status = json.loads(live("tell", "counts.csv", "--cancel-rest", "--json")[1])
    assert (status["outcomes"], status["pending"], status["cancelled"]) == (13, 0, 17)
    assert "told before" in live("tell", "counts.csv")[2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("trial,outcome\n0,1\n9,1\n", "line 3: '9' under 'trial' is no trial's id"),
        ("trial,outcome\n0,1\n1,NaN\n", "line 3: 'NaN' under 'outcome' is not a number"),
        ("trial,outcome\n0,1\n1,2\n", "trial 1 must be a number from 0 to 1"),
        ("trial,arm,outcome\n0,other,1\n", "line 2: 'other' under 'arm' is not the arm"),
        ("trial,outcome\n0,\n", "has no outcomes"),
        ("arm,successes,trials\nother,0,1\n", "line 2: 'other' under 'arm' is not the name"),
        ("arm,successes,trials\n=1+1,0,1\n=1+1,0,1\n", "appears twice"),
        ("x,y\n0,1\n", "cannot find results"),
    ],
)
def test_a_bad_file_gets_one_line_and_changes_nothing(live, tmp_path, content, message):
    live("ask", "-n", 6)
    (tmp_path / "bad.csv").write_text(content)
    code, _, errors = live("tell", "bad.csv")
    assert (code, errors.count("\n")) == (2, 1)
    assert message in errors
    assert len(Experiment.open("live.db").pending) == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "BestArm", "--arms", "a,b"], "exists"),
        (["new", "BestArm", "--arms", "a", "b", "delta=0.1"], "its own --set"),
        (["ask", "--out", "live.db", "--force"], "the experiment itself"),
        (["ask", "--agent", "eb-tci"], "cannot change"),
        (["tell", "--trial", 0], "both --trial and --outcome"),
        (["tell", "--cancel-rest", "--unasked"], "file of counts"),
    ],
)
def test_bad_arguments_change_nothing(live, arguments, message):
    assert message in live(*arguments)[2]
    assert Experiment.open("live.db").trials == []
