"""The base of every problem: the bookkeeping of an episode, around three methods of its own."""

import copy
import inspect
import math
import typing
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from gymnasium.envs.registration import load_env_creator

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.features import UNIT, Bounds, Features
from bandit_envs.core.kernels import Kernel, reserve_names
from bandit_envs.core.known import Known
from bandit_envs.core.random import INSTANCE, OUTCOMES, Stream
from bandit_envs.core.views import VIEWS, Observer, RawView, View
from bandit_envs.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

NOBODY = -1
NO_LIMIT = checks.MAX_STEPS + 1


@reserve_names(
    leaving="start play describe reward add_shares keep_history text draw interface for_comparison "
    "hidden_instance horizon outcome terminated truncated correct max_steps typical_steps cost_name "
    "cost_is_public result_fields has_answer arms delta penalty delay_reward mask_actions "
    "check_view raw_view belief_view"
)
class Problem(Kernel):
    """The base of every problem. A subclass writes `start`, `play` and `describe`, which compile.

    The arguments of a subclass's constructor are the problem's settings. It passes these on:

    Parameters
    ----------
    known : Known, optional
        What players may know. It decides which agents can play.
    n_actions : int, optional
        In place of `known`, for a problem that tells its players nothing else.
    n_rows : int
        The rows of an observation, usually one for each arm.
    per_arm, overall : mapping of str to (float, float)
        The name and bounds of each feature of a row, and of each feature after the rows.
    typical_steps : float
        Roughly the steps that a sensible policy needs. It sizes limits and jobs.
    max_steps : int, optional
        Episodes are truncated here; by default, at 100 times `typical_steps`.
    """

    #: What a cost counts, for reports.
    cost_name: ClassVar[str] = "steps"
    #: Whether `info` may show the running cost. A regret would betray the best arm.
    cost_is_public: ClassVar[bool] = True
    #: The attributes that an episode's last `info` holds, beside `cost`. Each begins as a whole
    #: number, unless the constructor sets it. With "correct" among them, accuracy is reported.
    result_fields: ClassVar[tuple[str, ...]] = ("best_arm",)

    #: A subclass annotates this with the kind that it offers.
    known: Known
    #: The arms' names and shuffling, in a problem whose instance can be given.
    arms: Arms = None  # type: ignore[assignment]
    #: The error rate that agents are held to, or 0.
    delta = 0.0
    #: What a wrong answer takes from the reward.
    penalty = 0.0
    #: Whether rewards are held back to the end. Drivers then set `cut_off_step`.
    delay_reward = False

    def __init__(
        self,
        *,
        known: Known | None = None,
        n_actions: int | None = None,
        n_rows: int,
        per_arm: Bounds,
        overall: Bounds,
        typical_steps: float,
        max_steps: int | None = None,
    ) -> None:
        if known is not None and n_actions is None:
            self.known = known
        elif known is None and n_actions is not None:
            self.known = Known(n_actions)
        else:
            raise InputError("A problem passes either known or n_actions to Problem.__init__.")
        if max_steps is None:
            max_steps = math.ceil(min(100 * typical_steps, checks.MAX_STEPS))
        # Fields lie in memory in this order, so those that every step uses come first.
        self.max_steps = checks.integer("max_steps", max_steps, 1, checks.MAX_STEPS)
        self.steps = 0
        self.cost = 0.0
        self.action = NOBODY
        self.outcome = 0.0
        self.terminated = False
        self.truncated = False
        self.last_step = self.known.last_step
        self.luck = Stream()
        self.chance = Stream()  # instances have their own, so that all agents meet the same ones
        self.seed = 0
        self.episode = -1
        for name in self.result_fields:
            setattr(self, name, NOBODY)
        self.correct = False
        self.n_actions = self.known.n_actions
        self.horizon = 0  # the fixed length of an episode, if it has one
        self.cut_off_step = NO_LIMIT  # where a driver or a wrapper will cut the episode off
        self.typical_steps = float(min(typical_steps, self.max_steps))
        self.observer = Observer()
        self.features = self.summary_features = _features(self.known, n_rows, per_arm, overall)

    # The rules, which compile.

    def start(self) -> None:
        """Draw an instance from `self.chance`, clear what was seen, and set up the `result_fields`."""
        raise NotImplementedError

    def play(self, action: int) -> float:
        """Draw `outcome` from `self.luck`, set `terminated` at the end, and return the cost."""
        raise NotImplementedError

    def describe(self, observation: np.ndarray) -> None:
        """Write every feature but the last two. Drivers that observe call it after every step."""
        raise NotImplementedError

    def reward(self, cost: float) -> float:
        """The reward for a step of this cost."""
        return 0.0 - cost

    def mask_actions(self, allowed: np.ndarray) -> None:
        """Clear the places of actions that cannot help now, going by what has been seen alone."""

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
        """Whether the episode has terminated or been truncated."""
        return self.terminated | self.truncated

    def observe(self, observation: np.ndarray) -> None:
        """Write the whole observation."""
        self.observer.show(self, observation)
        self.last_step.write(observation, self.action, self.outcome)

    # The rest stays in Python.

    @classmethod
    def offers(cls) -> type[Known]:
        """The kind of `known` that the class declares."""
        return typing.get_type_hints(cls)["known"]

    @property
    def has_answer(self) -> bool:
        """Whether an episode ends with an answer, which is right or wrong."""
        return "correct" in self.result_fields

    @property
    def interface(self) -> dict[str, Any]:
        """What must be the same for a model that was trained on one env to play another."""
        return {"actions": self.n_actions, "observation size": self.features.size}

    @property
    def view_name(self) -> str:
        """Its `observation` setting: "summary", "raw" or "belief"."""
        return self.observer.name

    def viewed(self, name: str) -> Self:
        """A copy whose observations are the view of this name."""
        name, twin = checks.choice("observation", name, VIEWS), copy.copy(self)
        if name == "summary":
            observer, features = Observer(), self.summary_features
        else:
            observer = view = self.raw_view() if name == "raw" else self.belief_view()
            features = _features(self.known, self.features.n_rows, view.per_arm, view.overall)
        twin.observer, twin.features = observer, features
        return twin

    def check_view(self, name: str) -> None:
        """Refuse an `observation` setting under which another setting would have no effect."""

    def raw_view(self) -> View:
        """What `observation="raw"` shows."""
        n_rows = self.features.n_rows
        others = [f"played_{column}" for column in range(1, math.ceil(self.n_actions / n_rows))]
        return RawView(n_rows, ["played", *others], self.horizon)

    def belief_view(self) -> View:
        """What `observation="belief"` shows."""
        raise InputError(f"{type(self).__name__} has no belief view: it defines no belief_view.")

    def for_comparison(self, shuffle: bool | None = None) -> Self:
        """A copy that shuffles a given instance each episode, unless that was turned off."""
        twin = copy.copy(self)
        if isinstance(self.arms, Arms):
            twin.arms = self.arms.for_comparison(shuffle)
        return twin

    def hidden_instance(self) -> dict[str, Any]:
        """What players may not know of the present episode, by the arms' present numbers."""
        return {"best_arm": self.best_arm} if "best_arm" in self.result_fields else {}  # type: ignore[attr-defined]

    def keep_history(self) -> None:
        """Make room for what only pictures need."""

    def text(self, reveal: bool) -> str:
        """The present state for a terminal; the hidden instance shows only if `reveal`."""
        return f"step {self.steps}"

    def draw(self, figure: "FigureBase", reveal: bool) -> None:
        """The present state as a picture."""
        figure.text(0.5, 0.5, self.text(reveal), ha="center", family="monospace", parse_math=False)


def _features(known: Known, n_rows: int, per_arm: Bounds, overall: Bounds) -> Features:
    last = {"last_action": UNIT, "last_outcome": known.outcomes}
    return Features(n_rows, per_arm, {**overall, **last})


def problem_class(problem: str | type[Problem]) -> type[Problem]:
    """A problem's class, from itself or from its "module:Class" path."""
    return load_env_creator(problem) if isinstance(problem, str) else problem  # type: ignore[return-value]


def build_problem(problem: str | type[Problem] | Problem, settings: dict[str, Any]) -> Problem:
    """A problem from its class, or "module:Class" path, and a user's settings."""
    if isinstance(problem, Problem):
        return problem
    cls = problem_class(problem)
    if "observation" in settings and "observation" not in inspect.signature(cls).parameters:
        settings = dict(settings)
        name = settings.pop("observation")
        problem = build_problem(cls, settings)
        problem.check_view(checks.choice("observation", name, VIEWS))
        return problem.viewed(name)
    checks.keywords("setting", cls, settings)
    return cls(**settings)
