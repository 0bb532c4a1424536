"""The kinds of observation: a problem's own summary, and views that follow its steps."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bandit_envs.core.features import LOG_COUNT, UNIT, Bounds, log_count
from bandit_envs.core.kernels import Kernel

if TYPE_CHECKING:
    from bandit_envs.core.problem import Problem

VIEWS = ("summary", "raw", "belief")


class Observer(Kernel):
    """Writes a problem's observations. This one leaves that to the problem's `describe`."""

    name: ClassVar[str] = "summary"

    def show(self, problem: "Problem", observation: np.ndarray) -> None:
        """Write all of an observation but the last step."""
        problem.describe(observation)


class View(Observer):
    """Features that are worked out from actions and outcomes alone, so an agent can keep one too.

    Parameters
    ----------
    per_arm, overall : mapping of str to (float, float)
        The name and bounds of each feature of a row, and of each feature after the rows.
    """

    name = "belief"

    def __init__(self, per_arm: Bounds, overall: Bounds) -> None:
        self.per_arm, self.overall = per_arm, overall
        self.width, self.steps = len(per_arm), 0

    def clear(self) -> None:
        """Forget the last episode."""

    def add(self, action: int, outcome: float) -> None:
        """Take in a step, which `steps` already counts."""
        raise NotImplementedError

    def write(self, observation: np.ndarray) -> None:
        """Write the rows, and then the overall features."""
        raise NotImplementedError

    def restart(self) -> None:
        """Begin an episode."""
        self.steps = 0
        self.clear()

    def follow(self, action: int, outcome: float) -> None:
        """Count a step, and take it in."""
        self.steps += 1
        self.add(action, outcome)

    def show(self, problem: "Problem", observation: np.ndarray) -> None:
        if problem.steps == 0:
            self.restart()
        elif problem.steps > self.steps:  # a driver may observe one step twice
            self.follow(problem.action, problem.outcome)
        self.write(observation)


class RawView(View):
    """The last action, one-hot, and the time. Action a marks row a % n_rows, in column a // n_rows.

    Parameters
    ----------
    n_rows : int
    columns : list of str
    length : int
        The steps of an episode, or 0 if that is not known.
    """

    name = "raw"

    def __init__(self, n_rows: int, columns: list[str], length: int) -> None:
        super().__init__(dict.fromkeys(columns, UNIT), {"log_steps": LOG_COUNT, "time_left": UNIT})
        self.n_rows, self.length, self.action = n_rows, length, 0

    def add(self, action: int, outcome: float) -> None:
        self.action = action

    def write(self, observation: np.ndarray) -> None:
        end = self.n_rows * self.width
        for place in range(end):
            observation[place] = 0.0
        if self.steps > 0:
            self.mark(observation)
        observation[end] = log_count(self.steps)
        observation[end + 1] = max(1 - self.steps / self.length, 0.0) if self.length else 1.0

    def mark(self, observation: np.ndarray) -> None:
        """Set the ones of the last action."""
        observation[self.action % self.n_rows * self.width + self.action // self.n_rows] = 1.0
