"""Runs several Gibbs chains from scattered starts, until they agree well enough."""

import math

import numpy as np
from scipy import fft

from bandit_agents.bradley_terry.clusters import ClusterMoves
from bandit_agents.bradley_terry.estimate import Estimate
from bandit_agents.bradley_terry.gibbs import Gibbs
from bandit_agents.bradley_terry.likelihood import posterior_mode, solve_curvature
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.core.kernels import Batch, Kernel, call, shared
from bandit_envs.core.random import AGENT, Stream
from bandit_envs.errors import InputError

CHAINS = 4
#: In updates of one pair or player, of which a core does about 10^8 a second.
MAX_WORK, _CHEAP_WORK, _SLICE = 2e10, 8e6, 5e6
_MOST_KEPT = 1.2e8  # numbers; past it, draws are thinned


class Chain(Kernel):
    def __init__(self, schedule: Schedule, mode: np.ndarray, rng: np.random.Generator) -> None:
        gibbs = Gibbs(
            *map(shared, (schedule.first, schedule.second, schedule.games, schedule.wins))
        )
        gibbs.n_hosted, gibbs.home_wins = schedule.n_hosted, schedule.home_wins
        # A draw from a widened Laplace approximation, so that chains differ in every direction.
        noise = schedule.design.T @ rng.normal(0, np.sqrt(schedule.information(mode)))
        noise += rng.normal(0, np.exp(mode / 2))
        start = np.exp((mode + 1.5 * solve_curvature(schedule, mode, 1.0, noise)).clip(-690, 20))
        gibbs.strengths, gibbs.advantage = (
            start[: schedule.n].copy(),
            float(np.prod(start[schedule.n :])),
        )
        self.gibbs, self.moves = gibbs, ClusterMoves(schedule, mode, rng)
        self.stream, self.seed = Stream(), int(rng.integers(2**63))
        self.work = len(schedule.games) + schedule.n_hosted + 2 * schedule.n + self.moves.work

    def open(self) -> None:
        self.stream.open(self.seed, 0, AGENT)

    def run(self, draws: np.ndarray, thinning: int) -> None:
        """Fill rows with log shares, then the log home advantage if there is room."""
        gibbs, strengths = self.gibbs, self.gibbs.strengths
        for row in draws:
            for _ in range(thinning):
                self.moves.sweep(gibbs, self.stream)
                gibbs.sweep(self.stream)
            total = 0.0
            for strength in strengths:
                total += strength
            for place in range(len(row)):
                row[place] = math.log(
                    strengths[place] / total if place < len(strengths) else gibbs.advantage
                )


def sample_posterior(
    schedule: Schedule, rng: np.random.Generator, draws: int | None, target: float
) -> Estimate:
    """Exactly `draws` draws after a warm-up; or as many as give everyone an effective `target`."""
    mode = posterior_mode(schedule)
    if mode.min() < -600:
        raise InputError(
            "These results make some strengths smaller than 1e-260 of others, past what floats hold."
        )
    chains = [Batch(Chain(schedule, mode, rng)) for _ in range(CHAINS)]
    work, width = sum(chain.template.work for chain in chains), len(mode)
    for chain in chains:
        call(Chain.open, chain)

    def run(length: int, thinning: int) -> np.ndarray:
        kept = np.empty((CHAINS, length, width), np.float32)
        rows = max(int(CHAINS * _SLICE / work / thinning), 1)  # Ctrl-C is noticed between calls
        for chain, own in zip(chains, kept, strict=True):
            for start in range(0, length, rows):
                call(Chain.run, chain, own[start : start + rows], thinning)
        return kept

    longest = max(int(_MOST_KEPT / CHAINS / width), int(target / 2))
    if draws is not None:
        if draws * width > 4 * _MOST_KEPT or draws * work / CHAINS > 100 * MAX_WORK:
            raise InputError(
                f"{draws:,} draws of {schedule.n:,} players are over the limit. Ask for fewer."
            )
        run(min(50 + draws // 40, longest), 1)
        kept = run(-(-draws // CHAINS), 1)
        return _estimate(kept.reshape(-1, width)[:draws], effective_sample(kept), schedule.n)
    length = min(int(max(min(_CHEAP_WORK / work, 10_000), target * 0.6, 16)), longest)
    if length * work > MAX_WORK:
        raise InputError(f"An effective sample of {target:.0f} is past the limit on work.")
    run(max(length // 5, min(50, longest)), 1)
    kept, thinning, spent = run(length, 1), 1, length * work
    while (effective := effective_sample(kept)).min() < target:
        # Chains that disagree may still be warming up, so what they drew is then dropped.
        unsettled = effective.min() < 40
        wanted = kept.shape[1] * thinning * min(max(1.1 * target / effective.min(), 1.25), 4)
        spent += wanted * work
        if spent > MAX_WORK:
            raise InputError(
                f"The chains reached an effective sample of only {effective.min():.0f} of {target:.0f} "
                "within the limit on work. Lower effective_sample, or set draws."
            )
        while wanted / thinning > longest:
            kept, thinning = kept[:, 1::2], 2 * thinning
        kept = kept[:, :0] if unsettled else kept
        kept = np.concatenate(
            [kept, run(max(int(wanted / thinning) - kept.shape[1], 1), thinning)], 1
        )
    return _estimate(kept.reshape(-1, width), effective, schedule.n)


def effective_sample(draws: np.ndarray) -> np.ndarray:
    """For each column of (chain, draw, column), from split chains (Vehtari et al. 2021).

    Disagreement between chains counts as correlation, so it lowers the result.
    """
    half = draws.shape[1] // 2
    if half < 2:
        return np.full(draws.shape[2], np.nan)
    results, stride = [], max(2**22 // (draws.shape[0] * half), 1)
    for start in range(0, draws.shape[2], stride):
        part = draws[:, : 2 * half, start : start + stride]
        part = part.reshape(-1, half, part.shape[2]) - part[0, 0]
        means = part.mean(1)
        size = fft.next_fast_len(2 * half, real=True)
        spectra = fft.rfft(part - means[:, None], size, axis=1)
        power = (spectra.real**2 + spectra.imag**2).mean(0)
        covariances = fft.irfft(power, size, axis=0)[: half // 2 * 2] / half
        variance = covariances[0] + means.var(0, ddof=1)
        correlations = 1 - (covariances[0] - covariances) / np.maximum(variance, 1e-30)
        sums = np.minimum.accumulate(correlations[::2] + correlations[1::2]).clip(0)
        results.append(len(part) * half / np.maximum(2 * sums.sum(0) - 1, 1))
    return np.concatenate(results).astype(float)


def _estimate(draws: np.ndarray, effective: np.ndarray, n: int) -> Estimate:
    means, spreads = np.empty((2, draws.shape[1]))
    for start in range(0, draws.shape[1], 256):
        values = np.exp(draws[:, start : start + 256], dtype=float)
        means[start : start + 256], spreads[start : start + 256] = values.mean(0), values.std(0)
    best = np.bincount(draws[:, :n].argmax(1), minlength=n) / len(draws)
    return Estimate(means, draws, best, spreads / np.sqrt(effective), effective, len(draws))
