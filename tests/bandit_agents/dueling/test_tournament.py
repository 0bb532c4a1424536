"""Every pair is drawn once, with its own chance, and apart from every other."""

import numpy as np
import pytest
from scipy import stats

from bandit_agents.dueling.tournament import Tournament
from bandit_envs.core.kernels import Batch, call
from bandit_envs.core.random import Stream
from tests.support import assert_rate, slow


def play(tournament, stream, chances, results, wins):
    n = len(chances)
    stream.open(0, 0, 0)
    tournament.clear()
    for arm in range(n):
        for rival in range(n):
            if (arm + 2 * rival) % 3 == 0 and arm != rival:  # set from either side
                tournament.set_chance(arm, rival, chances[arm, rival])
            elif (arm + 2 * rival) % 3 and arm < rival and chances[arm, rival] != 0.5:
                tournament.set_chance(rival, arm, chances[rival, arm])
    for draw in range(len(results)):
        tournament.draw(stream, n * (draw % 2))  # counted all at once, and arm by arm
        for arm in range(n):
            wins[draw, arm] = tournament.wins_of(arm)
            for rival in range(n):
                results[draw, arm, rival] = arm != rival and tournament.beats(arm, rival)


def drawn(chances, draws):
    n = len(chances)
    results, wins = np.zeros((draws, n, n), bool), np.zeros((draws, n), np.int64)
    call(play, Batch(Tournament(n)), Batch(Stream()), chances, results, wins)
    return results, wins


@pytest.mark.parametrize("n", [2, 3, 6, 7, slow(32), slow(33)])
def test_each_pair_has_one_winner_with_its_chance(n):
    upper = np.triu(np.random.default_rng(n).choice([0, 0.1, 0.5, 0.7, 1], (n, n)), 1)
    chances = upper + np.tril(1 - upper.T, -1)
    results, wins = drawn(chances, 4000)
    assert ((results ^ results.transpose(0, 2, 1)) == ~np.eye(n, dtype=bool)).all()
    assert (wins == results.sum(2)).all()
    for chance in np.unique(upper):
        pairs = np.triu(upper == chance, 1)
        if pairs.any():
            assert_rate(results[:, pairs].sum(), 4000 * pairs.sum(), chance)


def test_even_pairs_are_independent():
    results, _ = drawn(np.full((5, 5), 0.5), 200_000)
    patterns = results[:, *np.triu_indices(5, 1)] @ 2 ** np.arange(10)
    assert stats.chisquare(np.bincount(patterns, minlength=1024)).pvalue > 1e-4


@pytest.mark.slow
def test_scores_of_many_even_arms_are_binomial():
    _, wins = drawn(np.full((100, 100), 0.5), 3000)
    scores = wins[np.arange(3000), np.arange(3000) % 100]
    assert (
        stats.chisquare(
            np.bincount(scores.clip(40, 59) - 40),
            3000 * np.diff([0, *stats.binom.cdf(np.arange(40, 59), 99, 0.5), 1]),
        ).pvalue
        > 1e-4
    )
