"""Compiles each method and helper that kernels' code reaches, when it is first reached.

A function is *checked* if it is a user's, a method of a user's kernel, or called by checked code.
So one function of ours may be compiled twice: as it is for us, and with guards for a user.
"""

import inspect
from types import FunctionType, ModuleType
from typing import Any

import numba
from numba import types
from numba.core import ir, typed_passes, untyped_passes
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.dispatcher import Dispatcher
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from bandit_envs.core.kernels import callbacks, views
from bandit_envs.core.kernels.fingerprint import COMPILED_MEMBERS, fingerprint, survey_of
from bandit_envs.core.kernels.marks import IN_PYTHON, is_helper, options_of
from bandit_envs.core.kernels.native import lowering, python, rules
from bandit_envs.core.kernels.native.faults import Fault, blame
from bandit_envs.core.kernels.native.guards import GuardedLower
from bandit_envs.core.kernels.native.lowering import KernelType
from bandit_envs.core.kernels.native.parts import UNUSED_PASSES, PartLowering
from bandit_envs.core.kernels.origins import is_users

# `_nrt`, which is private to Numba, turns off reference counts, and with them allocation.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_TEMPLATES: dict[tuple[object, ...], type] = {}
_NOT_CONSTANT = object()


def new_dispatcher(function: FunctionType, digest: str, **options: Any) -> Any:
    """Numba's compiler for one version of a function.

    The digest goes into the name, so that no two versions share a symbol or a cache file.
    """
    twin = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    twin.__qualname__ = f"{function.__name__}_{digest}"
    options = _OPTIONS | options | options_of(function)
    options["fastmath"] = set(options.get("fastmath", ()))
    return numba.njit(twin, pipeline_class=_Pipeline, **options)


def _template(function: FunctionType, checked: bool) -> type:
    """How the function being compiled calls `function`, whose liberties with sums it inherits."""
    caller = ConfigStack().top()
    checked = checked or bool(caller.boundscheck) or is_users(function)
    fastmath = options_of(function).get("fastmath", tuple(sorted(caller.fastmath.flags)))
    version = survey_of(function).digest, checked, fastmath
    key = function, version
    if key not in _TEMPLATES:
        options = {"boundscheck": checked, "fastmath": fastmath, "forceinline": True}
        dispatcher = new_dispatcher(
            function, fingerprint(version), no_cpython_wrapper=True, **options
        )
        attributes = {"key": dispatcher, "function": staticmethod(function)}
        _TEMPLATES[key] = type(function.__name__, (_Call,), attributes)
    return _TEMPLATES[key]


class _Call(AbstractTemplate):
    """Types a call of a helper or, where Numba has set `this`, of a kernel's method."""

    this: KernelType | None = None

    def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        # Numba would compile the function again for each constant that it is called with.
        args = tuple(map(types.unliteral, args if self.this is None else (self.this, *args)))
        kws = {name: types.unliteral(kind) for name, kind in kws.items()}
        rules.check_arguments(self.function, args, kws)
        signature = types.Dispatcher(type(self).key).get_call_type(self.context, args, kws)
        if self.this is None:
            return signature
        cls = self.this.layout.cls
        if promised := rules.promised_result(cls, self.function.__name__):
            rules.check_result(cls, self.function, promised, signature.return_type)
        return signature.as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return types.Dispatcher(type(self).key).get_impl_key(signature)


class _Method(types.BoundFunction):
    def get_impl_key(self, signature: Any) -> Any:
        return types.Dispatcher(self.typing_key).get_impl_key(signature.as_function())


register_model(_Method)(models.OpaqueModel)  # a bound method is just its kernel


class _Helper:
    """Takes a helper's place among a function's globals."""

    def __init__(self, function: FunctionType) -> None:
        self._numba_type_ = types.Function(_template(function, checked=False))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = KernelType

    def generic_resolve(self, kernel: KernelType, name: str) -> Any:
        layout = kernel.layout
        if name in layout.fields:
            return lowering.field_type(layout.fields[name][1])
        member = getattr(layout.cls, name, None)
        if name in layout.hidden or not isinstance(member, COMPILED_MEMBERS):
            raise Fault(
                f"Compiled code cannot use {layout.cls.__name__}'s {name!r}. It sees the numbers, "
                "arrays and kernels that __init__ assigns, and the class's methods and numbers."
            ).as_error()
        if not inspect.isfunction(member):
            return numba.typeof(member)
        template = _template(member, checked=any(map(is_users, layout.classes())))
        if isinstance(inspect.getattr_static(layout.cls, name), staticmethod):
            return types.Function(template)
        return _Method(template, kernel)


class _Pass(FunctionPass):
    def __init__(self) -> None:  # Numba declares it abstract
        FunctionPass.__init__(self)


@register_pass(mutates_CFG=False, analysis_only=False)
class _LeavePython(_Pass):
    """Makes `IN_PYTHON` false, before Numba prunes the branches that constants decide."""

    _name = "bandit_envs_leave_python"

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if isinstance(assignment.value, ir.Global) and assignment.value.value is IN_PYTHON:
                    assignment.value.value = False
        return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Prepare(_Pass):
    """Before types are known: points the names of helpers at their compiled forms."""

    _name = "bandit_envs_prepare"

    def run_pass(self, state: Any) -> bool:
        code, function = state.func_ir, state.func_id.func
        for block in code.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value = _constant(code, assignment.value)
                rules.check_not_random(value, assignment.loc)
                if (form := _compiled_form(value)) is not None:
                    assignment.value = ir.Global(value.__name__, form, assignment.loc)
        if is_users(function) and state.args and isinstance(state.args[0], KernelType):
            cls = state.args[0].layout.cls
            is_method = (
                getattr(getattr(cls, function.__name__, None), "__code__", None)
                is function.__code__
            )
            if is_method and (promised := rules.promised_result(cls, function.__name__)):
                rules.raise_instead_of_returning_none(code, promised)
        return True


def _constant(code: ir.FunctionIR, expression: Any) -> Any:
    """The value of a global, of a closure's variable, or of `module.name`."""
    if isinstance(expression, ir.Global | ir.FreeVar):
        return expression.value
    if isinstance(expression, ir.Expr) and expression.op == "getattr":
        try:
            owner = _constant(code, code.get_definition(expression.value))
        except KeyError:  # a variable that is assigned in several places
            return _NOT_CONSTANT
        if isinstance(owner, ModuleType):
            return getattr(owner, expression.attr, _NOT_CONSTANT)
    return _NOT_CONSTANT


def _compiled_form(value: Any) -> Any:
    if value is views.nth:
        return lowering.nth
    if value is callbacks.call_back:
        return python.call_back
    if isinstance(value, Dispatcher):  # a user's own `numba.njit`, which needs the guards too
        return _Helper(value.py_func)
    return _Helper(value) if is_helper(value) else None


@register_pass(mutates_CFG=False, analysis_only=True)
class _CheckAssignments(_Pass):
    _name = "bandit_envs_check_assignments"

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.find_insts(ir.SetAttr):
                rules.check_assignment(state.func_id.func, statement, state.typemap)
        return False


@register_pass(mutates_CFG=True, analysis_only=False)
class _GuardedLowering(typed_passes.NativeLowering):
    _name = "bandit_envs_guarded_lowering"
    lowering_class = GuardedLower


class _Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_LeavePython, untyped_passes.IRProcessing)
        pipeline.add_pass_after(_Prepare, untyped_passes.InlineInlinables)
        pipeline.add_pass_after(_CheckAssignments, typed_passes.NopythonTypeInference)
        lower, unused = typed_passes.NativeLowering, ()
        if self.state.flags.boundscheck:
            lower = _GuardedLowering
        elif self.state.flags.no_cpython_wrapper:
            lower, unused = PartLowering, UNUSED_PASSES
        pipeline.passes = [
            (lower if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if step not in unused
        ]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: FunctionType) -> Any:
        try:
            return super().compile_extra(function)
        except Exception as error:
            if not is_users(function):
                raise
            raise blame(error, function).as_error() from None
