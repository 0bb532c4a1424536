"""The exact optimum for two Bernoulli arms with a Beta prior, by backward induction.

After t pulls, a state is the first arm's pulls and successes, and the second's successes. With the
rest fixed, more successes for the second only favour it more (Berry 1972). So the policy is stored
as the successes at which it draws level with the first, and those at which it passes it.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import scipy

from bandit_agents.bandit.base import BanditAgent, planning_horizon
from bandit_envs.best_arm.known import KnownBandit
from bandit_envs.core.kernels import call, helper
from bandit_envs.errors import InputError

MAX_HORIZON = 400  # the work grows as its fourth power
_TIE = 1e-11


class TwoArmOptimum(NamedTuple):
    """The best policy, and what it expects."""

    successes: float
    regret: float
    #: For each `row`: the second arm's least successes for being as good, and for being better.
    switches: np.ndarray


def two_arm_optimum(known: KnownBandit) -> TwoArmOptimum:
    """The optimum for the prior that players know, if it is within reach."""
    if known.n_arms != 2:
        raise InputError(
            f"The exact optimum is for two arms, not {known.n_arms}: its table would be too large. "
            "Set n_arms=2, or try gittins."
        )
    horizon = planning_horizon(known, "The exact optimum", MAX_HORIZON)
    return _solve(known.family.prior_total, known.family.prior_count, horizon)


@helper
def row(pulls: int, first_pulls: int, first_successes: int) -> int:
    """Where a state's row is in the table of switches."""
    earlier = pulls * (pulls + 1) * (pulls + 2) // 6
    return earlier + first_pulls * (first_pulls + 1) // 2 + first_successes


@functools.lru_cache(maxsize=4)
def _solve(total: float, count: float, horizon: int) -> TwoArmOptimum:
    switches = np.zeros((row(horizon, 0, 0), 2), np.int16)
    later, values = np.zeros(row(horizon + 1, 0, 0)), np.zeros(row(horizon + 1, 0, 0))
    for pulls in reversed(range(horizon)):
        call(_step_back, total, count, pulls, later, values, switches)
        later, values = values, later
    switches.flags.writeable = False
    # The better of two means lies at a quantile u of the prior with density 2 u.
    best_mean = scipy.integrate.quad(
        lambda u: 2 * u * scipy.special.betaincinv(total, count - total, u), 0, 1, epsabs=1e-10
    )[0]
    return TwoArmOptimum(float(later[0]), float(horizon * best_mean - later[0]), switches)


def _step_back(
    total: float,
    count: float,
    pulls: int,
    later: np.ndarray,
    values: np.ndarray,
    switches: np.ndarray,
) -> None:
    """The expected successes to come from every state after so many pulls, from those after one more.

    States lie in order of the first arm's pulls, its successes, and the second's successes.
    """
    here = block = 0
    for first_pulls in range(pulls + 1):
        width, scale = pulls - first_pulls + 1, 1 / (count + pulls - first_pulls)
        next_block = block + (first_pulls + 1) * (width + 1)
        for wins in range(first_pulls + 1):
            first_chance = (total + wins) / (count + first_pulls)
            after_first = later[next_block + wins * width :]
            after_second, now = later[block + wins * (width + 1) :], values[here:]
            behind = not_ahead = 0
            for k in range(np.uint32(width)):
                lose, win = after_first[k], after_first[k + np.uint32(width)]
                first = lose + first_chance * (1 + win - lose)
                lose, win = after_second[k], after_second[k + np.uint32(1)]
                second = lose + (total + k) * scale * (1 + win - lose)
                now[k] = max(first, second)
                behind += second < first - _TIE
                not_ahead += second <= first + _TIE
            place = row(pulls, first_pulls, wins)
            switches[place, 0], switches[place, 1] = behind, not_ahead
            here += width
        block = next_block


class TwoArmOptimal(BanditAgent):
    """The policy of least expected regret for two Bernoulli arms drawn from the prior.

    Parameters
    ----------
    env : env, str or KnownBandit
        With a horizon of at most 400.
    seed : int, optional
    """

    tries_all = takes_ties = False
    relies_on = ("prior", "horizon")

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.switches, self.last_pull = two_arm_optimum(known).switches, known.horizon

    def pick(self) -> int:
        seen = self.seen
        if seen.pulls >= self.last_pull:  # asked past the horizon, which nothing was planned for
            return self.stream.argmax(seen.means, 0.0)
        place = row(seen.pulls, int(seen.counts[0]), int(seen.totals[0]))
        if seen.totals[1] < self.switches[place, 0]:
            return 0
        return 1 if seen.totals[1] >= self.switches[place, 1] else self.stream.below(2)
