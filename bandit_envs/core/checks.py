"""Checks of users' settings. Each returns the value in its plain type, or names what is wrong."""

import inspect
import math
import numbers
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from bandit_envs.errors import InputError, unknown

MAX_STEPS = 10**12
MAX_ENVS = 10**6


def integer(name: str, value: Any, low: float, high: float) -> int:
    whole = isinstance(value, numbers.Integral) or (_is_number(value) and float(value).is_integer())
    if isinstance(value, bool) or not whole:
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if value < low:
        raise InputError(f"{name} must be at least {low:,}, not {int(value):,}.")
    if value > high:
        raise InputError(f"{name} is {int(value):,}, over the limit of {high:,}.")
    return int(value)


def number(name: str, value: Any, low: float, high: float, ends: str = "()") -> float:
    """A finite number in an interval; `ends` is its brackets, such as "(]"."""
    if (
        not _is_number(value)
        or not math.isfinite(value)
        or not (low <= value if ends[0] == "[" else low < value)
        or not (value <= high if ends[1] == "]" else value < high)
    ):
        interval = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
        raise InputError(f"{name} must be a number in {interval}, not {value!r}.")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    spelling = value.lower() if isinstance(value, str) else None
    if spelling is None or spelling not in choices:
        raise unknown(name, value, choices)
    return spelling


def floats(name: str, values: Any, ndim: int) -> np.ndarray:
    """A private float64 copy of a list, an array, a Series or a DataFrame."""
    wanted = "a list of numbers" if ndim == 1 else "a square table of numbers"
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be {wanted}: {error}") from None
    if array.ndim != ndim:
        raise InputError(f"{name} must be {wanted}, not of shape {array.shape}.")
    return array


def absent(reason: str, **settings: object) -> None:
    """Refuse settings that contradict another."""
    for name, value in settings.items():
        if value is not None:
            raise InputError(f"{name} cannot be set {reason}.")


def keywords(kind: str, function: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse names that `function` does not take."""
    parameters = inspect.signature(function).parameters
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
        for name in given:
            if name not in parameters:
                raise unknown(kind, name, [p for p in parameters if p not in ("env", "seed")])


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
