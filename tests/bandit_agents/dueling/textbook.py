"""The policies as their papers state them, recomputing everything at each duel.

Each takes the matrix of wins and a generator, and yields the duels that it wants.
"""

import itertools

import numpy as np
from scipy.special import rel_entr


def best(values, rng):
    return rng.choice(np.flatnonzero(values == values.max()))


def bounds(wins, t):
    games = wins + wins.T
    rates = wins / np.maximum(games, 1)
    reach = np.sqrt(0.51 * np.log(t) / np.maximum(games, 1))
    upper, lower = np.where(games, rates + reach, 1), np.where(games, rates - reach, 0)
    np.fill_diagonal(upper, 0.5)
    np.fill_diagonal(lower, 0.5)
    return upper, lower


def sample(wins, rng):
    above = np.triu(rng.beta(wins + 1, wins.T + 1), 1)
    return above + np.tril(1 - above.T, -1) + np.eye(len(wins)) / 2


def divergence(rates):
    return rel_entr(rates, 0.5) + rel_entr(1 - rates, 0.5)


def ws_w(wins, rng):
    last = np.zeros(len(wins))
    while True:
        merits = wins.sum(1) - wins.sum(0) + last / 2
        first = best(merits, rng)
        merits[first] = -np.inf
        pair = first, best(merits, rng)
        last = np.isin(np.arange(len(wins)), pair)
        yield pair


def mbtw(wins, rng):
    scores, host = np.ones(len(wins)), rng.integers(len(wins))
    while True:
        weights = scores * (np.arange(len(wins)) != host)
        guest, before = rng.choice(len(wins), p=weights / weights.sum()), wins.copy()
        while (wins - before).max() < scores[host]:
            yield host, guest
        host, loser = np.unravel_index((wins - before).argmax(), wins.shape)
        scores[host], scores[loser] = scores[host] + 1, max(scores[loser] - 1, 1)


def rucb(wins, rng):
    favourite = set()
    for t in itertools.count(1):
        upper = bounds(wins, t)[0]
        candidates = set(np.flatnonzero((upper >= 0.5).all(1)))
        favourite = candidates if len(candidates) == 1 else favourite & candidates
        pool = (
            favourite
            if favourite and (candidates == favourite or rng.random() < 0.5)
            else candidates - favourite
        )
        champion = rng.choice(sorted(pool) or len(wins))
        yield champion, best(upper[:, champion], rng)


def rcs(wins, rng):
    times = np.zeros(len(wins))
    for t in itertools.count(1):
        winners = (sample(wins, rng) >= 0.5).all(1)
        champion = winners.argmax() if winners.any() else best(-times, rng)
        times[champion] += 1
        yield champion, best(bounds(wins, t)[0][:, champion], rng)


def dts(wins, rng, plus=False):
    for t in itertools.count(1):
        (upper, lower), drawn = bounds(wins, t), sample(wins, rng)
        hopes, scores = (upper > 0.5).sum(1), (drawn > 0.5).sum(1)
        merits = np.where(hopes == hopes.max(), scores, -1.0)
        if plus:
            regrets = scores.max() - np.add.outer(scores, scores) / 2
            costs = (regrets / np.where(drawn == 0.5, np.inf, divergence(drawn))).sum(1)
            merits = np.where(merits == merits.max(), -costs, -np.inf)
        champion = best(merits, rng)
        yield (
            champion,
            np.where(lower[:, champion] <= 0.5, sample(wins, rng)[:, champion], -1).argmax(),
        )


def rmed1(wins, rng):
    n, current = len(wins), list(rng.permutation(len(wins)))
    yield from itertools.combinations(current, 2)
    t = n * (n - 1) // 2

    def standing():
        games = wins + wins.T + np.eye(n)
        rates = np.where(np.eye(n), np.inf, wins / games)
        divergences = (games * divergence(np.minimum(rates, 0.5))).sum(1).round(9)
        return rates, divergences

    while True:
        upcoming = []
        for place, arm in enumerate(current):
            rates, divergences = standing()
            leader = best(-divergences, rng)
            meets_leader = rates[arm, leader] <= 0.5 or rates[arm].min() > 0.5
            yield arm, leader if meets_leader else best(-rates[arm], rng)
            t, divergences = t + 1, standing()[1]
            plausible = np.flatnonzero(divergences - divergences.min() <= np.log(t) + 0.3 * n**1.01)
            upcoming += [
                other for other in plausible if other not in upcoming + current[place + 1 :]
            ]
        current = upcoming


POLICIES = {
    "ws-w": ws_w,
    "mbtw": mbtw,
    "rucb": rucb,
    "rcs": rcs,
    "dts": dts,
    "dts+": lambda *args: dts(*args, plus=True),
    "rmed1": rmed1,
}
