import re

import pytest

from bandit_agents import compare
from bandit_agents.teaching.exercises import try_agent
from bandit_agents.teaching.verdicts import exact_verdict, mark_guess, verdict
from tests.support import assert_near, make


class Switcher:
    """Switches at every tail; or, in the games that `is_stuck` picks, at every flip."""

    def __init__(self, is_stuck):
        self.is_stuck = is_stuck

    def reset(self, seed=None):
        self.stuck = self.is_stuck(seed)

    def act(self, observation):
        return int(self.stuck or observation[-1] == 0)


def play(agent, **settings):
    return try_agent(make("Reservoir", **settings), agent, ("the best", "optimal"), 500, "flips")


def test_sentences_say_who_won_and_by_how_much():
    assert exact_verdict({"yours": 274.129, "the best": 232.386}, "flips") == (
        "**The best wins by 42 flips:** it averages 232, against 274 for yours."
    )
    assert "by 0.2 flips:** it averages 4.2, against 4.4" in exact_verdict(
        {"a": 4.156812725161446, "b": 4.44}, "flips"
    )
    assert exact_verdict({"a": 3.0, "b": 3.0}, "flips").startswith("**A tie")
    assert ["right" in mark_guess(guess, "a") for guess in ("a", "b", None)] == [True, False, False]


@pytest.mark.slow
def test_nobody_wins_by_luck_or_by_being_cut_off():
    agents = {"a": "optimal", "b": "optimal", "c": Switcher(bool), "d": Switcher(bool)}
    results = compare("Reservoir", agents, 40, max_steps=3000)
    assert verdict(results, "a", "b", "flips").startswith("**Too close to call")
    assert re.fullmatch(
        r"\*\*A wins by at least 2,\d+ flips:\*\* it averages \d+, while c did not finish 40 of 40 games\.",
        verdict(results, "c", "a", "flips"),
    )
    assert verdict(results, "c", "d", "flips").startswith("**No score")
    short = compare("Reservoir", agents, 40, max_steps=300)
    assert verdict(short, "c", "a", "flips").startswith("**A wins, by finishing more games")


@pytest.mark.slow
def test_an_agent_that_finishes_gets_its_true_score():
    sentence = play(Switcher(lambda seed: False))
    assert sentence.startswith("**The best wins by")
    row = compare("Reservoir", ["zero-failure"], 500).summary.iloc[0]
    assert_near(int(re.search(r"against (\d+) for your agent", sentence)[1]), 274.13, row.std_error)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("is_stuck", "settings", "most_steps"),
    [
        (lambda seed: True, {}, 25_000),
        (lambda seed: True, {"max_steps": 3000}, 3000),
        (lambda seed: seed % 20 == 0, {}, 100_000),
    ],
)
def test_an_agent_that_does_not_finish_is_stopped_soon(is_stuck, settings, most_steps):
    sentence = play(Switcher(is_stuck), **settings)
    assert "no score" in sentence
    assert int(re.search(r"after ([\d,]+) flips", sentence)[1].replace(",", "")) <= most_steps
