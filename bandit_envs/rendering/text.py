"""Keeps users' text as text, in terminals and in plots."""

import unicodedata
from collections.abc import Iterable
from typing import Any


def printable(text: object, width: int | None = None) -> str:
    """A user's text with control characters spelt out, cut to `width` characters."""
    safe = "".join(
        repr(character)[1:-1] if _controls_display(character) else character
        for character in str(text)
    )
    return safe if width is None or len(safe) <= width else safe[: width - 1] + "…"


def plot_text(text: object, width: int | None = 24) -> str:
    """A user's text that matplotlib will not read as mathematics."""
    return printable(text, width).replace("$", r"\$")


def fonts_for(labels: Iterable[str]) -> dict[str, Any]:
    """Text options that add the installed fonts of wide coverage, if the labels may need them."""
    if all(ord(character) < 0x530 or character in "★…" for label in labels for character in label):
        return {}
    from matplotlib import font_manager

    wide = ("CJK", "Unicode", "YaHei", "Hiragino", "Malgun", "Nirmala", "Noto Sans Devanagari")
    names = {name for name in font_manager.get_font_names() if any(part in name for part in wide)}
    return {"fontfamily": ["sans-serif", *sorted(names)]}


def _controls_display(character: str) -> bool:
    overrides = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or unicodedata.bidirectional(character) in overrides
