"""Calls from compiled code into Python."""

from collections.abc import Callable, Sequence
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bandit_envs.core.kernels import callbacks


def emit_call(
    context: Any, builder: Any, function: Callable[..., Any], whole_numbers: Sequence[Any] = ()
) -> Any:
    """Emit a call of a module's function, and give its result as a float. Its exceptions pass up."""
    python = context.get_python_api(builder)
    lock = python.gil_ensure()
    # Not `unserialize`, which runs Python code too, and so could itself be interrupted.
    module = python.import_module(context.insert_const_string(builder.module, function.__module__))
    arguments = [python.long_from_longlong(number) for number in whole_numbers]
    result = python.call_method(module, function.__name__, arguments)
    for reference in (module, *arguments):
        python.decref(reference)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        python.gil_release(lock)
        context.call_conv.return_exc(builder)
    number = python.float_as_double(result)
    python.decref(result)
    python.gil_release(lock)
    return number


@intrinsic
def call_back(typing_context: Any, handle: Any, first: Any, second: Any) -> Any:
    """The compiled form of `callbacks.call_back`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_call(context, builder, callbacks.call_back, arguments)

    return types.float64(types.int64, types.int64, types.int64), generate
