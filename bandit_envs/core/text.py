"""Keeps users' text as text, in terminals and in plots."""

import unicodedata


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


def _controls_display(character: str) -> bool:
    overrides = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or unicodedata.bidirectional(character) in overrides
