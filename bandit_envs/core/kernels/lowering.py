"""Teaches Numba that a kernel is a pointer to its fields, with its class's methods."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, errors, rewrites
from numba.core.ir import SetAttr
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_jitable,
    register_model,
    unbox,
)

from bandit_envs.core.kernels.layout import LAYOUTS, WORD, Array, Layout

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

# `_nrt`, which is private to Numba, turns off reference counts, and with them allocation.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER = {**OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_INT64 = ir.IntType(64)


def helper(function: F) -> F:
    """Let kernels call a plain function. Python can still call it too."""
    return register_jitable(**_INNER | getattr(function, "jit_options", {}))(function)


def outlined(function: F) -> F:
    """Mark a long or rarely used method, which is better called than copied into its callers."""
    vars(function)["jit_options"] = {"forceinline": False}
    return function


def vectorised(function: F) -> F:
    """Mark a method whose sums and products may be reordered, so that its loops use SIMD."""
    vars(function)["jit_options"] = {"forceinline": False, "fastmath": _ANY_ORDER}
    return function


class _Flags(set[str]):
    def __repr__(self) -> str:  # the same in every process, for the fingerprint
        return repr(sorted(self))


_ANY_ORDER = _Flags({"reassoc", "contract", "nsz"})


class KernelType(types.Type):
    """Holds only the layout's name, so that the disk cache never pickles a user's class."""

    @property
    def layout(self) -> Layout:
        return LAYOUTS[self.name]


register_model(KernelType)(models.OpaqueModel)


@unbox(KernelType)
def _unbox_address(kind: KernelType, batch: Any, c: Any) -> NativeValue:
    address = c.builder.inttoptr(c.pyapi.number_as_ssize_t(batch), cgutils.voidptr_t)
    return NativeValue(address, is_error=c.pyapi.c_api_error())


class _Method(types.BoundFunction):
    def get_impl_key(self, signature: Any) -> Any:
        return types.Dispatcher(self.typing_key).get_impl_key(signature.as_function())


register_model(_Method)(models.OpaqueModel)  # a bound method is just its kernel


@functools.cache
def _method_template(function: Callable[..., Any]) -> type:
    dispatcher = numba.njit(function, **_INNER | getattr(function, "jit_options", {}))

    class Template(AbstractTemplate):
        key = dispatcher

        def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
            args = (self.this, *map(types.unliteral, args))
            return types.Dispatcher(dispatcher).get_call_type(self.context, args, kws).as_method()

    return Template


@infer_getattr
class _Attributes(AttributeTemplate):
    key = KernelType

    def generic_resolve(self, kernel: KernelType, name: str) -> Any:
        if name in kernel.layout.fields:
            return _numba_type(kernel.layout.fields[name][1])
        member = getattr(kernel.layout.cls, name, None)
        if inspect.isfunction(member):
            return _Method(_method_template(member), kernel)
        return numba.typeof(member) if isinstance(member, int | float) else None


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, Layout):
        return KernelType(kind.name)
    if isinstance(kind, Array):
        return types.Array(numba.from_dtype(kind.dtype), kind.ndim, "C", readonly=not kind.writable)
    return numba.from_dtype(np.dtype(kind))


def _at(builder: Any, base: Any, offset: Any, pointee: Any) -> Any:
    offset = _INT64(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(base, [offset]), pointee.as_pointer())


def _load_fixed(builder: Any, pointer: Any) -> Any:
    """Load a word that never changes, so LLVM may keep it in a register across stores."""
    word = builder.load(pointer)
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


@lower_getattr_generic(KernelType)
def _get(context: Any, builder: Any, kernel: KernelType, base: Any, name: str) -> Any:
    if name not in kernel.layout.fields:
        constant = getattr(kernel.layout.cls, name)
        return context.get_constant(numba.typeof(constant), constant)
    offset, kind = kernel.layout.fields[name]
    field, result = builder.gep(base, [_INT64(offset)]), _numba_type(kind)
    if isinstance(kind, Layout):
        return field
    if not isinstance(kind, Array):
        pointer = _at(builder, field, 0, context.get_data_type(result))
        return context.unpack_value(builder, result, pointer)
    words = (_at(builder, field, WORD * word, _INT64) for word in range(1 + kind.ndim))
    distance, *shape = (_load_fixed(builder, word) for word in words)
    strides = [_INT64(kind.dtype.itemsize)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(result)(context, builder)
    data = _at(builder, field, distance, context.get_data_type(result.dtype))
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


@lower_setattr_generic(KernelType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (kernel, kind), (base, value) = signature.args, args
    pointer = _at(builder, base, kernel.layout.fields[name][0], context.get_data_type(kind))
    context.pack_value(builder, kind, value, pointer)


@rewrites.register_rewrite("after-inference")
class _CheckAssignments(rewrites.Rewrite):
    """Numba would silently cut a fraction to fit a field that began as a whole number."""

    def match(self, function: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        for statement in block.find_insts(SetAttr):
            kernel, given = typemap[statement.target.name], typemap[statement.value.name]
            if isinstance(kernel, KernelType):
                kind = kernel.layout.fields.get(statement.attr, (0, None))[1]
                is_cut = isinstance(given, types.Float) and kind is not np.float64
                if is_cut or not isinstance(kind, type):
                    held = "a constant" if kind is None else _numba_type(kind)
                    message = f"Cannot assign {given} to {statement.attr!r}, which began as {held}"
                    raise errors.TypingError(message, loc=statement.loc)
        return False


if TYPE_CHECKING:

    def nth(first: T, index: int) -> T: ...

else:

    @intrinsic
    def nth(typing_context, first, index):
        """Copy number `index` of the batch whose first copy is `first`."""

        def generate(context, builder, signature, args):
            stride = _load_fixed(builder, _at(builder, args[0], -WORD, _INT64))
            return builder.gep(args[0], [builder.mul(stride, args[1])])

        return first(first, types.int64), generate
