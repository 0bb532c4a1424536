"""The base class, whose attributes stay in step with the memory that compiled code works on."""

import weakref
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_envs.core.kernels import names


class Kernel:
    """Base of the classes whose methods compile.

    Attributes that are `bool`, `int`, `float`, numeric arrays or kernels become fields, with the
    type they have after `__init__`. All others stay in Python. Compiled methods cannot allocate
    or return arrays, or call `super()`.

    An assignment to a kernel also reaches every batch that was made from it.
    """

    # As slots, these stay out of `vars`, and so out of copies and pickles.
    __slots__ = ("__dict__", "__weakref__", "_followers_", "_home_")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        names.check_definitions(cls)

    def __getstate__(self) -> dict[str, Any]:
        return attributes_of(self)

    if not TYPE_CHECKING:  # or a type checker would allow any attribute

        def __setattr__(self, name: str, value: Any) -> None:
            names.check_assignment(self, name, value)
            followers = getattr(self, "_followers_", ())
            is_in_use = followers or home_of(self) is not None
            if is_in_use and not isinstance(getattr(type(self), name, None), property):
                for batch in list(followers):
                    batch.follow(self, name, value)
                home = home_of(self)  # following may have ended it
                if home is not None and home.write(name, value):
                    return
            super().__setattr__(name, value)


def shared(values: Any, dtype: Any = None) -> np.ndarray:
    """A read-only array, which a batch stores once for all its kernels.

    Parameters
    ----------
    values : array_like
        What to copy into it.
    dtype : data-type, optional
        The type of its items.

    Returns
    -------
    numpy.ndarray
    """
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


def attributes_of(kernel: Kernel) -> dict[str, Any]:
    """As `vars`, with the numbers that live in a batch's memory too."""
    home = home_of(kernel)
    if home is None:
        return dict(vars(kernel))
    attributes = vars(kernel) | {name: home.read(name) for name in home.numbers}
    # In their first order, so that the kernel's layout stays the same.
    return {name: attributes[name] for name in home.order if name in attributes} | attributes


def followers_of(kernel: Kernel) -> "weakref.WeakSet[Any]":
    """The batches whose `follow` is told of each assignment to a kernel."""
    if not hasattr(kernel, "_followers_"):
        object.__setattr__(kernel, "_followers_", weakref.WeakSet())
    return kernel._followers_  # type: ignore[attr-defined]


def home_of(kernel: Kernel) -> Any:
    """The `views.Numbers` where a kernel's numbers live, or None if they are ordinary attributes."""
    return getattr(kernel, "_home_", None)


def move_in(kernel: Kernel, home: Any) -> None:
    """From now on, read and write a kernel's numbers in `home`."""
    cls = type(kernel)
    for name in home.numbers:
        vars(kernel).pop(name, None)
        if not isinstance(vars(cls).get(name), _NumberAtHome):
            setattr(cls, name, _NumberAtHome(cls, name))
    object.__setattr__(kernel, "_home_", home)


def move_out(kernel: Kernel) -> None:
    """Make a kernel's numbers ordinary attributes again, with their present values."""
    attributes = attributes_of(kernel)
    vars(kernel).clear()
    vars(kernel).update(attributes)
    object.__setattr__(kernel, "_home_", None)


class _NumberAtHome:
    """Reads a number that has left its kernel's `vars`. In every other case it is invisible.

    A `__getattr__` would slow each call of a method, and lose to a class attribute of that name.
    """

    def __init__(self, owner: type, name: str) -> None:
        self.owner, self.name = owner, name
        self.replaced = [vars(owner)[name]] if name in vars(owner) else []

    def __get__(self, kernel: Kernel | None, cls: type) -> Any:
        home = None if kernel is None else home_of(kernel)
        if home is not None and self.name in home.numbers:
            return home.read(self.name)
        if self.replaced:
            return self.replaced[0]
        try:
            return getattr(super(self.owner, cls if kernel is None else kernel), self.name)
        except AttributeError:
            raise AttributeError(f"{cls.__name__!r} has no attribute {self.name!r}") from None
