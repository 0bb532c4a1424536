"""Where one table or figure is written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from bandit_envs.rendering.figures import PALETTE

COLOURS = (*PALETTE, "#000000")
STYLES = [
    {"color": colour, "linestyle": ("-", "--", "-.", ":")[i % 4]}
    for i, colour in enumerate(COLOURS)
]


@dataclass
class Page:
    name: str
    folder: Path
    quick: bool
    blocks: list[str] = field(default_factory=list)

    def runs(self, full: int) -> int:
        return max(full // 100, 4) if self.quick else full

    def horizon(self, full: int) -> int:
        return full // 50 if self.quick else full

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        self.blocks.append("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))

    def picture(self, figure: Figure, description: str) -> None:
        figure.savefig(self.folder / f"{self.name}.png", dpi=80)
        self.blocks.append(f"![{description}]({self.name}.png)")


def panels(count: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(6 * count, 4.2), layout="constrained")
    return figure, figure.subplots(1, count)


def estimate(mean: float, error: float, places: int = 1) -> str:
    """A mean and its standard error."""
    return f"{mean:,.{places}f} ± {error:,.{places}f}"


def cost(row: Any, places: int = 1) -> str:
    """A summary row's mean cost, marked if it is only a lower bound."""
    text = estimate(row.mean_cost, row.std_error, places)
    return f"≥ {text}" if row.is_lower_bound else text
