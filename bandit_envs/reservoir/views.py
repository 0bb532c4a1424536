"""The observation of a reservoir, from the present arm's record."""

import functools

import numpy as np

from bandit_envs.core.features import LOG_COUNT, UNIT, log_count
from bandit_envs.core.kernels import Batch, Kernel, call, helper, outlined, shared
from bandit_envs.reservoir.belief import Belief
from bandit_envs.reservoir.posterior import Posterior
from bandit_envs.reservoir.record import Record

ARM_FEATURES = {"log_successes": LOG_COUNT, "log_failures": LOG_COUNT, "posterior_mean": UNIT}
TIME_FEATURES = {"time_left": UNIT, "log_plays_left": LOG_COUNT}
FEATURES = ARM_FEATURES | {"p_good": UNIT, "progress": UNIT}


class Summary(Kernel):
    """Writes `FEATURES`, from a table for the records that nearly all arms stay within."""

    def __init__(self, belief: Belief) -> None:
        self.table = _table_for(belief)

    def write(self, belief: Belief, seen: Record, observation: np.ndarray) -> None:
        """Write all of an observation but the last step."""
        successes, failures, table = seen.successes, seen.failures, self.table
        if failures < table.shape[0] and successes < table.shape[1]:
            row = table[np.uint64(failures), np.uint64(successes)]
            # All five are read before any is written, which lets them move together.
            features = row[0], row[1], row[2], row[3], row[4]
            observation[0], observation[1], observation[2], observation[3], observation[4] = (
                features
            )
        else:
            _summarise(belief, successes, failures, observation)


@helper
@outlined
def _summarise(belief: Belief, successes: int, failures: int, row: np.ndarray) -> None:
    last = len(belief.accept_at) - 1
    needed = belief.accept_at[min(failures, last)] * max(failures / last, 1.0)
    row[0], row[1] = log_count(successes), log_count(failures)
    row[2], row[3] = belief.summary(successes, failures)
    row[4] = min(successes / needed, 1.0)


def _fill_summaries(belief: Belief, table: np.ndarray) -> None:
    for failures in range(table.shape[0]):
        for successes in range(min(table.shape[1], belief.accept_at[failures] + 1)):
            _summarise(belief, successes, failures, table[failures, successes])


@functools.lru_cache(32)
def _table_for(belief: Belief) -> np.ndarray:
    table = np.zeros((16, min(belief.accept_at[15] + 1, 2048), len(FEATURES)), np.float32)
    call(_fill_summaries, Batch(belief), table)
    return shared(table)


class RegretSummary(Kernel):
    """Writes `ARM_FEATURES` and `TIME_FEATURES`, with the means of short records from a table."""

    def __init__(self, posterior: Posterior, horizon: int) -> None:
        self.horizon, self.share_of_a_play = horizon, 1 / horizon
        self.means = _means_for(posterior)
        self.posterior = posterior

    def write(self, seen: Record, steps: int, observation: np.ndarray) -> None:
        """Write all of an observation but the last step."""
        successes, failures = seen.successes, seen.failures
        plays, plays_left = successes + failures, self.horizon - steps
        observation[0], observation[1] = log_count(successes), log_count(failures)
        if plays < len(self.means):
            observation[2] = self.means[np.uint64(plays), np.uint64(failures)]
        else:
            observation[2] = self.posterior.mean(successes, failures)
        observation[3], observation[4] = plays_left * self.share_of_a_play, log_count(plays_left)


@functools.lru_cache(32)
def _means_for(posterior: Posterior) -> np.ndarray:
    return shared(1 - posterior.failure_chances(128), np.float32)
