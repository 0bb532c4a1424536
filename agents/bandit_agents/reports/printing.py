"""Tables that are fit to print, as LaTeX, Markdown or plain text. Every cell is escaped."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bandit_agents.reports.text import table
from bandit_envs.rendering.text import printable

_LINE = 60  # letters of a table that fit a page at full size
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a row's end, LaTeX would read these two as options.
    | {"[": "{[}", "*": "{*}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {"≥": r"$\geq$", "†": r"\dag{}", "‡": r"\ddag{}", "∞": r"$\infty$", "±": r"$\pm$"}
)
_MARKDOWN = str.maketrans(
    {character: f"\\{character}" for character in "\\`*_[]|"}
    # Not every reader of Markdown takes a backslash before these.
    | {"&": "&amp;", "<": "&lt;", ">": "&gt;", "~": "&#126;", "$": "&#36;"}
)


class Printed(NamedTuple):
    """A titled table of plain text. Its first column aligns left, and the rest right."""

    title: str
    columns: Mapping[str, Sequence[str]]
    notes: Sequence[str]

    def rows(self) -> list[Sequence[str]]:
        """The columns' titles, and then each row's cells."""
        return [list(self.columns), *zip(*self.columns.values(), strict=True)]


def places_for(error: float, value: float) -> int:
    """The decimal places that show an error's first digit, and its second after a 1 or a 2.

    A value with no error gets three digits. Whole numbers are never rounded further.
    """
    size = error / 3 if error > 0 else abs(value) / 100
    return min(max(-math.floor(math.log10(size * 1.0001)), 0), 12) if size > 0 else 0


def as_latex(printed: Printed, caption: str | None = None, label: str | None = None) -> str:
    """A `table` with booktabs' rules. A given caption and label are LaTeX already."""
    titles, *rows = (" & ".join(map(_latex, cells)) + r" \\" for cells in printed.rows())
    letters = sum(max(map(len, column)) for column in zip(*printed.rows(), strict=True))
    lines = [
        r"\begin{table}",
        r"\centering" + (r"\footnotesize\setlength{\tabcolsep}{3pt}" if letters > _LINE else ""),
        rf"\caption{{{_latex(printed.title) if caption is None else caption}}}",
        *([rf"\label{{{label}}}"] if label else []),
        rf"\begin{{tabular}}{{l{'r' * (len(printed.columns) - 1)}}}",
        *(r"\toprule", titles, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        *(rf"\par\smallskip{{\footnotesize {_latex(note)}}}" for note in printed.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_markdown(printed: Printed) -> str:
    """The title in bold, a pipe table, and a paragraph for each note."""
    titles, *rows = (f"| {' | '.join(map(_markdown, cells))} |" for cells in printed.rows())
    rule = "| :--- |" + " ---: |" * (len(printed.columns) - 1)
    grid = "\n".join([titles, rule, *rows])
    return (
        "\n\n".join([f"**{_markdown(printed.title)}**", grid, *map(_markdown, printed.notes)])
        + "\n"
    )


def as_text(printed: Printed) -> str:
    """For a terminal."""
    columns = {
        name: [printable(cell, 60) for cell in cells] for name, cells in printed.columns.items()
    }
    notes = ["", *printed.notes] if printed.notes else []
    return "\n".join([printable(printed.title), "", *table(columns), *notes])


def _latex(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(_LATEX))  # two would make a dash


def _markdown(text: str) -> str:
    return printable(text).translate(_MARKDOWN)
