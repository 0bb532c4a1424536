"""Compiles functions of kernels, and keeps the result in Numba's disk cache."""

import contextlib
import functools
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from bandit_envs.core.kernels.batch import Batch
from bandit_envs.core.kernels.fingerprint import fingerprint
from bandit_envs.core.kernels.lowering import OPTIONS, KernelType

_TOOLCHAIN = fingerprint(
    numba.__version__,
    np.__version__,
    numba.config.BOUNDSCHECK,
    binding.get_host_cpu_name(),
    *(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))),
)
_ENTRY_POINTS: dict[tuple[object, ...], Callable[..., Any]] = {}


def compiled(function: Callable[..., Any], *examples: Any, nogil: bool = False) -> Any:
    """`function` as machine code for arguments typed like `examples`; a batch is its first copy.

    To be quick to call, the result does not check types: pass exactly what the examples were.
    """
    key = (function, nogil, *map(_type_key, examples))
    if key not in _ENTRY_POINTS:
        with global_compiler_lock:
            if key not in _ENTRY_POINTS:
                _ENTRY_POINTS[key] = _compile(function, tuple(map(_type_of, examples)), nogil)
    return _ENTRY_POINTS[key]


def call(function: Callable[..., Any], *args: Any) -> Any:
    """Run `function(*args)` as compiled code."""
    return compiled(function, *args)(*args)


def _type_key(value: Any) -> object:
    if isinstance(value, Batch):
        return value.layout
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    return type(value)


def _type_of(value: object) -> Any:
    return KernelType(value.layout.name) if isinstance(value, Batch) else numba.typeof(value)


def _compile(function: Any, signature: tuple[Any, ...], nogil: bool) -> Callable[..., Any]:
    # A name of its own gives each version its own cache files, so that edits never meet old
    # code, and processes that compile at the same time never write different code to one file.
    twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    digest = fingerprint(_TOOLCHAIN, function, repr(signature), nogil)
    twin.__qualname__ = f"{function.__name__}_{digest}"
    options = OPTIONS | getattr(function, "jit_options", {}) | {"nogil": nogil}
    dispatcher = numba.njit(twin, **options)
    with contextlib.suppress(RuntimeError):  # no folder can be written
        dispatcher.enable_caching()
    with event.install_listener("numba:compile", _Notice()):
        try:
            dispatcher.compile(signature)
        except (OSError, EOFError, pickle.UnpicklingError):  # a full disk or a damaged cache
            if not dispatcher.overloads:
                dispatcher = numba.njit([signature], **options)(twin)
    _DISPATCHERS.append(dispatcher)
    return dispatcher.overloads[signature].entry_point


_DISPATCHERS: list[Any] = []  # an entry point is valid only while its dispatcher lives


class _Notice(event.Listener):
    def on_start(self, _: Any) -> None:
        _announce()

    def on_end(self, _: Any) -> None:
        pass


@functools.cache
def _announce() -> None:
    logging.getLogger("bandit_envs").warning("Compiling what this run uses; later runs reuse it.")
