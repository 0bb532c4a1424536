"""The observations of the dueling problems, from the record of results."""

import math
from typing import Any, ClassVar

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.features import LOG_COUNT, SIGNED, UNIT, Bounds, log_count
from bandit_envs.core.kernels import Kernel, vectorised
from bandit_envs.core.special import simd_exp
from bandit_envs.core.views import RawView
from bandit_envs.dueling.known import KnownBestDueler, split
from bandit_envs.dueling.record import Record

NOMINAL_MARGIN = 0.1  # scales the evidence where players are told no margin


class RawDuels(RawView):
    """Marks each arm of the last duel by itself. An answer marks none."""

    def mark(self, observation: np.ndarray) -> None:
        if self.action < self.n_rows * self.n_rows:
            first, second = split(self.action, self.n_rows)
            observation[2 * first] = observation[2 * second + 1] = 1.0


class DuelSummary(Kernel):
    """An arm's row: its wins and losses, a subclass's features, and its part in the last duel.

    If `pairwise`, its wins over each rival follow.
    """

    #: The features of an arm, without the pairwise ones.
    own_width: ClassVar[int]

    def __init__(self, n_arms: int, pairwise: bool, per_arm: Bounds, overall: Bounds) -> None:
        self.pairwise = checks.flag("pairwise", pairwise)
        self.overall = overall
        self.per_arm = {"log_wins": LOG_COUNT, "log_losses": LOG_COUNT, **per_arm}
        self.per_arm |= {"last_winner": UNIT, "last_loser": UNIT}
        if pairwise:
            checks.integer("The number of arms with pairwise=True", n_arms, 2, 1000)
            self.per_arm |= {f"log_wins_over_{rival}": LOG_COUNT for rival in range(n_arms)}
        self.width = len(self.per_arm)

    def write_rows(self, seen: Record, steps: int, observation: np.ndarray) -> None:
        """Write the features that every dueling problem has."""
        wins, losses, width, own = seen.wins, seen.losses, self.width, self.own_width
        for arm in range(len(wins)):
            row, won, lost = np.uint32(arm * width), wins[arm], losses[arm]
            observation[row], observation[row + 1] = log_count(won), log_count(lost)
            self.write_score(observation, row + 2, won - lost)
            observation[row + own - 2] = observation[row + own - 1] = 0
        if steps > 0:
            observation[seen.winner * width + own - 2] = 1
            observation[seen.loser * width + own - 1] = 1
        if self.pairwise:
            for arm in range(len(wins)):
                for rival in range(len(wins)):
                    observation[arm * width + own + rival] = log_count(seen.pair_wins[arm, rival])

    def write_score(self, observation: np.ndarray, place: Any, score: int) -> None:
        """Write, at `place`, any feature that follows from an arm's wins less its losses."""


class RegretSummary(DuelSummary):
    """Adds each arm's squashed score, and the time left."""

    own_width = 5

    def __init__(self, n_arms: int, horizon: int, pairwise: bool) -> None:
        super().__init__(n_arms, pairwise, {"score": SIGNED}, {"time_left": UNIT})
        self.horizon, self.score_scale = horizon, math.sqrt(horizon)

    def write(self, seen: Record, steps: int, observation: np.ndarray) -> None:
        """Write all of an observation but the last step."""
        self.write_rows(seen, steps, observation)
        observation[np.uint32(len(seen.wins) * self.width)] = 1 - steps / self.horizon

    def write_score(self, observation: np.ndarray, place: Any, score: int) -> None:
        lead = np.float32(score)
        observation[place] = lead / (abs(lead) + np.float32(self.score_scale))


class SearchSummary(DuelSummary):
    """Adds the evidence that each arm is the winner, as a probability and as a lead."""

    own_width = 6

    def __init__(self, known: KnownBestDueler, pairwise: bool) -> None:
        per_arm = {"belief": UNIT, "lead": SIGNED}
        super().__init__(known.n_arms, pairwise, per_arm, {"log_steps": LOG_COUNT})
        # The log likelihood of a win and of a loss for the winner, against even chances.
        lean = 2 * min(known.epsilon or NOMINAL_MARGIN, 0.499)
        self.win_evidence, self.loss_evidence = math.log1p(lean), math.log1p(-lean)
        self.lead_scale = math.log(1 + 1 / known.delta)
        self.weights = np.zeros(known.n_arms)

    def write(self, seen: Record, steps: int, observation: np.ndarray) -> None:
        """Write all of an observation but the last step."""
        self.write_rows(seen, steps, observation)
        weights, width = self.weights, self.width
        top = runner_up = -math.inf
        for arm in range(len(weights)):
            evidence = seen.wins[arm] * self.win_evidence + seen.losses[arm] * self.loss_evidence
            weights[arm] = evidence
            top, runner_up = max(top, evidence), max(runner_up, min(top, evidence))
        scale = np.float32(self.lead_scale)
        for arm in range(len(weights)):
            lead = np.float32(weights[arm] - (runner_up if weights[arm] == top else top))
            observation[np.uint32(arm * width + 3)] = lead / (abs(lead) + scale)
        share = 1 / self.exponentiate(top)
        for arm in range(len(weights)):
            observation[np.uint32(arm * width + 2)] = weights[arm] * share
        observation[len(weights) * width] = log_count(steps)

    @vectorised
    def exponentiate(self, top: float) -> float:
        """Turn the weights from logarithms into multiples of the top one; return their sum."""
        weights, total = self.weights, 0.0
        for arm in range(len(weights)):
            weights[arm] = simd_exp(weights[arm] - top)
            total += weights[arm]
        return total
