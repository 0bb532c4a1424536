"""The problems that an experiment can be, each with its outcomes coming from outside.

They are subclasses, so the simulated problems' steps pay nothing for them. The instance that each
still draws is never shown, and decides nothing.
"""

import inspect
from typing import Any

import numpy as np

from bandit_envs.best_arm.regret import Bandit
from bandit_envs.best_arm.rules import BestArm
from bandit_envs.core import checks
from bandit_envs.core.problem import NOBODY, Problem
from bandit_envs.drivers.env import BanditEnv
from bandit_envs.dueling import drawing
from bandit_envs.dueling.best_dueler import BestDueler
from bandit_envs.dueling.general import GeneralDuel
from bandit_envs.dueling.regret import BradleyTerryDuel, CondorcetDuel
from bandit_envs.errors import InputError, listed, unknown
from bandit_envs.registry import full_id, short_name
from bandit_envs.reservoir.known import NEW_ARM
from bandit_envs.reservoir.regret import ReservoirRegret

#: What a player may know. The other settings describe simulated arms, or rewards.
_SETTINGS = (
    *("delta", "tolerance", "epsilon", "margin_known", "stopping", "threshold", "top"),
    *("family", "prior", "sigma", "horizon", "regret", "winner", "pairwise"),
)


class Live(Problem):
    """A problem whose `outcome` is set before each step. A trial is an action that has one."""

    seen: Any
    known: Any

    @classmethod
    def settings_for(cls, names: list[str], settings: dict[str, Any]) -> dict[str, Any]:
        """The constructor's arguments, from the arms' names and the user's settings."""
        return {"arm_names": names} | settings

    def is_answered(self) -> bool:
        """Whether the whole answer has been named."""
        return False

    @property
    def family_name(self) -> str:
        """The kind of its outcomes."""
        return "bernoulli"

    def is_trial(self, action: int) -> bool:
        """Whether the action has an outcome, unlike one that names an answer."""
        return True

    def arms_in(self, action: int) -> tuple[int, int | None]:
        """A trial's arm and, in a duel, its opponent."""
        return action, None

    def action_for(self, first: int, second: Any) -> int:
        """The reverse of `arms_in`."""
        return first

    def named(self) -> list[int]:
        """The arms that have been named so far."""
        return []

    def leader(self) -> int:
        """The arm that has done best."""
        raise NotImplementedError

    def expected(self, action: int) -> float:
        """A rough forecast of a trial's outcome."""
        return 0.5


class LivePulls(Live):
    """Pulls of named arms."""

    @classmethod
    def settings_for(cls, names: list[str], settings: dict[str, Any]) -> dict[str, Any]:
        if str(settings.get("family")).lower() == "gaussian" and settings.get("sigma") is None:
            raise InputError("Gaussian arms need sigma, the standard deviation of an outcome.")
        # With given means, beliefs start vague, so real outcomes may have any origin and unit.
        return {"arm_names": names, "means": np.linspace(0.25, 0.75, len(names))} | settings

    def pull(self, arm: int) -> None:
        self.seen.add(arm, self.outcome)

    @property
    def family_name(self) -> str:
        return self.known.family.name

    def is_trial(self, action: int) -> bool:
        return action < self.known.n_arms

    def leader(self) -> int:
        return int(self.seen.means.argmax())

    def expected(self, action: int) -> float:
        seen = self.seen
        usual = seen.totals.sum() / seen.pulls if seen.pulls else 0.5
        mean = (seen.totals[action] + usual) / (seen.counts[action] + 1)
        return seen.origin + seen.family.unit * mean


class LiveDuels(Live):
    """Duels of named arms."""

    def duel(self, first: int, second: int) -> None:
        if self.outcome != 0.5:  # the record is of wins and losses
            self.seen.add(first, second, self.outcome > 0.5)

    def is_trial(self, action: int) -> bool:
        return action < self.known.n_arms**2

    def arms_in(self, action: int) -> tuple[int, int | None]:
        return divmod(action, self.known.n_arms)

    def action_for(self, first: int, second: Any) -> int:
        return first * self.known.n_arms + second

    def leader(self) -> int:
        return int((self.seen.wins - self.seen.losses).argmax())

    def expected(self, action: int) -> float:
        first, second = self.arms_in(action)
        won, lost = self.seen.pair_wins[first, second], self.seen.pair_wins[second, first]
        return (won + 1) / (won + lost + 2)


class LiveBandit(LivePulls, Bandit):
    """`Bandit`, on real outcomes."""


class LiveBestArm(LivePulls, BestArm):
    """`BestArm`, on real outcomes."""

    @classmethod
    def settings_for(cls, names: list[str], settings: dict[str, Any]) -> dict[str, Any]:
        return super().settings_for(names, settings) | {"max_steps": checks.MAX_STEPS}

    def name_arm(self, arm: int) -> None:
        if self.n_named < len(self.answers):  # outcomes may still come after the answer
            self.answers[self.n_named] = arm
            self.n_named += 1

    def is_answered(self) -> bool:
        return self.n_named == len(self.answers)

    def named(self) -> list[int]:
        return self.answers[: self.n_named].tolist()


class LiveBestDueler(LiveDuels, BestDueler):
    """`BestDueler`, on real outcomes. It has a margin only if the user gives one."""

    @classmethod
    def settings_for(cls, names: list[str], settings: dict[str, Any]) -> dict[str, Any]:
        has_margin = settings.get("epsilon") is not None
        if settings.get("margin_known", has_margin) != has_margin:
            raise InputError("In an experiment, the margin is known exactly if epsilon is set.")
        own = {"margin_known": has_margin, "max_steps": checks.MAX_STEPS}
        return super().settings_for(names, settings) | own

    def is_answered(self) -> bool:
        return self.terminated

    def named(self) -> list[int]:
        return [] if self.answer == NOBODY else [self.answer]

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw_results(self, figure, f"{self.cost:,.0f} duels")


class LiveCondorcetDuel(LiveDuels, CondorcetDuel):
    """`CondorcetDuel`, on real outcomes."""


class LiveBradleyTerryDuel(LiveDuels, BradleyTerryDuel):
    """`BradleyTerryDuel`, on real outcomes."""

    @classmethod
    def settings_for(cls, names: list[str], settings: dict[str, Any]) -> dict[str, Any]:
        checks.absent("here, since it only draws simulated arms", prior=settings.get("prior"))
        return super().settings_for(names, settings)


class LiveGeneralDuel(LiveDuels, GeneralDuel):
    """`GeneralDuel`, on real outcomes."""


class LiveReservoirRegret(Live, ReservoirRegret):
    """`ReservoirRegret`, on real outcomes. Its arms are numbered as they are taken up."""

    @classmethod
    def settings_for(cls, names: list[str], settings: dict[str, Any]) -> dict[str, Any]:
        checks.absent("for a reservoir, which numbers its own", arms=names or None)
        return settings

    def play_once(self, action: int) -> None:
        if action == NEW_ARM:
            self.replace_arm()
        self.seen.successes += int(self.outcome)
        self.seen.add_failures(1 - int(self.outcome))

    def arms_in(self, action: int) -> tuple[int, int | None]:
        return self.seen.arm + action, None

    def action_for(self, first: int, second: Any) -> int:
        return int(first != self.seen.arm)

    def leader(self) -> int:
        return self.seen.arm


_PROBLEMS: dict[str, type[Live]] = {
    "BestDueler": LiveBestDueler,
    "BestArm": LiveBestArm,
    "Bandit": LiveBandit,
    "CondorcetDuel": LiveCondorcetDuel,
    "BradleyTerryDuel": LiveBradleyTerryDuel,
    "GeneralDuel": LiveGeneralDuel,
    "ReservoirRegret": LiveReservoirRegret,
}


def live_name(id: str) -> str:
    """The short name of a problem that an experiment can be."""
    name = id if ":" in id else short_name(full_id(id))  # a module is never imported
    if name not in _PROBLEMS:
        raise InputError(f"An experiment is one of {listed(list(_PROBLEMS))}; not {name}.")
    return name


def live_env(id: str, names: list[str], settings: dict[str, Any]) -> BanditEnv:
    """An env of the problem, which agents are made for and checked against."""
    cls = _PROBLEMS[live_name(id)]
    allowed = [name for name in inspect.signature(cls).parameters if name in _SETTINGS]
    allowed.append("observation")
    for name in settings:
        if name not in allowed:
            raise unknown(f"setting of a {live_name(id)} experiment", name, allowed)
    if len(names) < 2 and cls is not LiveReservoirRegret:
        raise InputError("An experiment needs the names of two or more arms.")
    return BanditEnv(cls, **cls.settings_for(names, settings))
