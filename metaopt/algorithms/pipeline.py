"""Two places where numba does more than the package needs, and a first call waits for it.

Both override private parts of numba, so check them when that changes.
"""

from typing import Any

from numba.core import caching, codegen, compiler
from numba.core.runtime import rtsys


class _LinkOnlyLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # It keeps a copy, with the bodies, for the callers.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class LinkOnly(compiler.Compiler):  # type: ignore[misc]
    """A pipeline for functions that only ever run inside another compiled function.

    numba optimises every function together with all that it calls, and makes machine code for it,
    so a kernel seven calls deep goes through LLVM seven times. This leaves both to the entry point.
    """

    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), name)
        return super().define_pipelines()


class LoadOnly(caching.FunctionCache):  # type: ignore[misc]
    """A cache that loads machine code without importing the compiler, and with it `scipy.linalg`.

    That takes half the time of a short process. Arithmetic on arrays needs none of it.
    """

    def __init__(self, function: Any, allocates: bool) -> None:
        super().__init__(function)
        self._allocates = allocates

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._allocates:
            rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
