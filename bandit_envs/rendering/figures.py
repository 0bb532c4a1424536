"""The look that all pictures share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_envs.rendering.text import fonts_for, plot_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
#: Points drawn and skipped. No two patterns are as long, so none can keep in step with another.
_DASHES = ((), (15, 8), (10, 4, 2, 4), (3, 4), (7, 6), (6, 4, 2, 4, 2, 7), (4, 7), (2, 3))


def new_figure(width: float = 9.6, height: float = 5.4) -> "Figure":
    """A figure of this size in inches, which needs no display and is not known to pyplot."""
    from bandit_envs.rendering.picture import Picture

    return Picture(figsize=(width, height), dpi=100, layout="constrained")


def pixels(figure: "Figure") -> np.ndarray:
    """A figure as an array of red, green and blue."""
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


def line_look(place: int, count: int, weight: float = 1) -> dict[str, Any]:
    """The look of one of `count` lines, which stays in sight where others coincide with it.

    Each is drawn over those before it, narrower and with other dashes. `weight` thickens them all.
    """
    widest = min(1.5 + count, 5)
    width = weight * (widest - (widest - 1.5) * place / max(count - 1, 2))
    dashes = _DASHES[place % len(_DASHES)]
    return {
        "color": PALETTE[place % len(PALETTE)],
        "linestyle": (0, [length / width for length in dashes]) if dashes else "-",
        "linewidth": width,
        "zorder": 2 + place / count,
    }


def legend_below(figure: Any, entries: Sequence[tuple[Any, str]], size: int = 11) -> None:
    """A legend of artists and their labels under all the axes, where it can cover nothing."""
    artists, labels = zip(*entries, strict=True)
    letters = 72 * figure.bbox.width / figure.dpi / (0.62 * size)  # that fit on a line
    columns = int(letters / (max(map(len, labels)) + 10))
    figure.legend(
        artists,
        labels,
        loc="outside lower center",
        ncols=max(min(columns, len(entries)), 1),
        fontsize=size,
        handlelength=3.5,
        frameon=False,
    )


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
