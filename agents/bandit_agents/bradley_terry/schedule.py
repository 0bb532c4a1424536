"""Games summed by pair, which is all that the likelihood needs, and the graph that they make."""

import functools
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.special import expit

from bandit_agents.data.games import MAX_PLAYERS, Games
from bandit_envs.core import checks
from bandit_envs.core.kernels import call, helper
from bandit_envs.errors import InputError

MAX_GAMES = 1e12


class Schedule:
    """The first `n_hosted` pairs have their first player at home; the rest are on neutral ground."""

    def __init__(self, games: Games, home_advantage: bool) -> None:
        self.players = games.players
        self.n = n = checks.integer("The number of players", len(games.players), 2, MAX_PLAYERS)
        at_home = games.at_home if home_advantage else np.zeros(0, bool)
        if at_home is None or (home_advantage and not at_home.any()):
            raise InputError(
                "A home advantage needs games with a home side: columns such as home_team and "
                "away_team, or the options home= and away=."
            )
        rows = games.first.astype(np.int64, copy=False), games.second.astype(np.int64, copy=False)
        keys, distinct = np.empty(len(games.first), np.int64), None
        call(_pair_keys, *rows, at_home, n, keys)
        if n * n > 4 * len(keys):
            distinct, keys = np.unique(keys, return_inverse=True)
        sums = np.zeros((keys.max(initial=0) + 1, 2))
        call(_add_up, *rows, at_home, games.first_wins, games.second_wins, keys, sums)
        played = np.flatnonzero(sums[:, 0] > 0)
        self.games, self.first_wins = sums[:, 0][played], sums[:, 1][played]
        if not 0 < self.games.sum() <= MAX_GAMES:
            raise InputError(
                f"There are {self.games.sum():g} games; there must be 1 to {MAX_GAMES:.0e}."
            )
        keys = played if distinct is None else distinct[played]
        self.n_hosted = int(np.searchsorted(keys, n * n)) if home_advantage else 0
        keys[self.n_hosted :] -= n * n * home_advantage
        first = keys // n
        self.first, self.second = first.astype(np.uint32), (keys - first * n).astype(np.uint32)
        cells = self.first, self.second
        won = sparse.csr_array((self.first_wins, cells), (n, n))
        lost = sparse.csr_array((self.games - self.first_wins, cells), (n, n))
        self.beats = won + lost.T  # the row's wins over the column; the sum drops its zeros
        self.wins, self.losses = self.beats.sum(1), self.beats.sum(0)
        self.home_wins = float(self.first_wins[: self.n_hosted].sum())

    @functools.cached_property
    def design(self) -> Any:
        """Maps log strengths, then the log home advantage if there is one, to each pair's log odds."""
        pairs, hosted = np.arange(len(self.games)), np.arange(self.n_hosted)
        rows = np.concatenate([pairs, pairs, hosted])
        columns = np.concatenate([self.first, self.second, np.full(self.n_hosted, self.n)])
        signs = np.repeat([1.0, -1.0, 1.0], [len(pairs), len(pairs), len(hosted)])
        return sparse.csr_array(
            (signs, (rows, columns)), (len(pairs), self.n + bool(self.n_hosted))
        )

    def information(self, logs: np.ndarray) -> np.ndarray:
        """Each pair's Fisher information about its log odds."""
        odds = self.design @ logs
        return self.games * expit(odds) * expit(-odds)

    def in_main_group(self, by_wins: bool = False) -> np.ndarray:
        """Who is in the largest group linked by games or, if `by_wins`, by wins in both directions."""
        groups = csgraph.connected_components(
            self.beats, connection="strong" if by_wins else "weak"
        )[1]
        return groups == np.bincount(groups).argmax()

    def name_some(self, chosen: np.ndarray, most: int = 12) -> str:
        names = [repr(name) for name in self.players[chosen][:most].tolist()]
        return ", ".join(names) + f" and {chosen.sum() - most:,} more" * bool(chosen.sum() > most)


@helper
def _is_swapped(first: np.ndarray, second: np.ndarray, at_home: np.ndarray, row: int) -> bool:
    """On neutral ground the lower number goes first."""
    return (first[row] > second[row]) & (len(at_home) == 0 or not at_home[row])


def _pair_keys(
    first: np.ndarray, second: np.ndarray, at_home: np.ndarray, n: int, keys: np.ndarray
) -> None:
    for row in range(len(keys)):
        swap = _is_swapped(first, second, at_home, row) * (second[row] - first[row])
        neutral = len(at_home) > 0 and not at_home[row]
        keys[row] = (neutral * n + first[row] + swap) * n + second[row] - swap


def _add_up(
    first: np.ndarray,
    second: np.ndarray,
    at_home: np.ndarray,
    first_wins: np.ndarray,
    second_wins: np.ndarray,
    keys: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(keys)):
        swapped = _is_swapped(first, second, at_home, row)
        sums[keys[row], 0] += first_wins[row] + second_wins[row]
        sums[keys[row], 1] += swapped * second_wins[row] + (1 - swapped) * first_wins[row]
