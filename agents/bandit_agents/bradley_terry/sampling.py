"""Runs several chains from scattered starts, until they agree well enough."""

import numpy as np
from scipy import fft

from bandit_agents.bradley_terry.chains import CHAINS, run_chain, start_chains
from bandit_agents.bradley_terry.estimate import Posterior
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.core.kernels import call
from bandit_envs.errors import InputError

#: Work is in updates of one pair or player, of which a core does about 10^8 a second.
MAX_WORK = 2e10
_CHEAP_WORK = 8e6  # spent even if less would reach the target
_WORK_PER_CALL = 5e6  # Ctrl-C is noticed between compiled calls
_MOST_KEPT = 1.2e8  # numbers; past it, draws are thinned


def sample_posterior(
    schedule: Schedule,
    ranked: np.ndarray,
    prior_name: str,
    rng: np.random.Generator,
    draws: int | None,
    target: float,
) -> Posterior:
    """Exactly `draws` draws after a warm-up; or as many as give everyone an effective `target`."""
    chains, n = start_chains(schedule, ranked, prior_name, rng), int(ranked.sum())
    work, width = CHAINS * chains.template.work, n + 1 if schedule.n_hosted else n

    def run(length: int, thinning: int) -> np.ndarray:
        kept = np.empty((CHAINS, length, width), np.float32)
        rows = max(int(CHAINS * _WORK_PER_CALL / work / thinning), 1)
        for index in range(CHAINS):
            for start in range(0, length, rows):
                call(run_chain, chains, index, kept[index, start : start + rows], thinning)
        return kept

    longest = max(int(_MOST_KEPT / CHAINS / width), int(target / 2))
    if draws is not None:
        if draws * width > 4 * _MOST_KEPT or draws * work / CHAINS > 100 * MAX_WORK:
            raise InputError(
                f"{draws:,} draws of {schedule.n:,} players are over the limit. Ask for fewer."
            )
        run(min(50 + draws // 40, longest), 1)
        kept = run(-(-draws // CHAINS), 1)
        return _summarise(kept.reshape(-1, width)[:draws], effective_sample(kept), n)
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
                "within the limit on work. Lower effective_sample, set draws, or try another prior."
            )
        while wanted / thinning > longest:
            kept, thinning = kept[:, 1::2], 2 * thinning
        kept = kept[:, :0] if unsettled else kept
        kept = np.concatenate(
            [kept, run(max(int(wanted / thinning) - kept.shape[1], 1), thinning)], 1
        )
    return _summarise(kept.reshape(-1, width), effective, n)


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


def _summarise(draws: np.ndarray, effective: np.ndarray, n: int) -> Posterior:
    means, spreads = np.empty((2, draws.shape[1]))
    for start in range(0, draws.shape[1], 256):
        values = np.exp(draws[:, start : start + 256], dtype=float)
        means[start : start + 256], spreads[start : start + 256] = values.mean(0), values.std(0)
    best = np.bincount(draws[:, :n].argmax(1), minlength=n) / len(draws)
    return Posterior(n, means, draws, best, spreads / np.sqrt(effective), effective, len(draws))
