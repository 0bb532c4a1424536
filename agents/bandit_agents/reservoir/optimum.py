"""The least expected number of plays, bounded from both sides."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

from bandit_agents.reservoir.lattice import Lattice, cuts
from bandit_envs.reservoir.belief import Belief, belief_for

PRECISION = 1e-9


@dataclass(frozen=True)
class Optimum:
    """No policy expects fewer plays than `lower`; that of `thresholds` expects `upper`."""

    lower: float
    upper: float
    #: m_1, m_2, ...: keep an arm at its k-th failure if it has at least m_k successes.
    thresholds: tuple[int, ...]
    #: How many of the thresholds both bounds agree on. Later ones are artefacts of the cut.
    settled: int
    #: s_0, s_1, ...: accept an arm with k failures at s_k successes.
    accept_at: tuple[int, ...]

    @property
    def is_exact(self) -> bool:
        """Whether the bounds have met."""
        return self.upper - self.lower <= PRECISION * self.upper


def solve_reservoir(alpha: float = 0.05, beta: float = 0.05, prior: Any = None) -> Optimum:
    """The least expected plays, and the policy that has them.

    The failures allowed are doubled until the bounds meet, or the lattice reaches its limit.

    Parameters
    ----------
    alpha, beta, prior
        The reservoir's settings.

    Returns
    -------
    Optimum
    """
    return optimum_for(belief_for(alpha, beta, prior))


@functools.lru_cache(32)
def optimum_for(belief: Belief) -> Optimum:
    """`solve_reservoir`, for settings that are already checked."""
    if belief.accept_at[0] == 0:
        return Optimum(0.0, 0.0, (), 0, (0,))
    upper = lower = belief.rough_plays
    for cut in cuts(belief):
        lattice = Lattice(belief, cut)
        upper, thresholds = lattice.best(upper)
        lower, hopeful = lattice.best(min(lower, upper), optimistic=True)
        agreed = itertools.takewhile(
            lambda pair: pair[0] == pair[1], zip(thresholds, hopeful, strict=True)
        )
        accept_at = tuple(belief.accept_at[: cut + 1].tolist())
        optimum = Optimum(min(lower, upper), upper, thresholds, len(list(agreed)), accept_at)
        if optimum.is_exact:
            break
    return optimum
