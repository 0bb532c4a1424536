"""Finds the groups of players that a sampler should move as one.

A step for one player goes only as far as its own games allow. A group with many games inside it and
few outside, or a stretch of a chain, then hardly moves against the rest. Such groups are found by
merging players with their closest opponents, level by level.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from bandit_agents.bradley_terry.schedule import Schedule

#: A group is slow if its posterior precision is under this share of its members' stiffness.
_SLOW_SHARE = 0.2


def slow_groups(
    schedule: Schedule,
    information: np.ndarray,
    prior_precision: np.ndarray,
    stiffness: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each level, the players' labels, and the labels of the slow groups.

    `information` is each pair's. `stiffness` is the precision with which each player's own steps
    hold it in place.
    """
    n, labels = schedule.n, np.arange(schedule.n)
    links = sparse.csr_array((information + 1e-300, (schedule.first, schedule.second)), (n, n))
    links = links + links.T
    while links.shape[0] > 1:
        merged = _merge_closest(links, np.bincount(labels), rng)
        labels, links = merged[labels], _links_between(links, merged)
        precision = links.sum(1) + np.bincount(labels, prior_precision)
        yield labels, np.flatnonzero(precision < _SLOW_SHARE * np.bincount(labels, stiffness))


def _merge_closest(links: Any, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """New labels, under which each group of a connected schedule has joined its closest."""
    # Dividing by the other's size keeps one giant from swallowing all the rest at once.
    closeness = links.data / np.sqrt(sizes)[links.indices] * rng.uniform(1, 1.1, links.nnz)
    closest = np.maximum.reduceat(closeness, links.indptr[:-1])
    chosen = links.copy()
    chosen.data = closeness == np.repeat(closest, np.diff(links.indptr))
    chosen.eliminate_zeros()
    return csgraph.connected_components(chosen, directed=False)[1]


def _links_between(links: Any, labels: np.ndarray) -> Any:
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    summed = members @ links @ members.T
    between = sparse.csr_array(summed - sparse.diags_array(summed.diagonal()))
    between.eliminate_zeros()
    return between
