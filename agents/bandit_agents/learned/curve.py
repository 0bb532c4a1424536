"""What happens as training goes on: schedules move, and the cost is recorded."""

from collections.abc import Callable
from dataclasses import dataclass

from stable_baselines3.common.callbacks import BaseCallback

_POINTS = 50


@dataclass(frozen=True)
class Decay:
    """A learning rate that falls from `start` to 0."""

    start: float

    def __call__(self, progress_remaining: float) -> float:
        return self.start * max(progress_remaining, 0.0)


class DiscountSchedule(BaseCallback):
    """Raises the discount factor from `start` to the model's own, over the first third of training.

    While no episode ends, undiscounted values drift without bound and drown the shaping.
    """

    def __init__(self, start: float, steps: int) -> None:
        super().__init__()
        self._start, self._steps, self._end = start, steps / 3, start

    def _on_training_start(self) -> None:
        self._end = self.model.gamma  # type: ignore[attr-defined]

    def _on_rollout_start(self) -> None:
        left = max(1 - self.model.num_timesteps / self._steps, 0)
        buffer = self.model.rollout_buffer  # type: ignore[attr-defined]
        buffer.gamma = self._end - max(self._end - self._start, 0) * left

    def _on_step(self) -> bool:
        return True


class CostRecorder(BaseCallback):
    """Averages the unshaped cost of the episodes that end in each fiftieth of training."""

    def __init__(self, steps: int, advance: Callable[[float], None]) -> None:
        super().__init__()
        self.curve: dict[str, list[float]] = {"steps": [], "mean_cost": [], "episodes": []}
        self._costs: list[float] = []
        self._every = self._due = steps / _POINTS
        self._advance = advance

    def _on_step(self) -> bool:
        if "infos" not in self.locals:  # ARS shows callbacks nothing of its steps
            return True
        infos = self.locals["infos"]
        ended = (infos[lane] for lane in self.locals["dones"].nonzero()[0].tolist())
        self._costs += [info["cost"] for info in ended if "cost" in info]
        self._advance(len(infos))
        if self.num_timesteps >= self._due:
            self._due = self.num_timesteps + self._every
            self._add_point()
        return True

    def _on_training_end(self) -> None:
        self._add_point()

    def _add_point(self) -> None:
        if self._costs:
            point = self.num_timesteps, sum(self._costs) / len(self._costs), len(self._costs)
            for column, value in zip(self.curve.values(), point, strict=True):
                column.append(value)
            self.logger.record("rollout/mean_cost", point[1])
            self._costs = []
