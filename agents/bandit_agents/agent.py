"""The base of every compiled agent: `reset`, `act` and `predict`, around three methods of its own."""

import copy
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from bandit_agents.crowd import Crowd
from bandit_envs.core import checks
from bandit_envs.core.kernels import Kernel, Residence, helper, nth, reserve_names
from bandit_envs.core.known import Known
from bandit_envs.core.problem import problem_class
from bandit_envs.core.random import AGENT, Stream, seed_key
from bandit_envs.drivers.env import FLOAT32
from bandit_envs.drivers.unwrapping import as_env, observation_changer, problem_of
from bandit_envs.errors import InputError, listed
from bandit_envs.registry import PROBLEMS, short_name

_FOREIGN = -(2**62)  # in place of an action, for an observation that the env cannot have given


class Bookkeeping(Kernel):
    """Which episode an agent plays, and how it reads observations.

    These are kept apart from the agent, so that a subclass is free to use their names.
    """

    def __init__(self, known: Known, seed: int, observation_size: int) -> None:
        self.seed, self.episode, self.started = seed, -1, False
        self.last_step, self.n_actions = known.last_step, known.n_actions
        self.observation_size = observation_size  # 0 for any, since only the end is read
        self.least_outcome, self.most_outcome = np.array(known.outcomes, FLOAT32).tolist()

    def pin(self, seed: int, episode: int) -> None:
        """Make this episode the next."""
        self.seed, self.episode, self.started = seed, episode - 1, False

    def is_foreign(self, observation: np.ndarray) -> bool:
        """Whether the env cannot have given this observation."""
        if len(observation) != (self.observation_size or max(len(observation), 2)):
            return True
        code = observation[len(observation) - 2] / self.last_step.action_unit
        outcome = observation[len(observation) - 1]
        is_action = 0 <= code <= self.n_actions and code == np.floor(code)
        return not (is_action and self.least_outcome <= outcome <= self.most_outcome)


@reserve_names(
    leaving="start choose learn reset act predict ask tell needs relies_on problems takes_ties "
    "takes_late_outcomes spreads_trials expect_outcomes has_decided"
)
class Agent(Kernel):
    """A policy whose `start`, `choose` and `learn` compile, and serve every way of running it.

    Run it with `act` or `predict` on observations, or with `ask` and `tell` on outcomes. Its
    attributes show the state of the episode that `act` or `ask` is playing, and may be assigned.

    Parameters
    ----------
    env : env, str or Known
        What it is made for. It keeps only what a player may know, so a `Known` will do, with no
        env behind it.
    seed : int, optional
        Keys its random numbers.

    Attributes
    ----------
    stream : Stream
        The source of all its random numbers.
    n_actions : int
        Actions are 0 to `n_actions - 1`.
    """

    #: The kind of `known` that a problem must offer, for this agent to play it.
    needs: ClassVar[type[Known]] = Known
    #: The names of the known settings that its policy is worked out from. It is refused where
    #: these differ, or those that bind every agent, such as a `delta` that it must keep.
    relies_on: ClassVar[tuple[str, ...]] = ()
    #: Whether `learn` takes an outcome between 0 and 1 for what it is, such as 0.5 for a tie.
    takes_ties: ClassVar[bool] = False
    #: Whether `learn` uses the outcome of any action, in any order, whatever `choose` gave last.
    takes_late_outcomes: ClassVar[bool] = False
    #: Whether, besides, many choices with no outcome between them make a good batch.
    spreads_trials: ClassVar[bool] = False

    def __init__(self, env: Any, seed: int | None = None) -> None:
        env = as_env(env)
        # Two underscores leave names such as `_memory` to subclasses.
        self.__made_for = known = self.known_in(env)
        self.stream = Stream()
        size = 0 if env is known else problem_of(env).features.size
        self.bookkeeping = Bookkeeping(known, seed_key(seed), size)
        self.n_actions = known.n_actions
        self.__residence: Residence[Agent] | None = None
        self.__bound: dict[Callable[..., Any], Callable[..., Any]] = {}
        self.__bound_act: Callable[[np.ndarray], int] | None = None
        self.__crowd = Crowd(self.bookkeeping.seed)

    @classmethod
    def known_in(cls, env: Any) -> Any:
        """What a player may know of an env, if this agent can play it."""
        env = as_env(env)
        source = env if isinstance(env, Known) else problem_of(env)
        known = source if isinstance(source, Known) else source.known
        if not isinstance(known, cls.needs):
            raise InputError(
                f"{cls.__name__} plays {listed(cls.problems()) or 'no registered problem'}, "
                f"not {type(source).__name__}: it needs a problem that offers {cls.needs.__name__}."
            )
        if wrapper := observation_changer(env):
            raise InputError(
                f"{cls.__name__} reads the plain observations, which the wrapper "
                f"{type(wrapper).__name__} changes."
            )
        return known

    @classmethod
    def problems(cls) -> list[str]:
        """The short names of the registered problems that offer what it needs."""
        return [
            short_name(name)
            for name, entry in PROBLEMS.items()
            if issubclass(problem_class(entry.problem).offers(), cls.needs)
        ]

    def check_fits(self, env: Any, label: str) -> None:
        """Refuse an env that breaks what the agent assumed when it was made."""
        conflicts = self.known_in(env).conflicts(self.__made_for, self.relies_on)
        assumed, size = self.bookkeeping.observation_size, problem_of(env).features.size
        if assumed not in (0, size):
            conflicts.append(f"observations of {assumed} numbers, not {size}")
        if conflicts:
            raise InputError(
                f"The agent {label} was made for {'; '.join(conflicts)}. Make it for this env, "
                "or give its name or class."
            )

    # The policy, which compiles.

    def start(self) -> None:
        """Forget the last episode."""

    def choose(self) -> int:
        """The next action. Random numbers come from `self.stream`."""
        raise NotImplementedError

    def learn(self, action: int, outcome: float) -> None:
        """Take in a step's result. The action need not be the one that was chosen."""

    def expect_outcomes(self, count: int) -> None:
        """Be told that the next `count` outcomes are one whole batch of an `Experiment`."""

    def has_decided(self) -> bool:
        """Whether it would name an answer now. An `Experiment` asks while trials are awaited."""
        return False

    # The rest stays in Python.

    def reset(self, seed: int | None = None) -> None:
        """Prepare for the next episode.

        Parameters
        ----------
        seed : int, optional
            With one, the next episode is that seed's episode 0.
        """
        if seed is not None:
            self.__run(_pin, seed_key(seed), 0)
            self.__crowd.restart(seed_key(seed))
        else:
            self.__run(_forget)

    def pin(self, seed: int, episode: int) -> None:
        """Play the next episode with the random numbers that `compare` gives it.

        Parameters
        ----------
        seed, episode : int
            The comparison's seed, and the episode's number in it.
        """
        self.__run(_pin, int(seed), int(episode))

    def ask(self) -> int:
        """The next action, for driving the agent with no env. `tell` it the outcome."""
        return self.__run(_ask)

    def tell(self, action: int, outcome: float) -> None:
        """Take in the result of a step. `reset` ends the episode.

        Parameters
        ----------
        action : int
            The action that was played, usually from `ask`.
        outcome : float
            What it gave, such as 1 if a duel's first arm won.
        """
        known = self.__made_for
        action = checks.integer("The action", action, 0, known.n_actions - 1)
        outcome = float(outcome) if isinstance(outcome, bool | np.bool_) else outcome
        books, unit = self.bookkeeping, known.last_step.outcome_unit
        least, most = books.least_outcome / unit, books.most_outcome / unit
        self.__run(_tell, action, checks.number("The outcome", outcome, least, most, "[]"))

    def act(self, observation: np.ndarray) -> int:
        """Choose an action. Call this once for each observation, in order.

        Parameters
        ----------
        observation : numpy.ndarray
            As the env gave it.

        Returns
        -------
        int
        """
        if self.__bound_act is None:
            self.__bound_act = self.__memory().bind(_act, np.empty(0, FLOAT32))
        if not (
            type(observation) is np.ndarray
            and observation.dtype is FLOAT32
            and observation.strides == (4,)
        ):
            observation = self.__checked(observation, 1)
        action = self.__bound_act(observation)
        if action == _FOREIGN:
            self.__checked(observation, 1)  # raises if the size is at fault
            raise self.__foreign()
        return action

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, Any]:
        """Choose actions as a stable-baselines3 model does, for one env or many.

        Parameters
        ----------
        observation : array_like
            One observation, or a row for each env.
        state : optional
            What the last call for these envs returned.
        episode_start : numpy.ndarray, optional
            Ignored, since observations show where episodes start.
        deterministic : bool, default False
            Ignored, since a policy that samples would be another policy without it.

        Returns
        -------
        actions : numpy.ndarray
        state : object
        """
        single = np.ndim(observation) == 1
        observations = self.__checked(observation, 1 if single else 2)
        if single or (type(self).act is not Agent.act and len(observations) == 1):
            action = np.array(self.act(observations.reshape(-1)))
            return action if single else action[None], None
        if type(self).act is not Agent.act:
            return self.__predict_by_act(observations, state)
        crowd, actions = self.__crowd, np.empty(len(observations), np.int64)
        crowd.prepare(self, _act_all, observations, state)
        if crowd.act(observations, actions) == _FOREIGN:
            raise self.__foreign()
        return actions, crowd.copies

    def __memory(self) -> "Residence[Agent]":
        """What the compiled methods work on, and where the attributes live from then on."""
        if self.__residence is None:
            self.__residence = Residence(self, on_end=self.__leave_memory)
        return self.__residence

    def __leave_memory(self) -> None:
        self.__residence, self.__bound, self.__bound_act = None, {}, None

    def __run(self, function: Callable[..., Any], *args: Any) -> Any:
        if function not in self.__bound:
            self.__bound[function] = self.__memory().bind(function, *args)
        return self.__bound[function](*args)

    def __predict_by_act(self, observations: np.ndarray, twins: Any) -> tuple[np.ndarray, Any]:
        if twins is None:
            episodes = self.__crowd.new_episodes(len(observations))
            twins = [copy.deepcopy(self) for _ in observations]
            for twin, episode in zip(twins, episodes.tolist(), strict=True):
                twin.pin(self.__crowd.seed, episode)
        actions = [twin.act(row) for twin, row in zip(twins, observations, strict=True)]
        return np.array(actions), twins

    def __checked(self, observation: Any, ndim: int) -> np.ndarray:
        try:
            array = np.ascontiguousarray(observation, FLOAT32)
        except TypeError, ValueError:
            raise InputError(
                f"An observation is an array of numbers, not {observation!r}."
            ) from None
        size = self.bookkeeping.observation_size
        if array.ndim != ndim or array.shape[-1] != (size or max(array.shape[-1], 2)):
            raise InputError(
                f"{type(self).__name__} was made for observations of {size or '2 or more'} "
                f"numbers, but got shape {array.shape}."
            )
        return array

    def __foreign(self) -> InputError:
        return InputError(
            f"This observation does not come unchanged from the env that {type(self).__name__} "
            "was made for."
        )

    def __getstate__(self) -> dict[str, Any]:
        # A copy gets memory of its own when it first plays.
        return super().__getstate__() | {
            "_Agent__residence": None,
            "_Agent__bound": {},
            "_Agent__bound_act": None,
            "_Agent__crowd": copy.copy(self.__crowd),
        }


@helper
def start_next_episode(agent: Agent) -> None:
    """Open an agent's stream for its next episode and call its `start`, from compiled code."""
    books = agent.bookkeeping
    books.episode, books.started = books.episode + 1, True
    agent.stream.open(books.seed, books.episode, AGENT)
    agent.start()


def _forget(agent: Agent) -> None:
    agent.bookkeeping.started = False


def _pin(agent: Agent, seed: int, episode: int) -> None:
    agent.bookkeeping.pin(seed, episode)


def _ask(agent: Agent) -> int:
    if not agent.bookkeeping.started:
        start_next_episode(agent)
    return agent.choose()


def _tell(agent: Agent, action: int, outcome: float) -> None:
    if not agent.bookkeeping.started:
        start_next_episode(agent)
    agent.learn(action, outcome)


@helper
def _act(agent: Agent, observation: np.ndarray) -> int:
    books = agent.bookkeeping
    if books.is_foreign(observation):
        return _FOREIGN
    action, outcome = books.last_step.read(observation)
    if action < 0 or not books.started:
        start_next_episode(agent)
    if action >= 0:
        agent.learn(action, outcome)
    return agent.choose()


def _act_all(first: Agent, observations: np.ndarray, actions: np.ndarray) -> int:
    for lane in range(len(actions)):
        if first.bookkeeping.is_foreign(observations[lane]):
            return _FOREIGN
    for lane in range(len(actions)):
        actions[lane] = _act(nth(first, lane), observations[lane])
    return 0
