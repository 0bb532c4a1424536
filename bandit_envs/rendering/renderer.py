"""The render modes of every env."""

from typing import Any

from bandit_envs.core import checks
from bandit_envs.core.problem import Problem
from bandit_envs.rendering.figures import new_figure, pixels
from bandit_envs.rendering.terminal import show_frame

METADATA: dict[str, Any] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 10}


class Renderer:
    """Renders states in one mode. The hidden instance shows at the end, or if `reveal`."""

    def __init__(self, problem: Problem, mode: str | None, reveal: bool) -> None:
        self._mode = mode and checks.choice("render_mode", mode, METADATA["render_modes"])
        self._reveal = checks.flag("reveal", reveal)
        if mode:
            problem.keep_history()

    def render(self, state: Problem) -> Any:
        reveal = self._reveal or state.over()
        if self._mode == "rgb_array":
            figure = new_figure()
            state.draw(figure, reveal)
            return pixels(figure)
        if self._mode == "ansi":
            return state.text(reveal)
        if self._mode == "human":
            show_frame(state.text(reveal), 1 / METADATA["render_fps"])
        return None
