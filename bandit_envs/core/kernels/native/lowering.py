"""Teaches Numba that a kernel is a pointer to its fields."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from bandit_envs.core.kernels.fingerprint import class_fingerprint, fingerprint
from bandit_envs.core.kernels.layout import WORD, Array, Layout, Link

_INT64 = ir.IntType(64)
_LAYOUTS: dict[str, Layout] = {}
_TYPES: dict[Layout, "KernelType"] = {}


class KernelType(types.Type):
    """Holds only a name, so that the disk cache never pickles a user's class."""

    @property
    def layout(self) -> Layout:
        """The layout that the name stands for."""
        return _LAYOUTS[self.name]


register_model(KernelType)(models.OpaqueModel)


def current_type(layout: Layout) -> KernelType:
    """A kernel's type, whose name changes whenever its fields or any of its code do."""
    fields: list[tuple[str, ...]] = []
    for name, kind in layout.kinds:
        if isinstance(kind, Layout | Link):
            inner = kind.layout if isinstance(kind, Link) else kind
            fields.append((name, type(kind).__name__, current_type(inner).name))
        else:
            fields.append((name, repr(kind)))
    digest = fingerprint(class_fingerprint(layout.cls), repr(fields), layout.hidden)
    kernel = _TYPES[layout] = KernelType(f"{layout.cls.__name__}_{digest}")
    _LAYOUTS[kernel.name] = layout
    return kernel


def field_type(kind: Any) -> Any:
    """Numba's type for a field of a kernel whose `current_type` has been taken."""
    if isinstance(kind, Layout):
        return _TYPES[kind]
    if isinstance(kind, Link):
        return _TYPES[kind.layout]
    if isinstance(kind, Array):
        return types.Array(numba.from_dtype(kind.dtype), kind.ndim, "C", readonly=not kind.writable)
    return numba.from_dtype(np.dtype(kind))


@intrinsic
def nth(typing_context: Any, first: Any, index: Any) -> Any:
    """The compiled form of `kernels.nth`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stride = _load_fixed(builder, _at(builder, args[0], -WORD, _INT64))
        return builder.gep(args[0], [builder.mul(stride, args[1])])

    return first(first, types.int64), generate


@unbox(KernelType)
def _unbox_address(kind: KernelType, batch: Any, c: Any) -> NativeValue:
    address = c.builder.inttoptr(c.pyapi.number_as_ssize_t(batch), cgutils.voidptr_t)
    return NativeValue(address, is_error=c.pyapi.c_api_error())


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
        member = getattr(kernel.layout.cls, name)
        if callable(member):  # a static method, of which only the type matters
            return context.get_dummy_value()
        return context.get_constant_generic(builder, numba.typeof(member), member)
    offset, kind = kernel.layout.fields[name]
    field, result = builder.gep(base, [_INT64(offset)]), field_type(kind)
    if isinstance(kind, Layout):
        return field
    if isinstance(kind, Link):
        return builder.gep(field, [_load_fixed(builder, _at(builder, field, 0, _INT64))])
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
    return array._getvalue()  # noqa: SLF001  (Numba's documented way)


@lower_setattr_generic(KernelType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (kernel, kind), (base, value) = signature.args, args
    pointer = _at(builder, base, kernel.layout.fields[name][0], context.get_data_type(kind))
    context.pack_value(builder, kind, value, pointer)
