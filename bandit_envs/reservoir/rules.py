"""The rules of `Reservoir-v0` and `ReservoirStreak-v0`."""

import functools
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.features import LOG_COUNT, UNIT, log_count
from bandit_envs.core.kernels import Batch, Kernel, call, helper, outlined, shared
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError
from bandit_envs.reservoir import drawing
from bandit_envs.reservoir.belief import Belief, belief_for

STAY, NEW_ARM = 0, 1

_FEATURES = {
    "log_successes": LOG_COUNT,
    "log_failures": LOG_COUNT,
    "posterior_mean": UNIT,
    "p_good": UNIT,
    "progress": UNIT,
}


class Urn(Kernel):
    """Draws an arm in constant time, by Walker's alias method.

    An arm is its mean, and the scale of the exponential whose whole part is its next streak.
    """

    def __init__(self, means: np.ndarray, weights: np.ndarray) -> None:
        bits = len(weights).bit_length()  # a word's top bits pick the slot, and the rest its half
        means, weights = (np.pad(array, (0, 2**bits - len(array))) for array in (means, weights))
        shares, alias = (weights * len(weights)).tolist(), list(range(len(weights)))
        short = [i for i, share in enumerate(shares) if share < 1]
        tall = [i for i, share in enumerate(shares) if share >= 1]
        while short and tall:
            taker, giver = short.pop(), tall[-1]
            alias[taker] = giver
            shares[giver] -= 1 - shares[taker]
            if shares[giver] < 1:
                short.append(tall.pop())
        scales = 1 / np.maximum(-np.log(np.maximum(means, 1e-300)), 1e-30)
        self.arms = shared(np.column_stack([means, scales, means[alias], scales[alias]]).ravel())
        self.shift = 63 - bits
        starts = np.arange(2**bits) << self.shift
        self.cuts = shared(
            starts + (np.clip(shares, 0, 1 - 1e-15) * 2**self.shift).astype(np.int64)
        )

    def draw(self, stream: Stream) -> tuple[float, float]:
        ticket = np.int64(stream.word() >> np.uint64(1))
        slot = np.uint32(ticket >> self.shift)
        place = 4 * slot + 2 * (ticket >= self.cuts[slot])
        return self.arms[place], self.arms[place + 1]


class Reservoir(Problem):
    """Find an arm that is probably good, in few plays, among infinitely many Bernoulli arms.

    Action 0 plays the present arm, and 1 drops it and plays a new one. A play costs 1. The
    episode ends when P(mean >= 1 - alpha | the arm's record) >= 1 - beta.
    """

    cost_name = "plays"
    has_answer = True
    by_streak = False
    #: An agent's thresholds 0, m_1, m_2, ..., for pictures to show.
    discard_line: Any = ()

    def __init__(
        self,
        alpha: float = 0.05,
        beta: float = 0.05,
        prior: Any = None,
        max_steps: int | None = None,
    ) -> None:
        belief = belief_for(alpha, beta, prior)
        first = int(belief.accept_at[0])
        if first == 0:
            raise InputError(
                "The prior is so good that an unplayed arm is already accepted: there is nothing "
                "to decide. Lower alpha or beta."
            )
        patience = max(100 * belief.rough_plays, min(100 * belief.first_failure_plays, 1e8))
        super().__init__(
            n_actions=2,
            n_rows=1,
            per_arm=_FEATURES,
            overall={},
            typical_steps=belief.rough_plays,
            max_steps=int(min(patience, checks.MAX_STEPS)) if max_steps is None else max_steps,
            outcomes=(0, 2**25 / first) if self.by_streak else UNIT,
            outcome_size=first if self.by_streak else 1,
        )
        self.mean = self.streak_scale = self.best_mean = 0.0
        self.arm = self.successes = self.failures = self.needed = 0
        self.first_needed = first
        self.urn, self.summaries = _tables(belief)
        self.path = np.zeros(0, np.int64)  # the arm's successes at each of its failures
        self.belief = belief
        self.delta = belief.beta

    def start(self) -> None:
        self.arm, self.best_mean = -1, -1.0
        self.draw_arm()

    def draw_arm(self) -> None:
        self.arm += 1
        mean, self.streak_scale = self.urn.draw(self.chance)
        self.mean = mean
        self.best_arm = self.arm if mean > self.best_mean else self.best_arm
        self.best_mean = max(mean, self.best_mean)
        self.successes = self.failures = 0
        self.needed = self.first_needed

    def play(self, action: int) -> float:
        if action == NEW_ARM:
            self.draw_arm()
        success = self.luck.uniform() < self.mean
        self.outcome = 1.0 * success
        self.successes += success
        self.add_failures(1 - success)
        if self.successes >= self.needed:
            self.accept_if_due()
        return 1.0

    def add_failures(self, count: int) -> None:
        if self.failures < len(self.path):
            self.path[self.failures] = self.successes
        self.failures += count

    @outlined
    def accept_if_due(self) -> None:
        """`needed` lags behind s_k, which only grows, until the successes catch up with it."""
        if self.failures < len(self.belief.accept_at):
            self.needed = self.belief.accept_at[self.failures]
        else:
            self.needed = self.belief.successes_needed(self.failures, self.needed)
        if self.successes >= self.needed:
            self.successes = self.needed
            self.terminated, self.answer = True, self.arm
            self.correct = self.mean >= self.belief.target

    def describe(self, observation: np.ndarray) -> None:
        successes, failures, table = self.successes, self.failures, self.summaries
        if failures < table.shape[0] and successes < table.shape[1]:
            row = table[np.uint64(failures), np.uint64(successes)]
            observation[0], observation[1], observation[2], observation[3], observation[4] = (
                row[0],
                row[1],
                row[2],
                row[3],
                row[4],
            )
        else:
            _summarise(self.belief, successes, failures, observation)

    @property
    def interface(self) -> dict[str, Any]:
        return {"by streaks": self.by_streak, "outcome unit": self.last_step.outcome_unit}

    def keep_history(self) -> None:
        self.path = np.zeros(1024, np.int64)

    def text(self, reveal: bool) -> str:
        return drawing.text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw(self, figure, reveal)


class ReservoirStreak(Reservoir):
    """The reservoir, with each action playing on until the next failure or acceptance.

    Nothing is lost: dropping an arm after a success never helps. The outcome is the streak's
    number of successes, and the cost its number of plays.
    """

    by_streak = True

    def play(self, action: int) -> float:
        if action == NEW_ARM:
            self.draw_arm()
        before = self.successes
        geometric = self.luck.exponential() * self.streak_scale
        self.successes += int(min(geometric, 2.0**52))
        if self.successes >= self.needed:
            self.accept_if_due()
        self.outcome = float(self.successes - before)
        if self.terminated:
            return self.outcome
        self.add_failures(1)
        return self.outcome + 1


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
def _tables(belief: Belief) -> tuple[Urn, np.ndarray]:
    """The prior's sampler, and the features of the records that nearly all arms stay within."""
    table = np.zeros((16, min(belief.accept_at[15] + 1, 2048), len(_FEATURES)), np.float32)
    call(_fill_summaries, Batch(belief), table)
    return Urn(belief.means, belief.weights), shared(table)
