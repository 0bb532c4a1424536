"""What happens as training goes on: the cost is recorded, and the learning rate falls."""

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


class CostRecorder(BaseCallback):
    """Averages the unshaped cost of the episodes that end in each fiftieth of training."""

    def __init__(self, steps: int, advance: Callable[[float], None]) -> None:
        super().__init__()
        self.curve: dict[str, list[float]] = {"steps": [], "mean_cost": [], "episodes": []}
        self._costs: list[float] = []
        self._every = self._due = steps / _POINTS
        self._advance = advance

    def _on_step(self) -> bool:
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
