"""Settings and options: from the `key=value` that is typed, and back to plain values."""

import ast
import inspect
import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.errors import InputError

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_value(text: str) -> Any:
    """A number, a fraction, true or false, or a list with or without brackets; else the text."""
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"\d+/0*[1-9]\d*", text):
        return float(Fraction(text))
    try:
        return _as_lists(ast.literal_eval(text))
    except ValueError, SyntaxError, TypeError:
        pass
    if len(parts := split_commas(text)) > 1:
        return [parse_value(part) for part in parts]
    if text.startswith("[") and text.endswith("]"):
        return [parse_value(part) for part in split_commas(text[1:-1])]
    return text


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Values by name, from texts such as `n_arms=5`."""
    values = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or not key.isidentifier():
            raise InputError(f"Write settings and options as key=value, not {assignment!r}.")
        if key in values:
            raise InputError(f"{key} is set twice.")
        values[key] = parse_value(value)
    return values


def parse_options(text: str) -> dict[str, Any]:
    """Options such as "thresholds=21,50,seed=3": a part with no key continues the last value."""
    assignments: list[str] = []
    for part in split_commas(text):
        if assignments and not re.match(r"\s*[\w-]+\s*=", part):
            assignments[-1] += f",{part}"
        else:
            assignments.append(part)
    return parse_assignments(assignments)


def split_commas(text: str) -> list[str]:
    """Split at the commas that are outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part for part in parts if part.strip()]


def _as_lists(value: Any) -> Any:
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, dict):
        return {key: _as_lists(item) for key, item in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, tuple | list | range) else value


def plain_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """An env's settings as JSON can carry them; they make the same env again."""
    from bandit_envs.core.priors import as_distribution, spelling

    plain = {}
    for key, value in settings.items():
        if key == "prior" and not isinstance(value, str | None):
            value = spelling(as_distribution(value))
        elif callable(value):
            value = f"{value.__module__}:{getattr(value, '__qualname__', type(value).__name__)}"
        if hasattr(value, "columns") and sorted(map(str, value.index)) == sorted(
            map(str, value.columns)
        ):
            value = value.rename(columns=str)[list(map(str, value.index))]
        plain[key] = _as_lists(value)
    return plain


def make_with_options(
    factory: Callable[..., Any],
    name: str,
    env: Any,
    options: dict[str, Any],
    seed: int | None = None,
) -> Any:
    """Call an agent's class or factory. It gets the env and the seed if it asks for them."""
    parameters = inspect.signature(factory).parameters
    checks.keywords(f"option of {name}", factory, options)
    if seed is not None and "seed" in parameters:
        options = {"seed": seed} | options
    required = [
        parameter.name
        for parameter in parameters.values()
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and parameter.name not in options
    ]
    # The env goes to a parameter of that name, or else to a first one that has no value yet.
    first = next(iter(parameters), None)
    takes_env = first if first in required else None
    if "env" in parameters:
        takes_env = "env"
    missing = [option for option in required if option != takes_env]
    if missing:
        option = missing[0]
        raise InputError(f"The agent {name} needs the option {option}, as in {name}:{option}=...")
    if takes_env is None:
        return factory(**options)
    return factory(env, **options) if takes_env == first else factory(**options | {"env": env})


def options_of(made: object) -> dict[str, Any]:
    """The arguments of an object's constructor that it keeps, as plain values, under their names."""
    options = {}
    for name in inspect.signature(type(made).__init__).parameters:
        value = getattr(made, name, None)
        if isinstance(value, np.generic | tuple):
            value = _as_lists(value)
        if name not in ("env", "seed") and _is_plain(value):
            options[name] = value
    return options


def _is_plain(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) <= 1000 and all(isinstance(item, int | float | str) for item in value)
    return isinstance(value, int | float | str)
