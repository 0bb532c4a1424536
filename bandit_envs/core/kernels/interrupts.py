"""Lets Ctrl-C, or another thread, stop a long loop in a user's compiled code."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator

_CHECK: contextvars.ContextVar[Callable[[], None]] = contextvars.ContextVar("check")


@contextlib.contextmanager
def interruptible(check: Callable[[], None]) -> Iterator[None]:
    """Within this block, long loops on this thread call `check` now and then.

    Ctrl-C reaches the main thread only, so this is how the others are stopped.

    Parameters
    ----------
    check : callable
        It raises an exception to stop the loop.
    """
    token = _CHECK.set(check)
    try:
        yield
    finally:
        _CHECK.reset(token)


def poll() -> float:
    """What a long loop calls. Python handles any pending Ctrl-C on entering a function."""
    if check := _CHECK.get(None):
        check()
    return 0.0  # compiled code expects a number of every call into Python
