"""Compiles the functions that Python calls, and keeps the result in Numba's disk cache."""

import contextlib
import functools
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core import errors, event
from numba.core.compiler_lock import global_compiler_lock

from bandit_envs.core.kernels.fingerprint import Survey, fingerprint
from bandit_envs.core.kernels.layout import Layout
from bandit_envs.core.kernels.memory import Memory
from bandit_envs.core.kernels.native.faults import fault_in
from bandit_envs.core.kernels.native.functions import new_dispatcher
from bandit_envs.core.kernels.native.lowering import current_type
from bandit_envs.core.kernels.origins import is_users, place_of_class, refusal

_TOOLCHAIN = fingerprint(
    numba.__version__,
    np.__version__,
    numba.config.BOUNDSCHECK,
    binding.get_host_cpu_name(),
    *(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))),
)
#: By digest. Machine code is valid only while its dispatcher lives.
_DISPATCHERS: dict[str, Any] = {}


def argument_kind(example: object) -> Any:
    """A batch's layout, or Numba's type for anything else."""
    return example.layout if isinstance(example, Memory) else numba.typeof(example)


@global_compiler_lock
def machine_code(
    function: Any, kinds: list[Any], nogil: bool, survey: Survey
) -> Callable[..., Any]:
    """Compile a function, or load it from the cache.

    Parameters
    ----------
    function : function
    kinds : list
        The `argument_kind` of each argument.
    nogil : bool
        Whether other threads may run while it does.
    survey : Survey
        All that the function reaches with such arguments.

    Returns
    -------
    callable
    """
    signature = tuple(current_type(kind) if isinstance(kind, Layout) else kind for kind in kinds)
    digest = fingerprint(_TOOLCHAIN, survey.digest, repr(signature), nogil)
    if digest not in _DISPATCHERS:
        try:
            _DISPATCHERS[digest] = _compile(function, signature, digest, nogil)
        except errors.NumbaError as error:
            if not survey.has_users_code:
                raise
            reason, place = fault_in(error)
    if digest not in _DISPATCHERS:  # raised out here, so that Numba's error is not chained to it
        classes = [kind.cls for kind in kinds if isinstance(kind, Layout) and is_users(kind.cls)]
        raise refusal(place or next(map(place_of_class, classes), None), reason)
    return _DISPATCHERS[digest].overloads[signature].entry_point


def _compile(function: Any, signature: tuple[Any, ...], digest: str, nogil: bool) -> Any:
    # Each digest has its own cache files, so that edits never meet old code, and processes that
    # compile at the same time never write different code to one file.
    options = {"nogil": nogil, "boundscheck": is_users(function)}
    dispatcher = new_dispatcher(function, digest, **options)
    with contextlib.suppress(RuntimeError):  # no folder can be written
        dispatcher.enable_caching()
    with event.install_listener("numba:compile", _Notice()):
        try:
            dispatcher.compile(signature)
        except OSError, EOFError, pickle.UnpicklingError:  # a full disk or a damaged cache
            if not dispatcher.overloads:
                dispatcher = new_dispatcher(function, digest, **options)
                dispatcher.compile(signature)
    return dispatcher


class _Notice(event.Listener):
    def on_start(self, _: Any) -> None:
        _announce()

    def on_end(self, _: Any) -> None:
        pass


@functools.cache
def _announce() -> None:
    logging.getLogger("bandit_envs").warning("Compiling what this run uses; later runs reuse it.")
