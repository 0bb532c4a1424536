"""Keeps a method or helper as LLVM code, to be optimised once, within the function that Python calls.

Left to itself, Numba optimises every function and makes machine code of it, and then does both again
within each caller. For calls that nest eight deep, that is most of the time of a first run.
"""

from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import register_pass

#: For what our own kernels never use: `with`, closures, array expressions and literal types.
UNUSED_PASSES: Any = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)


class _Part(JITCodeLibrary):
    """Code that other libraries link in, and that never runs by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=True, analysis_only=False)
class PartLowering(typed_passes.NativeLowering):
    """For a function that only compiled code calls, and that has no use for Python's objects."""

    _name = "bandit_envs_part_lowering"

    def run_pass(self, state: Any) -> bool:
        state.library = _Part(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        # Callers look a function up by its entry point. Any built-in of its own can stand for that.
        key = object().__dir__
        state.targetctx.insert_user_function(key, state.cr.fndesc, [state.library])
        state.cr = state.cr._replace(cfunc=key)
        return True
