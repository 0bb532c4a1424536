"""A column that could change the result is understood, or stops the reading."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents.bradley_terry.inputs import read_games
from bandit_envs import InputError
from tests.bandit_agents.data.support import wins_of


@pytest.mark.parametrize("name", ["count", "Freq", "weight", "n", "wins", "games", "votes"])
def test_a_tally_is_counted(saved, name):
    for text in (f"winner,loser,{name}\np,q,2\nq,p,7\n", f"a,b,vote,{name}\np,q,a,2\np,q,b,7\n"):
        games = read_games(saved(text))
        assert wins_of(games) == {("p", "q"): 2, ("q", "p"): 7}
        assert "9 games, of which 0 drawn" in games.reading
        assert f"{name!r} as count" in games.reading


@pytest.mark.parametrize(
    ("text", "won", "lost"),
    [
        ("p1,p2,win1,win2,tied\np,q,2,1,3\n", 3.5, 2.5),
        ("a,b,wins_a,wins_b,draws,games\np,q,2,1,3,6\n", 3.5, 2.5),
        ("winner,loser,winner_goals,loser_goals\np,q,2,2\np,q,3,1\n", 1.5, 0.5),
        ("winner,loser,PtsW,PtsL\np,q,2,2\np,q,3,1\n", 1.5, 0.5),
        ("winner,loser,score\np,q,2-2\np,q,1-3\n", 1.5, 0.5),
        ("winner,loser,outcome\np,q,Draw\np,q,\n", 1.5, 0.5),
        ("winner,loser,is_tie\np,q,TRUE\np,q,FALSE\n", 1.5, 0.5),
        ("a,b,winner,draw\np,q,p,1\np,q,p,0\n", 1.5, 0.5),
        ("winner,loser,count,draw\np,q,4,1\np,q,3,0\n", 5, 2),
        ("winner,loser,wins,draws\np,q,4,1\nq,p,3,0\n", 4.5, 3.5),
        ("white,black,result\np,q,1/2-1/2\np,q,1-0\nq,p,0-1\np,q,*\n", 2.5, 0.5),
        ("white,black,score\np,q,0.5\np,q,1.0\nq,p,0\n", 2.5, 0.5),
    ],
)
def test_draws_are_found_however_they_are_shown(saved, text, won, lost):
    assert wins_of(read_games(saved(text))) == {("p", "q"): won, ("q", "p"): lost}


@pytest.mark.parametrize(
    ("text", "column", "role", "won"),
    [
        ("winner,loser,Anzahl\np,q,4\nq,p,7\n", "Anzahl", "count", 4),
        ("date,winner,loser,k\nMay 1,p,q,5\nMay 2,p,q,5\n", "k", "count", 10),
        ("winner,loser,weight\np,q,70\np,q,72\n", "weight", "count", 142),
        ("winner,loser,n\np,q,1\nq,p,2\np,r,3\n", "n", "count", 1),
        ("a,b,score_a,score_b,size\np,q,1,0,12\nq,p,1,0,3\n", "size", "count", 12),
        ("a,b,wins_a,wins_b,weight\np,q,2,1,0.5\n", "weight", "count", 1),
        ("a,b,wins_a,wins_b,Remis\np,q,2,1,4\n", "Remis", "draws", 4),
        ("winner,loser,nul\np,q,true\nq,p,false\n", "nul", "draws", 0.5),
        ("winner,loser,status\np,q,drawn\nq,p,won\n", "status", "result", 0.5),
        ("winner,loser,Ergebnis\np,q,1:1\nq,p,2:0\n", "Ergebnis", "result", 0.5),
        ("winner,loser,WDL\np,q,D\nq,p,W\n", "WDL", "result", 0.5),
    ],
)
def test_a_doubt_names_its_column_and_the_options_settle_it(saved, text, column, role, won):
    path = saved(text)
    with pytest.raises(InputError, match=f"'{column}' could .*{role}={column}.* ignore={column}$"):
        read_games(path)
    assert wins_of(read_games(path, {role: column}))["p", "q"] == won
    without = wins_of(read_games(pd.read_csv(path).drop(columns=column)))
    for ignored in (column, "*"):
        games = read_games(path, {"ignore": ignored})
        assert wins_of(games) == without
        assert re.search(f"did not use .*'{column}'", games.reading)


@given(
    st.text("bcfhjkqvxzäß", min_size=3, max_size=8),
    st.lists(st.integers(2, 999), min_size=2, max_size=2),
    st.sampled_from(
        [{"winner": ["p", "q"], "loser": ["q", "p"]}, {"a": "p", "b": "q", "res": ["p", "q"]}]
    ),
)
def test_counts_under_any_name_are_never_passed_over(name, counts, games):
    with pytest.raises(InputError, match=f"'{name}' could count games"):
        read_games(pd.DataFrame(games | {name: counts}))


def tennis():
    rng = np.random.default_rng(0)
    games = pd.DataFrame({"winner_name": list("ppqp"), "loser_name": list("qqpq")})
    games = games.assign(tourney_date=20240101, draw_size=32, best_of=3, winner_id=7, loser_id=9)
    games["score"] = ["6-4 6-3", "7-6(5) 3-6 6-1", "W/O", "3-3 RET"]
    for name in ("ht", "ace", "df", "svpt", "SvGms", "bpSaved", "Pts"):
        games[[f"w_{name}", f"l_{name}"]] = rng.integers(0, 90, (4, 2))
    return games.assign(w_Pts=[900, 40, 7, 5], l_Pts=[30, 800, 7, 1])


def test_a_log_with_many_statistics_is_read_unless_one_is_called_a_count():
    assert wins_of(read_games(tennis())) == {("p", "q"): 3, ("q", "p"): 1}
    with pytest.raises(InputError, match=r": 'sample_weight' could count"):
        read_games(tennis().assign(sample_weight=[1, 2, 1, 1]))


@pytest.mark.parametrize(
    "text",
    [
        "question_id,model_a,model_b,winner,judge,turn,anony,tstamp\n"
        "a1,p,q,model_a,u1,1,True,1682351591.1\nb2,p,q,tie,u2,3,False,1682351599.7\n",
        "Date,Home,Away,FTHG,FTAG,HT,B365D,Crowd\n1 May,p,q,1,0,0-0,3.2,900\n2 May,p,q,1,1,1-1,3,70\n",
        "id,white_id,black_id,winner,victory_status,white_rating\nx,p,q,white,mate,1500\ny,p,q,draw,draw,1510\n",
        ",season,round,a,b,result,spread\n3,2024,1,p,q,p,-2.5\n9,2024,2,p,q,tie,4\n",
        "a,b,wins_a,wins_b,ties,total,win_rate\np,q,1,0,1,2,0.75\n",
    ],
)
def test_ordinary_extra_columns_stop_nothing(saved, text):
    assert wins_of(read_games(saved(text))) == {("p", "q"): 1.5, ("q", "p"): 0.5}


def test_neutral_ground_matters_only_for_a_home_advantage(saved):
    path = saved("home,away,result,site\np,q,H,home\nq,p,A,neutral\n")
    assert wins_of(read_games(path)) == {("p", "q"): 2}
    with pytest.raises(InputError, match="'site' could mark neutral ground"):
        read_games(path, venues=True)
    path = saved("home,away,result,on_neutral_field\np,q,H,no\nq,p,A,yes\n")
    assert read_games(path, venues=True).at_home.tolist() == [True, False]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"neutral": "x"}, "no effect without a home advantage"),
        ({"first_wins": "x"}, "first_wins= has no effect"),
        ({"count": "x", "draws": "x"}, "cannot have two roles"),
        ({"ignore": "y"}, "with ignore=y"),
        ({"cuont": "x"}, "Did you mean 'count'"),
    ],
)
def test_an_option_that_cannot_take_effect_is_refused(saved, columns, cause):
    with pytest.raises(InputError, match=cause):
        read_games(saved("winner,loser,x\np,q,1\n"), columns)


def test_a_square_can_be_told_what_is_no_player(saved):
    path = saved(",p,q,Summe\np,,2,2\nq,1,,1\nSumme,1,2,3\n")
    with pytest.raises(InputError, match="'Summe' cannot have 3 wins over 'Summe'"):
        read_games(path)
    games = read_games(path, {"ignore": "Summe"})
    assert wins_of(games) == {("p", "q"): 2, ("q", "p"): 1}
    assert games.notes == ("Left out of the square: 'Summe'.",)
