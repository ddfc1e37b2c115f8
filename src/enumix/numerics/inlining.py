"""Compiling a function that exists only to be inlined.

Numba optimises every function that a kernel calls and makes machine code of it, and then does both again inside each
caller. Leaving that to the kernel alone halves the first run's compilation.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Part(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """The kernel's own optimisation covers it."""

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # takes the copy that callers get
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # for which LLVM emits nothing
        super()._finalize_specific()


class PartCompiler(Compiler):
    """A `pipeline_class` for `numba.njit`. What it compiles cannot be called from Python."""

    def __init__(self, typing_context: Any, target_context: Any, _library: None, *rest: Any) -> None:
        super().__init__(typing_context, target_context, _Part(target_context.codegen(), "part"), *rest)
