"""Digests of loaded code and all that it refers to.

Numba's cache notices edits to one file only. Naming compiled code by these digests makes any
edit to a function, a constant or a table that a kernel uses lead to a fresh compilation.
"""

import functools
import hashlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np

# Covered by their versions, which the compiler adds.
_LIBRARIES = {"numba", "numpy", "scipy", "llvmlite", "gymnasium", *sys.stdlib_module_names}


def fingerprint(*values: object) -> str:
    text = "\0".join(_describe(values, set()))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


@functools.cache
def class_fingerprint(cls: type) -> str:
    members = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
    return fingerprint(*(item for item in members.items() if not item[0].startswith("__")))


def _describe(value: object, seen: set[object]) -> Iterator[str]:
    if isinstance(value, str | bytes | int | float | np.generic | None):
        yield repr(value)
    elif isinstance(value, tuple):
        yield f"({len(value)}"
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, CodeType):
        yield from _describe((value.co_code, value.co_consts, value.co_names), seen)
    elif isinstance(value, FunctionType):
        yield from _describe_function(value, seen)
    elif callable(value) and hasattr(value, "__wrapped__"):  # Numba dispatchers and intrinsics
        yield from _describe(value.__wrapped__, seen)
    else:
        yield str(getattr(value, "__name__", type(value).__name__))


def _describe_function(function: FunctionType, seen: set[object]) -> Iterator[str]:
    yield function.__qualname__
    if function in seen or _is_library(function.__module__ or ""):
        return
    seen.add(function)
    code = function.__code__
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    options = repr(getattr(function, "jit_options", None))
    yield from _describe((code, function.__defaults__, cells, options), seen)
    names = list(_names(code))
    namespaces = [function.__globals__]
    for namespace in namespaces:  # grows, to follow `module.name`
        for value in [namespace[name] for name in names if name in namespace]:
            yield from _describe(value, seen)
            is_own_module = isinstance(value, ModuleType) and not _is_library(value.__name__)
            if is_own_module and all(vars(value) is not known for known in namespaces):
                namespaces.append(vars(value))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
