"""What is fixed when an experiment is made: its problem, arms, settings and agent."""

import copy
import json
import os
import re
from collections.abc import Iterable
from typing import Any, Self

import gymnasium as gym

from bandit_agents.best_arm.race import ArmRace
from bandit_agents.catalog import is_agent_name, profile_of
from bandit_agents.live.choosers import Chooser
from bandit_agents.live.problems import LiveBandit, LiveBestArm, LiveBestDueler, live_env, live_name
from bandit_agents.live.state import State
from bandit_agents.options import plain_settings
from bandit_agents.players.adapters import labelled_players
from bandit_agents.players.base import Player
from bandit_agents.reports.text import assignments
from bandit_envs.core import checks
from bandit_envs.core.random import seed_key
from bandit_envs.errors import InputError

_HEADER = {"problem": str, "settings": dict, "agent": str, "seed": int}
_ABILITIES = ("takes_ties", "takes_late_outcomes")


class Setup:
    """The arms' `names`, and a `header` that JSON can carry.

    The header names the agent. One that is not registered has a `fingerprint` there, and must be
    given again, since following a path or a module's name in a file would run a stranger's code.
    """

    def __init__(self, names: list[str], header: dict[str, Any], agent: Any = None) -> None:
        if not all(isinstance(header.get(name), kind) for name, kind in _HEADER.items()):
            raise InputError("The experiment's file is damaged: a setting is missing.")
        self.names, self.header, self.agent_name = names, header, header["agent"]
        self.given_agent, self.env = agent, live_env(header["problem"], names, header["settings"])
        self.player: Player | None = None
        if header.get("fingerprint") is None and _is_name(self.agent_name):
            if agent not in (None, self.agent_name):
                raise InputError(
                    f"This experiment's agent is {self.agent_name}, and cannot change."
                )
            self.player = _player(self.agent_name, self.env)
        elif agent is not None:
            self.player = _player(agent, self.env)
            if _fingerprint(self.player) != header.get("fingerprint"):
                raise InputError(
                    f"This is not the agent that the experiment began with, {self.agent_name}."
                )
        elif self.env.problem.has_answer:
            raise self._agent_is_missing()

    @classmethod
    def new(
        cls,
        id: str,
        arms: Any,
        agent: Any,
        seed: int | None,
        ties: bool | None,
        settings: dict[str, Any],
    ) -> Self:
        """From the arguments of `Experiment.create`."""
        id, names, settings = live_name(id), _checked_names(arms), _as_json(settings)
        if id == "BestArm" and "stopping" not in settings:
            is_race = _is_name(agent) and agent.strip().lower() == "race"
            if is_race or agent in (None, ArmRace) or settings.get("tolerance"):
                settings["stopping"] = "agent"
        env = live_env(id, names, settings)
        agent = _default_agent(env.problem) if agent is None else agent
        header = {"problem": id, "settings": settings, "agent": agent, "fingerprint": None}
        if not _is_name(agent):
            is_path = isinstance(agent, str | os.PathLike)
            player = _player(agent, env)
            label = os.fspath(agent) if is_path else player.name
            header |= {"agent": label, "fingerprint": _fingerprint(player)}
            header |= {name: getattr(player.kernel, name, False) for name in _ABILITIES}
        if ties is not None and env.problem.family_name != "bernoulli":  # type: ignore[attr-defined]
            raise InputError("ties can be set only for duels and Bernoulli arms.")
        ties = None if ties is None else checks.flag("ties", ties)
        return cls(names, header | {"seed": seed_key(seed), "ties": ties}, agent)

    def first_state(self) -> State:
        """The state before any event."""
        stand_in = Chooser(*(bool(self.header.get(name)) for name in _ABILITIES))
        state = State(self.env, self.player or stand_in, self.header["seed"])
        if self.header.get("ties") and not state.takes_ties:
            raise self.no_ties(state)
        state.takes_ties &= self.header.get("ties") is not False
        return state

    @property
    def title(self) -> str:
        """The problem, its settings and the agent."""
        problem, settings = self.header["problem"], assignments(self.header["settings"])
        problem += f" ({settings})" if settings else ""
        return f"{problem}, by {self.agent_name}"

    def summary(self, state: State) -> dict[str, Any]:
        """The header, as a status shows it."""
        header = {name: copy.deepcopy(self.header[name]) for name in _HEADER}
        return {"title": self.title, **header, "horizon": state.rules.horizon or None}

    def limits(self, state: State) -> list[str]:
        """What the experiment will refuse, to be known before any trial is run."""
        limits = [] if state.takes_late_outcomes else ["It hands out one trial at a time."]
        if state.family == "bernoulli" and not state.takes_ties:
            limits.append("It takes no ties: an outcome is 0 or 1.")
        return [] if state.is_done else limits

    def names_of(self, arms: tuple[int, Any]) -> tuple[str, ...]:
        """The names of a trial's arms."""
        return tuple(self.names[arm] if self.names else str(arm) for arm in arms if arm is not None)

    def check_can_ask(self, state: State, count: int) -> None:
        """Refuse trials whose outcomes the agent could not use."""
        if self.player is None:
            raise self._agent_is_missing()
        if state.takes_late_outcomes or count + len(state.pending) == 1:
            return
        first = f"Tell or cancel trial {next(iter(state.pending))} first." if state.pending else ""
        raise InputError(
            f"{self.agent_name} cannot take late outcomes, so it hands out one trial at a time. "
            f"{first or 'Ask for one.'}{self._instead(state)}"
        )

    def no_ties(self, state: State) -> InputError:
        """The error for an outcome between 0 and 1."""
        if self.header.get("ties") is False:
            return InputError("This experiment was made with ties=False: an outcome is 0 or 1.")
        return InputError(
            f"{self.agent_name} cannot take ties here: an outcome is 0 or 1.{self._instead(state)}"
        )

    def _instead(self, state: State) -> str:
        return " race takes both batches and ties." if state.keeps_order else ""

    def _agent_is_missing(self) -> InputError:
        return InputError(
            f"This experiment's agent, {self.agent_name}, is not a registered one. Give it again, "
            "with agent= or --agent."
        )


def _default_agent(problem: Any) -> str:
    if isinstance(problem, LiveBestArm):
        return "eb-tci" if ArmRace.objection_to(problem.known) else "race"
    if isinstance(problem, LiveBestDueler):
        return "race"
    if isinstance(problem, LiveBandit):
        return "thompson"
    return profile_of(problem).line_up(problem)[0]


def _player(agent: Any, env: gym.Env) -> Player:
    (player,) = labelled_players([agent], env).values()
    return player


def _is_name(agent: Any) -> bool:
    return isinstance(agent, str) and is_agent_name(agent)


def _fingerprint(player: Player) -> str:
    """A model's weights; otherwise the class and its options."""
    kind = type(getattr(player, "agent", player)).__name__
    return f"{player.digest() or kind} {json.dumps(player.options, sort_keys=True, default=str)}"


def _checked_names(arms: Any) -> list[str]:
    if isinstance(arms, str) or not isinstance(arms, Iterable | None):
        raise InputError(f"arms must be a list of names, not {arms!r}.")
    names = [] if arms is None else list(map(str, arms))
    for name in names:
        if not name.strip() or re.search(r"[\0\ud800-\udfff]", name):
            raise InputError(f"An arm's name must be text that is not blank, unlike {name!r}.")
    return names


def _as_json(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings as they will be read back, so that opening makes the very same problem."""
    try:
        return json.loads(json.dumps(plain_settings(settings), default=float))
    except (TypeError, ValueError) as error:
        raise InputError(f"A setting cannot be stored: {error}") from None
