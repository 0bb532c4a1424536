"""Two accounts of duels, each of which says who is likely to be the winner.

Both take results by `add`. After `weigh`, `chances` holds each arm's posterior chance of being the
winner, and `gains` how much its duel with the leader would tell: the variance, over the possible
winners, of that duel's predicted outcome. Evidence is a log likelihood over that of fair coins.
"""

import math

import numpy as np

from bandit_envs.core.kernels import Kernel, helper, vectorised
from bandit_envs.core.problem import NOBODY
from bandit_envs.core.random import Stream
from bandit_envs.core.special import simd_exp

#: The prior on how far a pair's chance lies from 1/2, either way round.
MARGINS = np.array([0.002, 0.008, 0.02, 0.05, 0.1, 0.17, 0.25, 0.35])
MARGIN_WEIGHTS = np.array([0.01, 0.06, 0.12, 0.19, 0.21, 0.2, 0.14, 0.07])
_LOG_WIN, _LOG_LOSS = np.log1p(2 * MARGINS), np.log1p(-2 * MARGINS)
_MEAN_MARGIN = float(MARGINS @ MARGIN_WEIGHTS)
#: Arms start this unequal, at random, so that no tie is left to break.
_JITTER = 1e-9
_LEAST_LOG_CHANCE = -300.0


@helper
@vectorised
def fit_as_favourite(won: float, lost: float) -> tuple[float, float]:
    """The evidence of a record if its holder is the pair's favourite, and its mean margin then."""
    top = -math.inf
    for place in range(len(MARGINS)):
        top = max(top, won * _LOG_WIN[place] + lost * _LOG_LOSS[place])
    total = moment = 0.0
    for place in range(len(MARGINS)):
        likelihood = simd_exp(won * _LOG_WIN[place] + lost * _LOG_LOSS[place] - top)
        total += MARGIN_WEIGHTS[place] * likelihood
        moment += MARGIN_WEIGHTS[place] * likelihood * MARGINS[place]
    return top + math.log(total), moment / total


class PairModel(Kernel):
    """One arm is the favourite against every other. Beyond that, pairs are independent."""

    def __init__(self, n: int) -> None:
        self.pair_evidence = 0.0  # of all pairs, if no winner were planted
        self.claims = np.zeros(n)  # what planting each arm would add to that
        self.chances, self.gains = np.zeros(n), np.zeros(n)
        self.wins, self.fits = np.zeros((n, n)), np.zeros((n, n))
        self.supports = np.zeros((n, n))  # the row's claim, as far as it rests on this pair
        # How far the row's predicted chance would rise if it were the winner, or fall if the column.
        self.rises, self.falls = np.zeros((n, n), np.float32), np.zeros((n, n), np.float32)

    def clear(self, stream: Stream) -> None:
        """Forget all duels."""
        self.pair_evidence = 0.0
        self.wins.fill(0)
        self.fits.fill(0)
        self.supports.fill(0)
        self.rises.fill(_MEAN_MARGIN)
        self.falls.fill(_MEAN_MARGIN)
        for arm in range(len(self.claims)):
            self.claims[arm] = _JITTER * stream.uniform()

    def add(self, arm: int, rival: int, won: float, lost: float) -> None:
        """Count an arm's wins and losses against a rival."""
        self.wins[arm, rival] += won
        self.wins[rival, arm] += lost
        ahead, margin_ahead = fit_as_favourite(self.wins[arm, rival], self.wins[rival, arm])
        behind, margin_behind = fit_as_favourite(self.wins[rival, arm], self.wins[arm, rival])
        odds = math.exp(-abs(ahead - behind))
        fit = max(ahead, behind) + math.log((1 + odds) / 2)
        doubt = (odds if ahead > behind else 1.0) / (1 + odds)
        span = margin_ahead + margin_behind
        self.pair_evidence += fit - self.fits[arm, rival]
        self.fits[arm, rival] = self.fits[rival, arm] = fit
        self.note(arm, rival, ahead - fit, doubt * span)
        self.note(rival, arm, behind - fit, (1 - doubt) * span)

    def note(self, arm: int, rival: int, support: float, rise: float) -> None:
        """Keep one side of a pair's posterior."""
        self.claims[arm] += support - self.supports[arm, rival]
        self.supports[arm, rival] = support
        self.rises[arm, rival] = self.falls[rival, arm] = rise

    @vectorised
    def weigh(self, leader: int, placed: int) -> float:
        """Set `chances` and `gains`, and return the evidence.

        If an arm is `placed`, they are for being the other of the top two.
        """
        chances, n, evidence = self.chances, len(self.chances), self.pair_evidence
        for arm in range(n):
            chances[arm] = self.claims[arm]
        if placed != NOBODY:
            for arm in range(n):
                chances[arm] -= self.supports[arm, placed] + self.supports[placed, arm]
            chances[placed] = -math.inf
            evidence += self.claims[placed]
        top, total = np.int32(-1e9), 0.0
        for arm in range(n):
            top = max(top, np.int32(max(chances[arm], -1e9)))  # whole numbers let this use SIMD
        for arm in range(n):
            chances[arm] = simd_exp(max(chances[arm] - top, _LEAST_LOG_CHANCE))
            total += chances[arm]
        rises, falls, share = self.rises[leader], self.falls[leader], 1 / total
        ours = chances[leader] * share
        for arm in range(n):
            chances[arm] = theirs = chances[arm] * share
            rise, fall = rises[arm], falls[arm]
            self.gains[arm] = (
                ours * (1 - ours) * rise * rise
                + theirs * (1 - theirs) * fall * fall
                + 2 * ours * theirs * rise * fall
            )
        return evidence + top + math.log(total / n)


class StrengthModel(Kernel):
    """Bradley-Terry strengths from Exp(1), with a normal posterior on their logarithms.

    A result moves only its own two arms, each by one Newton step.
    """

    def __init__(self, n: int) -> None:
        self.evidence = 0.0  # of its forecasts, each made before the duel
        self.strengths, self.precisions, self.wins = np.zeros(n), np.zeros(n), np.zeros(n)
        self.chances, self.gains = np.zeros(n), np.zeros(n)
        self.games = np.zeros((n, n))

    def clear(self, stream: Stream) -> None:
        """Forget all duels."""
        self.evidence = 0.0
        self.precisions.fill(1)
        self.wins.fill(0)
        self.games.fill(0)
        for arm in range(len(self.strengths)):
            self.strengths[arm] = 1 + _JITTER * stream.uniform()

    def add(self, arm: int, rival: int, won: float, lost: float) -> None:
        """Count an arm's wins and losses against a rival."""
        caution = math.sqrt(1 + math.pi / 8 * self.variance(arm, rival))
        log_odds = math.log(self.strengths[arm] / self.strengths[rival]) / caution
        self.evidence += won * log_odds + (won + lost) * math.log(2 / (1 + math.exp(log_odds)))
        self.games[arm, rival] = self.games[rival, arm] = self.games[arm, rival] + won + lost
        self.wins[arm] += won
        self.wins[rival] += lost
        self.refit(rival)
        self.refit(arm)

    @vectorised
    def refit(self, arm: int) -> None:
        """Move an arm towards its likeliest strength, given the others."""
        strengths, games, own = self.strengths, self.games[arm], self.strengths[arm]
        slope, precision = 1 - own + self.wins[arm], own
        for rival in range(len(strengths)):
            chance = own / (own + strengths[rival])
            slope -= games[rival] * chance
            precision += games[rival] * chance * (1 - chance)
        strengths[arm] *= math.exp(min(max(slope / precision, -1.0), 1.0))
        self.precisions[arm] = precision

    def variance(self, arm: int, rival: int) -> float:
        """Of the difference of two log strengths, given the others."""
        ours, theirs = self.precisions[arm], self.precisions[rival]
        chance = self.chance(arm, rival)
        shared = self.games[arm, rival] * chance * (1 - chance)
        shared = min(shared, 0.999 * min(ours, theirs))  # precisions date from an arm's last duel
        return (ours + theirs - 2 * shared) / (ours * theirs - shared * shared)

    def chance(self, arm: int, rival: int) -> float:
        """That the arm wins a duel with the rival, at their likeliest strengths."""
        return self.strengths[arm] / (self.strengths[arm] + self.strengths[rival])

    @vectorised
    def weigh(self, leader: int, placed: int) -> float:
        """As `PairModel.weigh`. An arm's chance comes from its odds of outranking the leader."""
        chances, gains = self.chances, self.gains
        for arm in range(len(chances)):
            lead, variance = self.chance(leader, arm) - 0.5, self.variance(leader, arm)
            # The score statistic: unlike a difference of logarithms, it grows with a clean sweep.
            z_squared = 4 * lead * lead / (variance * max(0.25 - lead * lead, 1e-12))
            # The two sides of a normal distribution, in this ratio to within a tenth.
            near = 1 + 2.3 * math.sqrt(z_squared)
            far = simd_exp(max(-z_squared / 2, _LEAST_LOG_CHANCE))
            chances[arm] = (far if lead >= 0 else near) / (near if lead >= 0 else far)
            upset = min(chances[arm], 1.0)
            # About the square of how far an upset would move the duel's predicted outcome.
            gains[arm] = upset * (1 + upset) * (lead * lead + 0.04 * min(variance, 1.0))
        if placed != NOBODY:
            chances[placed] = 0.0
        share = 1 / chances.sum()
        for arm in range(len(chances)):
            chances[arm] *= share
            gains[arm] *= share
        return self.evidence
