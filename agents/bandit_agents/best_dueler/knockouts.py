"""Knockout tournaments, which differ in when a match ends (Zhang 2021, section 4.3)."""

import math
from typing import Any

import numpy as np

from bandit_agents.best_dueler.base import MarginAgent
from bandit_envs.core import checks
from bandit_envs.core.kernels import shared

PLAY_ON, DECIDED, DROP_BOTH = range(3)
_ENDLESS = 2**62


class Tournament(MarginAgent):
    """Pairs the survivors at random in each round; an odd one out gets a bye.

    A match of round j ends at a lead of `leads[j - 1]`, or after `lengths[j - 1]` games.
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.n, self.epsilon = known.n_arms, known.epsilon
        self.risks = shared(known.delta / 2.0 ** np.arange(1, self.n.bit_length() + 2))
        self.leads = self.lengths = shared(np.full(len(self.risks), _ENDLESS, np.int64))
        self.field = np.zeros(self.n, np.int64)  # the round's winners overwrite its front
        self.n_field = self.n_through = self.place = self.round = self.lead = self.games = 0

    def start(self) -> None:
        for arm in range(self.n):
            self.field[arm] = arm
        self.n_through, self.round = self.n, -1
        self.open_round()

    def open_round(self) -> None:
        """Shuffle those who came through into the next round's pairs."""
        field = self.field
        self.n_field, self.n_through, self.place, self.round = self.n_through, 0, 0, self.round + 1
        self.lead = self.games = 0
        for i in range(1, self.n_field):
            j = self.stream.below(i + 1)
            field[i], field[j] = field[j], field[i]

    def choose(self) -> int:
        n = self.n
        if self.n_field <= 1:
            return n * n + (self.field[0] if self.n_field else n)
        return self.field[self.place] * n + self.field[self.place + 1]

    def learn(self, action: int, outcome: float) -> None:
        if self.n_field <= 1 or action != self.choose():
            return
        self.lead += 1 if outcome > 0.5 else -1
        self.games += 1
        verdict = self.verdict()
        if verdict == PLAY_ON:
            return
        if verdict == DECIDED:
            second_won = self.lead < 0 or (self.lead == 0 and self.stream.uniform() < 0.5)
            self.advance(self.place + second_won)
        self.place, self.lead, self.games = self.place + 2, 0, 0
        if self.place == self.n_field - 1:
            self.advance(self.place)
        if self.place >= self.n_field - 1:
            self.open_round()

    def advance(self, place: int) -> None:
        """Send the arm at this place of the field through to the next round."""
        self.field[self.n_through] = self.field[place]
        self.n_through += 1

    def verdict(self) -> int:
        """`PLAY_ON`, `DECIDED` or `DROP_BOTH`, for the match as it stands."""
        over = abs(self.lead) >= self.leads[self.round] or self.games >= self.lengths[self.round]
        return DECIDED if over else PLAY_ON


def _round_up(values: np.ndarray) -> np.ndarray:
    """The ceiling, but a whole number that rounding has nudged up stays itself."""
    return shared(np.ceil(values - 1e-9).clip(1), np.int64)


class GamblersRuin(Tournament):
    """Plays until one leads by log_r(2^j / delta), for r = (1/2 + epsilon) / (1/2 - epsilon).

    Parameters
    ----------
    env : env, str or KnownBestDueler
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        log_odds = math.inf if self.epsilon == 0.5 else 2 * math.atanh(2 * self.epsilon)
        self.leads = _round_up(-np.log(self.risks) / log_odds)


class ModifiedGamblersRuin(Tournament):
    """Plays to a lead of w = ln(2^(j+1) / delta) / (4 epsilon); drops both after 3 w / epsilon games.

    Parameters
    ----------
    env : env, str or KnownBestDueler
    tight : bool, default False
        Use 2^j, which fits the thesis's Table 4.1 but can just exceed delta.
    seed : int, optional
    """

    def __init__(self, env: Any, tight: bool = False, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.tight = checks.flag("tight", tight)
        lead = np.log((1 if tight else 2) / self.risks) / (4 * self.epsilon)
        self.leads, self.lengths = _round_up(lead), _round_up(3 * lead / self.epsilon)

    def verdict(self) -> int:
        if abs(self.lead) >= self.leads[self.round]:
            return DECIDED
        return DROP_BOTH if self.games >= self.lengths[self.round] else PLAY_ON


class Knockout(Tournament):
    """Falahatgar et al. 2017: a match ends when a confidence interval all but clears 1/2.

    The paper assumes transitivity. Here none is needed, since the winner's margin exceeds every
    round's slack, so that it wins each match with the paper's confidence.

    Parameters
    ----------
    env : env, str or KnownBestDueler
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        rounds = np.arange(1, len(self.risks) + 1)
        self.slacks = shared((2 ** (1 / 3) - 1) * self.epsilon / 2 ** (rounds / 3))
        self.lengths = _round_up(np.log(2 / self.risks) / (2 * self.slacks**2))

    def verdict(self) -> int:
        games = float(self.games)
        radius = math.sqrt(math.log(4 * games * games / self.risks[self.round]) / (2 * games))
        clear = abs(self.lead) / (2 * games) > radius - self.slacks[self.round]
        return DECIDED if clear or self.games >= self.lengths[self.round] else PLAY_ON


class Select(Tournament):
    """Mohajer et al. 2017: every match is the majority of a number of games from Hoeffding's bound.

    Parameters
    ----------
    env : env, str or KnownBestDueler
    one_length : bool, default False
        Whether all matches are equally long, as in the paper, with delta shared evenly among the
        rounds. By default round j gets delta / 2^j, as in the other knockouts.
    seed : int, optional
    """

    def __init__(self, env: Any, one_length: bool = False, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.one_length = checks.flag("one_length", one_length)
        if one_length:
            rounds = (self.n - 1).bit_length()
            self.risks = shared(np.full(len(self.risks), self.known_in(env).delta / rounds))
        enough = -np.log(self.risks) / (2 * self.epsilon**2)
        self.lengths = shared((enough.astype(np.int64) + 1) | 1)
