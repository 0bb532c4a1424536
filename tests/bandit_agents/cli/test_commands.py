import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from bandit_agents import compare, load_results
from bandit_agents.cli.arguments import agent_list, column_names
from tests.support import NAMES, mostly_slow, python, slow

NO_EXTRAS = """
import sys
sys.modules.update(stable_baselines3=None, distributed=None)
from bandit_agents.cli import main
try:
    main(sys.argv[1:])
except SystemExit as stop:
    assert "torch" not in sys.modules
    print(stop.code)
"""


def test_list_names_every_problem(cli):
    assert [line.split()[0] for line in cli("list")[1].splitlines()[::2]] == NAMES
    assert "dts+" in json.loads(cli("list", "--json")[1])[NAMES.index("CondorcetDuel")]["agents"]


def test_solve_prints_thresholds_bounds_and_exponents(cli):
    out = cli("solve", "--set", "alpha=0.05")[1]
    assert "232.386030 to 232.386030" in out
    assert ["1", "91", "21"] in [line.split() for line in out.splitlines()]
    assert "0 plays" in cli("solve", "--set", "prior=beta(60,1)")[1]
    assert json.loads(cli("solve", "BestArm", "--json")[1])["gamma"] == pytest.approx(0.00455194)
    assert (
        "Gamma*: 0.125\n" in cli("solve", "BestArm", "-s", "means=0,1", "-s", "family=gaussian")[1]
    )


def test_compare_prints_the_librarys_numbers(cli):
    code, out, _ = cli(
        "compare", "reservoir", "--agents", "n-failure:n=2,optimal", "zero-failure", "-n", 500
    )
    assert (code, out.splitlines()[4].split()[-2:]) == (0, ["232.3860", "0.00%"])
    report = json.loads(
        cli("compare", "BestDueler", "-a", "grr,random", "-n", 500, "--seed", 4, "--json")[1]
    )
    assert [row["mean_cost"] for row in report["summary"]] == compare(
        "BestDueler", ["grr", "random"], 500, 4
    ).summary.mean_cost.tolist()
    assert "random !" in cli("compare", "BestDueler", "-a", "grr,random", "-n", 500)[1]
    assert ">= 50.00" in cli("compare", "Reservoir", "-a", "random", "-s", "max_steps=50")[1]
    assert (
        "582.2 pulls"
        in cli("compare", "BestArm", "-a", "ttts", "-n", 1, "-s", "means=.1,.2,.3,.4,.5")[1]
    )
    rows = json.loads(
        cli("sweep", "CondorcetDuel", "-g", "n_arms=3,4", "-a", "btw", "-n", 9, "--json")[1]
    )["summary"]
    assert [row["n_arms"] for row in rows] == [3, 4]
    lines = cli("sweep", "Reservoir", "-g", "prior=beta(1,1),beta(2,1)", "-a", "optimal", "-n", 9)[
        1
    ]
    assert [line.split()[0] for line in lines.splitlines()[4:6]] == ["beta(1,1)", "beta(2,1)"]


def test_top_limits_what_solve_prints(cli):
    out = cli("solve", "BestArm", "-s", "means=.4,.1,.5,.2", "--top", 2)[1]
    assert [line.split()[:2] for line in out.splitlines()[2:5]] == [["0", "0.4"], ["2", "0.5"], []]
    assert "the best 2 of 4 arms" in out
    assert cli("solve", "--top", 3)[1].splitlines()[5] == ""


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("rank games.csv --method mm --out", "x.csv"),
        ("rank games.csv --method mm --plot", "x.png"),
        ("watch CondorcetDuel --frames 2 --gif", "x.gif"),
        ("train CondorcetDuel --steps 64 --out", "x.zip"),
        slow("train CondorcetDuel --steps 64 --plot", "x.svg"),
    ],
)
def test_one_rule_says_when_a_file_is_replaced(cli, words, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.csv").write_text("winner,loser\nann,bob\nbob,ann\n")
    (tmp_path / name).write_text("mine")
    code, _, errors = cli(*words.split(), name)
    assert (code, "--force" in errors, (tmp_path / name).read_text()) == (2, True, "mine")
    assert cli(*words.split(), name, "--force")[0] == 0
    assert (tmp_path / name).read_bytes() != b"mine"
    (tmp_path / "CondorcetDuel-ppo-0.zip").unlink(missing_ok=True)
    is_our_picture = not name.endswith((".csv", ".zip"))
    assert cli(*words.split(), name)[0] == (0 if is_our_picture else 2)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.parametrize(
    "words",
    [
        "watch CondorcetDuel -s arm_names=Łódź,東京 --frames 2",
        "watch Reservoir -a optimal --frames 2",
        "play BestArm -s arm_names=Łódź,東京 -a ttts",
        "rank games.csv --method mm",
        "compare CondorcetDuel -a 東京:Mine -n 2",
        "solve BestArm -s means=.1,.2 -s arm_names=Łódź,東京",
    ],
)
def test_output_need_not_be_utf_8(cli, words, encoding, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "games.csv").write_text("winner,loser\nŁódź,東京\n東京,Łódź\n", "utf-8")
    (tmp_path / "東京.py").write_text("class Mine:\n  def act(self, observation): return 1\n")
    output = io.TextIOWrapper(io.BytesIO(), encoding)
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdin", io.StringIO("0\nq\n"))
        patch.setattr("sys.stdout", output)
        assert cli(*words.split())[0] == 0
    output.seek(0)
    assert ("% accepts" if "Reservoir" in words else r"\u6771\u4eac") in output.read()


def test_columns_to_ignore_add_up():
    assert column_names(["ignore=a", "Ignore=b"]) == {"ignore": "a+b"}


def test_agents_may_be_written_many_ways():
    assert agent_list(["threshold:thresholds=21,50,optimal", "a:b=[1,2],c=3"], ["x"]) == [
        "threshold:thresholds=21,50",
        "optimal",
        "a:b=[1,2],c=3",
        "x",
    ]


@pytest.mark.slow
def test_the_default_run_trains_ppo_once_and_resumes(cli, tmp_path):
    command = (
        "compare",
        "CondorcetDuel",
        "-s",
        "horizon=20",
        "-n",
        50,
        "--train-steps",
        2000,
        "--out",
        tmp_path,
    )
    _, first, progress = cli(*command)
    assert "Training PPO" in progress
    assert "PPO" in load_results(tmp_path).agents
    _, second, progress = cli(*command)
    assert (second, "Training" in progress) == (first, False)
    assert "different run" in cli(*command, "--seed", 1)[2]


def test_a_trained_model_and_a_plain_class_can_be_compared(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_agent.py").write_text(
        "class Mine:\n  def reset(self, seed=None): pass\n  def act(self, o): return 1\n"
    )
    assert cli("train", "CondorcetDuel", "--steps", 1000, "--plot", "curve.png")[0] == 0
    assert "--force" in cli("train", "CondorcetDuel", "--steps", 1000)[2]
    out = cli(
        "compare", "CondorcetDuel", "-a", "CondorcetDuel-ppo-0.zip", "my_agent:Mine", "-n", 5
    )[1]
    assert {"CondorcetDuel-ppo-0", "my_agent:Mine"} <= set(out.split())
    assert (tmp_path / "curve.png").exists()


@pytest.mark.slow
def test_without_extras_everything_but_learning_works():
    done = python(NO_EXTRAS, "compare", "Reservoir", "-n", 20)
    assert "PPO is left out: it needs the rl extra" in done.stderr
    assert done.stdout.endswith("\n0\n")
    assert "Error: Training needs the 'rl' extra" in python(NO_EXTRAS, "train", "Reservoir").stderr


def test_names_stay_text_in_the_terminal_files_and_plots(cli, tmp_path):
    names = ["=1+1", "[bold]x[/]", "$\\bad$", "\x1b[31mred", "@sum"]
    pd.DataFrame({"winner": names, "loser": np.roll(names, 1)}).to_csv(
        tmp_path / "games.csv", index=False
    )
    code, out, _ = cli(
        "rank",
        tmp_path / "games.csv",
        "--out",
        tmp_path / "out.csv",
        "--plot",
        tmp_path / "out.png",
    )
    assert (code, "\x1b" in out, "[bold]x[/]" in out) == (0, False, True)
    assert {"'=1+1", "'@sum"} <= set(pd.read_csv(tmp_path / "out.csv").player)
    assert {
        row["player"]
        for row in json.loads(cli("rank", tmp_path / "games.csv", "--json", "--method", "mm")[1])[
            "players"
        ]
    } == set(names)
    assert (
        "would overwrite" in cli("rank", tmp_path / "games.csv", "--out", tmp_path / "games.csv")[2]
    )
    pd.DataFrame({"arm": names, "mean": [0.1, 0.2, 0.3, 0.4, 0.9]}).to_csv(
        tmp_path / "means.csv", index=False
    )
    data = "BestArm", "--data", tmp_path / "means.csv", "-a", "ttts"
    assert cli("compare", *data, "-n", 5, "--out", tmp_path / "run")[0] == 0
    assert "\x1b" not in cli("watch", *data, "--frames", 2)[1]
    assert cli("watch", *data, "--frames", 2, "--gif", tmp_path / "x.gif")[0] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("compare Resevoir", "Did you mean 'Reservoir'"),
        ("compare Reservoir --set alpha=2", "alpha must be"),
        ("compare Reservoir --set alpha", "key=value"),
        ("compare Reservoir --set alpha=0.1 beta=0.1", "its own --set"),
        ("compare Reservoir --set id=3", "Unknown setting 'id'"),
        ("compare Reservoir --set problem=3", "Unknown setting 'problem'"),
        ("compare Reservoir --set max_episode_steps=x", "whole number"),
        ("compare Reservoir -a btw", "not Reservoir"),
        ("compare Reservoir --seed -1", "seed"),
        ("compare Reservoir --data x.csv", "no file x.csv"),
        ("compare BestArm --data x.csv", "no file x.csv"),
        ("compare BestArm --set means=abc", "list or table of numbers"),
        ("compare BestArm --set n_arms=2.5", "whole number"),
        ("compare Reservoir -a optimal --train-steps 9", "when no PPO is trained"),
        ("compare Reservoir --encoding cp1252", "go with --data"),
        ("rank x.csv -c winner=a -c winner=b", "given twice"),
        ("solve CondorcetDuel", "no exact solution"),
        ("solve --set gamma=1", "Unknown setting"),
        ("train Reservoir --algorithm sac", "Unknown algorithm"),
        ("train Reservoir --override n_steps=-1", "n_steps"),
        ("watch Reservoir --gif x.png", "must end in .gif"),
        ("rank x.csv --plot x.txt", "must end in"),
    ],
)
def test_a_users_mistake_gets_one_line(cli, words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, errors = cli(*words.split())
    assert (code, out, errors.count("Error: "), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert cause in errors


@pytest.mark.parametrize("name", mostly_slow(NAMES, "Reservoir", "CondorcetDuel"))
def test_watch_shows_compares_episode_and_the_truth_only_at_the_end(cli, name, tmp_path):
    agent = compare(name, ["ttts"] if "Arm" in name else None, 1, 5).episodes.iloc[0]
    frames = (
        cli("watch", name, "--agent", agent.agent, "--seed", 5, "--frames", 4)[1]
        .strip()
        .split("\n\n")
    )
    truth = " best" if "Duel" in name else "true"
    assert [truth in frame for frame in frames] == [False, False, False, True]
    if name == "FixedBudget":
        assert ("wrong" if agent.cost else "right") in frames[-1]
    else:
        assert any(f" {agent.cost:{form}} " in frames[-1] for form in (".0f", ".2f", ".4g"))
    assert (
        cli(
            "watch",
            name,
            "-a",
            agent.agent,
            agent.agent,
            "--frames",
            2,
            "--gif",
            tmp_path / "x.gif",
        )[0]
        == 0
    )
    with Image.open(tmp_path / "x.gif") as gif:
        assert (gif.n_frames, gif.size) == (2, (1680, 480))


@pytest.mark.parametrize(
    ("words", "keys", "expected"),
    [
        (
            "CondorcetDuel -s horizon=5 -s preferences=[[.5,.9],[.1,.5]] -a btw",
            "1 1 x3\nwhat\n0 7\n1,0\n\n",
            "you 3",
        ),
        (
            "BestDueler -s strengths=1,9 -s arm_names=ann,bob -a grr",
            "ann bob x4\nname Bob\n",
            "you 4 right",
        ),
        ("BestArm -s means=0,1 -a ttts", "0x50\n²\n1 x99\n", "right"),
        ("Reservoir -s max_steps=5 -a optimal", "?\nn\nsx9\n", "you 5 cut off"),
        ("Reservoir", "s\n", "Left before the end."),
        ("Reservoir", "q\n", "Left before the end."),
    ],
)
def test_play_asks_again_reveals_and_leaves_cleanly(cli, monkeypatch, words, keys, expected):
    monkeypatch.setattr("sys.stdin", io.StringIO(keys))
    code, out, _ = cli("play", *words.split(), "--seed", 0)
    assert code == 0
    assert expected in " ".join(out.split())
    assert out.count("That is not a move") == sum(key in keys for key in ("what", "0 7", "²", "?"))
