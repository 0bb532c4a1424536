"""The ways from Python into kernels' code. Numba is loaded at the first of them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_envs.core.kernels.fingerprint import Survey
from bandit_envs.core.kernels.layout import Layout
from bandit_envs.core.kernels.memory import Memory
from bandit_envs.core.kernels.plain import run_as_python


def compiled(function: Callable[..., Any], *examples: Any, nogil: bool = False) -> Any:
    """A function as machine code, or as plain Python under ``NUMBA_DISABLE_JIT=1``.

    Parameters
    ----------
    function : callable
        A function of kernels, arrays and numbers, or a kernel's method.
    *examples
        Values of the types that the arguments will have. A batch stands for its first copy.
    nogil : bool, default False
        Whether other threads may run meanwhile.

    Returns
    -------
    callable
        To be quick to call, it does not check types: pass exactly what the examples were.

    Raises
    ------
    InputError
        If a user's code cannot be compiled. The message names the line.
    """
    if runs_as_python():
        return functools.partial(run_as_python, function)
    key = (function, nogil, *map(_type_key, examples))
    if key not in _ENTRIES:
        _ENTRIES[key] = _Entry(function, examples, nogil)
    return _ENTRIES[key].current()


def call(function: Callable[..., Any], *args: Any) -> Any:
    """Compile a function for these arguments, and run it.

    Parameters
    ----------
    function : callable
        As for `compiled`.
    *args
        Batches, arrays and numbers.

    Returns
    -------
    object
        What the function returns.
    """
    return compiled(function, *args)(*args)


@functools.cache
def runs_as_python() -> bool:
    """Whether Numba is switched off, as it is by ``NUMBA_DISABLE_JIT=1``."""
    import numba

    return bool(numba.config.DISABLE_JIT)


class _Entry:
    """One function's machine code for one kind of arguments, compiled again after any change."""

    def __init__(self, function: Any, examples: tuple[Any, ...], nogil: bool) -> None:
        from bandit_envs.core.kernels.native.compiler import argument_kind

        self._function, self._nogil = function, nogil
        self._kinds = [argument_kind(example) for example in examples]
        self._digest = ""
        self._refresh()

    def current(self) -> Callable[..., Any]:
        if not self._survey.is_current():
            self._refresh()
        return self._run_watched if self._survey.has_users_code else self._code

    def _run_watched(self, *args: Any) -> Any:
        """A user's constants may change between any two calls, as they do in a notebook."""
        if not self._survey.quick.still_hold():
            self._refresh()
        return self._code(*args)

    def _refresh(self) -> None:
        from bandit_envs.core.kernels.native.compiler import machine_code

        layouts = [kind for kind in self._kinds if isinstance(kind, Layout)]
        classes = dict.fromkeys(cls for layout in layouts for cls in layout.classes())
        survey = Survey(self._function, classes=classes)
        if survey.digest != self._digest:
            self._code = machine_code(self._function, self._kinds, self._nogil, survey)
        self._survey, self._digest = survey, survey.digest


_ENTRIES: dict[tuple[object, ...], _Entry] = {}


def _type_key(value: Any) -> object:
    if isinstance(value, Memory):
        return value.layout
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    return type(value)
