"""Where a kernel's attributes lie in memory."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.core.kernels.fingerprint import COMPILED_MEMBERS
from bandit_envs.core.kernels.kernel import Kernel, attributes_of
from bandit_envs.core.kernels.origins import is_users, place_of_attribute, refusal

WORD = 8


class Array(NamedTuple):
    """An array field. Its words are the distance from the field to the data, then the shape."""

    dtype: np.dtype
    ndim: int
    writable: bool


class Link(NamedTuple):
    """A second name for a kernel. Its word is the distance from the field to that kernel."""

    layout: "Layout"


class Layout:
    """The fields of one kind of kernel.

    Parameters
    ----------
    cls : type
        The kernel's class.
    kinds : tuple of (str, kind)
        What each field is: a NumPy scalar type, an `Array`, a `Link`, or an inner kernel's `Layout`.
    hidden : tuple of str
        The class's methods and numbers that an attribute which stays in Python hides.

    Attributes
    ----------
    fields : dict
        Each field's offset in bytes, and its kind.
    size : int
        The bytes that the fields take, without the arrays' data.
    """

    def __init__(
        self, cls: type, kinds: tuple[tuple[str, Any], ...], hidden: tuple[str, ...]
    ) -> None:
        self.cls, self.kinds, self.hidden = cls, kinds, hidden
        self.fields: dict[str, tuple[int, Any]] = {}
        self.size = 0
        for name, kind in kinds:
            self.fields[name] = self.size, kind
            if isinstance(kind, Layout):
                self.size += kind.size
            else:
                self.size += WORD * (1 + kind.ndim if isinstance(kind, Array) else 1)

    def classes(self) -> Iterator[type]:
        """The kernel's class, and those of all the kernels within it."""
        yield self.cls
        for _, kind in self.kinds:
            if isinstance(kind, Layout):
                yield from kind.classes()

    def __reduce__(self) -> tuple[Any, ...]:
        return _layout_for, (self.cls, self.kinds, self.hidden)


def layout_of(root: Kernel) -> Layout:
    """The layout of a kernel as it is now. Kernels that are alike get the same object."""
    # Ours share only kernels that never change, and a copy of those is quicker to reach.
    links_repeats = is_users(type(root))
    finished: dict[int, Layout] = {}

    def lay_out(kernel: Kernel, holders: tuple[Kernel, ...]) -> Layout:
        cls: type = type(kernel)
        kinds, hidden = [], []
        for name, value in attributes_of(kernel).items():
            kind: Any
            if not isinstance(value, Kernel):
                kind = kind_of(value)
            elif any(value is holder for holder in holders):
                raise refusal(
                    place_of_attribute(cls, name),
                    f"{name!r} names a kernel that holds this {cls.__name__}. "
                    "Pass it to the methods that need it instead.",
                )
            elif links_repeats and id(value) in finished:
                kind = Link(finished[id(value)])
            else:
                kind = finished[id(value)] = lay_out(value, (*holders, value))
            if kind is not None:
                kinds.append((name, kind))
            elif isinstance(getattr(cls, name, None), COMPILED_MEMBERS):
                hidden.append(name)
        return _layout_for(cls, tuple(kinds), tuple(hidden))

    return lay_out(root, (root,))


def kind_of(value: Any) -> Array | type | None:
    """The kind of field that a number or an array becomes. None for anything else."""
    if isinstance(value, np.ndarray):
        is_numeric = value.dtype.kind in "biuf" and value.ndim > 0
        return Array(value.dtype, value.ndim, value.flags.writeable) if is_numeric else None
    cls: type = type(value)
    kind = _number_kind(cls)
    return None if kind is np.int64 and not -(2**63) <= int(value) < 2**63 else kind


@functools.cache
def _number_kind(cls: type) -> type | None:
    if issubclass(cls, bool | np.bool_):
        return np.bool_
    if issubclass(cls, np.uint64):
        return np.uint64
    if issubclass(cls, int | np.integer):
        return np.int64
    return np.float64 if issubclass(cls, float | np.floating) else None


def assignment_fault(name: str, kind: Any, is_fraction: bool) -> str | None:
    """Why a compiled method cannot assign to a field of this kind, or None if it can."""
    if kind is None:
        return (
            f"Only a number that __init__ has assigned can be assigned here, and {name!r} is none."
        )
    if isinstance(kind, Array):
        return f"The array {name!r} cannot be replaced here. Assign to its items, or use fill."
    if not isinstance(kind, type):
        return f"The kernel {name!r} cannot be replaced here."
    if is_fraction and kind is not np.float64:
        return (
            f"A fraction does not fit {name!r}, which began as {np.dtype(kind)}. "
            "In __init__, write 0.0 for a fraction."
        )
    return None


@functools.cache
def _layout_for(cls: type, kinds: tuple[tuple[str, Any], ...], hidden: tuple[str, ...]) -> Layout:
    return Layout(cls, kinds, hidden)
