"""Who is likely to be the winner, by two accounts of the duels.

Evidence is a log likelihood, less that of fair coins. Where an arm is `placed`, chances are those
of being the other of the top two.
"""

import math

import numpy as np

from bandit_envs.core.kernels import Kernel, helper, vectorised
from bandit_envs.core.problem import NOBODY
from bandit_envs.core.random import Stream
from bandit_envs.core.special import simd_exp

#: The prior on how far a pair's chance lies from 1/2, either way round.
MARGINS = np.array([0.002, 0.008, 0.02, 0.05, 0.1, 0.17, 0.25, 0.35])
MARGIN_WEIGHTS = np.array([0.01, 0.04, 0.14, 0.3, 0.24, 0.15, 0.09, 0.03])
#: The log of the prior odds that preferences come from strengths.
STRENGTH_ODDS = 3.0
#: The share of belief that goes by the sceptical claims, whatever the evidence.
SCEPTICISM = 0.2

_LOG_WIN, _LOG_LOSS = np.log1p(2 * MARGINS), np.log1p(-2 * MARGINS)
_MEAN_MARGIN = float(MARGINS @ MARGIN_WEIGHTS)
_JITTER = 1e-9
_LEAST_LOG_CHANCE = -300.0


class WinnerBelief(Kernel):
    """The two models, averaged by their evidence."""

    def __init__(self, n: int) -> None:
        self.chances = np.zeros(n)
        self.pairs, self.ratings = PairModel(n), StrengthModel(n)

    def clear(self) -> None:
        """Forget all duels."""
        self.pairs.clear()
        self.ratings.clear()

    def break_ties(self, stream: Stream) -> None:
        """After `clear`: make the arms a little unequal, so that their numbers never decide."""
        pairs = self.pairs
        for arm in range(len(self.chances)):
            pairs.debits[arm] = -_JITTER * stream.uniform()
            pairs.claims[arm] = pairs.sceptical_claims[arm] = pairs.debits[arm]
        for arm in range(len(self.chances)):
            self.ratings.strengths[arm] = 1 + _JITTER * stream.uniform()

    def add(self, arm: int, rival: int, won: float, lost: float) -> None:
        """Count an arm's wins and losses against another."""
        self.pairs.add(arm, rival, won, lost)
        self.ratings.add(arm, rival, won, lost)

    @vectorised
    def likeliest(self, guess: int, placed: int) -> int:
        """Set `chances`, and return the arm that has the largest. A good `guess` saves time."""
        pairs, ratings, chances = self.pairs, self.ratings, self.chances
        log_odds = STRENGTH_ODDS + ratings.evidence - pairs.weigh(placed)
        for_pairs = (1 - SCEPTICISM) / (1 + math.exp(min(log_odds, 100.0)))
        for_ratings = 1 - SCEPTICISM - for_pairs
        for _ in range(2):  # the ratings' chances are truest when measured from the leader
            ratings.weigh(guess, placed)
            for arm in range(len(chances)):
                chances[arm] = (
                    for_pairs * pairs.chances[arm]
                    + for_ratings * ratings.chances[arm]
                    + SCEPTICISM * pairs.sceptical_chances[arm]
                )
            leader = guess if chances[guess] > 0.5 else int(chances.argmax())
            if leader == guess:
                break
            guess = leader
        return guess


class PairModel(Kernel):
    """One arm is the favourite against every other. Beyond that, pairs are independent.

    So each rival beaten doubles an arm's claim. That is too generous if those rivals are simply
    weak, and a sceptical claim takes only the logarithm of such credit.
    """

    def __init__(self, n: int) -> None:
        self.evidence = 0.0  # if no winner were planted
        self.credits, self.debits = np.zeros(n), np.zeros(n)  # an arm's supports, by their sign
        self.claims, self.sceptical_claims = np.zeros(n), np.zeros(n)
        self.chances, self.sceptical_chances = np.zeros(n), np.zeros(n)
        self.wins, self.fits = np.zeros((n, n)), np.zeros((n, n))
        self.supports = np.zeros((n, n))  # ln(2 P(the row is the favourite against the column))
        # How far the row's predicted chance would rise if it were the winner, or fall if the column.
        self.rises, self.falls = np.zeros((n, n), np.float32), np.zeros((n, n), np.float32)

    def clear(self) -> None:
        """Forget all duels."""
        self.evidence = 0.0
        self.wins.fill(0)
        self.fits.fill(0)
        self.supports.fill(0)
        self.rises.fill(_MEAN_MARGIN)
        self.falls.fill(_MEAN_MARGIN)
        self.credits.fill(0)
        self.debits.fill(0)
        self.claims.fill(0)
        self.sceptical_claims.fill(0)

    def add(self, arm: int, rival: int, won: float, lost: float) -> None:
        """Count an arm's wins and losses against another."""
        self.wins[arm, rival] += won
        self.wins[rival, arm] += lost
        ahead, margin_ahead = fit_as_favourite(self.wins[arm, rival], self.wins[rival, arm])
        behind, margin_behind = fit_as_favourite(self.wins[rival, arm], self.wins[arm, rival])
        odds = math.exp(-abs(ahead - behind))
        fit = max(ahead, behind) + math.log((1 + odds) / 2)
        self.evidence += fit - self.fits[arm, rival]
        self.fits[arm, rival] = self.fits[rival, arm] = fit
        doubt, span = (odds if ahead > behind else 1.0) / (1 + odds), margin_ahead + margin_behind
        self.note(arm, rival, ahead - fit, doubt * span)
        self.note(rival, arm, behind - fit, (1 - doubt) * span)

    def note(self, arm: int, rival: int, support: float, rise: float) -> None:
        """Keep one side of a pair's posterior."""
        before, self.supports[arm, rival] = self.supports[arm, rival], support
        self.credits[arm] += max(support, 0.0) - max(before, 0.0)
        self.debits[arm] += min(support, 0.0) - min(before, 0.0)
        self.claims[arm] = self.debits[arm] + self.credits[arm]
        self.sceptical_claims[arm] = self.debits[arm] + math.log(1 + self.credits[arm])
        self.rises[arm, rival] = self.falls[rival, arm] = rise

    def weigh(self, placed: int) -> float:
        """Set both kinds of chances, and return the model's evidence."""
        self.share_out(self.sceptical_claims, placed, self.sceptical_chances)
        evidence = self.evidence + self.share_out(self.claims, placed, self.chances)
        return evidence if placed == NOBODY else evidence + self.claims[placed]

    @vectorised
    def share_out(self, claims: np.ndarray, placed: int, chances: np.ndarray) -> float:
        """Make `chances` in proportion to exp(claims). Returns the log of the mean of those."""
        n = len(chances)
        for arm in range(n):
            chances[arm] = claims[arm]
        if placed != NOBODY:
            for arm in range(n):
                chances[arm] -= self.supports[arm, placed] + self.supports[placed, arm]
            chances[placed] = -math.inf
        top, total = np.int32(-1e9), 0.0
        for arm in range(n):
            top = max(top, np.int32(max(chances[arm], -1e9)))  # whole numbers let this use SIMD
        for arm in range(n):
            chances[arm] = simd_exp(max(chances[arm] - top, _LEAST_LOG_CHANCE))
            total += chances[arm]
        share = 1 / total
        for arm in range(n):
            chances[arm] *= share
        return top + math.log(total / n)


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


class StrengthModel(Kernel):
    """Bradley-Terry strengths from Exp(1), with a normal posterior on their logarithms.

    A result moves only its own two arms, each by one Newton step.
    """

    def __init__(self, n: int) -> None:
        self.evidence = 0.0  # of its forecasts, each made before the duel
        self.strengths, self.precisions, self.wins = np.zeros(n), np.zeros(n), np.zeros(n)
        self.chances, self.games = np.zeros(n), np.zeros((n, n))

    def clear(self) -> None:
        """Forget all duels."""
        self.evidence = 0.0
        self.strengths.fill(1)
        self.precisions.fill(1)
        self.wins.fill(0)
        self.games.fill(0)

    def add(self, arm: int, rival: int, won: float, lost: float) -> None:
        """Count an arm's wins and losses against another."""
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
        games, own = self.games[arm], self.strengths[arm]
        slope, precision = 1 - own + self.wins[arm], own
        for rival in range(len(games)):
            chance = own / (own + self.strengths[rival])
            slope -= games[rival] * chance
            precision += games[rival] * chance * (1 - chance)
        self.strengths[arm] *= math.exp(min(max(slope / precision, -1.0), 1.0))
        self.precisions[arm] = precision

    def chance(self, arm: int, rival: int) -> float:
        """That the arm wins a duel with the rival, at their likeliest strengths."""
        return self.strengths[arm] / (self.strengths[arm] + self.strengths[rival])

    def variance(self, arm: int, rival: int) -> float:
        """Of the difference of two log strengths, given the others."""
        ours, theirs, chance = self.precisions[arm], self.precisions[rival], self.chance(arm, rival)
        shared = self.games[arm, rival] * chance * (1 - chance)
        shared = min(shared, 0.999 * min(ours, theirs))  # precisions date from an arm's last duel
        return (ours + theirs - 2 * shared) / (ours * theirs - shared * shared)

    @vectorised
    def weigh(self, leader: int, placed: int) -> None:
        """Make `chances` in proportion to each arm's odds of being stronger than the leader."""
        chances = self.chances
        for arm in range(len(chances)):
            lead, variance = self.chance(leader, arm) - 0.5, self.variance(leader, arm)
            # The score statistic: unlike a difference of logarithms, it grows with a clean sweep.
            z_squared = 4 * lead * lead / (variance * max(0.25 - lead * lead, 1e-12))
            # A normal distribution's two sides of z are in this ratio, to within a tenth.
            near = 1 + 2.3 * math.sqrt(z_squared)
            far = simd_exp(max(-z_squared / 2, _LEAST_LOG_CHANCE))
            chances[arm] = (far if lead >= 0 else near) / (near if lead >= 0 else far)
        if placed != NOBODY:
            chances[placed] = 0.0
        share = 1 / chances.sum()
        for arm in range(len(chances)):
            chances[arm] *= share
