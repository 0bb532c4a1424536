"""Our own rule for regret against a Condorcet winner. It has measurements, and no proof."""

from typing import Any

from bandit_agents.agent import Agent
from bandit_envs.dueling.inquiry import Inquiry
from bandit_envs.dueling.known import KnownDuels


class CondorcetBayes(Agent):
    """Plays the duel that tells most about the winner, for as long as knowing more will pay.

    Parameters
    ----------
    env : env, str or KnownDuels
        With no horizon, it acts as if as many duels were left as have been played, and 100 more.
    seed : int, optional
    """

    needs = KnownDuels
    relies_on = ("regret", "horizon")
    takes_ties = takes_late_outcomes = True

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.inquiry = Inquiry(self.known_in(env))

    def start(self) -> None:
        self.inquiry.belief.clear()
        self.inquiry.belief.break_ties(self.stream)
        self.inquiry.start()

    def choose(self) -> int:
        inquiry = self.inquiry
        if inquiry.is_weak or inquiry.gain * inquiry.duels_left() > inquiry.confidence:
            return inquiry.witness * inquiry.n + inquiry.suspect
        return inquiry.leader * inquiry.n + inquiry.holder

    def learn(self, action: int, outcome: float) -> None:
        self.inquiry.add(action, outcome)
