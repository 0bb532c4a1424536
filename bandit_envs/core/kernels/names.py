"""Keeps the attributes of users' subclasses from colliding with those of a base class."""

import dis
import functools
import inspect
import numbers
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from bandit_envs.core.kernels.origins import (
    Place,
    is_our_module,
    is_users,
    place_of_attribute,
    place_of_class,
    place_of_function,
    refusal,
)

C = TypeVar("C", bound=type)

#: The base classes, each with the names that only it may assign or define.
_RESERVED: dict[type, frozenset[str]] = {}


def reserve_names(*, leaving: str) -> Callable[[C], C]:
    """Reserve a base class's methods, and all that its `__init__` assigns, against users' code.

    Parameters
    ----------
    leaving : str
        The names, between spaces, that a subclass may assign or define all the same.

    Returns
    -------
    callable
        A decorator for the class.
    """

    def decorate(base: Any) -> Any:
        steps = dis.get_instructions(base.__init__)
        names = {step.argval for step in steps if step.opname == "STORE_ATTR"}
        names |= {name for name in vars(base) if not name.startswith("__")}
        _RESERVED[base] = frozenset(names - set(leaving.split()))
        base.__init__ = _keeping_earlier_values(base)
        return base

    return decorate


@functools.cache
def reserved_in(cls: type) -> dict[str, type]:
    """The names that are reserved in a class, each with the base class that reserves it."""
    return {name: base for base in cls.__mro__ for name in _RESERVED.get(base, ())}


def collision(base: type, name: str) -> str:
    """Why a name that `base` uses cannot be used again."""
    return f"{base.__name__} uses the name {name!r} itself. Give yours another name."


def check_definitions(cls: type) -> None:
    """Refuse a user's class that defines a method or class attribute with a reserved name."""
    for name, base in reserved_in(cls).items():
        owner = next((parent for parent in cls.__mro__ if name in vars(parent)), base)
        if is_users(owner) and hasattr(owner, name):
            member = vars(owner)[name]
            is_method = inspect.isfunction(member)
            place = place_of_function(member) if is_method else place_of_class(owner)
            raise refusal(place, collision(base, name))


def check_assignment(kernel: object, name: str, value: object) -> None:
    """Refuse a user's assignment that hides a method, or changes what a base class keeps."""
    cls = type(kernel)
    member = getattr(cls, name, None)
    if inspect.isfunction(member) and not callable(value):
        owner = next(parent for parent in cls.__mro__ if name in vars(parent))
    elif name in reserved_in(cls) and not _is_same(getattr(kernel, name, value), value):
        owner = reserved_in(cls)[name]
    else:
        return
    frame: Any = sys._getframe(1)
    while frame.f_code.co_name == "__setattr__":
        frame = frame.f_back
    if not is_our_module(frame.f_globals.get("__name__", "")):
        raise refusal(Place(frame.f_code.co_filename, frame.f_lineno), collision(owner, name))


def _keeping_earlier_values(base: Any) -> Callable[..., None]:
    """`base.__init__`, made not to overwrite what a subclass assigned before calling it."""
    initialise = base.__init__

    @functools.wraps(initialise)
    def initialise_and_keep(self: Any, *args: Any, **kwargs: Any) -> None:
        earlier = dict(vars(self))
        initialise(self, *args, **kwargs)
        for name, value in earlier.items():
            if name not in _RESERVED[base]:
                vars(self)[name] = value
            elif not _is_same(vars(self)[name], value):
                raise refusal(place_of_attribute(type(self), name), collision(base, name))

    return initialise_and_keep


def _is_same(old: Any, new: Any) -> bool:
    """Whether an assignment changes nothing, as `self.n_actions = env.action_space.n` does."""
    if isinstance(old, numbers.Integral) and isinstance(new, numbers.Integral):
        return old == new
    return old is new or (isinstance(old, float) and isinstance(new, float) and old == new)
