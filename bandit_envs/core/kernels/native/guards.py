"""What is added to checked code: errors that name a user's line, and loops that can be stopped."""

from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import callconv, cgutils, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.cpu import CPUContext
from numba.core.lowering import Lower
from numba.np.arrayobj import make_array_flat_cls

from bandit_envs.core.kernels.interrupts import poll
from bandit_envs.core.kernels.names import collision, reserved_in
from bandit_envs.core.kernels.native.lowering import KernelType
from bandit_envs.core.kernels.native.python import emit_call
from bandit_envs.core.kernels.origins import Place, is_users, message_at
from bandit_envs.errors import InputError

_INT64 = llvm.IntType(64)

# Numba takes any status from 1 up as an exception. This one is an index error in our code, which
# the nearest user's function up the stack replaces with one that names its own line.
_UNPLACED_INDEX_ERROR = callconv.errcode_t(2)

# A function polls after this many turns of its loops. A turn that calls something counts as many,
# since it may take far longer.
_TURNS_BETWEEN_POLLS = 2**22
_TURNS_FOR_A_CALL = 2**8


class OutOfBoundsError(InputError, IndexError):
    """An index outside its array, in a user's compiled code or in ours on their behalf."""


class GuardedLower(Lower):
    """Lowers a function whose bounds are checked."""

    def init(self) -> None:
        """Swap in the calling convention that rewords index errors."""
        super().init()
        self.context.__class__ = _GuardedContext  # this function's own copy of the context
        self.context.guarded_lower = self

    def pre_lower(self) -> None:
        """Find the loops, and start the count of their turns."""
        super().pre_lower()
        loops = compute_cfg_from_blocks(self.func_ir.blocks).loops().values()
        self._turns = {self.blocks[loop.header]: self._turns_for(loop) for loop in loops}
        self._countdown = cgutils.alloca_once_value(self.builder, _INT64(_TURNS_BETWEEN_POLLS))

    def pre_block(self, block: Any) -> None:
        """Count a turn at the head of each loop."""
        super().pre_block(block)
        if block in self._turns:
            builder = self.builder
            left = builder.sub(builder.load(self._countdown), _INT64(self._turns[block]))
            builder.store(left, self._countdown)
            with cgutils.if_unlikely(builder, builder.icmp_signed("<", left, _INT64(0))):
                builder.store(_INT64(_TURNS_BETWEEN_POLLS), self._countdown)
                self._poll()

    def lower_inst(self, statement: Any) -> Any:
        """Lower one statement."""
        if isinstance(statement, ir.SetAttr) and is_users(self.func_ir.func_id.func):
            self._check_reserved(statement)
        return super().lower_inst(statement)

    def lower_getitem(self, result: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        """Read an item."""
        self._check_flat_index(value, index)
        return super().lower_getitem(result, expr, value, index, signature)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        """Write an item."""
        self._check_flat_index(target, index)
        return super().lower_setitem(target, index, value, signature)

    def _check_reserved(self, statement: ir.SetAttr) -> None:
        """Allow `self.steps = 0` at the start of an episode, which changes nothing, but not more."""
        kernel, name = self.typeof(statement.target.name), statement.attr
        if not isinstance(kernel, KernelType) or name not in reserved_in(kernel.layout.cls):
            return
        context, builder, kind = (
            self.context,
            self.builder,
            self.fndesc.calltypes[statement].args[1],
        )
        read = context.get_getattr(kernel, name)
        old = read(context, builder, kernel, self.loadvar(statement.target.name), name)
        new = self.loadvar(statement.value.name)
        new = context.cast(builder, new, self.typeof(statement.value.name), kind)
        compare = builder.fcmp_unordered if isinstance(kind, types.Float) else builder.icmp_signed
        with cgutils.if_unlikely(builder, compare("!=", old, new)):
            reason = collision(reserved_in(kernel.layout.cls)[name], name)
            message = message_at(Place(self.loc.filename, self.loc.line), reason)
            self.call_conv.return_user_exc(builder, InputError, (message,))

    def _check_flat_index(self, items: Any, index: Any) -> None:
        """Numba's own checks leave out `array.flat[index]`."""
        flat, context, builder = self.typeof(items.name), self.context, self.builder
        if isinstance(flat, types.NumpyFlatType):
            iterator = make_array_flat_cls(flat)(context, builder, value=self.loadvar(items.name))
            array = context.make_array(flat.array_type)(context, builder, value=iterator.array)
            place = self.loadvar(index.name)
            place = context.cast(builder, place, self.typeof(index.name), types.intp)
            cgutils.do_boundscheck(context, builder, place, array.nitems)

    def _turns_for(self, loop: Any) -> int:
        calls = (call for label in loop.body for call in self.blocks[label].find_exprs("call"))
        return _TURNS_FOR_A_CALL if any(map(self._may_loop, calls)) else 1

    def _may_loop(self, call: ir.Expr) -> bool:
        """Whether a call is given a kernel or an array, or goes to a helper."""
        callee = self.typeof(call.func.name)
        is_helper = hasattr(getattr(callee, "typing_key", None), "py_func")
        has_array = any(isinstance(self.typeof(arg.name), types.Array) for arg in call.args)
        return isinstance(callee, types.BoundFunction) or is_helper or has_array

    def _poll(self) -> None:
        emit_call(self.context, self.builder, poll)


class _GuardedContext(CPUContext):
    @property
    def call_conv(self) -> Any:
        return _PlacingConvention(self, self.guarded_lower)


class _PlacingConvention(callconv.CPUCallConv):
    """Numba's calling convention, with index errors that say where they happened.

    Numba also compiles routines of its own with this object, and keeps them for other callers.
    Those have other builders, and are left alone.
    """

    def __init__(self, context: Any, lower: GuardedLower) -> None:
        super().__init__(context)
        self._lower = lower
        self._function = lower.func_ir.func_id.func

    def return_user_exc(self, builder: Any, exc: Any, *args: Any, **kwargs: Any) -> None:
        is_raise_statement = kwargs.get("loc") is not None
        if builder is not self._lower.builder or exc is not IndexError or is_raise_statement:
            super().return_user_exc(builder, exc, *args, **kwargs)
        elif is_users(self._function):
            self._raise_here(builder, "An index is out of bounds.")
        else:
            name = f"{self._function.__module__}.{self._function.__code__.co_qualname}"
            message = (
                f"An index is out of bounds in {name}. Check what your subclass leaves for it."
            )
            self.set_static_user_exc(builder, OutOfBoundsError, (message,))
            builder.ret(_UNPLACED_INDEX_ERROR)

    def return_status_propagate(self, builder: Any, status: Any) -> None:
        if builder is self._lower.builder and is_users(self._function):
            with builder.if_then(builder.icmp_signed("==", status.code, _UNPLACED_INDEX_ERROR)):
                self._raise_here(builder, "An index goes out of bounds within this call.")
        super().return_status_propagate(builder, status)

    def _raise_here(self, builder: Any, reason: str) -> None:
        location = self._lower.loc
        message = message_at(Place(location.filename, location.line), reason)
        super().return_user_exc(builder, OutOfBoundsError, (message,))
