"""Markov chains over Bradley-Terry strengths: a kind for each prior, and where they start."""

import math

import numpy as np

from bandit_agents.bradley_terry.clusters import slow_groups
from bandit_agents.bradley_terry.gibbs import Gibbs
from bandit_agents.bradley_terry.likelihood import posterior_mode, solve_curvature
from bandit_agents.bradley_terry.moves import GroupMoves, SpreadMoves
from bandit_agents.bradley_terry.priors import (
    LEAST_SPREAD,
    MOST_SPREAD,
    ExponentialPrior,
    Prior,
    StudentPrior,
)
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.core.kernels import Batch, Kernel, call, nth, shared
from bandit_envs.core.random import AGENT, Stream
from bandit_envs.errors import InputError

CHAINS = 4
_FIRST_SPREAD = 2.0


class Chain(Kernel):
    """The state that both kinds share. `work` is a sweep's cost, in updates of a pair or player."""

    prior: Prior
    work: int

    def __init__(self, schedule: Schedule, ranked: np.ndarray) -> None:
        pairs = schedule.first, schedule.second, schedule.games, schedule.wins
        self.state = Gibbs(*map(shared, pairs))
        self.state.n_hosted = schedule.n_hosted
        self.state.home_wins = float(schedule.first_wins[: schedule.n_hosted].sum())
        self.ranked, self.stream = shared(np.flatnonzero(ranked)), Stream()

    def sweep(self) -> None:
        """Move every strength once."""
        raise NotImplementedError

    def run(self, draws: np.ndarray, thinning: int) -> None:
        """Fill rows with the ranked players' log shares, then any log home advantage."""
        strengths, ranked = self.state.strengths, self.ranked
        for row in draws:
            for _ in range(thinning):
                self.sweep()
            total = 0.0
            for place in range(len(ranked)):
                total += strengths[ranked[place]]
            for place in range(len(ranked)):
                row[place] = math.log(strengths[ranked[place]] / total)
            if self.state.n_hosted:
                row[len(ranked)] = math.log(self.state.advantage)


class ExponentialChain(Chain):
    """Caron and Doucet's Gibbs sweep, with moves for the players and groups that it hardly shifts."""

    def __init__(
        self, schedule: Schedule, ranked: np.ndarray, mode: np.ndarray, rng: np.random.Generator
    ) -> None:
        super().__init__(schedule, ranked)
        self.prior = ExponentialPrior()
        information, from_prior = schedule.information(mode), np.exp(mode[: schedule.n])
        stiffness = 1 + schedule.wins
        slow = np.flatnonzero(_by_player(schedule, information) + from_prior < 0.6 * stiffness)
        groups = slow_groups(schedule, information, from_prior, stiffness, rng)
        self.moves = GroupMoves(schedule, [(np.arange(schedule.n), slow), *groups])
        self.work = len(schedule.games) + schedule.n_hosted + 2 * schedule.n + self.moves.work

    def sweep(self) -> None:
        """Move every strength once."""
        self.moves.sweep(self.state, self.prior, self.stream)
        self.state.sweep(self.stream)


class LearningChain(Chain):
    """Metropolis steps for each player and slow group, under a prior of unknown spread."""

    prior: StudentPrior

    def __init__(
        self, schedule: Schedule, ranked: np.ndarray, mode: np.ndarray, rng: np.random.Generator
    ) -> None:
        super().__init__(schedule, ranked)
        self.prior = StudentPrior(_spread_of(mode[: schedule.n], LEAST_SPREAD))
        information, everyone = schedule.information(mode), np.arange(schedule.n)
        from_prior = np.full(schedule.n, _spread_of(mode[: schedule.n], _FIRST_SPREAD) ** -2)
        stiffness = _by_player(schedule, information) + from_prior
        groups = slow_groups(schedule, information, from_prior, stiffness, rng)
        self.moves = GroupMoves(schedule, [(everyone, everyone), *groups])
        self.spread_moves = SpreadMoves(schedule, mode)
        self.work = self.moves.work + self.spread_moves.work + schedule.n_hosted + 20

    def sweep(self) -> None:
        """Move every strength once."""
        self.moves.sweep(self.state, self.prior, self.stream)
        self.spread_moves.sweep(self.state, self.prior, self.stream)
        if self.state.n_hosted:
            self.state.draw_advantage(self.stream)


def start_chains(
    schedule: Schedule, ranked: np.ndarray, prior_name: str, rng: np.random.Generator
) -> Batch:
    """`CHAINS` chains, at draws from a widened normal approximation so that they differ."""
    kind: type[LearningChain | ExponentialChain]
    prior: Prior
    if prior_name == "learned":
        kind, (prior, mode) = LearningChain, _wide_enough_prior(schedule)
    else:
        kind, prior = ExponentialChain, ExponentialPrior()
        mode = posterior_mode(schedule, prior)
    if abs(mode).max() > prior.LIMIT - 40:
        raise InputError("These results put some strengths too far apart for floats to hold.")
    chains = Batch(kind(schedule, ranked, mode, rng), CHAINS)
    information, curvature = schedule.information(mode), prior.curvature(mode)
    seed = int(rng.integers(2**63))
    for index in range(CHAINS):
        noise = schedule.design.T @ (np.sqrt(information) * rng.normal(size=len(information)))
        noise += np.sqrt(curvature) * rng.normal(size=len(mode))
        offset = solve_curvature(schedule, information, curvature, noise, tolerance=1e-6)
        start = np.exp(mode + (1.5 * offset).clip(-20, 20))
        chains.field("state.strengths")[index] = start[: schedule.n]
        if schedule.n_hosted:
            chains.field("state.advantage")[index] = start[schedule.n]
        call(_open, chains, index, seed)
    return chains


def run_chain(first: Chain, index: int, draws: np.ndarray, thinning: int) -> None:
    """`Chain.run` for one chain of a batch."""
    nth(first, index).run(draws, thinning)


def _open(first: Chain, index: int, seed: int) -> None:
    nth(first, index).stream.open(seed, index, AGENT)


def _wide_enough_prior(schedule: Schedule) -> tuple[StudentPrior, np.ndarray]:
    """A prior that is about as wide as the posterior mode under it, or wider; and that mode."""
    prior = StudentPrior(_FIRST_SPREAD)
    while True:
        mode = posterior_mode(schedule, prior)
        spread = _spread_of(mode[: schedule.n], _FIRST_SPREAD)
        if spread < 1.1 * prior.spread:
            return prior, mode
        prior = StudentPrior(spread)


def _spread_of(logs: np.ndarray, least: float) -> float:
    return float(np.clip(logs.std(), least, MOST_SPREAD))


def _by_player(schedule: Schedule, by_pair: np.ndarray) -> np.ndarray:
    as_first = np.bincount(schedule.first, by_pair, schedule.n)
    return as_first + np.bincount(schedule.second, by_pair, schedule.n)
