"""Reduces a failed compilation to one reason and one line of the user's code."""

import json
import re
from types import FunctionType
from typing import NamedTuple

from numba.core import errors

from bandit_envs.core.kernels.origins import Place, is_users, place_of_function

_MARK = "Kernel fault: "
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_ALLOCATES = (
    "Compiled code cannot make an array, list or string, copy an array into a slice, or return one. "
    "Make arrays in __init__, and use loops."
)
#: Parts of Numba's messages, and what to say in their place.
_REWORDINGS = {
    r"NRT required|Only accept returning of array|requires NRT": _ALLOCATES,
    r"compiler re-entrant": "Compiled code cannot call itself. Use a loop.",
    r"yield in a closure": "Compiled code cannot use a generator expression. Use a loop.",
    r"LOAD_SUPER_ATTR|Untyped global name 'super'": "Compiled code cannot call super().",
    r"Untyped global name 'breakpoint'": "To stop at a breakpoint, set NUMBA_DISABLE_JIT=1.",
    r"Untyped global name '(\w+)'.*<class 'function'>": (
        r"To call \1 from compiled code, mark it with bandit_envs.core.kernels.helper."
    ),
    r"Untyped global name '(\w+)'": (
        r"Compiled code cannot use \1. It can use numbers, tuples, arrays, enums and helpers."
    ),
    r"No implementation of function .*\s+>>> (.*)": r"Numba cannot compile \1.",
}


class Fault(NamedTuple):
    """Why code cannot be compiled and, once that is known, the user's line to blame."""

    reason: str
    place: Place | None = None

    def as_error(self) -> errors.TypingError:
        """An error that carries the fault as text, which is all that Numba hands up to callers."""
        return errors.TypingError(_MARK + json.dumps(self))


def fault_in(error: Exception) -> Fault:
    """The innermost fault that an error of Numba's tells of."""
    text = _COLOURS.sub("", str(error))
    if _MARK in text:
        reason, place = json.JSONDecoder().raw_decode(text.partition(_MARK)[2])[0]
        return Fault(reason, place and Place(*place))
    for pattern, wording in _REWORDINGS.items():
        if found := re.search(pattern, text):
            return Fault(_without_digests(found.expand(wording)))
    lines = [
        line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")
    ]
    summary = lines[0].strip() if lines else type(error).__name__
    return Fault(f"Numba cannot compile this: {_without_digests(summary)[:300].rstrip('.')}.")


def blame(error: Exception, function: FunctionType) -> Fault:
    """The fault in an error from compiling `function`, placed there if that is a user's."""
    fault = fault_in(error)
    if fault.place is not None or not is_users(function):
        return fault
    first = place_of_function(function)
    location = getattr(error, "loc", None)
    if location is not None and location.filename == first.file:
        return Fault(fault.reason, Place(first.file, location.line))
    # Some of Numba's errors give their line only in their text.
    found = re.search(re.escape(first.file) + r" \((\d+)\)", str(error))
    return Fault(fault.reason, Place(first.file, int(found[1])) if found else first)


def _without_digests(text: str) -> str:
    return re.sub(r"_[0-9a-f]{20}\b", "", text)
