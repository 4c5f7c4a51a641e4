"""The GPU kernels of the reduced and the solid solver. Each takes its thread's or warp's index first."""

from typing import NamedTuple

import numpy as np

from ..features import STANDARD_FEATURES
from ..stages.bearing import begin_block, compute_duration, step_bearing
from ..stages.coupling import (
    average_surface_lines,
    distribute_contact_forces,
    update_surface_displacement,
    write_sensor_output,
)
from ..stages.decimation import consume_columns
from ..stages.hexahedra import compute_swept_element_forces, integrate_swept_node
from ..stages.primitives import is_leader, synchronize_lanes
from ..stages.support import gather_base_force, integrate_base_mode, move_base_node
from ..state import OUTER, STEPS_PER_BLOCK, BearingData
from ..structures import VECTOR_WIDTH, Modes, Recording, SolidData
from . import shared_memory
from .binding import Backend, compile_inline
from .ptx import WARP, Kernel
from .shared_memory import copy_from_shared, copy_to_shared
from .time_loops import compute_damping_rate, run_reduced_blocks, write_element_loads
from .warp import WARP_SIZE


def advance_recording(
    _: int, data: BearingData, modes: Modes, recording: Recording, stop: np.ndarray
) -> None:
    """Run one record of the reduced solver up to block `stop[0]` or its end, and write its samples."""
    copies = copy_to_shared((data, modes))
    local_data, local_modes = copies
    progress = recording.progress[0]
    block = progress.block_count
    last_block = min(stop[0], len(recording.shaft_angles) - 1)
    while block < last_block:
        free_columns = recording.stream.shape[1] - WARP_SIZE - progress.column_count
        end = min(block + free_columns // STEPS_PER_BLOCK, last_block)
        shaft_angles = recording.shaft_angles[block : end + 1]
        cage_angles = recording.cage_angles[block:end]
        run_reduced_blocks(
            local_data, local_modes, shaft_angles, recording.stream, progress.column_count, cage_angles
        )
        consume_columns(recording, (end - block) * STEPS_PER_BLOCK)
        block = end
    synchronize_lanes()
    progress.block_count = block
    copy_from_shared(copies, (data, modes))


class Chunk(NamedTuple):
    """The arguments of `advance_solid`, and the index of the current block."""

    shaft_angles: np.ndarray
    output: np.ndarray
    cage_angles: np.ndarray
    block: np.ndarray  # one integer


def _begin_block(_: int, data: BearingData, chunk: Chunk) -> None:
    block = chunk.block[0]
    chunk.cage_angles[block] = data.system[0].cage.angle
    begin_block(data, chunk.shaft_angles[block], chunk.shaft_angles[block + 1])


def _average_line(line: int, solid: SolidData, raceway: int) -> None:
    average_surface_lines(solid.surfaces[raceway], solid.mesh.displacement, line)


def _update_footprint(element: int, data: BearingData, solid: SolidData, raceway: int) -> None:
    update_surface_displacement(data, raceway, solid.surfaces[raceway], element)


def _step_bearing(_: int, data: BearingData, step: int) -> None:
    step_bearing(data, step)


def _load_line(line: int, data: BearingData, solid: SolidData, raceway: int) -> None:
    contacts = data.raceways[raceway].contacts
    distribute_contact_forces(contacts, solid.surfaces[raceway], solid.mesh.external_force, line)


def _compute_element(element: int, solid: SolidData, tile_rows: np.ndarray) -> None:
    compute_swept_element_forces(solid.mesh, tile_rows[element // VECTOR_WIDTH], element)


def _integrate_node(node: int, data: BearingData, solid: SolidData, tile_rows: np.ndarray) -> None:
    system = data.system[0]
    time_step = np.float64(system.bearing_parameters.time_step)
    row = tile_rows[node // VECTOR_WIDTH]
    integrate_swept_node(solid.mesh, row, node, time_step, compute_damping_rate(system, solid))


def _integrate_base_mode(mode: int, data: BearingData, solid: SolidData) -> None:
    system = data.system[0]
    time_step = np.float64(system.bearing_parameters.time_step)
    integrate_base_mode(mode, solid.base, time_step, compute_damping_rate(system, solid))


def _end_block(_: int, data: BearingData, solid: SolidData, chunk: Chunk) -> None:
    block = chunk.block[0]
    interval = compute_duration(data.system[0], STEPS_PER_BLOCK)
    write_sensor_output(solid.mesh, solid.sensors, interval, chunk.output, block)
    write_element_loads(data.raceways[OUTER].contacts, chunk.output, len(solid.sensors.nodes) + 1, block)
    synchronize_lanes()
    if is_leader():
        chunk.block[0] = block + 1


_SHARED_WARP = Backend("shared_warp", shared_memory.PRIMITIVES, compile_inline)
_STANDARD_WARP = Backend("standard_warp", shared_memory.PRIMITIVES | STANDARD_FEATURES, compile_inline)

ADVANCE_STANDARD_RECORDING = Kernel(advance_recording, _STANDARD_WARP, WARP_SIZE)
ADVANCE_RECORDING = Kernel(advance_recording, _SHARED_WARP, WARP_SIZE)
ADVANCE_LARGE_RECORDING = Kernel(advance_recording, WARP, WARP_SIZE)  # beyond `MAX_SHARED_BYTES`
BEGIN_BLOCK = Kernel(_begin_block, WARP, WARP_SIZE)
AVERAGE_LINES = Kernel(_average_line, block_size=WARP_SIZE)
UPDATE_FOOTPRINTS = Kernel(_update_footprint, WARP, WARP_SIZE)
STEP_BEARING = Kernel(_step_bearing, WARP, WARP_SIZE)
LOAD_LINES = Kernel(_load_line, block_size=WARP_SIZE)
COMPUTE_ELEMENTS = Kernel(_compute_element)
INTEGRATE_NODES = Kernel(_integrate_node)
GATHER_BASE_FORCES = Kernel(gather_base_force)
INTEGRATE_BASE_MODES = Kernel(_integrate_base_mode, WARP, WARP_SIZE)
MOVE_BASE_NODES = Kernel(move_base_node)
END_BLOCK = Kernel(_end_block, WARP, WARP_SIZE)
