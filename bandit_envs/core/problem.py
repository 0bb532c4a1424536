"""The base of every problem: the bookkeeping of an episode, around three methods of its own."""

import copy
import math
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from gymnasium.envs.registration import load_env_creator

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.features import UNIT, Bounds, Features, LastStep
from bandit_envs.core.kernels import Kernel
from bandit_envs.core.random import INSTANCE, OUTCOMES, Stream

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

NOBODY = -1


class Problem(Kernel):
    """A problem's settings, checked in `__init__`, and its rules: `start`, `play`, `describe`."""

    #: What a cost counts, for reports.
    cost_name: ClassVar[str] = "steps"
    #: Whether `info` may show the running cost. A regret would betray the best arm.
    cost_is_public: ClassVar[bool] = True
    #: Whether an episode ends by naming an arm.
    has_answer: ClassVar[bool] = False

    arms: Arms
    #: The error rate that agents are held to, where there is one.
    delta: float

    def __init__(
        self,
        *,
        n_actions: int,
        n_rows: int,
        per_arm: Bounds,
        overall: Bounds,
        typical_steps: float,
        max_steps: int | None = None,
        outcomes: tuple[float, float] = UNIT,
        outcome_size: float = 1.0,
    ) -> None:
        """`typical_steps` is roughly what a sensible policy needs, and sizes limits and jobs."""
        if max_steps is None:
            max_steps = math.ceil(min(100 * typical_steps, checks.MAX_STEPS))
        self.max_steps = checks.integer("max_steps", max_steps, 1, checks.MAX_STEPS)
        self.steps = 0
        self.cost = 0.0
        self.action = NOBODY
        self.outcome = 0.0
        self.terminated = False
        self.truncated = False
        self.last_step = LastStep(n_actions, outcome_size)
        self.luck = Stream()
        self.chance = Stream()  # instances have their own, so that all agents meet the same ones
        self.seed = 0
        self.episode = -1
        self.best_arm = NOBODY
        self.answer = NOBODY
        self.correct = False
        self.n_actions = n_actions
        self.horizon = 0  # the fixed length of an episode, if it has one
        self.typical_steps = float(min(typical_steps, self.max_steps))
        last = {"last_action": UNIT, "last_outcome": outcomes}
        self.features = Features(n_rows, per_arm, {**overall, **last})

    # The rules, which compile.

    def start(self) -> None:
        """Draw an instance from `self.chance`, set `best_arm`, and clear what was seen."""
        raise NotImplementedError

    def play(self, action: int) -> float:
        """Draw `outcome` from `self.luck`, set `terminated` at the end, and return the cost."""
        raise NotImplementedError

    def describe(self, observation: np.ndarray) -> None:
        """Write every feature but the last two. Drivers that observe call it after every step."""
        raise NotImplementedError

    def reward(self, cost: float) -> float:
        return 0.0 - cost

    def add_shares(self, totals: np.ndarray) -> None:
        """Add each arm's share of the finished episode to `totals`, if the problem reports any."""

    def reset(self) -> None:
        """Begin the next episode of `self.seed`."""
        self.episode += 1
        self.chance.open(self.seed, self.episode, INSTANCE)
        self.luck.open(self.seed, self.episode, OUTCOMES)
        self.steps, self.cost = 0, 0.0
        self.action, self.outcome = NOBODY, 0.0
        self.terminated = self.truncated = self.correct = False
        self.answer = NOBODY
        self.start()

    def step(self, action: int) -> float:
        """Play a valid action, and return its cost."""
        self.action = action
        self.steps += 1
        cost = self.play(action)
        self.cost += cost
        if self.steps >= self.max_steps:
            self.truncated = not self.terminated
        return cost

    def over(self) -> bool:
        return self.terminated | self.truncated

    def observe(self, observation: np.ndarray) -> None:
        self.describe(observation)
        self.last_step.write(observation, self.action, self.outcome)

    # The rest stays in Python.

    @property
    def interface(self) -> dict[str, Any]:
        """What must be the same for an agent that was made for one env to play another."""
        return {"actions": self.n_actions, "observation size": self.features.size}

    def for_comparison(self, shuffle: bool | None = None) -> Self:
        """A copy that shuffles a given instance each episode, unless that was turned off."""
        twin = copy.copy(self)
        if hasattr(self, "arms") and (shuffle is not None or not self.arms.shuffle_is_set):
            twin.arms = copy.copy(self.arms)
            twin.arms.shuffle = self.arms.given and (shuffle is None or shuffle)
        return twin

    def keep_history(self) -> None:
        """Make room for what only pictures need."""

    def text(self, reveal: bool) -> str:
        """The present state for a terminal; the hidden instance shows only if `reveal`."""
        return f"step {self.steps}"

    def draw(self, figure: "FigureBase", reveal: bool) -> None:
        """The present state as a picture."""
        figure.text(0.5, 0.5, self.text(reveal), ha="center", family="monospace", parse_math=False)


def build_problem(problem: str | type[Problem] | Problem, settings: dict[str, Any]) -> Problem:
    """A problem from its class, or "module:Class" path, and a user's settings."""
    if isinstance(problem, Problem):
        return problem
    cls: Any = load_env_creator(problem) if isinstance(problem, str) else problem
    checks.keywords("setting", cls, settings)
    return cls(**settings)
