"""This project's own rule for regret against a Condorcet winner. It is measured, and not proved."""

import math
from typing import Any

import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.dueling.winner_models import PairModel, StrengthModel
from bandit_envs.core.kernels import outlined, vectorised
from bandit_envs.core.problem import NOBODY
from bandit_envs.dueling.known import KnownDuels, split

#: The prior odds that preferences come from strengths, as a logarithm.
STRENGTH_ODDS = 3.0
#: A pair plays on until its duels have grown by this share.
GROWTH = 1 / 32


class CondorcetBayes(Agent):
    """Plays the duel that tells most about the winner, for as long as knowing it will pay.

    It weighs independent pairs against Bradley-Terry strengths by their evidence.

    Parameters
    ----------
    env : env, str or KnownDuels
    seed : int, optional
    """

    needs = KnownDuels
    relies_on = ("regret", "horizon")

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.n, self.horizon = known.n_arms, known.horizon or 0
        self.is_weak, self.wants_two = known.regret == "weak", known.regret == "top_two"
        self.pairs, self.strengths = PairModel(self.n), StrengthModel(self.n)
        self.chances, self.gains = np.zeros(self.n), np.zeros(self.n)
        self.duels = self.leader = self.runner_up = 0
        self.confidence = 0.0  # that playing safe has no regret, which is what a test gives up
        self.test, self.gain = 0, 0.0  # the most telling duel
        self.run, self.run_length, self.won, self.lost = 0, 0.0, 0.0, 0.0  # not yet in the models

    def start(self) -> None:
        self.pairs.clear(self.stream)
        self.strengths.clear(self.stream)
        self.duels, self.leader, self.runner_up = 0, 0, 1
        self.won = self.lost = 0.0
        self.plan()

    def choose(self) -> int:
        duels_left = self.horizon - self.duels if self.horizon else 100 + self.duels
        if self.is_weak or self.gain * duels_left > self.confidence:
            return self.test
        return self.leader * self.n + (self.runner_up if self.wants_two else self.leader)

    def learn(self, action: int, outcome: float) -> None:
        self.duels += 1
        first, second = split(action, self.n)
        if first == second:
            return
        if action != self.run and self.won + self.lost > 0:
            self.end_run()
        if self.won + self.lost == 0:
            self.run, self.run_length = action, GROWTH * self.strengths.games[first, second]
        self.won += outcome
        self.lost += 1 - outcome
        if self.won + self.lost > self.run_length:
            self.end_run()

    @outlined
    def end_run(self) -> None:
        """Give the models the latest duels of one pair, and plan anew."""
        first, second = split(self.run, self.n)
        self.pairs.add(first, second, self.won, self.lost)
        self.strengths.add(first, second, self.won, self.lost)
        self.won = self.lost = 0.0
        self.plan()

    @outlined
    def plan(self) -> None:
        """Find the leader, and the most telling duel."""
        gains, chances, placed = self.gains, self.chances, NOBODY
        self.leader = tester = self.likeliest(self.leader, NOBODY)
        self.confidence = chances[tester]
        if self.wants_two:
            placed = self.leader
            guess = self.runner_up if self.runner_up != placed else (placed + 1) % self.n
            self.runner_up = tester = self.likeliest(guess, placed)
            self.confidence *= chances[tester]
            gains[placed] = -1.0
        if self.is_weak:
            for arm in range(self.n):
                gains[arm] /= max(1 - chances[tester] - chances[arm], 1e-9)  # the expected regret
        gains[tester] = -1.0
        suspect = gains.argmax()
        self.gain = gains[suspect]
        if not self.is_weak:
            rises, leader = self.pairs.rises[suspect], tester
            for arm in range(self.n):
                gain = chances[suspect] * rises[arm] ** 2
                if gain > self.gain and arm != suspect and arm != leader and arm != placed:
                    tester, self.gain = arm, gain
        self.test = tester * self.n + suspect

    @outlined
    def likeliest(self, guess: int, placed: int) -> int:
        """The arm most likely to be the best but for `placed`, with `gains` set for meeting it."""
        for _ in range(3):
            leader = guess
            self.weigh(leader, placed)
            if self.chances[leader] > 0.5:
                break
            guess = self.chances.argmax()
            if guess == leader:
                break
        return leader

    @vectorised
    def weigh(self, leader: int, placed: int) -> None:
        """Set `chances` and `gains` to the two models' averages."""
        pairs, strengths = self.pairs, self.strengths
        log_odds = STRENGTH_ODDS + strengths.weigh(leader, placed) - pairs.weigh(leader, placed)
        odds = math.exp(min(max(log_odds, -30.0), 30.0))
        for_strengths, for_pairs = odds / (1 + odds), 1 / (1 + odds)
        for arm in range(self.n):
            self.chances[arm] = for_strengths * strengths.chances[arm] + for_pairs * pairs.chances[arm]
            self.gains[arm] = for_strengths * strengths.gains[arm] + for_pairs * pairs.gains[arm]
