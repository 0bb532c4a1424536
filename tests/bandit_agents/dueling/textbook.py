"""The policies as their papers state them, recomputing everything at each duel.

Each takes the matrix of wins and a generator, and yields the duels that it wants.
"""

import itertools

import numpy as np
from scipy.special import rel_entr


def best(values, rng):
    return rng.choice(np.flatnonzero(values == values.max()))


def bounds(wins, t, alpha=0.51):
    games = wins + wins.T
    rates = wins / np.maximum(games, 1)
    reach = np.sqrt(alpha * np.log(t) / np.maximum(games, 1))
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
            regrets = merits.max() - np.add.outer(scores, scores) / 2
            costs = (regrets / np.where(drawn == 0.5, np.inf, divergence(drawn))).sum(1)
            merits = np.where(merits == merits.max(), -costs, -np.inf)
        champion = best(merits, rng)
        yield (
            champion,
            np.where(lower[:, champion] <= 0.5, sample(wins, rng)[:, champion], -1).argmax(),
        )


def cheapest_rival(arm, leader, rates, rng):
    gaps = np.where(np.isinf(rates[leader]), 0, rates[leader] - 0.5)
    rivals = np.flatnonzero(rates[arm] < 0.5)
    costs = np.maximum(gaps[arm] + gaps[rivals], 0.01) / divergence(rates[arm, rivals])
    return rivals[best(-costs.round(9), rng)]


def rmed(wins, rng, second=False):
    n, current, t = len(wins), list(rng.permutation(len(wins))), 0
    pairs = list(itertools.combinations(current, 2))

    def explore():
        nonlocal t
        while True:
            quota = max(3 * np.log(np.log(max(t, 3))), 1) if second else 1
            short = [pair for pair in pairs if wins[pair] + wins.T[pair] < quota]
            if not short:
                return
            yield short[0]
            t += 1

    def standing():
        games = wins + wins.T + np.eye(n)
        rates = np.where(np.eye(n), np.inf, wins / games)
        divergences = (games * divergence(np.minimum(rates, 0.5))).sum(1).round(9)
        return rates, divergences

    yield from explore()
    while True:
        upcoming = []
        for place, arm in enumerate(current):
            rates, divergences = standing()
            leader = best(-divergences, rng)
            meets_leader = rates[arm, leader] <= 0.5 or rates[arm].min() > 0.5
            opponent = leader if meets_leader else best(-rates[arm], rng)
            if second and rates[arm].min() < 0.5:
                rival, games = cheapest_rival(arm, leader, rates, rng), wins[arm] + wins[:, arm]
                is_due = games[leader] <= games[rival] / np.log(np.log(t))
                opponent = leader if rates[arm, leader] <= 0.5 and is_due else rival
            yield arm, opponent
            t += 1
            yield from explore()
            divergences = standing()[1]
            plausible = np.flatnonzero(divergences - divergences.min() <= np.log(t) + 0.3 * n**1.01)
            upcoming += [
                other for other in plausible if other not in upcoming + current[place + 1 :]
            ]
        current = upcoming


def self_sparring(wins, rng):
    own = np.zeros(len(wins))
    while True:
        won, lost = 3.5 * (wins.sum(1) + own), 3.5 * (wins.sum(0) + own)
        first, second = rng.beta(won + 1, lost + 1, (2, len(wins))).argmax(1)
        own[first] += first == second
        yield first, second


class CopelandBeliefs:
    """CCB's B, B^i and L_C. `keep(arm, witnesses, count)` makes its one random choice."""

    def __init__(self, n, keep):
        self.n, self.keep = n, keep
        self.reset()

    def reset(self):
        self.favourites, self.losses = set(range(self.n)), self.n
        self.witnesses = [set() for _ in range(self.n)]

    def revise(self, upper, lower):
        """Returns the arms that can hope for the most wins."""
        most, least = (upper >= 0.5).sum(1) - 1, (lower >= 0.5).sum(1) - 1
        if any(lower[i, j] > 0.5 for i in range(self.n) for j in self.witnesses[i]):
            self.reset()
        for arm in [arm for arm in self.favourites if most[arm] < least.max()]:
            self.favourites.remove(arm)
            if len(self.witnesses[arm]) != self.losses + 1:
                self.witnesses[arm] = set(np.flatnonzero(upper[arm] < 0.5))
        if not self.favourites:
            self.reset()
        hopeful = set(np.flatnonzero(most == most.max()))
        settled = [arm for arm in hopeful if most[arm] == least[arm]]
        for arm in settled:
            self.favourites.add(arm)
            self.witnesses[arm], self.losses = set(), self.n - 1 - most[arm]
        for arm, own in enumerate(self.witnesses if settled else []):
            if len(own) < self.losses + 1:
                self.witnesses[arm] = set()
            elif len(own) > self.losses + 1:
                self.witnesses[arm] = self.keep(arm, own, self.losses + 1)
        return hopeful

    def doubts(self, upper, lower):
        pairs = [(i, j) for i in range(self.n) for j in self.witnesses[i]]
        return [pair for pair in pairs if lower[pair] <= 0.5 <= upper[pair]]


def ccb(wins, rng):
    n = len(wins)
    beliefs = CopelandBeliefs(n, lambda _, own, count: set(rng.permutation(sorted(own))[:count]))
    for t in itertools.count(1):
        upper, lower = bounds(wins, t)
        hopeful, doubts = beliefs.revise(upper, lower), beliefs.doubts(upper, lower)
        if doubts and rng.random() < 1 / 4:
            yield doubts[rng.integers(len(doubts))]
            continue
        if rng.random() < 2 / 3:
            hopeful = hopeful & beliefs.favourites or hopeful
        champion = sorted(hopeful)[rng.integers(len(hopeful))]
        pool = set(np.flatnonzero(lower[:, champion] <= 0.5))
        if rng.random() < 1 / 2:
            pool = pool & beliefs.witnesses[champion] or pool
        pool = sorted(pool)
        yield champion, pool[best(upper[pool, champion], rng)]


POLICIES = {
    "ws-w": ws_w,
    "mbtw": mbtw,
    "rucb": rucb,
    "rcs": rcs,
    "dts": dts,
    "dts+": lambda *args: dts(*args, plus=True),
    "rmed1": rmed,
    "rmed2": lambda *args: rmed(*args, second=True),
    "self-sparring": self_sparring,
    "ccb": ccb,
}
