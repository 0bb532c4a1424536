"""Whose code something is, and how a message points at a user's line."""

import dis
import inspect
import linecache
import sys
import sysconfig
from types import FunctionType
from typing import Any, NamedTuple

from bandit_envs.errors import InputError

_OUR_PACKAGES = {"bandit_envs", "bandit_agents"}
_LIBRARIES = {"numba", "numpy", "scipy", "llvmlite", "gymnasium"}


class Place(NamedTuple):
    """A line of source code."""

    file: str
    line: int


def is_our_module(name: str) -> bool:
    """Whether the module of this name belongs to this project."""
    return name.partition(".")[0] in _OUR_PACKAGES


def is_library_module(name: str) -> bool:
    """Whether the module of this name belongs to Python or to a library that we build on."""
    package = name.partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in _LIBRARIES
    # A user's file may have the name of a standard module, such as trace.py.
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return not file.endswith(".py") or file.startswith(sysconfig.get_path("stdlib"))


def module_of(thing: FunctionType | type) -> str:
    """The name of the module in which a function or class was written."""
    if isinstance(thing, type):
        return thing.__module__
    return thing.__globals__.get("__name__") or ""


def is_users(thing: FunctionType | type) -> bool:
    """Whether a function or class comes from outside this project."""
    return not is_our_module(module_of(thing))


def place_of_function(function: FunctionType) -> Place:
    """The first line of a function."""
    return Place(function.__code__.co_filename, function.__code__.co_firstlineno)


def place_of_class(cls: type) -> Place | None:
    """The first line of a class or, if its source cannot be read, of its first method."""
    try:
        return Place(inspect.getfile(cls), inspect.getsourcelines(cls)[1])
    except OSError, TypeError:
        return next(map(place_of_function, _users_methods(cls)), None)


def place_of_attribute(cls: type, name: str) -> Place | None:
    """The line where a user's class first assigns an attribute, or else the class's own."""
    for method in _users_methods(cls):
        for step in dis.get_instructions(method):
            if (step.opname, step.argval) == ("STORE_ATTR", name) and step.positions:
                return Place(method.__code__.co_filename, step.positions.lineno or 0)
    return place_of_class(cls)


def place_of_assignment() -> Place | None:
    """The line whose assignment to a kernel is under way, if it is outside this project."""
    frame: Any = inspect.currentframe()
    while frame.f_code.co_name != "__setattr__":
        frame = frame.f_back
    while frame.f_code.co_name == "__setattr__":  # a subclass may have one too
        frame = frame.f_back
    if is_our_module(frame.f_globals.get("__name__") or ""):
        return None
    return Place(frame.f_code.co_filename, frame.f_lineno)


def message_at(place: Place | None, reason: str) -> str:
    """`reason`, followed by the file, number and text of a line."""
    if place is None:
        return reason
    text = linecache.getline(*place).strip()
    location = f'File "{place.file}", line {place.line}'
    return f"{reason} {location}: {text}" if text else f"{reason} {location}."


def refusal(place: Place | None, reason: str) -> InputError:
    """The error for a line of a user's code that cannot work."""
    return InputError(message_at(place, reason))


def _users_methods(cls: type) -> list[FunctionType]:
    members = [member for base in cls.__mro__ for member in vars(base).values()]
    methods = [member for member in members if inspect.isfunction(member) and is_users(member)]
    return sorted(methods, key=lambda method: method.__name__ != "__init__")
