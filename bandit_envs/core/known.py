"""What a player may know of a problem. Agents are made from this, and never see an instance."""

from collections.abc import Iterable
from typing import Any, ClassVar

from bandit_envs.core import checks
from bandit_envs.core.features import UNIT, LastStep
from bandit_envs.core.priors import parameters, spelling

#: An agent that assumed a smaller value of one of these is only more careful than it need be.
_SAFE_TO_UNDERSTATE = ("delta", "epsilon", "tolerance")


class Known:
    """What every problem tells its players. Each family of problems has a subclass that tells more.

    Parameters
    ----------
    n_actions : int
        Actions are 0 to `n_actions - 1`.
    outcomes : tuple of float, default (0, 1)
        The range of an outcome, as observations show it.
    outcome_size : float, default 1
        Observations show an outcome divided by this, rounded up to a power of two.
    """

    #: How many arms an action names: two in a duel.
    arms_per_move: ClassVar[int] = 1

    def __init__(
        self, n_actions: int, outcomes: tuple[float, float] = UNIT, outcome_size: float = 1.0
    ) -> None:
        self.n_actions = checks.integer("n_actions", n_actions, 1, 2**24 - 1)  # exact in a float32
        self.outcomes = outcomes
        self.last_step = LastStep(self.n_actions, outcome_size)

    @property
    def needs_distinct_arms(self) -> bool:
        """Whether a move that names one arm twice can never help."""
        return False

    @property
    def settings(self) -> dict[str, Any]:
        """The settings by name, as plain values."""
        return {}

    @property
    def binding(self) -> tuple[str, ...]:
        """The names of the `settings` that every agent is taken to rely on."""
        return ()

    def conflicts(self, assumed: "Known", relied_on: Iterable[str]) -> list[str]:
        """The ways in which this problem breaks what an agent assumed.

        Parameters
        ----------
        assumed : Known
            What the agent was made from.
        relied_on : iterable of str
            The names of the `settings` that the agent relies on, beside the `binding` ones.

        Returns
        -------
        list of str
            Phrases such as "delta=0.4, not 0.01". Empty if the agent may play.
        """
        actual, expected = _with_encoding(self), _with_encoding(assumed)
        conflicts = []
        for name in dict.fromkeys([*self.binding, *relied_on, "n_actions", "outcome_unit"]):
            if name not in expected or name not in actual or expected[name] == actual[name]:
                continue
            if not (name in _SAFE_TO_UNDERSTATE and expected[name] < actual[name]):
                conflicts.append(f"{name}={expected[name]}, not {actual[name]}")
        return conflicts


def _with_encoding(known: Known) -> dict[str, Any]:
    """The settings, and what decides how an observation's last step is read."""
    encoding = {"n_actions": known.n_actions, "outcome_unit": known.last_step.outcome_unit}
    return known.settings | encoding


def prior_setting(prior: Any) -> str:
    """A frozen distribution as `Known.settings` shows it: the same however it was written."""
    name, given = prior.dist.name, parameters(prior)
    if name not in ("beta", "uniform", "norm", "gamma"):
        return spelling(prior)
    location, scale = given.pop("loc"), given.pop("scale")
    if name == "beta" and given == {"a": 1, "b": 1}:
        name, given = "uniform", {}
    numbers = list(given.values())
    if (location, scale) != (0, 1) or name == "norm":
        numbers += [location, scale]
    return f"{name}({', '.join(f'{number:.12g}' for number in numbers)})" if numbers else name
