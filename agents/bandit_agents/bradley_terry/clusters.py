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
_SLOW = 0.12


class ClusterMoves(Kernel):
    """A Metropolis step for the common factor of each slow group, which only its border resists."""

    def __init__(self, schedule: Schedule, mode: np.ndarray, rng: np.random.Generator) -> None:
        information, n = schedule.information(mode), schedule.n
        first, second = schedule.first.astype(np.int64), schedule.second.astype(np.int64)
        pairs, members, borders, strides = np.arange(len(first)), [], [], []
        for labels in _levels(first, second, information, n, rng):
            count, crossing = labels.max() + 1, labels[first] != labels[second]
            sides = np.append(labels[first[crossing]], labels[second[crossing]])
            precision = np.bincount(sides, np.tile(information[crossing], 2), count)
            precision = precision + np.bincount(labels, np.exp(mode[:n]))
            slow = np.flatnonzero(precision < _SLOW * np.bincount(labels, 1 + schedule.wins))
            # A border's columns are twice its pairs' numbers, plus 1 if the member is second.
            ends = np.append(2 * pairs[crossing], 2 * pairs[crossing] + 1)
            borders.append(
                sparse.csr_array((np.ones(len(ends)), (sides, ends)), (count, 2 * len(pairs)))[slow]
            )
            members.append(sparse.csr_array((np.ones(n), (labels, np.arange(n))), (count, n))[slow])
            strides.append(2.4 / np.sqrt(precision[slow]))
        groups, border = sparse.vstack(members, "csr"), sparse.vstack(borders, "csr")
        self.strides, self.first_wins = shared(np.concatenate(strides)), shared(schedule.first_wins)
        self.member_starts, self.members = (
            shared(groups.indptr, np.int64),
            shared(groups.indices, np.uint32),
        )
        self.border_starts, self.border = (
            shared(border.indptr, np.int64),
            shared(border.indices, np.int64),
        )
        self.work = len(self.members) // 4 + len(self.border) + 2 * len(self.strides)

    @outlined
    def sweep(self, chain: Gibbs, stream: Stream) -> None:
        strengths = chain.strengths
        for group in range(len(self.strides)):
            shift = self.strides[group] * stream.normal()
            growth = math.expm1(shift)
            members = self.members[self.member_starts[group] : self.member_starts[group + 1]]
            gain = shift * len(members)
            for player in members:
                gain -= growth * strengths[player]
            for end in self.border[self.border_starts[group] : self.border_starts[group + 1]]:
                pair, is_second = end >> 1, end & 1
                host = strengths[chain.first[pair]] * (
                    chain.advantage if pair < chain.n_hosted else 1.0
                )
                guest, games = strengths[chain.second[pair]], chain.games[pair]
                wins = games - self.first_wins[pair] if is_second else self.first_wins[pair]
                chance = (guest if is_second else host) / (host + guest)
                gain += wins * shift - games * math.log1p(growth * chance)
            if gain > -stream.exponential():
                for player in members:
                    strengths[player] *= 1 + growth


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
