"""The Gibbs sampler for Bradley-Terry strengths under Exp(1) priors (Caron and Doucet 2012)."""

import numpy as np

from bandit_envs.core.kernels import Kernel, outlined
from bandit_envs.core.random import Stream


class Gibbs(Kernel):
    """A chain over `strengths`, given the first `n_pairs` pairs, their games, and each player's wins.

    In the first `n_hosted` pairs the first player is at home, where its strength counts
    `advantage` times; that factor has an Exp(1) prior too.
    """

    def __init__(
        self, first: np.ndarray, second: np.ndarray, games: np.ndarray, wins: np.ndarray
    ) -> None:
        self.n_pairs, self.n_hosted = len(games), 0
        self.home_wins, self.advantage = 0.0, 1.0
        self.first, self.second, self.games, self.wins = first, second, games, wins
        self.strengths, self.rates = np.ones(len(wins)), np.zeros(len(wins))

    def sweep(self, stream: Stream) -> None:
        """Redraw the home advantage, if there is one, and every strength."""
        if self.n_hosted:
            self.draw_advantage(stream)
        self.draw_rates(stream)
        self.draw_strengths(stream)

    @outlined
    def draw_rates(self, stream: Stream) -> None:
        """Draw each pair's latent time, and sum those of each player, with the prior's 1."""
        strengths, rates = self.strengths, self.rates
        firsts, seconds, games = self.first, self.second, self.games
        rates.fill(1)
        for pair in range(self.n_pairs):
            first, second = firsts[pair], seconds[pair]
            boost = self.advantage if pair < self.n_hosted else 1.0
            latent = stream.gamma(games[pair]) / (boost * strengths[first] + strengths[second])
            rates[first] += boost * latent
            rates[second] += latent

    @outlined
    def draw_strengths(self, stream: Stream) -> None:
        """Redraw every strength, given the `rates`."""
        strengths, rates, wins, total = self.strengths, self.rates, self.wins, 0.0
        for player in range(len(wins)):
            strengths[player] = stream.gamma(1 + wins[player]) / rates[player]
            total += strengths[player]
        # Games say nothing of the overall scale, which would otherwise move very slowly.
        scale = stream.gamma(float(len(wins))) / total
        for player in range(len(wins)):
            strengths[player] *= scale

    @outlined
    def draw_advantage(self, stream: Stream) -> None:
        """Redraw the home advantage given the strengths, whatever their prior."""
        rate = 1.0
        for pair in range(self.n_hosted):
            host, guest = self.strengths[self.first[pair]], self.strengths[self.second[pair]]
            rate += host * stream.gamma(self.games[pair]) / (self.advantage * host + guest)
        self.advantage = stream.gamma(1 + self.home_wins) / rate
