"""Decorators that tell the compiler how to treat a function. They leave it a plain function."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

_ANY_ORDER = ("contract", "nsz", "reassoc")  # LLVM's names for the liberties that SIMD needs

#: True to Python and false in compiled code, which leaves out what `if IN_PYTHON:` guards.
IN_PYTHON = object()


def helper[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call a plain function. Python can still call it too.

    Parameters
    ----------
    function : callable
        A function that keeps the rules for compiled methods.

    Returns
    -------
    callable
        The same function.
    """
    vars(function)["is_helper"] = True
    return function


def outlined[F: Callable[..., Any]](function: F) -> F:
    """Mark a long or rarely used function, which is better called than copied into its callers.

    Parameters
    ----------
    function : callable
        A kernel's method, or a helper.

    Returns
    -------
    callable
        The same function.
    """
    vars(function)["jit_options"] = {"forceinline": False}
    return function


def vectorised[F: Callable[..., Any]](function: F) -> F:
    """Mark a function whose sums and products may be reordered, so that its loops use SIMD.

    Parameters
    ----------
    function : callable
        A kernel's method, or a helper. What it calls may be reordered too.

    Returns
    -------
    callable
        The same function.
    """
    vars(function)["jit_options"] = {"forceinline": False, "fastmath": _ANY_ORDER}
    return function


def is_helper(value: object) -> bool:
    """Whether `value` is a function marked with `helper`."""
    return isinstance(value, FunctionType) and "is_helper" in vars(value)


def options_of(function: FunctionType) -> dict[str, Any]:
    """The options for Numba that `outlined` or `vectorised` gave a function."""
    return vars(function).get("jit_options", {})
