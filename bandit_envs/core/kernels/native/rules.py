"""The rules for compiled code that Numba itself would let a function break in silence."""

import inspect
import random
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core import ir

from bandit_envs.core.kernels.layout import assignment_fault
from bandit_envs.core.kernels.native.faults import Fault
from bandit_envs.core.kernels.native.lowering import KernelType
from bandit_envs.core.kernels.origins import (
    Place,
    is_users,
    message_at,
    place_of_attribute,
    place_of_class,
    place_of_function,
)
from bandit_envs.errors import InputError

_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)
_WHOLE = (types.Integer, types.Boolean, types.IntEnumMember)
_RESULTS = {int: ("a whole number", _WHOLE), float: ("a number", (*_WHOLE, types.Float))}


def check_not_random(value: Any, location: Any) -> None:
    """Refuse a generator, or a function of one, that an episode's seed does not govern."""
    module = getattr(value, "__name__" if isinstance(value, ModuleType) else "__module__", "") or ""
    is_generator = isinstance(getattr(value, "__self__", value), _GENERATORS)
    if is_generator or module == "random" or module.startswith("numpy.random"):
        reason = (
            "These random numbers would escape the seed. Draw from self.stream in an agent, "
            "and from self.chance or self.luck in a problem."
        )
        raise Fault(reason, _place(location)).as_error()


def check_assignment(function: FunctionType, statement: ir.SetAttr, typemap: Any) -> None:
    """Refuse an assignment that would cut a fraction, or replace what is not a number."""
    kernel, given = typemap[statement.target.name], typemap[statement.value.name]
    if not isinstance(kernel, KernelType):
        return
    layout, name = kernel.layout, statement.attr
    kind = layout.fields.get(name, (0, None))[1]
    reason = assignment_fault(name, kind, isinstance(given, types.Float))
    if reason:
        users = is_users(function)
        place = _place(statement.loc) if users else place_of_attribute(layout.cls, name)
        raise Fault(reason, place).as_error()


def check_arguments(function: FunctionType, args: tuple[Any, ...], kws: dict[str, Any]) -> None:
    """Refuse a call with too few or too many arguments."""
    signature = inspect.signature(function)
    try:
        signature.bind(*args, **kws)
    except TypeError as error:
        listed, count = ", ".join(signature.parameters), len(args) + len(kws)
        reason = f"{function.__qualname__}({listed}) does not fit a call with {count} arguments: {error}."
        place = place_of_function(function) if is_users(function) else None
        raise Fault(reason, place).as_error() from None


def promised_result(cls: type, name: str) -> type | None:
    """`int` or `float`, if our own method of this name says that it returns one."""
    for base in cls.__mro__:
        method = vars(base).get(name)
        if inspect.isfunction(method) and not is_users(method):
            promised = method.__annotations__.get("return")
            return promised if promised in _RESULTS else None
    return None


def check_result(cls: type, method: FunctionType, promised: type, result: Any) -> None:
    """Refuse a method that does not return the kind of number that its callers rely on."""
    wanted, allowed = _RESULTS[promised]
    if is_users(method) and not isinstance(result, allowed):
        reason = f"{method.__qualname__} must return {wanted}, not {types.unliteral(result)}."
        raise Fault(reason, place_of_function(method)).as_error()
    if result == types.none:  # ours only raises NotImplementedError
        reason = f"{cls.__name__} needs a method {method.__name__}, which returns {wanted}."
        raise Fault(reason, place_of_class(cls)).as_error()


def raise_instead_of_returning_none(code: ir.FunctionIR, promised: type) -> None:
    """Make it an error to reach the end of a method without returning its number."""
    function = code.func_id.func
    reason = f"{function.__code__.co_qualname} ended without returning {_RESULTS[promised][0]}."
    for block in code.blocks.values():
        end = block.terminator
        if isinstance(end, ir.Return) and _is_none(code, end.value):
            message = message_at(_place(end.loc), reason)
            block.body[-1] = ir.StaticRaise(InputError, (message,), end.loc)


def _is_none(code: ir.FunctionIR, returned: ir.Var) -> bool:
    try:
        value = code.get_definition(code.get_definition(returned).value)  # through Numba's cast
    except KeyError:  # it is assigned in several places
        return False
    return isinstance(value, ir.Const) and value.value is None


def _place(location: Any) -> Place:
    return Place(location.filename, location.line)
