import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import compare, read_instance
from bandit_agents.bradley_terry import fit
from bandit_agents.bradley_terry.inputs import read_games
from bandit_agents.options import parse_options, parse_value
from bandit_envs import InputError
from tests.bandit_agents.data.support import wins_of
from tests.support import slow

#: NA beats 007 twice and loses once; None beats NA; 007 beats 東京.
WINS = {("NA", "007"): 2, ("007", "NA"): 1, ("None", "NA"): 1, ("007", "東京"): 1}
SHAPES = {
    "winner": "winner,loser\nNA,007\nNA,007\n007,NA\nNone,NA\n007,東京\n",
    "scores": "HomeTeam,away.team,home_score,Away Goals\n"
    "NA,007,2,0\n007,NA,1,3\n007,NA,1,0\nNA,None,0,1\n007,東京,10,9\n",
    "sides": "left,right,winner\nNA,007,left\n007,NA,right\n007,NA,left\nNA,None,right\n007,東京,LEFT\n",
    "arena": "model_a,model_b,winner\n"
    "NA,007,model_a\n007,NA,tie\n007,NA,tie (bothbad)\nNA,None,model_b\n007,東京,model_a\n",
    "names": "player1,player2,result\nNA,007,NA\n007,NA,NA\n007,NA,007\nNA,None,None\n007,東京,007\n",
    "letters": "home,away,FTR\nNA,007,H\n007,NA,A\n007,NA,H\nNA,None,A\n007,東京,H\n",
    "counts": "team_a,team_b,wins_a,wins_b\nNA,007,2,1\nNone,NA,1,0\n東京,007,0,1\n",
    "one score": "Team 1,FT,Team 2\nNA,2-0,007\n007,1 - 3,NA\n007,1:0,NA\nNA,0\u20131,None\n007,10-9,東京\n",
    "one-hot": "model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
    "NA,007,1,0,0\n007,NA,0,0,1\n007,NA,0,0,1\nNA,None,0,1,0\n007,東京,1,0,0\n",
    "tally": "winner,loser,Freq\nNA,NA,NA\nNA,007,2\n007,NA,1\n007,007,0\nNone,NA,1\n007,東京,1\n",
    "totals": ",NA,007,None,東京,Total,Remark\nNA,,2,0,0,2,fit\n007,1,,0,1,2,\nNone,1,0,,0,1,new\n"
    "東京,0,0,0,,0,\nTotal,2,2,0,1,5,\nAs of May,,,,,,\n",
    "square": ",NA,007,None,東京\n007,1,-,0,1\nNA,,2,0,0\nNone,1,0,X,0\n東京,0,0,0,0\n",
}
SAVINGS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "excel": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "spaces": lambda text: text.replace(",", " , "),
    "quoted": lambda text: "".join(
        '"' + line.replace(",", '","') + '"\n' for line in text.splitlines()
    ),
    "title": lambda text: "Results, autumn\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n", 2),
    "pasted header": lambda text: text + text.splitlines()[0] + "\n",
    "indented": lambda text: "".join(f",{line}\n" for line in text.splitlines()),
    "title and semicolons": lambda text: "League, 2024, final\n" + text.replace(",", ";"),
    "trailing commas": lambda text: text.replace("\n", ",\n"),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("saving", SAVINGS)
def test_every_shape_reads_alike_however_it_is_saved(saved, shape, saving):
    assert wins_of(read_games(saved(SAVINGS[saving](SHAPES[shape])))) == WINS


@given(
    st.lists(
        st.text("ab,;'\" é=|", min_size=1).map(lambda name: f"x{name}y"),
        min_size=2,
        max_size=5,
        unique_by=lambda name: name.replace(" ", ""),
    ),
    st.sampled_from(",;\t"),
)
def test_any_names_survive_a_round_trip(tmp_path_factory, names, separator):
    path = tmp_path_factory.mktemp("names") / "games.csv"
    pd.DataFrame({"winner": names[:-1], "loser": names[1:]}).to_csv(
        path, sep=separator, index=False
    )
    assert wins_of(read_games(path)) == dict.fromkeys(zip(names, names[1:], strict=False), 1)  # noqa: RUF007


def test_what_was_left_out_or_merged_is_reported(saved):
    games = read_games(
        saved(
            "home,away,home_score,away_score\nPeru,Chad,1,1\nPERU,Chad,1,0\nPeru,Chad,,\nChad,Peru,NA,NA\nChad,Peru,0,2\n"
        )
    )
    assert wins_of(games) == {("Peru", "Chad"): 2.5, ("Chad", "Peru"): 0.5}
    assert games.notes == (
        "Rows with no result, left out as unplayed: 2.",
        "Merged spellings: 'PERU as Peru'.",
    )
    spellings = "winner,loser\nAnn,Bo\nAnn,Bo\nAnn.,Bo\n\uff21nn,Bo\n"
    assert wins_of(read_games(saved(spellings))) == {("Ann", "Bo"): 4}
    assert wins_of(read_games(saved("winner,loser\na,A\n"))) == {("a", "A"): 1}


def test_options_name_columns_and_the_encoding(saved):
    path = saved("Sieger;Verlierer\nMüller;Groß\n", "cp1252")
    with pytest.raises(InputError, match="not utf-8 text"):
        read_games(path)
    with pytest.raises(InputError, match=r"cannot tell who won from the columns \['Sieger'"):
        read_games(path, encoding="cp1252")
    assert wins_of(read_games(path, {"winner": "sieger", "loser": "Verlierer"}, "cp1252")) == {
        ("Müller", "Groß"): 1
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("winner,loser\n", "no played games"),
        ("title\n\nwinner,loser\na,b\n\nc,\n", "line 6: a player's name is missing"),
        ("winner,loser\na,b\nc,d,e\n", "line 3: it has more cells"),
        ('winner,loser\na,"b\nc,d\ne,f\n', "line 2"),
        ("winner,loser\na,a\n", "line 2: 'a' is both players"),
        ("a,b,score_a,score_b\nx,y,1,0\nx,y,two,0\n", "line 3: 'two'"),
        ("a,b,score_a,score_b\nx,y,1,\n", "line 2: only one of"),
        ("a;b;wins_a;wins_b\nx;y;1.200;3\n", "thousands separator"),
        ("a,b,wins_a,wins_b\nx,y,-1,3\n", "negative"),
        ("a,b,result\nx,y,z\n", "line 2: 'z' under 'result' is neither"),
        ("a,b,result\nx,y,1\nx,y,0\n", "could mean either side"),
        ("left,right,result\nright,left,left\n", "a player's name or a side"),
        ("a,b,score_a,score_b,result\nx,y,1,0,y\n", "read two ways"),
        (
            "home,away,home_score,home_goals,away_score\nx,y,1,1,0\n",
            "could each be the first_score",
        ),
        (",a,b,c\na,0,1,1\nb,1,0,1\nd,1,1,0\n", "line 4: 'd' under '' has no column"),
        (";a;b\na;0;2.500\nb;7;0\n", "line 2: '2.500' under 'b' .* thousands separator"),
        ("a;b;score_a;score_b\nx;y;1.250;980\ny;x;700;990\n", "thousands separator"),
        (",a,b,c\na,0,1,1\nb,1,0,1\n", "'c' could be a player who has no row"),
        ("loser,a,b\na,0,1\nb,2,0\n", "must be a winner"),
        ("winner,loser\na,b,3\nb,a,4\n", "line 2: it has more cells"),
        ("winner,loser,result\na,b,loss\n", "the loser has the better result"),
        ("a,b,winner_a,winner_b\nx,y,1,0\nx,y,0,0\n", "line 3: nobody won"),
        ('winner,loser,note\na,b,"two\nlines"\nc,,\n', "row 3: a player's name is missing"),
        ("0 1 2\n1 0 x\n2 2 0\n", "line 2: 'x'"),
    ],
)
def test_bad_files_are_refused_with_their_line(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_games(saved(text))


def test_a_file_past_the_limit_is_refused_unread(saved):
    path = saved("")
    with path.open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(InputError, match="over the limit of 200 MiB"):
        read_games(path)


@pytest.mark.parametrize(
    "text",
    [
        "0.5 0.7 0.6\n0.3  0.5 0.55\n0.4 0.45 0.5\n",
        "Rankers\n0,5;0,7;0,6\n0,3;0,5;0,55\n0,4;0,45;0,5\n",
        ",0,1,2\n0,0.5,0.7,0.6\n1,0.3,0.5,0.55\n2,0.4,0.45,0.5\n",
        "x,y,z\n0.5,0.7,0.6\n0.3,0.5,0.55\n0.4,0.45,0.5\n",
        "ranker,x,y,z\nz,40%,45%,-\nx,-,70%,60%\ny,30%,-,55%\n",
    ],
)
def test_preference_matrices_bare_or_labelled(saved, text):
    preferences = read_instance("BestDueler", saved(text))["preferences"]
    np.testing.assert_allclose(preferences, [[0.5, 0.7, 0.6], [0.3, 0.5, 0.55], [0.4, 0.45, 0.5]])
    assert list(preferences.index) == list("xyz" if "x" in text else "012")
    assert read_instance("BradleyTerryDuel", saved(text))["strengths"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("0.25\n0.5\n", {}),
        ("Trial 4\nvariant;mean\nNA;0,25\n007;0,5\n", {}),
        ("NA,0.25\n007,50%\n", {}),
        ("arm,Successes,Trials\nNA,1,4\n\n007,5,10\n", {}),
        ("variant,users,conversions,p\nNA,400,100,0.7\n007,400,200,0.001\n", {}),
        ("user_id,group,converted\n1,NA,0\n2,007,1\n3,NA,1\n4,na,0\n5,007,0\n6,NA,0\n", {}),
        (
            "arm,kept,k\nNA,yes,10\nNA,no,30\n007,yes,2\n007,no,2\n",
            {"outcome": "kept", "count": "k"},
        ),
        ("arm,p\nNA,0.25\n007,0.5\n", {}),
        ("arm,wins,losses\nNA,1,3\n007,5,5\n", {}),
        ("caption,good,fair,count,score\nNA,1,0,4,2\n007,2,3,10,1\n", {"successes": "good+fair"}),
    ],
)
def test_means_as_a_column_or_as_counts(saved, text, columns):
    means = read_instance("BestArm", saved(text), columns)["means"]
    assert means.to_dict() == ({"NA": 0.25, "007": 0.5} if "NA" in text else {0: 0.25, 1: 0.5})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("arm,good,count\na,1,4\nb,2,4\n", "Name them"),
        ("arm,successes,trials\na,5,4\n", "line 2: '5' under 'successes' does not fit"),
        ("arm,mean\n", "has no arms"),
        ("variant,p_value\na,0.7\nb,0.001\n", "Name them"),
        ("variant,Besucher,Käufe,p\na,400,100,0.7\nb,400,200,0.001\n", "Name them"),
        ("variant,visitors,conversion\na,400,0.25\nb,400,0.3\n", "a rate goes under mean="),
        ("arm,wins,losses,level\na,1,2,7\nb,2,1,3\n", "'level' could count trials"),
        ("group,converted,k\na,1,10\na,0,30\nb,1,5\n", "'k' could count trials.*count=k"),
        ("arm,mean\na,0.1\nb,\n", "line 3"),
        ("arm,mean\na,0.1\na,0.2\n", "appears twice"),
    ],
)
def test_bad_means_are_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_instance("BestArm", saved(text))


@pytest.mark.parametrize("name", ["CondorcetDuel", slow("BradleyTerryDuel"), slow("BestDueler")])
def test_games_become_a_problem_with_their_names(saved, name):
    path = saved("a,b,wins_a,wins_b\nweak,strong,2,30\nweak,middling,8,16\n")
    results = compare(name, ["random"], 5, **read_instance(name, path))
    assert (
        results.run["settings"]["arm_names"]
        == fit(path, seed=0).table.index.tolist()
        == ["strong", "middling", "weak"]
    )


@pytest.mark.parametrize(
    ("name", "text", "report"),
    [
        ("BestArm", "arm,n,hits,p\na,9,1,0.5\nb,9,2,0.1\n", "'hits' as successes; did not use 'p'"),
        ("CondorcetDuel", "a,b,result\nx,y,tie\nx,y,x\n", "2 games, of which 1 drawn"),
        ("CondorcetDuel", "a,b,result\nx,y,y\ny,z,z\nu,v,u\n", "Not ranked: 'u', 'v'"),
        ("BestDueler", "0.5 0.7\n0.3 0.5\n", "win probabilities"),
    ],
)
def test_reading_an_instance_logs_how(saved, caplog, name, text, report):
    (instance,) = read_instance(name, saved(text)).values()
    assert report in caplog.text
    assert "u" not in instance.index


def test_typed_values():
    typed = [
        "1e4",
        "1/4",
        "TRUE",
        "beta(1, 2)",
        ".1,.2",
        "[a, b c]",
        "weak,strong",
        "[[1,2],[3,4]]",
    ]
    assert list(map(parse_value, typed)) == [
        1e4,
        0.25,
        True,
        "beta(1, 2)",
        [0.1, 0.2],
        ["a", "b c"],
        ["weak", "strong"],
        [[1, 2], [3, 4]],
    ]
    assert parse_options("thresholds=21,50,seed=3") == {"thresholds": [21, 50], "seed": 3}
