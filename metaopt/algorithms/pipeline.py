"""Where numba does more than the package needs, and a first call waits for it.

numba optimises every function together with all that it calls, and makes machine code for it, so a
kernel seven calls deep would go through LLVM seven times. Here only entry points do.

All of this overrides private parts of numba, so check it when that changes.
"""

import operator
from typing import Any

import llvmlite.binding as llvm
from numba.core import caching, codegen, compiler, compiler_machinery, config, ir_utils
from numba.core.runtime import rtsys
from numba.core.untyped_passes import ReconstructSSA

_MOST_BLOCKS_INLINED = 40  # One huge function takes LLVM longer than its parts.


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout


class _KernelLibrary(_Library):
    """One kernel's code. It is joined to that of its callees only when an entry point asks."""

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self._callees: list[Any] = []  # indirect ones too; the linker needs each after its callers

    def add_linking_library(self, library: Any) -> None:
        library._ensure_finalized()
        added = [library, *getattr(library, "_callees", [])]
        self._callees = [callee for callee in self._callees if callee not in added] + added

    def _verify_declare_only_symbols(self) -> None:
        """The callees are still missing."""

    def _optimize_final_module(self) -> None:
        # Most of the code only repacks arguments. That is removed here, once for all callers.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.run(self._final_module, self._codegen._pass_builder())
        self._finalized = True
        self._own_code = super()._get_module_for_linking()  # a copy
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # which gets no machine code

    def _get_module_for_linking(self) -> Any:
        module = self._own_code.clone()
        for callee in self._callees:
            is_kernel = isinstance(callee, _KernelLibrary)
            code = callee._own_code if is_kernel else callee._get_module_for_linking()
            module.link_in(code, preserve=True)
        return module


class _EntryLibrary(_Library):
    def _optimize_final_module(self) -> None:
        self._drop_unused_arguments()
        tuning = llvm.create_pipeline_tuning_options(speed_level=config.OPT)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = False  # It takes a quarter of the time; methods gain nothing.
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)

    def _drop_unused_arguments(self) -> None:
        """A state is passed as hundreds of numbers, of which a kernel needs few."""
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                # Its arguments may then change. Were it only "internal", it would keep its symbol,
                # and callers of the unchanged function would be sent to it.
                function.linkage = "private"
                if len(list(function.blocks)) > _MOST_BLOCKS_INLINED:
                    function.add_function_attribute("noinline")
        passes = llvm.create_new_module_pass_manager()
        passes.add_dead_arg_elimination_pass()
        passes.run(self._final_module, self._codegen._pass_builder())


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _SquaresAsProducts(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """numba makes a loop of `x**2`. Unless unrolled, it keeps an outer loop from vectorising."""

    _name = "metaopt_squares_as_products"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for term in block.find_exprs("binop"):
                right = ir_utils.guard(ir_utils.find_const, state.func_ir, term.rhs)
                if term.fn is operator.pow and type(right) is int and right == 2:
                    term.fn, term.rhs = operator.mul, term.lhs
        return True


class LinkOnly(compiler.Compiler):  # type: ignore[misc]
    """A pipeline for functions that only ever run inside another compiled function."""

    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), name)
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_SquaresAsProducts, ReconstructSSA)
        passes.finalize()
        return [passes]


class OptimizeOnce(compiler.Compiler):  # type: ignore[misc]
    """A pipeline without the two further rounds of optimisation that prune reference counts."""

    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), name)
        self.state.library.enable_object_caching()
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
