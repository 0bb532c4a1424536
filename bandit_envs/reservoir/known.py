"""What a player may know of a reservoir."""

from typing import Any

from bandit_envs.core import checks
from bandit_envs.core.known import Known, prior_setting
from bandit_envs.errors import InputError
from bandit_envs.reservoir.belief import belief_for
from bandit_envs.reservoir.posterior import posterior_for

STAY, NEW_ARM = 0, 1
MAX_HORIZON = 10**10


class KnownReservoir(Known):
    """Action 0 plays the present arm, and 1 plays a new one. The outcome counts successes.

    Parameters
    ----------
    alpha, beta : float, default 0.05
        An arm is accepted once P(mean >= 1 - `alpha`) >= 1 - `beta`.
    prior : distribution or str, default "uniform"
        Of the arms' means.
    by_streak : bool, default False
        Whether an action plays on to the next failure or acceptance, instead of once.
    """

    def __init__(
        self, alpha: float = 0.05, beta: float = 0.05, prior: Any = None, by_streak: bool = False
    ) -> None:
        self.belief = belief_for(alpha, beta, prior)
        self.by_streak = checks.flag("by_streak", by_streak)
        longest_first_streak = int(self.belief.accept_at[0])
        if longest_first_streak == 0:
            raise InputError(
                "The prior is so good that an unplayed arm is already accepted: there is nothing "
                "to decide. Lower alpha or beta."
            )
        if by_streak:
            super().__init__(2, (0, 2**25 / longest_first_streak), longest_first_streak)
        else:
            super().__init__(2)

    @property
    def settings(self) -> dict[str, Any]:
        belief = self.belief
        return {
            "alpha": belief.alpha,
            "beta": belief.beta,
            "prior": prior_setting(belief.prior),
            "by_streak": self.by_streak,
        }

    @property
    def binding(self) -> tuple[str, ...]:
        return ("by_streak",)


class KnownReservoirRegret(Known):
    """Action 0 plays the present arm, and 1 plays a new one. The outcome is 1 for a success.

    Parameters
    ----------
    prior : distribution or str, default "uniform"
        Of the arms' means.
    horizon : int, default 1000
        The number of plays.
    """

    def __init__(self, prior: Any = None, horizon: int = 1000) -> None:
        self.horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)
        self.posterior = posterior_for(prior)
        if len(self.posterior.means) == 1:
            raise InputError(
                f"The prior gives every arm the mean {self.posterior.means[0]:g}: there is nothing "
                "to decide."
            )
        super().__init__(2)

    @property
    def settings(self) -> dict[str, Any]:
        return {"prior": prior_setting(self.posterior.prior), "horizon": self.horizon}
