"""Where a kernel's attributes lie in memory."""

import functools
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.core.kernels.fingerprint import class_fingerprint, fingerprint

WORD = 8


class Kernel:
    """Base of the classes whose methods compile.

    Attributes that are `bool`, `int`, `float`, numeric arrays or kernels become fields, with the
    type they have after `__init__`. All others stay in Python. Compiled methods cannot allocate
    or return arrays, take keyword arguments or call `super()`.
    """


def shared(values: Any, dtype: Any = None) -> np.ndarray:
    """A read-only copy of `values`, which a batch stores once for all its kernels."""
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


class Array(NamedTuple):
    """An array field. Its words are the distance from the field to the data, then the shape."""

    dtype: np.dtype
    ndim: int
    writable: bool


class Layout:
    """The fields of one kind of kernel. Its name changes whenever its fields or code do."""

    def __init__(self, cls: type, kinds: tuple[tuple[str, Any], ...]) -> None:
        self.cls, self.kinds = cls, kinds
        self.fields: dict[str, tuple[int, Any]] = {}
        self.size = 0
        for name, kind in kinds:
            self.fields[name] = self.size, kind
            if isinstance(kind, Layout):
                self.size += kind.size
            else:
                self.size += WORD * (1 + kind.ndim if isinstance(kind, Array) else 1)
        self.name = f"{cls.__name__}_{fingerprint(class_fingerprint(cls), repr(kinds))}"
        LAYOUTS[self.name] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return layout_for, (self.cls, self.kinds)

    def __repr__(self) -> str:
        return self.name


LAYOUTS: dict[str, Layout] = {}


@functools.cache
def layout_for(cls: type, kinds: tuple[tuple[str, Any], ...]) -> Layout:
    return Layout(cls, kinds)


def layout_of(kernel: Kernel) -> Layout:
    kinds = ((name, _kind_of(value)) for name, value in vars(kernel).items())
    cls: type = type(kernel)
    return layout_for(cls, tuple(field for field in kinds if field[1] is not None))


def _kind_of(value: object) -> Layout | Array | type | None:
    if isinstance(value, bool | np.bool_):
        return np.bool_
    if isinstance(value, np.uint64):
        return np.uint64
    if isinstance(value, int | np.integer):
        return np.int64 if -(2**63) <= value < 2**63 else None
    if isinstance(value, float | np.floating):
        return np.float64
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim:
        return Array(value.dtype, value.ndim, value.flags.writeable)
    return layout_of(value) if isinstance(value, Kernel) else None
