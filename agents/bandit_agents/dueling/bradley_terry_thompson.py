"""Thompson sampling of Bradley-Terry strengths (Zhang 2021, section 4.2)."""

import math
from typing import Any

import numpy as np

from bandit_agents.bradley_terry.gibbs import Gibbs
from bandit_agents.dueling.base import DuelAgent
from bandit_envs.core import checks
from bandit_envs.core.kernels import Kernel, outlined, vectorised
from bandit_envs.core.random import Stream, keyed_uniform
from bandit_envs.core.special import simd_log

_FEW = 3  # up to so many, a pair's games are quicker to draw one by one
_CHUNK = 256


class GibbsSampler(Kernel):
    """Lists a pair with the shared Gibbs chain once it has more than a few games.

    Until then its games are `singles`. Their latent times are exponential, and are drawn by SIMD.
    """

    def __init__(self, n: int) -> None:
        pairs = n * (n - 1) // 2
        players = np.zeros(pairs, np.uint32)
        self.chain = Gibbs(players, players.copy(), np.zeros(pairs), np.zeros(n))
        # A pair's place in the chain; or before it has one, -1 less its games.
        self.places = np.zeros((n, n), np.int32)
        self.n_singles, self.singles = 0, np.zeros((_FEW * pairs, 2), np.uint16)
        self.waits = np.zeros(_CHUNK)

    def clear(self) -> None:
        """Forget all games."""
        self.chain.n_pairs = self.n_singles = 0
        self.chain.wins.fill(0)
        self.chain.strengths.fill(1)
        self.places.fill(-1)

    def add(self, winner: int, loser: int) -> None:
        """Count a game."""
        low, high = min(winner, loser), max(winner, loser)
        self.chain.wins[winner] += 1
        if -_FEW <= self.places[low, high] < 0:
            self.singles[self.n_singles, 0], self.singles[self.n_singles, 1] = low, high
            self.n_singles += 1
            self.places[low, high] -= 1
            return
        if self.places[low, high] < 0:
            self.list_pair(low, high)
        self.chain.games[self.places[low, high]] += 1

    @outlined
    def list_pair(self, low: int, high: int) -> None:
        """Move a pair's games from the singles to the chain."""
        chain, singles, kept = self.chain, self.singles, 0
        for game in range(self.n_singles):
            singles[kept, 0], singles[kept, 1] = singles[game, 0], singles[game, 1]
            kept += singles[game, 0] != low or singles[game, 1] != high
        self.places[low, high] = new = chain.n_pairs
        chain.first[new], chain.second[new], chain.games[new] = low, high, self.n_singles - kept
        chain.n_pairs, self.n_singles = new + 1, kept

    def step(self, stream: Stream) -> None:
        """Move the chain by one sweep over all the strengths."""
        self.chain.draw_rates(stream)
        for first in range(0, self.n_singles, _CHUNK):
            self.add_singles(first, min(self.n_singles - first, _CHUNK), stream.word())
        self.chain.draw_strengths(stream)

    @vectorised
    def add_singles(self, first: int, count: int, key: np.uint64) -> None:
        """Add the latent times of some single games to the chain's rates."""
        strengths, rates, waits = self.chain.strengths, self.chain.rates, self.waits
        singles = self.singles[first:]
        for game in range(count):  # apart, the loops are short enough for their turns to overlap
            waits[game] = 1 - keyed_uniform(key, game)
        for game in range(count):
            waits[game] = -simd_log(waits[game])
        for game in range(count):
            low, high = singles[game, 0], singles[game, 1]
            latent = waits[game] / (strengths[low] + strengths[high])
            rates[low] += latent
            rates[high] += latent

    def strength(self, arm: int) -> float:
        """An arm's strength in the present sample."""
        return self.chain.strengths[arm]


class MetropolisSampler(Kernel):
    """The thesis's chain: one strength at a time, proposed from an exponential about its value."""

    def __init__(self, n: int) -> None:
        self.strengths, self.wins, self.games = np.ones(n), np.zeros(n), np.zeros((n, n))

    def clear(self) -> None:
        """Forget all games."""
        self.strengths.fill(1)
        self.wins.fill(0)
        self.games.fill(0)

    def add(self, winner: int, loser: int) -> None:
        """Count a game."""
        self.wins[winner] += 1
        self.games[winner, loser] += 1
        self.games[loser, winner] += 1

    @outlined
    def step(self, stream: Stream) -> None:
        """Propose a new strength for one arm, and accept or reject it."""
        strengths = self.strengths
        arm, ratio = stream.below(len(strengths)), stream.exponential()
        old, new, games = strengths[arm], strengths[arm] * ratio, self.games[arm]
        gain = old - new + (self.wins[arm] - 1) * math.log(ratio) + ratio - 1 / ratio
        for rival in range(len(strengths)):
            if games[rival]:
                gain += games[rival] * math.log((old + strengths[rival]) / (new + strengths[rival]))
        if gain >= 0 or gain > -stream.exponential():
            strengths[arm] = new

    def strength(self, arm: int) -> float:
        """An arm's strength in the present sample."""
        return self.strengths[arm]


SAMPLERS = {"gibbs": (GibbsSampler, 2), "metropolis": (MetropolisSampler, 50)}


class BradleyTerryThompson(DuelAgent):
    """Duels the best of each of two posterior samples; for `weak` and `top_two`, the best two of one.

    Parameters
    ----------
    env : env, str or KnownDuels
    sampler : {"gibbs", "metropolis"}, default "gibbs"
        The chain, which carries on from duel to duel. The second is the thesis's.
    steps : int, optional
        For each sample: by default 2 Gibbs sweeps, or 50 Metropolis moves.
    seed : int, optional
    """

    takes_late_outcomes = spreads_trials = True
    relies_on = ("regret",)

    def __init__(
        self, env: Any, sampler: str = "gibbs", steps: int | None = None, seed: int | None = None
    ) -> None:
        super().__init__(env, seed)
        cls, default_steps = SAMPLERS[checks.choice("sampler", sampler, SAMPLERS)]
        self.steps = checks.integer("steps", default_steps if steps is None else steps, 1, 10**4)
        self.two_samples = not self.known_in(env).needs_distinct_arms
        self.sampler = sampler
        self.chain: Any = cls(self.n)

    def start(self) -> None:
        self.chain.clear()

    def observe(self, winner: int, loser: int) -> None:
        if winner != loser:
            self.chain.add(winner, loser)

    def choose(self) -> int:
        first, second = self.sample_best_two()
        return first * self.n + (self.sample_best_two()[0] if self.two_samples else second)

    @outlined
    def sample_best_two(self) -> tuple[int, int]:
        """The two strongest arms of a fresh sample."""
        chain, n = self.chain, self.n
        for _ in range(self.steps):
            chain.step(self.stream)
        best = second = arm = self.stream.below(n)  # strengths that have not moved yet tie
        top = runner_up = -1.0
        for _ in range(n):
            strength = chain.strength(arm)
            if strength > top:
                best, top, second, runner_up = arm, strength, best, top
            elif strength > runner_up:
                second, runner_up = arm, strength
            arm = arm + 1 if arm + 1 < n else 0
        return best, second
