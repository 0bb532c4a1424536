"""Copies of a kernel, packed into one buffer."""

import itertools
import struct
from typing import Any, NamedTuple

import numpy as np

from bandit_envs.core.kernels.kernel import Kernel, attributes_of
from bandit_envs.core.kernels.layout import WORD, Array, Layout, Link, layout_of
from bandit_envs.core.kernels.origins import is_users, place_of_attribute, refusal
from bandit_envs.errors import InputError

LINE = 64
MAX_BYTES = 8 * 2**30
_FORMATS = {np.bool_: "?", np.int64: "q", np.uint64: "Q", np.float64: "d"}


class _Field(NamedTuple):
    path: str
    offset: int
    kind: Any
    value: Any
    holder: Kernel


class Memory:
    """`count` independent copies of `template`.

    The buffer holds the distance between copies, then the copies, then the shared arrays. It has
    no addresses in it, so pickling its bytes keeps every copy's state.

    Parameters
    ----------
    template : Kernel
        What each copy starts as.
    count : int
        The number of copies.

    Attributes
    ----------
    layout : Layout
        The template's fields, when it was copied.
    aliases : dict
        For the path of each second name of an array or a kernel, the path of its first.
    running : dict
        The copies that have run as plain Python, by their numbers.
    """

    def __init__(self, template: Any, count: int = 1) -> None:
        self.template, self.count = template, count
        self.layout = layout_of(template)
        self.running: dict[int, Kernel] = {}
        fields = _fields(template, self.layout, "", LINE)
        numbers = [field for field in fields if isinstance(field.kind, type)]
        others = [field for field in fields if not isinstance(field.kind, type)]
        self.aliases = _aliases(others)
        arrays = [f for f in others if isinstance(f.kind, Array) and f.path not in self.aliases]
        if is_users(type(template)):
            _refuse_overlaps(arrays)
        own = [field for field in arrays if field.kind.writable]
        common = [field for field in arrays if not field.kind.writable]
        starts, own_end = _place(own, LINE + self.layout.size)
        self._stride = _round_up(own_end - LINE, LINE) | LINE  # an odd number of cache lines
        common_starts, size = _place(common, LINE + count * self._stride)
        starts |= common_starts
        if size > MAX_BYTES:
            raise InputError(
                f"{count:,} copies of {type(template).__name__} need {size / 2**30:,.0f} GiB, "
                f"over the limit of {MAX_BYTES // 2**30} GiB. Use fewer envs or fewer arms."
            )
        self._allocate(size)
        self._view(LINE - WORD, np.int64, (), 0)[0] = self._stride
        self._places: dict[str, tuple[int, Any, tuple[int, ...], int]] = {}
        starts |= {field.path: field.offset for field in others if isinstance(field.kind, Layout)}
        self._fill_numbers(numbers)
        for field in others:
            self._point(field, starts[self.aliases.get(field.path, field.path)])

    def field(self, path: str) -> np.ndarray:
        """A live view of one number or array.

        Parameters
        ----------
        path : str
            Its name, such as "cost", or "luck.counter" within an inner kernel.

        Returns
        -------
        numpy.ndarray
            A row for each copy.
        """
        return self._view(*self._places[path])

    def paths(self) -> list[str]:
        """The path of every number and array."""
        return list(self._places)

    def __index__(self) -> int:
        return self._address

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"running": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._allocate(len(state["_buffer"]))
        self._buffer[:] = state["_buffer"]

    def _fill_numbers(self, numbers: list[_Field]) -> None:
        """Write the first copy's numbers, and copy its fields to all the others."""
        for path, offset, kind, value, _ in numbers:
            self._places[path] = offset, kind, (), self._stride
            struct.pack_into(_FORMATS[kind], self._buffer.data, offset, value)
        words = self._view(LINE, np.int64, (self.layout.size // WORD,), self._stride)
        words[1:] = words[0]

    def _point(self, field: _Field, start: int) -> None:
        """Point every copy's field at its array or kernel, which for the first lies at `start`."""
        path, offset, kind, value, _ = field
        if isinstance(kind, Array):
            stride = self._stride if kind.writable else 0
            self._places[path] = start, kind.dtype, value.shape, stride
            words = self._view(offset, np.int64, (1 + kind.ndim,), self._stride)
            words[:] = start - offset, *value.shape
            if kind.writable:
                self.field(path)[:] = value
            else:
                words[:, 0] -= np.arange(self.count, dtype=np.int64) * self._stride
                self.field(path)[0] = value
        elif isinstance(kind, Link):
            self._view(offset, np.int64, (), self._stride)[:] = start - offset

    def _allocate(self, size: int) -> None:
        memory = np.zeros(size + LINE, np.uint8)
        address = memory.ctypes.data
        skip = -address % LINE
        self._buffer = memory[skip : skip + size]
        self._address = address + skip + LINE

    def _view(self, start: int, dtype: Any, shape: tuple[int, ...], stride: int) -> np.ndarray:
        strides, step = [], np.dtype(dtype).itemsize
        for length in reversed(shape):
            strides.append(step)
            step *= length
        return np.ndarray(
            (self.count, *shape), dtype, self._buffer, start, (stride, *reversed(strides))
        )


class Address(int):
    """Where a memory's first copy lies, which compiled code reads quicker than the memory itself.

    It keeps that memory alive.
    """

    memory: Memory

    def __new__(cls, memory: Memory) -> "Address":
        address = super().__new__(cls, memory)
        address.memory = memory
        return address

    def __reduce__(self) -> tuple[Any, ...]:
        return Address, (self.memory,)


def _fields(kernel: Kernel, layout: Layout, prefix: str, start: int) -> list[_Field]:
    attributes, fields = attributes_of(kernel), []
    for name, (offset, kind) in layout.fields.items():
        fields.append(_Field(prefix + name, start + offset, kind, attributes[name], kernel))
        if isinstance(kind, Layout):
            fields += _fields(attributes[name], kind, f"{prefix}{name}.", start + offset)
    return fields


def _aliases(fields: list[_Field]) -> dict[str, str]:
    first_paths: dict[int, str] = {}
    aliases = {}
    for field in fields:
        first = first_paths.setdefault(id(field.value), field.path)
        if first != field.path and not isinstance(field.kind, Layout):  # which is a copy
            aliases[field.path] = first
    return aliases


def _refuse_overlaps(arrays: list[_Field]) -> None:
    """A view would come apart from its array, here and in any copy or pickle of the kernel."""
    for first, second in itertools.combinations(arrays, 2):
        can_change = first.kind.writable or second.kind.writable
        if can_change and np.shares_memory(first.value, second.value):
            view = second if second.value.base is not None else first
            raise refusal(
                place_of_attribute(type(view.holder), view.path.rpartition(".")[2]),
                f"{first.path!r} and {second.path!r} are views of one array. "
                "Keep the array alone and slice it in the methods, or keep a copy.",
            )


def _place(arrays: list[_Field], end: int) -> tuple[dict[str, int], int]:
    starts = {}
    for field in arrays:
        starts[field.path] = _round_up(end, LINE if field.value.nbytes >= 4 * LINE else WORD)
        end = starts[field.path] + field.value.nbytes
    return starts, end


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
