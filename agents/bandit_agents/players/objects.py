"""Players made from objects that have `act`: plain Python ones, and compiled agents."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym

from bandit_agents.agent import Agent
from bandit_agents.catalog import name_of
from bandit_agents.options import options_of
from bandit_agents.players.base import Player, Stepper
from bandit_agents.players.sight import Sight
from bandit_envs.core.random import derived_seed
from bandit_envs.drivers.unwrapping import copy_together


class ObjectPlayer(Player):
    """Any object with `act(observation)` and, usually, `reset(seed=None)`."""

    #: What made the agent from its env, if the agent may hold on to that.
    make: Callable[[gym.Env], Any] | None = None

    def __init__(self, agent: Any) -> None:
        super().__init__(name_of(type(agent)), options_of(agent), Sight.declared_by(agent))
        self.agent = agent

    def stepper(self, env: gym.Env) -> tuple[gym.Env, Stepper]:
        env, agent = copy_together(env, self.agent)  # the agent may hold on to its env
        return env, _ObjectStepper(agent)


class AgentPlayer(ObjectPlayer):
    """A compiled agent. The compiled loop plays it, unless that would bypass its own `act` or `reset`."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        if all(_is_inherited(agent, method) for method in ("act", "reset")):
            self.kernel = agent

    def check(self, env: gym.Env, label: str) -> None:
        self.agent.check_fits(env, label)


class _ObjectStepper:
    def __init__(self, agent: Any) -> None:
        self.agent, self.act = agent, agent.act

    def begin(self, seed: int, episode: int) -> None:
        if hasattr(self.agent, "reset"):
            self.agent.reset(seed=derived_seed(seed, episode, "agent"))
        if isinstance(self.agent, Agent):
            self.agent.pin(seed, episode)


def _is_inherited(agent: Agent, method: str) -> bool:
    return getattr(getattr(agent, method), "__func__", None) is getattr(Agent, method)
