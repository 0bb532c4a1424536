"""`race` for duels, which needs no margin. The rule and its proofs are in docs/race.md."""

import math
from typing import Any

import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.purses import ROLL_CALL, PairPurses, Purses, gap_to_bet_on
from bandit_envs.core.kernels import helper, outlined
from bandit_envs.core.special import softplus
from bandit_envs.dueling.known import KnownBestDueler, split

_MOST_SCORE = 2.0  # or a leader that has beaten many weak arms would be trusted for too long


@helper
def _log_odds(lead: float, games: float) -> float:
    """Roughly, of an arm's truly beating another that it leads by so many wins."""
    return 1.7 * lead / math.sqrt(games + 6)


class DuelRace(Agent):
    """The leader duels its rivals, and is named once bets against each have grown from delta to 1.

    It makes no use of a margin, even if told one. An outcome may be anywhere from 0 to 1, and 0.5
    is a tie. Any number of duels may be asked for before their outcomes are told.

    Parameters
    ----------
    env : env, str or KnownBestDueler
    seed : int, optional

    Attributes
    ----------
    purses : Purses
        The leader, its rivals, and the evidence against each arm.
    """

    needs = KnownBestDueler
    takes_ties = takes_late_outcomes = spreads_trials = True

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.n, self.tolerance = known.n_arms, known.tolerance
        self.purses = (PairPurses if known.tolerance else Purses)(self.n, known.delta)
        self.next_score = 0.0  # no arm but the leader has a higher one
        self.scores = np.zeros(self.n)
        self.leads, self.games = np.zeros(self.n), np.zeros(self.n)  # over all of an arm's duels
        self.wins = np.zeros((self.n, self.n))  # a tie counts for neither arm

    def start(self) -> None:
        self.leads.fill(0)
        self.games.fill(0)
        self.wins.fill(0)
        for arm in range(self.n):
            self.scores[arm] = 1e-9 * self.stream.uniform()  # to break ties
        self.purses.start(self.top_scorer())

    def choose(self) -> int:
        n, purses, stream = self.n, self.purses, self.stream
        leader = purses.leader
        if purses.n_rivals == 0:
            return n * n + leader
        if stream.below(ROLL_CALL) == 0:
            opponent = (leader + 1 + stream.below(n - 1)) % n
        else:
            opponent = purses.rivals[stream.below(purses.n_rivals)]
        # A real judge may favour whichever comes first.
        return leader * n + opponent if stream.below(2) else opponent * n + leader

    def learn(self, action: int, outcome: float) -> None:
        n, purses = self.n, self.purses
        if action >= n * n:
            return
        backed, other = split(action, n)
        if backed == other:
            return
        result = 2 * outcome - 1
        if other == purses.leader or self.scores[other] > self.scores[backed]:
            backed, other, result = other, backed, -result
        self.bet(backed, other, result)
        self.record(backed, other, result)
        if purses.n_rivals and self.scores[purses.leader] < self.next_score:
            best = self.top_scorer()
            if best != purses.leader:
                purses.crown(best)

    def has_decided(self) -> bool:
        return self.purses.n_rivals == 0

    def bet(self, backed: int, other: int, result: float) -> None:
        """Settle a bet whose stake comes from earlier duels. `result` is 1 if `backed` won."""
        won, lost = self.wins[backed, other], self.wins[other, backed]
        gap = (won - lost) / (won + lost + 2) + self.tolerance
        usual_gap = self.leads[backed] / (self.games[backed] + 2) + self.tolerance
        stake = gap_to_bet_on(gap, usual_gap, 1 / math.sqrt(won + lost + 2))
        self.purses.settle(backed, other, math.log(1 + stake * result), 2 * stake * self.tolerance)

    def record(self, backed: int, other: int, result: float) -> None:
        """Count a duel, and move each arm's score as the log of its chance against the other."""
        winner, loser = (backed, other) if result > 0 else (other, backed)
        won, lost, size = self.wins[winner, loser], self.wins[loser, winner], abs(result)
        self.wins[winner, loser] += size
        before = _log_odds(won - lost, won + lost)
        after = _log_odds(won + size - lost, won + size + lost)
        rise = softplus(-before) - softplus(-after)
        for arm, lead, change in ((winner, size, rise), (loser, -size, rise + before - after)):
            self.leads[arm] += lead
            self.games[arm] += size
            self.scores[arm] = min(self.scores[arm] + change, _MOST_SCORE)
            if arm != self.purses.leader:
                self.next_score = max(self.next_score, self.scores[arm])

    @outlined
    def top_scorer(self) -> int:
        """The arm with the highest score. It also sets `next_score`."""
        best, top, runner_up = 0, -math.inf, -math.inf
        for arm in range(self.n):
            score = self.scores[arm]
            runner_up = max(runner_up, min(score, top))
            if score > top:
                best, top = arm, score
        self.next_score = runner_up
        return best
