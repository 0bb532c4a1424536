"""The rules of a first course: greedy and optimistic ones."""

import math
from typing import Any

import numpy as np

from bandit_agents.bandit.base import BanditAgent
from bandit_agents.best_arm.bounds import UPPER, furthest_bound
from bandit_agents.best_arm.optimism import fill_optimistic
from bandit_envs.core import checks
from bandit_envs.core.special import log_whole


class Greedy(BanditAgent):
    """Pulls each arm once, and then always the one of best mean so far.

    Parameters
    ----------
    env : env, str or KnownBandit
    seed : int, optional
    """

    def pick(self) -> int:
        return self.stream.argmax(self.seen.means, 0.0)


class EpsilonGreedy(BanditAgent):
    """As `Greedy`, but with probability `epsilon` it pulls any arm at random.

    Parameters
    ----------
    env : env, str or KnownBandit
    epsilon : float, default 0.1
    seed : int, optional
    """

    def __init__(self, env: Any, epsilon: float = 0.1, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.epsilon = checks.number("epsilon", epsilon, 0, 1, "[]")

    def pick(self) -> int:
        if self.stream.uniform() < self.epsilon:
            return self.stream.below(self.n)
        return self.stream.argmax(self.seen.means, 0.0)


class UCB1(BanditAgent):
    """Auer, Cesa-Bianchi and Fischer 2002. The arm of highest mean plus sqrt(c ln t / N).

    For other than Bernoulli arms, that bonus is multiplied by twice an outcome's standard deviation.

    Parameters
    ----------
    env : env, str or KnownBandit
    c : float, default 2
    seed : int, optional
    """

    def __init__(self, env: Any, c: float = 2.0, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.c = checks.number("c", c, 0, math.inf, "[)")
        self.indices = np.zeros(self.n)

    def pick(self) -> int:
        fill_optimistic(self.indices, self.seen, self.c * log_whole(self.seen.pulls))
        return self.stream.argmax(self.indices, 0.0)


class KullbackLeiblerUCB(BanditAgent):
    """Garivier and Cappé 2011. The arm of highest q with N d(mean, q) <= ln t + c ln ln t.

    Parameters
    ----------
    env : env, str or KnownBandit
    c : float, default 0
        The paper's proof takes 3, and its experiments 0.
    seed : int, optional
    """

    def __init__(self, env: Any, c: float = 0.0, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.c = checks.number("c", c, 0, math.inf, "[)")
        self.last = 0
        self.is_left_out = np.zeros(self.n, np.bool_)  # none ever is

    def clear(self) -> None:
        self.last = 0

    def pick(self) -> int:
        level = log_whole(self.seen.pulls)
        if self.c > 0 and level > 1:
            level += self.c * math.log(level)
        self.last, _ = furthest_bound(
            self.seen, self.stream, level, UPPER, self.last, self.is_left_out
        )
        return self.last
