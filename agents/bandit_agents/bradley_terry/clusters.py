"""Moves that rescale a whole group of players at once.

Gibbs steps move each player only as far as its own games allow. A group with many games inside it
and few outside, or a stretch of a chain, then hardly moves against the rest. Such groups are found
by merging players with their closest opponents, level by level.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from bandit_agents.bradley_terry.gibbs import Gibbs
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.core.kernels import Kernel, outlined, shared
from bandit_envs.core.random import Stream

#: A group gets a move if its posterior precision is under this share of the one Gibbs steps assume.
_SLOW_PLAYER, _SLOW_GROUP = 0.6, 0.1


class ClusterMoves(Kernel):
    """A Metropolis step for the common factor of each slow group, which only its border resists."""

    def __init__(self, schedule: Schedule, mode: np.ndarray, rng: np.random.Generator) -> None:
        information, n = schedule.information(mode), schedule.n
        first, second = schedule.first.astype(np.int64), schedule.second.astype(np.int64)
        pairs, members, borders, spreads = np.arange(len(first)), [], [], []
        for labels in _levels(first, second, information, n, rng):
            count, crossing = labels.max() + 1, labels[first] != labels[second]
            sides = np.append(labels[first[crossing]], labels[second[crossing]])
            precision = np.bincount(sides, np.tile(information[crossing], 2), count)
            precision = precision + np.bincount(labels, np.exp(mode[:n]))
            share = _SLOW_PLAYER if count == n else _SLOW_GROUP
            slow = np.flatnonzero(precision < share * np.bincount(labels, 1 + schedule.wins))
            # A border's columns are twice its pairs' numbers, plus 1 if the member is second.
            ends = np.append(2 * pairs[crossing], 2 * pairs[crossing] + 1)
            borders.append(
                sparse.csr_array((np.ones(len(ends)), (sides, ends)), (count, 2 * len(pairs)))[slow]
            )
            members.append(sparse.csr_array((np.ones(n), (labels, np.arange(n))), (count, n))[slow])
            spreads.append(1 / np.sqrt(precision[slow]))
        groups, border = sparse.vstack(members, "csr"), sparse.vstack(borders, "csr")
        self.spreads, self.first_wins = shared(np.concatenate(spreads)), shared(schedule.first_wins)
        self.member_starts, self.members = (
            shared(groups.indptr, np.int64),
            shared(groups.indices, np.uint32),
        )
        self.border_starts, self.border = (
            shared(border.indptr, np.int64),
            shared(border.indices, np.int64),
        )
        self.work = len(self.members) // 4 + len(self.border) + 2 * len(self.spreads)

    @outlined
    def sweep(self, chain: Gibbs, stream: Stream) -> None:
        for group in range(len(self.spreads)):
            # Newton's step plus noise is nearly a fresh draw. A blind step copes with skewed tails.
            spread, aims = self.spreads[group], stream.uniform() < 0.75
            drift = self.drift(chain, group, 0.0)[0] if aims else 0.0
            noise = stream.normal()
            shift = drift + spread * noise * (1.0 if aims else 2.4)
            drift_back, gain = self.drift(chain, group, shift)
            if aims:
                gain += (noise**2 - ((shift + drift_back) / spread) ** 2) / 2
            if gain > -stream.exponential():
                factor = math.exp(shift)
                for place in range(self.member_starts[group], self.member_starts[group + 1]):
                    chain.strengths[self.members[place]] *= factor

    def drift(self, chain: Gibbs, group: int, shift: float) -> tuple[float, float]:
        """With the group's log strengths moved by `shift`: Newton's step, and the log density gained."""
        strengths, growth = chain.strengths, math.expm1(shift)
        slope = gain = 0.0
        for place in range(self.member_starts[group], self.member_starts[group + 1]):
            strength = strengths[self.members[place]]
            slope, gain = slope + 1 - (1 + growth) * strength, gain + shift - growth * strength
        for place in range(self.border_starts[group], self.border_starts[group + 1]):
            pair, is_second = np.uint64(self.border[place] >> 1), self.border[place] & 1
            boost = chain.advantage if pair < chain.n_hosted else 1.0
            host, guest = boost * strengths[chain.first[pair]], strengths[chain.second[pair]]
            own, games = guest if is_second else host, chain.games[pair]
            wins = games - self.first_wins[pair] if is_second else self.first_wins[pair]
            slope += wins - games * own * (1 + growth) / (host + guest + own * growth)
            if shift:
                gain += wins * shift - games * math.log(1 + growth * own / (host + guest))
        spread = self.spreads[group]
        return min(max(slope * spread, -3.0), 3.0) * spread, gain


def _levels(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray, n: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Ever coarser labels of the players, from one each to one for each connected part."""
    labels = np.arange(n)
    while True:
        yield labels
        count, crossing = labels.max() + 1, labels[first] != labels[second]
        if not crossing.any():
            return
        ends = labels[first[crossing]], labels[second[crossing]]
        links = sparse.csr_array((weights[crossing] + 1e-300, ends), (count, count))
        links.data *= 1 + 0.1 * rng.random(
            len(links.data)
        )  # breaks ties, differently for each chain
        links = (links + links.T).tocoo()
        # Dividing by the other's size keeps one giant from swallowing all the rest at once.
        closeness = links.data / np.sqrt(np.bincount(labels)[links.col])
        order = np.lexsort((closeness, links.row))
        best = order[np.append(np.diff(links.row[order]) != 0, True)]
        choices = sparse.csr_array(
            (np.ones(len(best)), (links.row[best], links.col[best])), (count, count)
        )
        labels = csgraph.connected_components(choices, directed=False)[1][labels]
