"""The figure that every plot is drawn on. It stands apart, since matplotlib is slow to import."""

import io
from pathlib import PurePath
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from bandit_envs.rendering import SIGNATURE


class Picture(Figure):
    """A figure that shows itself in a notebook, and signs the files that it saves."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        FigureCanvasAgg(self)

    def savefig(self, fname: Any, **options: Any) -> None:
        kind = options.get("format") or PurePath(str(fname)).suffix.removeprefix(".")
        if kind.lower() in ("png", "svg", "pdf"):
            options["metadata"] = {"Creator": SIGNATURE} | (options.get("metadata") or {})
        super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        """Jupyter shows a plain figure only after pyplot has loaded its backend."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()
