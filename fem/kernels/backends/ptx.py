"""Compilation of stages to PTX, NVIDIA's portable assembly language. It needs neither a GPU nor the extra.

numba lowers the same functions as for the CPU, and LLVM's NVPTX target generates the code. NVIDIA's own
numba target is not used: it reads the fields of structured arrays byte by byte, and cannot slice them.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from ....runtime import compute_digest, write_atomically
from . import warp
from .arguments import define_unpacking
from .binding import Backend, compile_inline, get_kernel_cache_directory

ENTRY_NAME = "run_kernel"
_TRIPLE = "nvptx64-nvidia-cuda"
_ARCHITECTURE = "sm_70"  # the oldest that is supported; the driver compiles PTX for the GPU that it has
_FEATURES = "+ptx70"

THREAD = Backend("thread", warp.THREAD_PRIMITIVES, compile_inline)
WARP = Backend("warp", warp.WARP_PRIMITIVES, compile_inline)

# Thread or warp `index` of `count` runs the function, with the arguments at `address` + `index` × `stride`.
_ENTRY_IR = """
declare i32 @"{function}"(ptr, ptr, i64, i64)
define ptx_kernel void @{entry}(i64 %address, i64 %stride, i64 %count) "nvvm.maxntid"="{block_size}" {{
  %result = alloca ptr
  %exception = alloca ptr
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul nuw nsw i32 %block, {indices_per_block}
  %offset = udiv i32 %thread, {lane_count}
  %narrow_index = add nuw nsw i32 %first, %offset
  %index = zext i32 %narrow_index to i64
  %is_inside = icmp ult i64 %index, %count
  br i1 %is_inside, label %run, label %exit
run:
  %distance = mul i64 %index, %stride
  %arguments = add i64 %address, %distance
  call i32 @"{function}"(ptr %result, ptr %exception, i64 %index, i64 %arguments)
  br label %exit
exit:
  ret void
}}
"""


@dataclass(frozen=True)
class Kernel:
    """A plain function `function(index, *arguments)` that a GPU runs for a range of indices at once.

    Attributes:
        function: It may call any physics function and stage, but may not allocate, or call the C library
            through `math.cos`, `math.exp` or a fractional power.
        backend: `THREAD`, where one thread runs each index; `WARP`, where a warp does, with `LANE_COUNT` 32;
            or a back end with further primitives.
        block_size: The number of threads in a thread block, a multiple of 32.
    """

    function: Callable[..., None]
    backend: Backend = THREAD
    block_size: int = 4 * warp.WARP_SIZE

    @property
    def indices_per_block(self) -> int:
        """The number of indices that a thread block runs."""
        return self.block_size // self.backend.primitives.get("LANE_COUNT", 1)


def get_ptx(kernel: Kernel, argument_types: Any) -> str:
    """Return the PTX of `kernel` for the numba tuple type `argument_types`, from the disk cache if possible."""
    source = Path(inspect.getfile(kernel.function)).read_text(encoding="utf-8")
    name = f"{kernel.function.__qualname__} {kernel.backend.name} {kernel.block_size} {argument_types}"
    path = get_kernel_cache_directory() / f"{compute_digest(source, name, numba.__version__)}.ptx"
    with global_compiler_lock:
        if not path.exists():
            ptx = compile_ptx(kernel, argument_types)
            with write_atomically(path, force=True) as temporary_path:
                temporary_path.write_text(ptx, encoding="utf-8")
    return path.read_text(encoding="utf-8")


def compile_ptx(kernel: Kernel, argument_types: Any) -> str:
    """Compile `kernel` for the numba tuple type `argument_types`, into PTX whose entry is `ENTRY_NAME`.

    Raises:
        NotImplementedError: The kernel calls a function that exists only on the host.
    """
    function = kernel.backend.compile_function(kernel.function)
    unpack_arguments = define_unpacking(
        argument_types,
        lambda builder, address: warp.emit_instruction(
            builder, "cast_global_address", cgutils.voidptr_t, address
        ),
    )

    @compile_inline
    def call_function(index: int, address: int) -> None:
        function(index, *unpack_arguments(address))

    signature = numba.int64, numba.int64
    call_function.compile(signature)
    entry_ir = _ENTRY_IR.format(
        function=call_function.overloads[signature].fndesc.mangled_name,
        entry=ENTRY_NAME,
        block_size=kernel.block_size,
        indices_per_block=kernel.indices_per_block,
        lane_count=kernel.block_size // kernel.indices_per_block,
    )
    machine = _create_target_machine()
    module = _link_modules(machine, entry_ir, warp.INSTRUCTIONS_IR, call_function.inspect_llvm(signature))
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    _check_declarations(module, kernel)
    return machine.emit_assembly(module)


def _create_target_machine() -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.set_option("ballpass", "-nvptx-prec-divf32=1")  # float32 division within 2 ulp, with no branch
    target = llvm.Target.from_triple(_TRIPLE)
    return target.create_target_machine(_ARCHITECTURE, _FEATURES, opt=3, codemodel="default")


def _link_modules(machine: Any, *sources: str) -> Any:
    """Return one module for the GPU, in which everything but the entry may be inlined and removed."""
    context = llvm.create_context()
    module, *others = modules = [llvm.parse_assembly(source, context) for source in sources]
    for each in modules:
        each.triple = _TRIPLE
        each.data_layout = str(machine.target_data)
    for other in others:
        module.link_in(other)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY_NAME:
            value.linkage = llvm.Linkage.internal
    return module


def _check_declarations(module: Any, kernel: Kernel) -> None:
    """LLVM would abort the process on a transcendental function."""
    transcendental = {"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "exp", "log", "log10", "pow"}
    for function in module.functions:
        prefix, _, remainder = function.name.partition(".")
        if function.is_declaration and (prefix != "llvm" or remainder.partition(".")[0] in transcendental):
            raise NotImplementedError(
                f"kernel {kernel.function.__name__} calls {function.name}, which exists only on the host"
            )
