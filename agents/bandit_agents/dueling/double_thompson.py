"""Double Thompson sampling (Wu and Liu 2016).

Most choices depend only on which side of 1/2 each sample falls. Sides are drawn first, and a
sample's value, given its side, only where the choice needs it.
"""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import DuelAgent
from bandit_agents.dueling.pairs import Bounds, Odds, divergence_from_half
from bandit_envs.core.kernels import outlined, vectorised
from bandit_envs.core.random import keyed_uniform


class DoubleThompson(DuelAgent):
    """One posterior sample picks the champion among the hopeful arms, and another its opponent.

    Parameters
    ----------
    env : env, str or KnownDuels
    alpha : float, default 0.51
        Confidence bounds have the radius sqrt(alpha ln t / N).
    seed : int, optional
    """

    takes_late_outcomes = spreads_trials = True

    def __init__(self, env: Any, alpha: float = 0.51, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.bounds, self.odds = Bounds(self.n, alpha), Odds(self.n)
        self.alpha = self.bounds.alpha
        self.key = np.uint64(0)  # of the sampled tournament
        self.scores = np.zeros(self.n)
        self.shortlist = np.zeros(self.n, np.int64)

    def start(self) -> None:
        self.bounds.clear()
        self.odds.clear()

    def observe(self, winner: int, loser: int) -> None:
        self.bounds.add(winner, loser)
        if winner != loser:
            self.odds.update(self.bounds, winner, loser)

    def choose(self) -> int:
        champion = self.champion()
        return champion * self.n + self.opponent(champion)

    def champion(self) -> int:
        """Of the arms that may still beat the most others, the best in a sampled tournament."""
        hopes, shortlist, most, count = self.bounds.hopes, self.shortlist, 0, 0
        for arm in range(self.n):
            most = max(most, hopes[arm])
        for arm in range(self.n):
            shortlist[np.uint64(count)] = arm
            count += hopes[arm] == most
        if count == 1:
            return shortlist[0]
        self.key = self.stream.word()
        top, tied = -1, 0
        for place in range(count):
            arm = shortlist[place]
            score = self.sampled_wins(arm)
            tied = tied if score <= top else 0
            top = max(top, score)
            shortlist[np.uint64(tied)] = arm
            tied += score == top
        return shortlist[0] if tied == 1 else self.break_tie(tied)

    def break_tie(self, tied: int) -> int:
        """Choose among the first `tied` of the shortlist."""
        return self.shortlist[self.stream.below(tied)]

    @vectorised
    def sampled_wins(self, arm: int) -> int:
        """How many rivals an arm beats in the sampled tournament."""
        beats, key, n, wins = self.odds.beats[arm], self.key, self.n, 0
        for rival in range(n):
            draw = keyed_uniform(key, min(arm, rival) * n + max(arm, rival))
            wins += (draw if arm < rival else 1 - draw) < beats[rival]
        return wins - 1

    def opponent(self, champion: int) -> int:
        """Of the arms not yet sure to beat the champion, the strongest against it in a sample."""
        beats, needs = self.odds.beats[champion], self.bounds.needs[champion]
        shortlist, log_t, key, count = self.shortlist, self.bounds.log_t, self.stream.word(), 0
        for arm in range(self.n):
            shortlist[np.uint64(count)] = arm
            count += (keyed_uniform(key, arm) >= beats[arm]) & (needs[arm] <= log_t)
        if count <= 1:
            return shortlist[0] if count else champion
        opponent, top = champion, 0.0
        for place in range(count):
            sample = self.winning_sample(shortlist[place], champion)
            if sample > top:
                opponent, top = shortlist[place], sample
        return opponent

    @outlined
    def winning_sample(self, winner: int, loser: int) -> float:
        """A posterior draw of the pair's win probability, given that it exceeds 1/2."""
        a, b = self.bounds.wins[winner, loser] + 1, self.bounds.wins[loser, winner] + 1
        while True:
            sample = self.stream.uniform() if a + b == 2 else self.stream.beta(a, b)
            if a == b or sample > 0.5:
                return max(sample, 1 - sample)


class DoubleThompsonPlus(DoubleThompson):
    """Breaks ties for champion towards the arm whose comparisons should cost the least regret.

    Parameters
    ----------
    env : env, str or KnownDuels
    alpha : float, default 0.51
        Confidence bounds have the radius sqrt(alpha ln t / N).
    seed : int, optional
    """

    def __init__(self, env: Any, alpha: float = 0.51, seed: int | None = None) -> None:
        super().__init__(env, alpha, seed)
        self.divergences = np.zeros((self.n, self.n))  # of the tied arms' samples from 1/2
        self.places = np.zeros(self.n, np.int64)

    @outlined
    def break_tie(self, tied: int) -> int:
        scores, places, n = self.scores, self.places, self.n
        for arm in range(n):
            scores[arm], places[arm] = self.sampled_wins(arm), -1
        top = scores[self.shortlist[0]]  # of the candidates, as in the authors' code
        choice, least, equals = 0, math.inf, 0
        for place in range(tied):
            arm, regret = self.shortlist[place], 0.0
            for rival in range(n):
                shortfall = top - (scores[arm] + scores[rival]) / 2
                if rival == arm or shortfall == 0:
                    continue
                seen = places[rival] >= 0  # two tied arms share their pair's sample
                divergence = (
                    self.divergences[places[rival], arm] if seen else self.divergence(arm, rival)
                )
                self.divergences[place, rival] = divergence
                regret += shortfall / divergence
            places[arm] = place
            equals = 1 if regret < least else equals + (regret == least)
            if regret <= least and self.stream.below(equals) == 0:
                choice = arm
            least = min(least, regret)
        return choice

    def divergence(self, arm: int, rival: int) -> float:
        """The divergence from 1/2 of a pair's sampled win probability."""
        low, high = min(arm, rival), max(arm, rival)
        low_wins = keyed_uniform(self.key, low * self.n + high) < self.odds.beats[low, high]
        sample = self.winning_sample(low if low_wins else high, high if low_wins else low)
        return divergence_from_half(sample)
