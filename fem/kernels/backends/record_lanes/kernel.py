"""The compiled entry point. numba compiles it again for each number of elements, which is part of its types."""

from pathlib import Path

import numpy as np

from ...stages import surfaces
from .. import scalar, simd
from ..binding import Backend, compile_with_explicit_fusion, get_kernel_cache_directory
from ..cpu import STANDARD_STAGES, compile_entry_point
from . import time_loop
from .layout import Batch

_FEATURES = STANDARD_STAGES | dict.fromkeys(
    ("count_elements", "count_element_lanes"), lambda system: len(system.elements.cos)
)
# The elements of one record are not consecutive in memory, so a vector cannot hold them.
_ONE_LANE = Backend("one_record_lane", scalar.PRIMITIVES | _FEATURES, compile_with_explicit_fusion)
_RECORD_LANES = Backend(
    "record_lanes",
    simd.HALF_WIDTH_PRIMITIVES
    | _FEATURES
    | {"update_waviness": _ONE_LANE.compile_function(surfaces.update_waviness)},
    compile_with_explicit_fusion,
)
_advance_batch = _RECORD_LANES.compile_function(time_loop.advance_batch, compile_entry_point)


def advance_batch(batch: Batch, shaft_angles: np.ndarray, output: np.ndarray) -> None:
    """Run `time_loop.advance_batch`, and record that it has been compiled."""
    _advance_batch(batch, shaft_angles, output)
    marker_path = _get_marker_path(batch.modes["element_shapes"].shape[2])
    if not marker_path.exists():
        marker_path.touch()


def is_compiled(element_count: int) -> bool:
    """Return whether the cache has the kernel for batches of bearings with `element_count` balls."""
    return _get_marker_path(element_count).exists()


def _get_marker_path(element_count: int) -> Path:
    return get_kernel_cache_directory() / f"record_lanes_{element_count}.compiled"
