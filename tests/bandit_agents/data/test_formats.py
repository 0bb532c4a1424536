import importlib.util

import pandas as pd
import pytest

from bandit_agents.bradley_terry.inputs import read_games
from bandit_agents.data.means import read_means
from bandit_envs.errors import InputError, MissingExtraError
from tests.bandit_agents.data.support import wins_of
from tests.support import python

GAMES = pd.DataFrame(
    {
        "home": ["NA", "007", "Łódź", "007"],
        "away": ["007", "Łódź", "NA", "NA"],
        "home_score": [2, 1, 0, None],
        "away_score": [0, 1, 3, None],
    }
)
WINS = {("NA", "007"): 1, ("007", "Łódź"): 0.5, ("Łódź", "007"): 0.5, ("NA", "Łódź"): 1}
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "CSV.BZ2": lambda frame, path: frame.to_csv(path, index=False),
    "tsv.xz": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "zip": lambda frame, path: frame.to_csv(path, index=False),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "columns.json": lambda frame, path: frame.to_json(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
}


@pytest.mark.parametrize("extension", WRITERS)
def test_every_format_reads_alike(tmp_path, extension):
    path, write = tmp_path / f"data.{extension}", WRITERS[extension]
    write(GAMES, path)
    assert wins_of(read_games(path)) == WINS
    write(pd.DataFrame({"arm": ["NA", "007"], "mean": [0.25, 1.125]}), path)
    assert read_means(path).to_dict() == {"NA": 0.25, "007": 1.125}


@pytest.mark.parametrize("extension", ["csv.gz", "zip", "json", "jsonl", "parquet", "xlsx"])
def test_a_damaged_file_is_refused(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    WRITERS[extension](GAMES, path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match="cannot be read"):
        read_games(path)


@pytest.mark.parametrize("extension", ["jsonl", "parquet"])
def test_nested_cells_are_passed_over(tmp_path, extension):
    talks = [[{"role": "user", "text": "hi"}], [{"role": "user", "text": "ho"}]]
    votes = pd.DataFrame(
        {"model_a": "p", "model_b": "q", "winner": ["model_b", "tie"], "talk": talks}
    )
    WRITERS[extension](votes, tmp_path / f"votes.{extension}")
    for source in (votes, tmp_path / f"votes.{extension}"):
        assert wins_of(read_games(source)) == {("q", "p"): 1.5, ("p", "q"): 0.5}


def test_squares_in_other_formats(tmp_path, saved):
    square = pd.DataFrame([[0, 3], [1, 0]], list("pq"), list("pq"))
    square.to_parquet(tmp_path / "square.parquet")
    square.to_excel(tmp_path / "square.xlsx")
    for path in (
        tmp_path / "square.parquet",
        tmp_path / "square.xlsx",
        saved("p q\np 0 3\nq 1 0\n"),
    ):
        assert wins_of(read_games(path)) == {("p", "q"): 3, ("q", "p"): 1}
    bare = saved("[[0, 3], [1, 0]]", name="bare.json")
    assert wins_of(read_games(bare)) == {("0", "1"): 3, ("1", "0"): 1}
    with pytest.raises(InputError, match="inner or outer"):
        read_games(saved(square.to_json(), name="square.json"))


def test_the_largest_sheet_is_read_and_the_others_are_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["A league"]}).to_excel(book, sheet_name="Cover", index=False)
        GAMES.to_excel(book, sheet_name="Games", index=False)
    games = read_games(tmp_path / "book.xlsx")
    assert wins_of(games) == WINS
    assert "Only the sheet 'Games' was read, not 'Cover'." in games.notes
    with pytest.raises(InputError, match="takes no encoding"):
        read_games(tmp_path / "book.xlsx", encoding="cp1252")


@pytest.mark.parametrize("name", ["games.xlsx", "games.parquet"])
def test_a_missing_package_names_the_extra(saved, monkeypatch, name):
    monkeypatch.setattr(importlib.util, "find_spec", lambda module: None)
    with pytest.raises(MissingExtraError, match="'files' extra"):
        read_games(saved("", name=name))


@pytest.mark.slow
def test_csv_needs_no_extra(saved):
    code = """
import sys
sys.modules["pyarrow"] = sys.modules["openpyxl"] = None
from bandit_agents.bradley_terry.inputs import read_games
print(read_games(sys.argv[1]).reading)
"""
    assert "2 games, of which 1 drawn" in python(code, saved("a;b;result\np;q;q\nq;P;tie\n")).stdout


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_row_names_as_r_writes_them(saved, separator):
    text = '"winner" "loser" "n"\n"4" "p" "q" 3\n"7" "q" "p" 1\n'.replace(" ", separator)
    for own in (text, text.replace('"', ""), f'""{separator}{text}'):
        assert wins_of(read_games(saved(own))) == {("p", "q"): 3, ("q", "p"): 1}
    arms = '"hits" "n"\n"p" 1 4\n"q" 5 10\n'.replace(" ", separator)
    assert read_means(saved(arms)).to_dict() == {"p": 0.25, "q": 0.5}
