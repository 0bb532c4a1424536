"""The render modes, and the look that all pictures and terminal text share."""

import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.problem import Problem
from bandit_envs.core.text import fonts_for, plot_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METADATA: dict[str, Any] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 10}

# Okabe and Ito's palette, which colour-blind viewers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#666666",
)
LINE_STYLES = ("-", "--", "-.", ":")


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


def show_frame(text: str, seconds: float) -> None:
    """Print a frame. In a terminal it replaces the one before, and stays for `seconds`."""
    in_terminal = sys.stdout.isatty()
    print(("\x1b[H\x1b[J" if in_terminal else "") + text + "\n", flush=True)
    if in_terminal:
        time.sleep(seconds)


def new_figure(width: float = 9.6, height: float = 5.4) -> "Figure":
    """A figure that needs no display and is not known to pyplot."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), dpi=100, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def pixels(figure: "Figure") -> np.ndarray:
    canvas: Any = figure.canvas
    canvas.draw()
    return np.array(np.asarray(canvas.buffer_rgba())[..., :3])


def label_axes(axes: Any, x: str, y: str, title: str = "") -> None:
    """Label in type large enough for a projector."""
    axes.set_xlabel(x, fontsize=13)
    axes.set_ylabel(y, fontsize=13)
    axes.set_title(title, fontsize=13)
    axes.tick_params(labelsize=11)
    axes.spines[["top", "right"]].set_visible(False)


def arm_ticks(axis: Any, names: Sequence[str], best: int | None = None) -> None:
    """Name up to a dozen arms along an axis, with a star on the best if it is given."""
    stride = 1 if len(names) <= 12 else -(-len(names) // 7)
    arms = [
        arm for arm in range(0, len(names), stride) if best is None or abs(arm - best) >= stride
    ]
    labels = [plot_text(names[arm], 14) for arm in arms]
    if best is not None:
        arms, labels = [*arms, best], [*labels, f"★ {plot_text(names[best], 14)}"]
    slanted = axis.axis_name == "x" and sum(map(len, labels)) > 30
    axis.set_ticks(
        arms, labels, **fonts_for(labels), **({"rotation": 45, "ha": "right"} if slanted else {})
    )


def shown_arms(standing: np.ndarray, best: int | None, most: int = 10) -> list[int]:
    """The arms that fit a frame: those of highest standing, and the best if it is given."""
    leaders = np.argsort(-standing, kind="stable")[:most].tolist()
    return sorted({*leaders, *([] if best is None else [best])})


def bar(share: float, width: int = 16) -> str:
    return ("█" * round(share * width)).ljust(width)
