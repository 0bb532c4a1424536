"""Games summed by pair, which is all that the likelihood needs, and the graph that they make."""

import functools
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.special import expit

from bandit_agents.data.games import MAX_PLAYERS, Games
from bandit_envs.core import checks
from bandit_envs.errors import InputError

MAX_GAMES = 1e12


class Schedule:
    """The first `n_hosted` pairs have their first player at home; the rest are on neutral ground."""

    def __init__(self, games: Games, home_advantage: bool) -> None:
        self.players = games.players
        self.n = n = checks.integer("The number of players", len(games.players), 2, MAX_PLAYERS)
        first, second = games.first.astype(np.int64), games.second.astype(np.int64)
        swap = first > second
        if home_advantage:
            if games.at_home is None or not games.at_home.any():
                raise InputError(
                    "A home advantage needs games with a home side: columns such as home_team and "
                    "away_team, or the options home= and away=."
                )
            swap &= ~games.at_home
        keys = np.where(swap, second * n + first, first * n + second)
        if home_advantage:
            keys += n * n * np.logical_not(games.at_home)  # type: ignore[arg-type]
        distinct = None
        if n * n > 4 * len(keys):
            distinct, keys = np.unique(keys, return_inverse=True)
        totals = np.bincount(keys, games.first_wins + games.second_wins)
        played = np.flatnonzero(totals)
        self.games = totals[played]
        self.first_wins = np.bincount(keys, np.where(swap, games.second_wins, games.first_wins))[
            played
        ]
        if not 0 < self.games.sum() <= MAX_GAMES:
            raise InputError(
                f"There are {self.games.sum():g} games; there must be 1 to {MAX_GAMES:.0e}."
            )
        keys = played if distinct is None else distinct[played]
        self.n_hosted = int(np.searchsorted(keys, n * n)) if home_advantage else 0
        keys[self.n_hosted :] -= n * n * home_advantage
        first = keys // n
        self.first, self.second = first.astype(np.uint32), (keys - first * n).astype(np.uint32)
        self.wins = self.by_player(self.first_wins, self.games - self.first_wins)
        self.home_wins = float(self.first_wins[: self.n_hosted].sum())

    def by_player(self, of_first: np.ndarray, of_second: np.ndarray) -> np.ndarray:
        return np.bincount(self.first, of_first, self.n) + np.bincount(
            self.second, of_second, self.n
        )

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
        won = self.first_wins > 0 if by_wins else np.ones(len(self.games), bool)
        lost = self.first_wins < self.games if by_wins else ~won
        winners = np.append(self.first[won], self.second[lost])
        losers = np.append(self.second[won], self.first[lost])
        graph = sparse.csr_array((np.ones(len(winners)), (winners, losers)), (self.n, self.n))
        groups = csgraph.connected_components(graph, connection="strong" if by_wins else "weak")[1]
        return groups == np.bincount(groups).argmax()

    def name_some(self, chosen: np.ndarray, most: int = 12) -> str:
        names = [repr(name) for name in self.players[chosen][:most].tolist()]
        return ", ".join(names) + f" and {chosen.sum() - most:,} more" * bool(chosen.sum() > most)
