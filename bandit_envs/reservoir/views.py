"""The observation of a reservoir, from the present arm's record."""

import functools

import numpy as np

from bandit_envs.core.features import LOG_COUNT, UNIT, log_count
from bandit_envs.core.kernels import Batch, Kernel, call, helper, outlined, shared
from bandit_envs.reservoir.belief import Belief
from bandit_envs.reservoir.record import Record

FEATURES = {
    "log_successes": LOG_COUNT,
    "log_failures": LOG_COUNT,
    "posterior_mean": UNIT,
    "p_good": UNIT,
    "progress": UNIT,
}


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
