"""The named parts of an observation."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from bandit_envs.core.kernels import Kernel, helper
from bandit_envs.errors import unknown

Bounds = Mapping[str, tuple[float, float]]

UNIT = (0.0, 1.0)
SIGNED = (-1.0, 1.0)
LOG_COUNT = (0.0, 4.5)

_LOG_COUNTS = (np.log1p(np.arange(4096)) / 10).astype(np.float32)


@helper
def log_count(count: int) -> np.float32:
    """ln(1 + count) / 10, the scale on which observations show counts."""
    if count < len(_LOG_COUNTS):
        return _LOG_COUNTS[np.uint64(count)]
    return np.float32(math.log1p(count) / 10)


@helper
def log_ratio(above: float, below: float) -> float:
    """tanh(ln(above / below) / 8), the scale on which observations compare two positive numbers.

    It is 0.09 for twice as much, and 0.7 for a thousand times. Roots are quicker than logarithms.
    """
    root = np.sqrt(np.sqrt(np.float32(min((above + 1e-300) / (below + 1e-300), 1e30))))
    return (root - np.float32(1)) / (root + np.float32(1))


@helper
def squash(value: float, scale: float) -> float:
    """A number brought into (-1, 1). It is 1/2 at `scale`."""
    return value / (abs(value) + scale + 1e-300)


@helper
def steps_left(horizon: int, steps: int) -> int:
    """What a rule plans for. With no horizon, that is as many steps as have been played, and 100 more."""
    return max(horizon - steps, 0) if horizon else steps + 100


class LastStep(Kernel):
    """Writes the last action and outcome into an observation's last two places, and reads them.

    Both are only divided by a power of two, so float32 keeps them exactly.
    """

    def __init__(self, n_actions: int, outcome_size: float) -> None:
        self.action_unit = 2.0 ** -math.ceil(math.log2(n_actions))
        self.outcome_unit = 2.0 ** -math.ceil(math.log2(outcome_size))

    def write(self, observation: np.ndarray, action: int, outcome: float) -> None:
        """Put an action and its outcome at the end of an observation."""
        observation[len(observation) - 2] = (action + 1) * self.action_unit
        observation[len(observation) - 1] = outcome * self.outcome_unit

    def read(self, observation: np.ndarray) -> tuple[int, float]:
        """The action and outcome at the end of an observation. Before any step the action is -1."""
        action = round(observation[len(observation) - 2] / self.action_unit) - 1
        return action, observation[len(observation) - 1] / self.outcome_unit

    def decode(self, observation: np.ndarray) -> tuple[int, float] | None:
        """As `read`, in Python's own types; None for an episode's first observation."""
        action, outcome = self.read(observation.astype(float))
        return None if action < 0 else (action, float(outcome))


class Features:
    """An observation is a row of `per_arm` features for each arm, then the `overall` ones.

    Attributes
    ----------
    n_rows : int
        The number of rows, usually of arms.
    per_arm, overall : tuple of str
        The features' names.
    size : int
        The length of an observation.
    """

    def __init__(self, n_rows: int, per_arm: Bounds, overall: Bounds) -> None:
        self.n_rows = n_rows
        self.per_arm, self.overall = tuple(per_arm), tuple(overall)
        self.size = n_rows * len(per_arm) + len(overall)
        self._bounds = list(per_arm.values()), list(overall.values())

    @property
    def names(self) -> list[str]:
        """The name of every place, such as `score[3]`."""
        suffixes = [f"[{arm}]" for arm in range(self.n_rows)] if self.n_rows > 1 else [""]
        return [name + suffix for suffix in suffixes for name in self.per_arm] + [*self.overall]

    def space(self) -> Box:
        """The observation space."""
        row, overall = (np.array(bounds, np.float32).reshape(-1, 2) for bounds in self._bounds)
        low, high = np.concatenate([np.tile(row, (self.n_rows, 1)), overall]).T
        return Box(low.copy(), high.copy(), dtype=np.float32)

    def read(self, observation: Any, name: str) -> Any:
        """One feature of an observation, or of a batch of them.

        Parameters
        ----------
        observation : array or tensor
            With any leading axes.
        name : str
            One of `per_arm` or `overall`.

        Returns
        -------
        array or tensor
            A feature of arms has a last axis over the arms, unless there is only one row.
        """
        width = len(self.per_arm)
        if name in self.overall:
            return observation[..., self.n_rows * width + self.overall.index(name)]
        if name not in self.per_arm:
            raise unknown("feature", name, self.per_arm + self.overall)
        first = self.per_arm.index(name)
        if self.n_rows == 1:
            return observation[..., first]
        return observation[..., first : self.n_rows * width : width]
