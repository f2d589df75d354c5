"""Compiles a function that another compiled function calls to LLVM IR only.

By default Numba gives every such function a Python wrapper, optimizes it and generates its machine
code. The caller uses none of that: it links the IR and optimizes it again. Omitting those steps
and merging signatures makes compilation about three times as fast.
"""

from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class CalleeDispatcher(CPUDispatcher):
    """A dispatcher that only compiled code can call."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        options = options | {"no_cpython_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=_CalleeCompiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Merge the signatures that differ only in literals or in the width of signed integers."""
        if self.targetoptions.get("forceinline"):  # inlining propagates the constants instead
            args = map(types.unliteral, args)
        args = [types.int64 if argument in types.signed_domain else argument for argument in args]
        return super().get_call_template(args, kws)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result


class _CalleeCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = _LinkOnlyLibrary(state.targetctx.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        # Callers look a function up by its entry point, so any unique key can replace it.
        state.targetctx.insert_user_function(result.library, result.fndesc, [result.library])
        return result._replace(entry_point=result.library)


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Skip the module passes."""

    def _finalize_final_module(self) -> None:
        """Skip code generation."""
        self._finalized = True
