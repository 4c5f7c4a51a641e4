"""Time loops. A CUDA warp runs the reduced solver's too.

Each runs one block between each two `shaft_angles`, and writes the cage angle at its start to
`cage_angles`. The rows of `output` are the sensor accelerations and then, if there are more rows, the
support force and the load on each element.
"""

import numpy as np

from ..physics.primitives import ONE, ZERO
from ..stages.bearing import begin_block, step_bearing
from ..stages.coupling import (
    average_surface_lines,
    distribute_contact_forces,
    update_surface_displacement,
    write_sensor_output,
)
from ..stages.hexahedra import compute_corner_forces_in_block, compute_row_forces, integrate_node_row
from ..stages.modes import (
    count_knots_per_pitch,
    integrate_modes,
    project_modes,
    update_element_shapes,
    update_modal_damping,
    write_modal_output,
)
from ..stages.primitives import LANE_COUNT, THREAD_COUNT, get_thread, synchronize_lanes
from ..stages.support import step_base_tiles
from ..state import OUTER, STEPS_PER_BLOCK, BearingData, Struct
from ..structures import BaseTiles, ElementBlock, Modes, RowSchedule, SolidData, SweptMesh
from .threads import Team, wait_for_team


def advance_reduced(
    data: BearingData, modes: Modes, shaft_angles: np.ndarray, output: np.ndarray, cage_angles: np.ndarray
) -> None:
    """Advance the bearing and `modes`, with one column of `output` for each step."""
    run_reduced_blocks(data, modes, shaft_angles, output, 0, cage_angles)  # inline: no reference counting


def run_reduced_blocks(
    data: BearingData,
    modes: Modes,
    shaft_angles: np.ndarray,
    output: np.ndarray,
    column: int,
    cage_angles: np.ndarray,
) -> None:
    """Do as `advance_reduced`, from this `column` of `output`."""
    system = data.system[0]
    outer = data.raceways[OUTER].contacts
    knots_per_pitch = count_knots_per_pitch(system, modes)
    for block in range(len(shaft_angles) - 1):
        cage_angles[block] = system.cage.angle
        begin_block(data, shaft_angles[block], shaft_angles[block + 1])
        update_modal_damping(system, modes)
        for step in range(STEPS_PER_BLOCK):
            update_element_shapes(system, modes, knots_per_pitch, step)
            project_modes(system, outer, modes)
            step_bearing(data, step)
            write_element_loads(outer, output, len(modes.output_weights), column + step)
            integrate_modes(system, outer, modes, step)
        synchronize_lanes()
        write_modal_output(modes, output, column)
        column += STEPS_PER_BLOCK


def write_element_loads(contacts: Struct, output: np.ndarray, first_row: int, column: int) -> None:
    """Write the loads of `contacts` to one `column` of the rows of `output` from `first_row`, if it has any."""
    for element in range(get_thread(), len(output) - first_row, THREAD_COUNT):
        output[first_row + element, column] = contacts.load[element]


def compute_damping_rate(system: Struct, solid: SolidData) -> float:
    """Return the mass-proportional damping of the mesh during this block, in 1/s."""
    return solid.steady_damping_rate + system.bearing.startup_damping_weight * solid.startup_damping_rate


def step_mesh(mesh: SweptMesh, schedule: RowSchedule, time_step: float, damping_rate: float) -> None:
    """Advance `mesh` alone by one step, with a `schedule` for one thread."""
    _run_rows(mesh, schedule, schedule.rows, 0, time_step, damping_rate)


def _run_rows(
    mesh: SweptMesh,
    schedule: RowSchedule,
    rows: np.ndarray,
    thread: int,
    time_step: float,
    damping_rate: float,
) -> None:
    for row in rows:
        if row >= 0:
            compute_row_forces(mesh, row, schedule.faces[thread])
        elif schedule.is_loaded[~row]:
            integrate_node_row(mesh, ~row, ONE, time_step, damping_rate)
        else:
            integrate_node_row(mesh, ~row, ZERO, time_step, damping_rate)


def compute_block_forces(block: ElementBlock, displacement: np.ndarray) -> None:
    """Fill `block.corner_forces` from the nodal `displacement` (3, nodes)."""
    for first in range(0, block.connectivity.shape[1], LANE_COUNT):
        compute_corner_forces_in_block(block, first, displacement)


def advance_solid(
    team: Team,
    schedule: RowSchedule,
    data: BearingData,
    solid: SolidData,
    base_tiles: BaseTiles,
    shaft_angles: np.ndarray,
    output: np.ndarray,
    cage_angles: np.ndarray,
) -> None:
    """Advance the bearing and the mesh, with one column of `output` for each block.

    Besides its rows in `schedule`, the first thread runs the contacts, and the last runs the base. Rows write
    disjoint memory, so the result does not depend on the thread count.
    """
    # Inline: no reference counting.
    _advance_solid(team, schedule, data, solid, base_tiles, shaft_angles, output, cage_angles)


def _advance_solid(
    team: Team,
    schedule: RowSchedule,
    data: BearingData,
    solid: SolidData,
    base_tiles: BaseTiles,
    shaft_angles: np.ndarray,
    output: np.ndarray,
    cage_angles: np.ndarray,
) -> None:
    system = data.system[0]
    time_step = np.float64(system.bearing_parameters.time_step)
    is_first, is_last = team.thread == 0, team.thread == team.thread_count - 1
    for block in range(len(shaft_angles) - 1):
        if is_first:
            cage_angles[block] = system.cage.angle
            begin_block(data, shaft_angles[block], shaft_angles[block + 1])
        wait_for_team(team)
        damping_rate = compute_damping_rate(system, solid)
        for step in range(STEPS_PER_BLOCK):
            if is_first:
                _step_contacts(data, solid, step)
            for phase in range(len(schedule.bounds)):
                start, stop = schedule.bounds[phase, team.thread], schedule.bounds[phase, team.thread + 1]
                _run_rows(
                    solid.mesh, schedule, schedule.rows[start:stop], team.thread, time_step, damping_rate
                )
                if is_last and phase:
                    step_base_tiles(solid.mesh, solid.base, base_tiles, time_step, damping_rate)
                wait_for_team(team)
        if is_last:
            write_sensor_output(solid.mesh, solid.sensors, STEPS_PER_BLOCK * time_step, output, block)
            write_element_loads(data.raceways[OUTER].contacts, output, len(solid.sensors.nodes) + 1, block)


def _step_contacts(data: BearingData, solid: SolidData, step: int) -> None:
    for raceway, surface in enumerate(solid.surfaces):
        for first in range(0, surface.weights.shape[1], LANE_COUNT):
            average_surface_lines(surface, solid.mesh.displacement, first)
        for element in range(len(surface.footprints)):
            update_surface_displacement(data, raceway, surface, element)
    step_bearing(data, step)
    for raceway, surface in enumerate(solid.surfaces):
        for first in range(0, surface.weights.shape[1], LANE_COUNT):
            distribute_contact_forces(
                data.raceways[raceway].contacts, surface, solid.mesh.external_force, first
            )
