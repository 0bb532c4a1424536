"""Lets compiled code call a Python function, such as a user's that draws an instance."""

import secrets
import weakref
from collections.abc import Callable
from typing import Any

_ALIVE: "weakref.WeakValueDictionary[int, Callback]" = weakref.WeakValueDictionary()


class Callback:
    """Keeps a function within reach of `call_back`, for as long as this object or a copy lives.

    Parameters
    ----------
    function : callable
        From two whole numbers to a number.
    handle : int, optional
        What kernels know it by. It is the same in every process, so their buffers can be pickled.
    """

    def __init__(self, function: Callable[[int, int], float], handle: int | None = None) -> None:
        self.function = function
        self.handle = secrets.randbits(63) if handle is None else handle
        _ALIVE[self.handle] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.function, self.handle)


def call_back(handle: int, first: int, second: int) -> float:
    """Call a `Callback`'s function. Compiled code takes the interpreter lock to do so."""
    return float(_ALIVE[int(handle)].function(int(first), int(second)))


def _restored(function: Callable[[int, int], float], handle: int) -> Callback:
    return _ALIVE.get(handle) or Callback(function, handle)
