import io
import json
import sys

import pandas as pd
import pytest

from bandit_agents.bradley_terry import fit

GAMES = "winner,loser,Freq,city\nŁódź,b,30,x\nb,Łódź,3,x\nb,c,5,x\nc,b,5,x\nc,d,1,x\nu,v,1,x\n"


@pytest.fixture
def games(tmp_path):
    (tmp_path / "games.csv").write_text(GAMES, "utf-8")
    return tmp_path / "games.csv"


def test_the_leaderboard_says_how_the_file_was_read(cli, games):
    code, out, _ = cli("rank", games, "--top", 2)
    best = fit(games, seed=0).table.iloc[0]
    lines, (low, high) = out.splitlines(), best.rating_interval
    assert code == 0
    assert " ".join(lines[2].split()).startswith(
        f"1 Łódź {best.rating:.0f} {low:.0f} to {high:.0f}"
    )
    assert lines[4:6] == ["", "Showing 2 of 4 ranked players, by gibbs under the learned prior."]
    assert "45 games, of which 0 drawn" in out
    assert "'Freq' as count; did not use 'city'" in out
    assert "Not ranked: 'u', 'v'" in out


def test_maximum_likelihood_offers_the_largest_group_and_saves_it(cli, games, tmp_path):
    code, _, errors = cli("rank", games, "--method", "mm")
    assert (code, "--largest-group" in errors) == (2, True)
    options = "--method", "mm", "--largest-group", "--out", tmp_path / "out.csv"
    assert "95% ranks" in cli("rank", games, *options)[1]
    saved = pd.read_csv(tmp_path / "out.csv", index_col="player")
    assert saved.rating["Łódź"] - saved.rating["b"] == pytest.approx(400)
    assert saved.rating_interval_low["b"] < saved.rating["b"] < saved.rating_interval_high["b"]
    assert saved.index[saved["rank"].isna()].tolist() == ["u", "v"]


def test_json_has_everyone_and_every_option_takes_effect(cli, games):
    report = json.loads(cli("rank", games, "--json", "--top", 1, "--prior", "exponential")[1])
    expected = fit(games, seed=0, prior="exponential").table
    assert [row["strength"] for row in report["players"]] == [*expected.strength[:4], None, None]
    assert [row["rank"] for row in report["players"]] == [1, 2, 3, 4, None, None]
    report = json.loads(cli("rank", games, "--json", "--min-games", 2)[1])
    assert len(report["players"]) == 3
    assert {"player": "d", "reason": "fewer than 2 games"} in report["left_out"]


def test_a_narrow_terminal_encoding_still_gets_a_table(cli, games, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", terminal)
    assert cli("rank", games)[0] == 0
    assert "\\u0141ód\\u017a" in terminal.buffer.getvalue().decode("cp1252")


def test_columns_can_be_ignored_one_by_one(cli, games):
    games.write_text("winner,loser,k,m\na,b,5,8\nb,a,7,3\n")
    assert "ignore=k+m" in cli("rank", games, "-c", "ignore=k")[2]
    assert "2 games" in cli("rank", games, "-c", "ignore=k+m")[1]
