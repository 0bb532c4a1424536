"""Double Thompson sampling (Wu and Liu 2016).

Most choices depend only on which side of 1/2 each sample falls. Sides are drawn first, and a
sample's value, given its side, only where the choice needs it.
"""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import DuelAgent
from bandit_agents.dueling.pairs import Bounds, Odds, divergence_from_half
from bandit_agents.dueling.tournament import Tournament
from bandit_envs.core.kernels import outlined
from bandit_envs.core.random import keyed_uniform
from bandit_envs.core.special import log_beta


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
        self.tournament, self.tickets = Tournament(self.n), np.zeros(self.n)
        self.shortlist = np.zeros(self.n, np.int64)

    def start(self) -> None:
        self.bounds.clear()
        self.odds.clear()
        self.tournament.clear()

    def observe(self, winner: int, loser: int) -> None:
        self.bounds.add(winner, loser)
        if winner != loser:
            self.odds.update(self.bounds, winner, loser)
            self.tournament.set_chance(winner, loser, self.odds.beats[winner, loser])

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
        self.tournament.draw(self.stream, count)
        top, tied = -1, 0
        for place in range(count):
            arm = shortlist[place]
            score = self.tournament.wins_of(arm)
            tied = tied if score <= top else 0
            top = max(top, score)
            shortlist[np.uint64(tied)] = arm
            tied += score == top
        return shortlist[0] if tied == 1 else self.break_tie(tied)

    def break_tie(self, tied: int) -> int:
        """Choose among the first `tied` of the shortlist."""
        return self.shortlist[self.stream.below(tied)]

    def opponent(self, champion: int) -> int:
        """Of the arms not yet sure to beat the champion, the strongest against it in a sample.

        Above 1/2 the density of Beta(a, b) is at most a. So once the best sample is high, an arm's
        ticket is usually enough to pass it over.
        """
        tickets, chances = self.tickets, self.odds.beats[champion]
        count, opponent, top = self.draw_tickets(champion), champion, 0.5
        for arm in range(self.n if count else 0):
            chance, room = 1 - chances[arm], (self.bounds.wins[arm, champion] + 1) * (1 - top)
            if tickets[arm] < min(chance, room if count > 1 else 1.0):
                if count == 1:
                    return arm
                is_bounded = room < chance
                sample = (
                    self.thinned(arm, champion)
                    if is_bounded
                    else self.winning_sample(arm, champion)
                )
                if sample > top:
                    opponent, top = arm, sample
        return opponent

    def draw_tickets(self, champion: int) -> int:
        """Give each arm a uniform number, and count those that it puts ahead of the champion."""
        beats, needs, tickets = self.odds.beats[champion], self.bounds.needs[champion], self.tickets
        log_t, key, count = self.bounds.log_t, self.stream.word(), 0
        for arm in range(self.n):
            ticket = keyed_uniform(key, arm)
            tickets[arm] = ticket = ticket if needs[arm] <= log_t else 1.0
            count += ticket < 1 - beats[arm]
        return count

    @outlined
    def thinned(self, winner: int, loser: int) -> float:
        """The point that the winner's ticket marks under the ceiling, or 0 if that is rejected."""
        a, b = self.bounds.wins[winner, loser] + 1, self.bounds.wins[loser, winner] + 1
        shortfall = self.tickets[winner] / a + 1e-300
        height = (a - 1) * math.log1p(-shortfall) + (b - 1) * math.log(shortfall) - log_beta(a, b)
        return 1 - shortfall if self.stream.uniform() * a < math.exp(height) else 0.0

    @outlined
    def winning_sample(self, winner: int, loser: int) -> float:
        """A posterior draw of the pair's win probability, given that it exceeds 1/2."""
        a, b = self.bounds.wins[winner, loser] + 1, self.bounds.wins[loser, winner] + 1
        while b > a and (b - a) ** 2 >= a:  # few plain draws would pass 1/2
            shortfall = math.exp(-self.stream.exponential() / (b - a + 1))  # from 1, in halves
            if a == 1 or self.stream.uniform() < (shortfall * (2 - shortfall)) ** (a - 1):
                return 1 - shortfall / 2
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
        self.scores, self.places = np.zeros(self.n), np.zeros(self.n, np.int64)

    @outlined
    def break_tie(self, tied: int) -> int:
        scores, places, n = self.scores, self.places, self.n
        if not self.tournament.is_counted:
            self.tournament.count_all()
        for arm in range(n):
            scores[arm], places[arm] = self.tournament.wins_of(arm), -1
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
        winner = arm if self.tournament.beats(arm, rival) else rival
        return divergence_from_half(self.winning_sample(winner, arm + rival - winner))
