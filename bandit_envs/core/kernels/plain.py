"""Runs kernels' code as plain Python, for a debugger or coverage, with compiled code's arithmetic."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bandit_envs.core.kernels.memory import Address, Memory
from bandit_envs.core.kernels.views import running_copy


def run_as_python(function: Callable[..., Any], *args: Any) -> Any:
    """Call a function as its machine code would be called: a batch stands for its first copy."""
    with _silent_arithmetic():
        return _as_python_numbers(function(*map(_as_argument, args)))


def _lenient(strict: Callable[..., float], fallback: np.ufunc) -> Callable[..., float]:
    def function(*args: float) -> float:
        try:  # first, since NumPy's last digit may differ from compiled code's
            return np.float64(strict(*args))
        except ValueError, OverflowError:
            return fallback(*map(float, args))

    return function


_NUMPY_NAMES = {"pow": "power", "acos": "arccos", "asin": "arcsin", "atanh": "arctanh"}
_PARTIAL = ("sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sinh", "cosh", *_NUMPY_NAMES)
_STRICT = {name: getattr(math, name) for name in _PARTIAL}
_LENIENT = {
    name: _lenient(strict, getattr(np, _NUMPY_NAMES.get(name, name)))
    for name, strict in _STRICT.items()
}


@contextlib.contextmanager
def _silent_arithmetic() -> Iterator[None]:
    """In compiled code `math.log(0)` is -inf and an overflow is inf, and rules rely on that."""
    vars(math).update(_LENIENT)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        vars(math).update(_STRICT)


def _as_argument(value: Any) -> Any:
    if isinstance(value, Address):
        value = value.memory
    if isinstance(value, Memory):
        return running_copy(value, 0)
    return np.float64(value) if isinstance(value, float) else value


def _as_python_numbers(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_as_python_numbers, result))
    return result.item() if isinstance(result, np.generic) else result
