"""Games summed by pair, which is all that the likelihood needs, and the graph that they make."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph
from scipy.special import expit

from bandit_agents.data.games import Games
from bandit_envs.core import checks
from bandit_envs.core.kernels import call
from bandit_envs.errors import InputError

MAX_PLAYERS, MAX_GAMES = 500_000, 1e12


class Schedule:
    """Each pair that met, with its games and its first player's wins.

    The first `n_hosted` pairs have their first player at home; the rest are on neutral ground.
    Each part is in order of first player.
    """

    def __init__(
        self,
        players: pd.Index,
        first: np.ndarray,
        second: np.ndarray,
        games: np.ndarray,
        first_wins: np.ndarray,
        n_hosted: int,
    ) -> None:
        self.players, self.n, self.n_hosted = players, len(players), n_hosted
        self.first, self.second, self.games, self.first_wins = first, second, games, first_wins
        self.wins, self.losses = np.zeros(self.n), np.zeros(self.n)
        call(_add_up_players, first, second, games, first_wins, self.wins, self.losses)

    def among(self, kept: np.ndarray) -> "Schedule":
        """The games between the players for whom `kept` is true."""
        if kept.all():
            return self
        numbers = (kept.cumsum() - 1).astype(np.uint32)
        pairs = kept[self.first] & kept[self.second]
        return Schedule(
            self.players[kept],
            numbers[self.first[pairs]],
            numbers[self.second[pairs]],
            self.games[pairs],
            self.first_wins[pairs],
            int(pairs[: self.n_hosted].sum()),
        )

    @functools.cached_property
    def design(self) -> Any:
        """Maps log strengths, then the log home advantage if there is one, to each pair's log odds."""
        n_pairs, hosted = len(self.games), self.n_hosted
        columns = np.column_stack([self.first, self.second]).view(np.int32).ravel()
        starts = np.arange(0, 2 * n_pairs + 1, 2, dtype=np.int32)
        gaps = sparse.csr_array((np.tile([1.0, -1.0], n_pairs), columns, starts), (n_pairs, self.n))
        if not hosted:
            return gaps
        return sparse.hstack([gaps, (np.arange(n_pairs) < hosted)[:, None].astype(float)], "csr")

    def information(self, logs: np.ndarray) -> np.ndarray:
        """Each pair's Fisher information about its log odds."""
        odds = self.design @ logs
        return self.games * expit(odds) * expit(-odds)

    @functools.cached_property
    def linked_by_games(self) -> np.ndarray:
        """Who is in the largest group in which a chain of games joins any two players."""
        return self._largest_group(self.games, self.games)

    @functools.cached_property
    def linked_by_wins(self) -> np.ndarray:
        """Who is in the largest group in which a chain of wins leads from anyone to anyone."""
        return self._largest_group(self.first_wins, self.games - self.first_wins)

    def _largest_group(self, forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
        """The largest strongly connected part, where a positive number is an arrow along a pair."""
        # A few of the pairs usually link everyone already, and are far quicker to search.
        for stride in (max(len(forward) // (30 * self.n), 1), 1):
            first, second = self.first[::stride], self.second[::stride]
            ahead, back = forward[::stride] > 0, backward[::stride] > 0
            ends = np.append(first[ahead], second[back]), np.append(second[ahead], first[back])
            arrows = sparse.csr_array((np.ones(len(ends[0])), ends), (self.n, self.n))
            count, groups = csgraph.connected_components(arrows, connection="strong")
            if count == 1 or stride == 1:
                break
        sizes, games = np.bincount(groups), np.bincount(groups, self.wins + self.losses)
        return groups == np.lexsort((-games, -sizes))[0]


def schedule_of(games: Games, home_advantage: bool) -> Schedule:
    """Sum rows of games by pair and, for a home advantage, by venue."""
    n = checks.integer("The number of players", len(games.players), 2, MAX_PLAYERS)
    if home_advantage and (games.at_home is None or not games.at_home.any()):
        raise InputError(
            "A home advantage needs games with a home side: columns such as home_team and "
            "away_team, or the options home= and away=."
        )
    at_home = games.at_home if home_advantage else np.zeros(0, bool)
    first, second = (side.astype(np.int32, copy=False) for side in (games.first, games.second))
    keys = np.empty(len(first), np.int64)
    call(_pair_keys, first, second, at_home, n, keys)
    # A slot for every possible key saves sorting, unless most of them would stay empty.
    n_keys = 2 * n * n if home_advantage else n * n
    slot_keys, slots = None, keys
    if n_keys > 4 * len(keys):
        slot_keys, slots = np.unique(keys, return_inverse=True)
    sums = np.zeros((slots.max(initial=0) + 1, 2))
    call(_add_up_pairs, first, second, at_home, games.first_wins, games.second_wins, slots, sums)
    played = np.flatnonzero(sums[:, 0] > 0)
    keys = played if slot_keys is None else slot_keys[played]
    totals, first_wins = sums[:, 0][played], sums[:, 1][played]
    if not 0 < totals.sum() <= MAX_GAMES:
        raise InputError(f"There are {totals.sum():g} games; there must be 1 to {MAX_GAMES:.0e}.")
    n_hosted = int(np.searchsorted(keys, n * n)) if home_advantage else 0
    if home_advantage:
        keys[n_hosted:] -= n * n
    firsts, seconds = (part.astype(np.uint32) for part in np.divmod(keys, n))
    return Schedule(games.players, firsts, seconds, totals, first_wins, n_hosted)


def _pair_keys(
    first: np.ndarray, second: np.ndarray, at_home: np.ndarray, n: int, keys: np.ndarray
) -> None:
    """Number hosted pairs first, then neutral ones, in which the lower number goes first."""
    neutral_start = n * n if len(at_home) else 0
    for row in range(len(keys)):
        one, other = int(first[row]), int(second[row])
        if len(at_home) and at_home[row]:
            keys[row] = one * n + other
        else:
            keys[row] = neutral_start + min(one, other) * n + max(one, other)


def _add_up_pairs(
    first: np.ndarray,
    second: np.ndarray,
    at_home: np.ndarray,
    first_wins: np.ndarray,
    second_wins: np.ndarray,
    slots: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(slots)):
        hosted = len(at_home) > 0 and at_home[row]
        won, lost = first_wins[row], second_wins[row]
        sums[slots[row], 0] += won + lost
        sums[slots[row], 1] += won if hosted | (first[row] < second[row]) else lost


def _add_up_players(
    first: np.ndarray,
    second: np.ndarray,
    games: np.ndarray,
    first_wins: np.ndarray,
    wins: np.ndarray,
    losses: np.ndarray,
) -> None:
    for pair in range(len(games)):
        won, lost = first_wins[pair], games[pair] - first_wins[pair]
        wins[first[pair]] += won
        losses[first[pair]] += lost
        wins[second[pair]] += lost
        losses[second[pair]] += won
