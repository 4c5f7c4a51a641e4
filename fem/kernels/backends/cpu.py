"""The CPU back ends, and the compiled entry points that the solvers call."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.registry import cpu_target

from ..features import STANDARD_FEATURES
from ..stages import hexahedra, patch
from . import scalar, simd, time_loops
from .binding import (
    COMPILE_OPTIONS,
    Backend,
    compile_inline,
    compile_with_explicit_fusion,
    get_kernel_cache_directory,
)


def compile_entry_point(function: Callable[..., Any], **options: Any) -> Any:
    """Compile `function` for calls from Python, with further numba `options`, and cache it on disk."""
    user_directory = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(get_kernel_cache_directory())
    try:
        return numba.njit(function, cache=True, **COMPILE_OPTIONS, **options)
    finally:
        numba.config.CACHE_DIR = user_directory


SCALAR = Backend("scalar", scalar.PRIMITIVES, compile_inline)
_HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[-1]
_ROW_SIMD = Backend(
    "row_simd", simd.PRIMITIVES if _HAS_AVX512 else simd.HALF_WIDTH_PRIMITIVES, compile_inline
)
SIMD = Backend(
    "simd",
    simd.PRIMITIVES | {"compute_row_forces": _ROW_SIMD.compile_function(hexahedra.compute_row_forces)},
    compile_inline,
)
# The roller stages are unreachable with these features, so they need not be compiled.
STANDARD_STAGES = STANDARD_FEATURES | dict.fromkeys(
    ("average_slices", "constrain_rollers"), lambda a, b, c: None
)
STANDARD_SIMD = Backend("standard_simd", simd.PRIMITIVES | STANDARD_STAGES, compile_with_explicit_fusion)

# With reassociation, LLVM vectorises the sum.
SCALAR.compile_function(
    patch.sum_cell_pressures, numba.njit(no_cpython_wrapper=True, fastmath=True, _nrt=False)
)
fill_defect_table = SCALAR.compile_function(patch.fill_defect_table, compile_entry_point)
decimate_tiles = SIMD.compile_function(simd.decimate_tiles, compile_entry_point)
advance_reduced = SIMD.compile_function(time_loops.advance_reduced, compile_entry_point)
advance_standard_reduced = STANDARD_SIMD.compile_function(time_loops.advance_reduced, compile_entry_point)
compute_block_forces = SIMD.compile_function(time_loops.compute_block_forces, compile_entry_point)
step_mesh = SIMD.compile_function(time_loops.step_mesh, compile_entry_point)
advance_solid = SIMD.compile_function(time_loops.advance_solid, compile_entry_point)
