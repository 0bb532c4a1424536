"""Copies of a kernel, packed into one buffer that compiled code works on."""

import copy
import functools
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from bandit_envs.core.kernels.layout import WORD, Array, Kernel, Layout, layout_of
from bandit_envs.errors import InputError

K = TypeVar("K", bound=Kernel)

LINE = 64
MAX_BYTES = 8 * 2**30


class Batch(Generic[K]):
    """`count` independent copies of `template`, which itself never changes.

    The buffer holds the distance between copies, then the copies, then the shared arrays. It has
    no addresses in it, so pickling its bytes keeps every copy's state.
    """

    def __init__(self, template: K, count: int = 1) -> None:
        self.template, self.count = template, count
        self.layout = layout_of(template)
        fields = list(_leaves(template, self.layout, "", 0))
        arrays = {path: value for path, _, kind, value in fields if isinstance(kind, Array)}
        own = {path: array for path, array in arrays.items() if array.flags.writeable}
        common = {path: array for path, array in arrays.items() if path not in own}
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
        for path, offset, kind, value in fields:
            if isinstance(kind, Array):
                stride = self._stride if kind.writable else 0
                self._places[path] = starts[path], kind.dtype, value.shape, stride
                words = self._view(LINE + offset, np.int64, (1 + kind.ndim,), self._stride)
                words[:] = starts[path] - LINE - offset, *value.shape
                if not kind.writable:
                    words[:, 0] -= np.arange(count) * self._stride
                self.field(path)[: count if kind.writable else 1] = value
            else:
                self._places[path] = LINE + offset, kind, (), self._stride
                if value:
                    self.field(path)[:] = value

    def field(self, path: str) -> np.ndarray:
        """A live view of one field, such as "cost" or "luck.counter", with a row for each copy."""
        return self._view(*self._places[path])

    def snapshot(self, index: int = 0) -> K:
        """One copy as a Python object. Its arrays are live views; its numbers are as of now."""
        return self._read(self.template, "", index)

    def bind(self, function: Callable[..., Any], *examples: object) -> Callable[..., Any]:
        """`function(first copy, ...)`, compiled for further arguments typed like `examples`."""
        from bandit_envs.core.kernels.compiler import compiled

        return functools.partial(compiled(function, self, *examples), self.address)

    def __index__(self) -> int:
        return self.address

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._allocate(len(state["_buffer"]))
        self._buffer[:] = state["_buffer"]

    def _allocate(self, size: int) -> None:
        memory = np.zeros(size + LINE, np.uint8)
        address = memory.ctypes.data
        skip = -address % LINE
        self._buffer = memory[skip : skip + size]
        self.address = address + skip + LINE

    def _view(self, start: int, dtype: Any, shape: tuple[int, ...], stride: int) -> np.ndarray:
        strides, step = [], np.dtype(dtype).itemsize
        for length in reversed(shape):
            strides.append(step)
            step *= length
        return np.ndarray(
            (self.count, *shape), dtype, self._buffer, start, (stride, *reversed(strides))
        )

    def _read(self, template: Any, prefix: str, index: int) -> Any:
        kernel = copy.copy(template)
        for name, value in vars(template).items():
            if isinstance(value, Kernel):
                vars(kernel)[name] = self._read(value, f"{prefix}{name}.", index)
            elif prefix + name in self._places:
                live = self.field(prefix + name)[index]
                vars(kernel)[name] = live.item() if type(value) in (bool, int, float) else live
        return kernel


def _leaves(
    kernel: Kernel, layout: Layout, prefix: str, start: int
) -> Iterator[tuple[str, int, Any, Any]]:
    for name, (offset, kind) in layout.fields.items():
        value = vars(kernel)[name]
        if isinstance(kind, Layout):
            yield from _leaves(value, kind, f"{prefix}{name}.", start + offset)
        else:
            yield prefix + name, start + offset, kind, value


def _place(arrays: dict[str, np.ndarray], end: int) -> tuple[dict[str, int], int]:
    starts = {}
    for path, array in arrays.items():
        starts[path] = _round_up(end, LINE if array.nbytes >= 4 * LINE else WORD)
        end = starts[path] + array.nbytes
    return starts, end


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
