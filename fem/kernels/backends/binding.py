"""Specialisation of the undecorated physics and stages for one back end."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen
from numba.core import compiler as numba_compiler

from ....runtime import compute_digest, compute_source_digest, get_cache_directory

type Compiler = Callable[[FunctionType], Any]

# numba's own cache detects edits only in the entry point's file, and is written beside the source.
_CACHE_NAME = f"kernels/{compute_digest(compute_source_digest('fem/kernels'), sys.version)[:16]}"
COMPILE_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "nogil": True}
# By source function, compiler and the objects that it refers to. Back ends that bind these alike share the code.
_INLINE_FUNCTIONS: dict[tuple[Any, ...], Any] = {}


class _InlineLibrary(codegen.JITCodeLibrary):
    """LLVM code that is linked into its callers, and never executed by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _ExplicitFusionLibrary(_InlineLibrary):
    """Fuses each sum with the first product among its operands, and lets LLVM fuse nothing else.

    LLVM's own choice depends on the surrounding code, so two kernels would round the same expression differently.
    """

    def add_ir_module(self, module: Any) -> None:
        for function in list(module.functions):
            for block in function.blocks:
                for instruction in list(block.instructions):
                    if instruction.opname in ("fadd", "fsub", "fmul", "fdiv"):
                        instruction.flags.clear()
                    if instruction.opname in ("fadd", "fsub"):
                        _fuse_sum(block, instruction)
        super().add_ir_module(module)


def _fuse_sum(block: Any, instruction: Any) -> None:
    is_product = [getattr(operand, "opname", None) == "fmul" for operand in instruction.operands]
    if not any(is_product):
        return
    product, addend = instruction.operands if is_product[0] else reversed(instruction.operands)
    left, right = product.operands
    builder = ir.IRBuilder(block)
    builder.position_before(instruction)
    if instruction.opname == "fsub" and is_product[0]:
        addend = builder.fneg(addend)
    elif instruction.opname == "fsub":
        left = builder.fneg(left)
    fused = call_llvm("fmuladd", builder, left, right, addend)
    fused._name = instruction.name  # the IR is passed on as text, so this replaces every use
    block.instructions.remove(instruction)


def call_llvm(name: str, builder: Any, *values: Any) -> Any:
    """Emit a call of the LLVM intrinsic `name`, whose result and `values` are floats or vectors of one type."""
    kind = values[0].type
    suffix = (
        f"v{kind.count}{kind.element.intrinsic_name}"
        if isinstance(kind, ir.VectorType)
        else kind.intrinsic_name
    )
    function_type = ir.FunctionType(kind, [kind] * len(values))
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _link_library(library: _InlineLibrary, *_: Any) -> Any:
    """Return a new built-in function in place of an executable; numba finds the code of `library` by this key."""
    library.finalize()
    return object().__sizeof__


class _InlinePipeline(numba_compiler.Compiler):
    """Leaves optimisation and code generation to the entry point. numba would repeat both at each call depth."""

    library_class = _InlineLibrary

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.targetctx = state.targetctx.subtarget(get_executable=_link_library)
        return super().define_pipelines()


class _ExplicitFusionPipeline(_InlinePipeline):
    library_class = _ExplicitFusionLibrary


# Inline code cannot allocate; in return, it passes arrays with no reference counting.
_INLINE_OPTIONS = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
compile_inline = numba.njit(pipeline_class=_InlinePipeline, **_INLINE_OPTIONS, **COMPILE_OPTIONS)
# For back ends whose results must be equal in every bit.
compile_with_explicit_fusion = numba.njit(
    pipeline_class=_ExplicitFusionPipeline, **_INLINE_OPTIONS, **COMPILE_OPTIONS
)


def get_kernel_cache_directory() -> Path:
    """Return the directory for the compiled code of this version of the kernels."""
    return get_cache_directory(_CACHE_NAME)


class Backend:
    """Compiles a function, and every Python function that it calls by a global name, against its primitives.

    Args:
        name: Distinguishes the symbols and cache files of this back end.
        primitives: Replacements for global names, such as `select` or `LANE_COUNT`.
        compile_inline: Decorator that compiles a function for calls from other compiled functions.

    Attributes:
        compiled: The compiled version of each source function so far.
    """

    def __init__(self, name: str, primitives: Mapping[str, Any], compile_inline: Compiler) -> None:
        self.name = name
        self.primitives = primitives
        self.compile_inline = compile_inline
        self.compiled: dict[FunctionType, Any] = {}

    def compile_function(self, function: Any, compiler: Compiler | None = None) -> Any:
        """Return `function` compiled by `compiler`, or else inline. Later callers get this same version."""
        if function not in self.compiled:
            namespace = dict(function.__globals__)
            names = sorted(namespace.keys() & function.__code__.co_names)
            for name in names:
                value = self.primitives.get(name, namespace[name])
                namespace[name] = self.compile_function(value) if isinstance(value, FunctionType) else value
            copy = FunctionType(function.__code__, namespace)
            copy.__qualname__ = f"{function.__qualname__}_{self.name}"
            key = function, self.compile_inline, *(id(namespace[name]) for name in names)
            if not compiler and key not in _INLINE_FUNCTIONS:
                _INLINE_FUNCTIONS[key] = self.compile_inline(copy)
            self.compiled[function] = compiler(copy) if compiler else _INLINE_FUNCTIONS[key]
        return self.compiled[function]
