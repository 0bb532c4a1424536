"""One env of a native batch, as stable-baselines3's `get_attr`, `set_attr` and `env_method` see it."""

from typing import Any

import numpy as np

from bandit_envs.core.problem import Problem
from bandit_envs.drivers.calls import chosen_episode, fixed_setting, setting_names
from bandit_envs.drivers.lanes import Lanes
from bandit_envs.rendering.renderer import Renderer


class LaneEnv:
    """Has the attributes and methods of a `BanditEnv`, except `step`: lanes step together.

    `attributes` are those that all the lanes share, and `returns` their running returns.
    """

    def __init__(
        self,
        lanes: Lanes,
        lane: int,
        renderer: Renderer,
        returns: np.ndarray,
        attributes: dict[str, Any],
    ) -> None:
        self._lanes, self._lane, self._renderer, self._returns = lanes, lane, renderer, returns
        self._shared_names = set(attributes)
        for name, value in attributes.items():
            setattr(self, name, value)

    def assign(self, name: str, value: Any) -> None:
        """Set an attribute, unless that would have no effect on the env that it describes."""
        if name in self._shared_names or name in setting_names(self._lanes.problem):
            raise fixed_setting(name)
        if name == "np_random":
            self._lanes.seed_from(value, [self._lane])
        setattr(self, name, value)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        lanes = self._lanes
        chosen = np.arange(lanes.count) == self._lane
        episodes = [chosen_episode(options)] * lanes.count
        observations = lanes.reset([seed] * lanes.count, chosen, episodes)
        self._returns[self._lane] = 0.0
        return observations[self._lane], {"cost": 0.0} if lanes.problem.cost_is_public else {}

    def render(self) -> Any:
        return self._renderer.render(self.state())

    def state(self) -> Problem:
        return self._lanes.batch.snapshot(self._lane)

    def hidden_instance(self) -> dict[str, Any]:
        return self.state().hidden_instance()

    def action_masks(self) -> np.ndarray:
        return self._lanes.action_masks(self._lane)

    def last_step(self, observation: np.ndarray) -> tuple[int, float] | None:
        return self._lanes.problem.last_step.decode(observation)

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self, name)

    def set_wrapper_attr(self, name: str, value: Any) -> None:
        self.assign(name, value)

    def has_wrapper_attr(self, name: str) -> bool:
        return hasattr(self, name)

    def close(self) -> None:
        pass
