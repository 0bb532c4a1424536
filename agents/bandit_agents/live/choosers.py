"""An experiment's agent: a compiled one, which is told outcomes, or one that reads observations."""

from collections import deque
from collections.abc import Callable, Sequence

import gymnasium as gym
import numpy as np

from bandit_agents.agent import Agent, start_next_episode
from bandit_agents.learned.models import one_torch_thread
from bandit_agents.players.base import Stepper, begin_episode
from bandit_envs.core import checks
from bandit_envs.core.kernels import Batch
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import AGENT
from bandit_envs.drivers.calls import bad_action


class Chooser:
    """Keeps each choice until it is used, since choosing may change an agent.

    This base stands in for an agent that was not given, and follows an experiment without choosing.
    """

    spreads_trials = False

    def __init__(self, takes_ties: bool = False, takes_late_outcomes: bool = False) -> None:
        self.takes_ties, self.takes_late_outcomes = takes_ties, takes_late_outcomes
        self.upcoming: deque[int] = deque()

    def peek(self, place: int = 0) -> int:
        """The next choice, or one after it."""
        while len(self.upcoming) <= place:
            self.upcoming.append(self.choose())
        return self.upcoming[place]

    def choose(self) -> int:
        """A new choice."""
        return -1

    def expect(self, count: int) -> None:
        """Be told the size of the batch whose outcomes follow."""

    def learn(self, action: int, outcome: float) -> None:
        """Take in a step that the problem has just played."""

    def has_decided(self) -> bool:
        """Whether the next choice would name an answer."""
        return False


class ObservingChooser(Chooser):
    """A model, or any other player that is shown the problem's observations."""

    def __init__(self, env: gym.Env, stepper: Stepper, problem: Batch, seed: int) -> None:
        super().__init__()
        self.stepper, self.n_actions = stepper, problem.template.n_actions
        self.observation = begin_episode(env, stepper, seed, 0)
        self.observe = problem.bind(_observe, self.observation)
        self.observe(self.observation)

    def choose(self) -> int:
        with one_torch_thread():
            action = np.asarray(self.stepper.act(self.observation.copy())).item()
        return checks.integer("The agent's action", action, 0, self.n_actions - 1)

    def learn(self, action: int, outcome: float) -> None:
        self.observe(self.observation)


class CompiledChooser(Chooser):
    """A compiled agent, in the state that `compare` starts its first episode with."""

    def __init__(self, agent: Agent, seed: int) -> None:
        super().__init__(agent.takes_ties, agent.takes_late_outcomes)
        self.spreads_trials = agent.spreads_trials
        self.agent = Batch(agent)
        self.agent.bind(_begin, 0)(seed)
        self._choose, self._tell = self.agent.bind(_choose), self.agent.bind(_tell, 0, 0.0)
        self._expect, self._has_decided = self.agent.bind(_expect, 0), self.agent.bind(_has_decided)

    def choose(self) -> int:
        return _checked(self._choose(), self.agent)

    def expect(self, count: int) -> None:
        self._expect(count)

    def learn(self, action: int, outcome: float) -> None:
        self._tell(action, outcome)

    def has_decided(self) -> bool:
        return self._has_decided()


class Rehearsal:
    """A copy of an agent that is told guesses for the awaited outcomes, and so moves on to other arms.

    The agent itself never learns of a guess.
    """

    def __init__(self, agent: Batch[Agent], rounds_guesses: bool) -> None:
        self.rounds_guesses = rounds_guesses
        self.twin = twin = Batch(agent.template)
        self.fields = [(twin.field(path), agent.field(path)) for path in agent.paths()]
        self._choose, self._tell = twin.bind(_choose), twin.bind(_tell, 0, 0.0)
        self._branch = twin.bind(_branch, 0)

    def begin(self, trial: int, expected: Callable[[int], float]) -> None:
        """Copy the agent as it is, with random numbers that belong to this trial."""
        for own, agents in self.fields:
            own[:] = agents
        self._branch(trial)
        self.expected = expected
        self.remainders: dict[int, float] = {}

    def suppose(self, actions: Sequence[int]) -> None:
        """Tell a guess for each trial. Any rounding keeps their mean."""
        for action in actions:
            guess = self.expected(action)
            if self.rounds_guesses:
                guess, self.remainders[action] = divmod(guess + self.remainders.get(action, 0.5), 1)
            self._tell(action, float(guess))

    def choose(self) -> int:
        """What the agent would choose if the guesses were true."""
        return _checked(self._choose(), self.twin)


def _checked(action: int, agent: Batch[Agent]) -> int:
    if not 0 <= action < agent.template.n_actions:
        raise bad_action(action, agent.template.n_actions)
    return action


def _observe(problem: Problem, observation: np.ndarray) -> None:
    problem.observe(observation)


def _begin(agent: Agent, seed: int) -> None:
    agent.bookkeeping.pin(seed, 0)
    start_next_episode(agent)


def _branch(agent: Agent, trial: int) -> None:
    agent.stream.open(agent.bookkeeping.seed, trial + 1, AGENT)


def _choose(agent: Agent) -> int:
    return agent.choose()


def _tell(agent: Agent, action: int, outcome: float) -> None:
    agent.learn(action, outcome)


def _expect(agent: Agent, count: int) -> None:
    agent.expect_outcomes(count)


def _has_decided(agent: Agent) -> bool:
    return agent.has_decided()
