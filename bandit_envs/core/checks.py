"""Checks of users' settings. Each returns the value in its plain type, or names what is wrong."""

import inspect
import math
import numbers
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from bandit_envs.errors import InputError, unexpected_keyword, unknown

MAX_STEPS = 10**12
MAX_ENVS = 10**6


def integer(name: str, value: Any, low: float, high: float) -> int:
    """A whole number from `low` to `high`."""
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
    """True or false."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    """One of `choices`, in any letter case."""
    spelling = value.lower() if isinstance(value, str) else None
    if spelling is None or spelling not in choices:
        raise unknown(name, value, choices)
    return spelling


def floats(name: str, values: Any, ndim: int) -> np.ndarray:
    """A private float64 copy of a list, an array, a Series or a DataFrame."""
    wanted = "a list of numbers" if ndim == 1 else "a table of numbers"
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be {wanted}: {error}") from None
    if array.ndim != ndim:
        raise InputError(f"{name} must be {wanted}, not of shape {array.shape}.")
    return array


def absent(reason: str, **settings: object) -> None:
    """Refuse settings that contradict another."""
    given = [name for name, value in settings.items() if value is not None]
    if given:
        raise InputError(f"{given[0]} cannot be set {reason}.")


def keywords(kind: str, function: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse names that `function` does not take."""
    parameters = inspect.signature(function).parameters
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    strangers = [name for name in given if name not in parameters]
    if strangers:
        choices = [name for name in parameters if name not in ("env", "seed")]
        raise unexpected_keyword(
            kind, strangers[0], choices, getattr(function, "__name__", "the function")
        )


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
