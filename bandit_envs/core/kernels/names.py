"""Keeps the attributes of users' subclasses from colliding with those of a base class."""

import dis
import functools
import inspect
import numbers
from collections.abc import Callable
from typing import Any

from bandit_envs.core.kernels.origins import (
    is_users,
    place_of_assignment,
    place_of_attribute,
    place_of_class,
    place_of_function,
    refusal,
)

#: The base classes, each with the names that only it may assign or define.
_RESERVED: dict[type, frozenset[str]] = {}


def reserve_names[C: type](*, leaving: str) -> Callable[[C], C]:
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
    """Refuse a user's class that defines a method or class attribute that its base needs."""
    for owner in filter(is_users, cls.__mro__[:-1]):
        for name, member in vars(owner).items():
            base = reserved_in(cls).get(name) or _base_with_other_setting(cls, name, member)
            if base is not None and hasattr(owner, name):
                is_method = inspect.isfunction(member)
                place = place_of_function(member) if is_method else place_of_class(owner)
                raise refusal(place, collision(base, name))


def check_assignment(kernel: object, name: str, value: object) -> None:
    """Refuse an assignment from outside this project that would break the kernel or do nothing."""
    place = place_of_assignment()
    if place is not None and (reason := _objection(kernel, name, value)):
        raise refusal(place, reason)


def _objection(kernel: object, name: str, value: object) -> str | None:
    cls: type = type(kernel)
    if inspect.isfunction(getattr(cls, name, None)) and not callable(value):
        return collision(next(base for base in cls.__mro__ if name in vars(base)), name)
    if base := _base_with_other_setting(cls, name, value):
        return collision(base, name)
    if name in reserved_in(cls) and not _is_same(getattr(kernel, name, value), value):
        return collision(reserved_in(cls)[name], name)
    if name in _fixed_options(cls):
        return f"{cls.__name__}'s {name} is fixed once it is made. Make a new one with {name}=."
    return None


def _base_with_other_setting(cls: type, name: str, value: object) -> type | None:
    """The base class, if any, that keeps a tuple or a string under a name that `value` misuses."""
    for base in cls.__mro__:
        default = vars(base).get(name) if base in _RESERVED and not name.startswith("__") else None
        if isinstance(default, tuple | str) and not isinstance(
            value, tuple | list | str | property
        ):
            return base
    return None


@functools.cache
def _fixed_options(cls: type) -> frozenset[str]:
    """The arguments of one of our agents or problems, from which it has worked out much else."""
    if is_users(cls) or not reserved_in(cls):
        return frozenset()
    return frozenset(inspect.signature(cls).parameters)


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
