"""The base of every compiled agent: `reset`, `act` and `predict`, around three methods of its own."""

import copy
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.kernels import Batch, Kernel, helper, nth
from bandit_envs.core.known import Known
from bandit_envs.core.problem import problem_class
from bandit_envs.core.random import AGENT, Stream, seed_key
from bandit_envs.drivers.env import FLOAT32
from bandit_envs.drivers.unwrapping import as_env, observation_changer, problem_of
from bandit_envs.errors import InputError
from bandit_envs.registry import PROBLEMS, short_name

_FOREIGN = -1


class Agent(Kernel):
    """A policy whose `start`, `choose` and `learn` compile, and serve every way of running it.

    Run it with `act` or `predict` on observations, or with `ask` and `tell` on outcomes.

    Parameters
    ----------
    env : env, str or Known
        What it is made for. It keeps only what a player may know, so a `Known` will do, with no
        env behind it.
    seed : int, optional
    """

    #: The kind of `known` that a problem must offer, for this agent to play it.
    needs: ClassVar[type[Known]] = Known
    #: The names of the known settings that its policy is worked out from. It is refused where
    #: these differ, or those that bind every agent, such as a `delta` that it must keep.
    relies_on: ClassVar[tuple[str, ...]] = ()

    def __init__(self, env: Any, seed: int | None = None) -> None:
        env = as_env(env)
        self._made_for = known = self.known_in(env)
        self.stream = Stream()
        self.seed, self.episode, self.started = seed_key(seed), -1, False
        self.last_step, self.n_actions = known.last_step, known.n_actions
        # Only an observation's last two places are read. With no env, any size is taken.
        self.observation_size = 0 if env is known else problem_of(env).features.size
        self.least_outcome, self.most_outcome = np.array(known.outcomes, FLOAT32).tolist()
        self._memory: Batch[Agent] | None = None
        self._act: Callable[[np.ndarray], int] | None = None
        self._batch_memory: Batch[Agent] | None = None
        self._batches: tuple[int, int] = self.seed, 0  # their seed, and how many there have been

    @classmethod
    def known_in(cls, env: Any) -> Any:
        """What a player may know of an env, if this agent can play it."""
        env = as_env(env)
        source = env if isinstance(env, Known) else problem_of(env)
        known = source if isinstance(source, Known) else source.known
        if not isinstance(known, cls.needs):
            raise InputError(
                f"{cls.__name__} plays {' and '.join(cls.problems()) or 'no registered problem'}, "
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
        conflicts = self.known_in(env).conflicts(self._made_for, self.relies_on)
        size = problem_of(env).features.size
        if self.observation_size not in (0, size):
            conflicts.append(f"observations of {self.observation_size} numbers, not {size}")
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

    def begin(self) -> None:
        """Begin the next episode of `self.seed`."""
        self.episode += 1
        self.stream.open(self.seed, self.episode, AGENT)
        self.started = True
        self.start()

    # The rest stays in Python.

    def reset(self, seed: int | None = None) -> None:
        """Prepare for the next episode; with a seed, for that seed's episode 0."""
        if seed is not None:
            self.pin(seed_key(seed), 0)
            self._batch_memory, self._batches = None, (seed_key(seed), 0)
        elif self._memory is not None:
            self._memory.bind(_forget)()

    def pin(self, seed: int, episode: int) -> None:
        """Play the next episode with the random numbers that `compare` gives it."""
        self.memory().bind(_pin, 0, 0)(seed, episode)

    def ask(self) -> int:
        """The next action, for driving the agent with no env. `tell` it the outcome."""
        return self.memory().bind(_ask)()

    def tell(self, action: int, outcome: float) -> None:
        """Take in the outcome of an action from `ask`. `reset` ends the episode."""
        action = checks.integer("The action", action, 0, self.n_actions - 1)
        outcome = float(outcome) if isinstance(outcome, bool | np.bool_) else outcome
        unit = self.last_step.outcome_unit
        least, most = self.least_outcome / unit, self.most_outcome / unit
        outcome = checks.number("The outcome", outcome, least, most, "[]")
        self.memory().bind(_tell, 0, 0.0)(action, outcome)

    def act(self, observation: np.ndarray) -> int:
        """The action for an observation. Call it once for each, in order."""
        if self._act is None:
            self._act = self.memory().bind(_act, np.empty(0, FLOAT32))
        if not (
            type(observation) is np.ndarray
            and observation.dtype is FLOAT32
            and observation.strides == (4,)
            and len(observation) == self.observation_size
        ):
            observation = self._checked(observation, 1)
        action = self._act(observation)
        if action == _FOREIGN:
            raise self._foreign()
        return action

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, Any]:
        """As stable-baselines3's, for one observation or a batch of them.

        Observations show where episodes start. `deterministic` is ignored, since a policy that
        samples would be another policy without it.
        """
        single = np.ndim(observation) == 1
        observations = self._checked(observation, 1 if single else 2)
        if single or (type(self).act is not Agent.act and len(observations) == 1):
            action = np.array(self.act(observations.reshape(-1)))
            return action if single else action[None], None
        if type(self).act is not Agent.act:
            return self._predict_by_act(observations, state)
        memory = self._batch_memory if state is None else state
        count = len(observations)
        if (
            memory is None
            or memory.count != count
            or (state is None and not observations[:, -2].any())
        ):
            memory = self._batch_memory = Batch[Agent](self, count)
            memory.field("seed")[:], memory.field("episode")[:] = self._new_episodes(count)
        actions = np.empty(count, np.int64)
        if memory.bind(_act_all, observations, actions)(observations, actions) == _FOREIGN:
            raise self._foreign()
        return actions, memory

    def memory(self) -> "Batch[Agent]":
        """What `act` works on. Its `snapshot()` shows the agent's present state."""
        if self._memory is None:
            self._memory = Batch(self)
        return self._memory

    def _new_episodes(self, count: int) -> tuple[int, np.ndarray]:
        """A seed, and far-apart episode numbers that no earlier batch has had."""
        seed, used = self._batches
        self._batches = seed, used + count
        return seed, ((used + np.arange(count)) % 2**30 << 32) - 1

    def _predict_by_act(self, observations: np.ndarray, twins: Any) -> tuple[np.ndarray, Any]:
        if twins is None:
            seed, episodes = self._new_episodes(len(observations))
            twins = [copy.deepcopy(self) for _ in observations]
            for twin, episode in zip(twins, episodes.tolist(), strict=True):
                twin.pin(seed, episode + 1)
        return np.array(
            [twin.act(row) for twin, row in zip(twins, observations, strict=True)]
        ), twins

    def _checked(self, observation: Any, ndim: int) -> np.ndarray:
        try:
            array = np.ascontiguousarray(observation, FLOAT32)
        except (TypeError, ValueError):
            raise InputError(
                f"An observation is an array of numbers, not {observation!r}."
            ) from None
        if array.ndim != ndim or array.shape[-1] != (
            self.observation_size or max(array.shape[-1], 2)
        ):
            raise InputError(
                f"{type(self).__name__} was made for observations of {self.observation_size} "
                f"numbers, but got shape {array.shape}."
            )
        return array

    def _foreign(self) -> InputError:
        return InputError(
            f"This observation does not come unchanged from the env that {type(self).__name__} "
            "was made for."
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_act": None}


def _forget(agent: Agent) -> None:
    agent.started = False


def _pin(agent: Agent, seed: int, episode: int) -> None:
    agent.seed, agent.episode, agent.started = seed, episode - 1, False


def _ask(agent: Agent) -> int:
    if not agent.started:
        agent.begin()
    return agent.choose()


def _tell(agent: Agent, action: int, outcome: float) -> None:
    if not agent.started:
        agent.begin()
    agent.learn(action, outcome)


@helper
def _is_foreign(agent: Agent, observation: np.ndarray) -> bool:
    code = observation[len(observation) - 2] / agent.last_step.action_unit
    outcome = observation[len(observation) - 1]
    known = 0 <= code <= agent.n_actions and code == np.floor(code)
    return not (known and agent.least_outcome <= outcome <= agent.most_outcome)


@helper
def _act(agent: Agent, observation: np.ndarray) -> int:
    if _is_foreign(agent, observation):
        return _FOREIGN
    action, outcome = agent.last_step.read(observation)
    if action < 0 or not agent.started:
        agent.begin()
    if action >= 0:
        agent.learn(action, outcome)
    return agent.choose()


def _act_all(first: Agent, observations: np.ndarray, actions: np.ndarray) -> int:
    for lane in range(len(actions)):
        if _is_foreign(first, observations[lane]):
            return _FOREIGN
    for lane in range(len(actions)):
        actions[lane] = _act(nth(first, lane), observations[lane])
    return 0
