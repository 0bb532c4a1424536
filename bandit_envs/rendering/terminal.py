"""Printing to terminals and pipes, whatever their encoding."""

import sys
import time

import numpy as np

_ASCII_DRAWING = str.maketrans("█▒·─●…†", "#%.-o~!")


def for_output(text: str) -> str:
    """Text that can be printed. Where output is not Unicode, it is drawn in ASCII, with escapes."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if encoding.lower().startswith("utf"):
        return text
    return text.translate(_ASCII_DRAWING).encode(encoding, "backslashreplace").decode(encoding)


def show(text: str) -> None:
    """Print text, whatever the output's encoding."""
    print(for_output(text), flush=True)


def show_frame(text: str, seconds: float) -> None:
    """Print a frame. In a terminal it replaces the one before, and stays for `seconds`."""
    if sys.stdout.isatty():
        clear_screen = "\x1b[H\x1b[J"
        show(f"{clear_screen}{text}\n")
        time.sleep(seconds)
    else:
        show(f"{text}\n")


def shown_arms(standing: np.ndarray, best: int | None, most: int = 10) -> list[int]:
    """The arms that fit a frame: those of highest standing, and the best if it is given."""
    arms = set(np.argsort(-standing, kind="stable")[:most].tolist())
    if best is not None:
        arms.add(best)
    return sorted(arms)


def bar(share: float, width: int = 16) -> str:
    """A bar that fills this share of the width."""
    return ("█" * round(share * width)).ljust(width)
