"""The time loop of a batch. Stages that branch or index tables run on one record at a time.

Each loop is a short dependency chain, since a processor overlaps only those.
"""

import numpy as np

from ...features import count_element_lanes, count_modes
from ...physics.primitives import Value
from ...stages.bearing import (
    begin_shaft_and_cage_block,
    compute_duration,
    create_zero_forces,
    integrate_elements,
    integrate_shaft_and_cage,
    rotate_elements,
    rotate_shaft_and_cage,
)
from ...stages.contacts import update_approaches, update_loads
from ...stages.defects import apply_defects, find_crossings
from ...stages.modes import (
    apply_modal_force,
    compute_modal_force,
    count_knots_per_pitch,
    evaluate_element_shapes,
    locate_first_element,
    update_modal_damping,
)
from ...stages.primitives import LANE_COUNT, broadcast, load, load_wide, store, vector_index
from ...stages.surfaces import renew_roughness, update_slip, update_waviness
from ...state import STEPS_PER_BLOCK, STEPS_PER_ROTATION, STEPS_PER_TRACTION, BearingData
from ...structures import Modes
from ..simd import HALF_WIDTH, join_partial_sums, multiply_wide, reduce_partially
from .layout import FORCE_COUNT, RECORD_LANE_COUNT, STEPS_PER_OUTPUT, Batch
from .views import view_all_lanes, view_lane


def advance_batch(batch: Batch, shaft_angles: np.ndarray, output: np.ndarray) -> None:
    """Do as `advance_reduced` for each record of `batch`.

    Args:
        batch: The records.
        shaft_angles: (records, blocks + 1) in rad.
        output: (records, sensors, steps) float32; receives the accelerations in m/s².
    """
    _advance_batch(batch, shaft_angles, output)  # inline: no reference counting


def _advance_batch(batch: Batch, shaft_angles: np.ndarray, output: np.ndarray) -> None:
    knots_per_pitch = count_knots_per_pitch(view_lane(batch.state[0], 0).system, _get_modes(batch, 0))
    for block in range(shaft_angles.shape[1] - 1):
        _begin_block(batch, shaft_angles, block)
        for step in range(STEPS_PER_BLOCK):
            if step % STEPS_PER_ROTATION == 0:
                _rotate_bodies(batch, knots_per_pitch, step)
            _project_modes(batch)
            _step_bearings(batch, step)
            _integrate_modes(batch, step)
            if (step + 1) % STEPS_PER_OUTPUT == 0:
                _write_output(batch, output, block * STEPS_PER_BLOCK + step + 1 - STEPS_PER_OUTPUT)


def _get_bearing(batch: Batch, lane: int) -> BearingData:
    record = view_lane(batch.state[0], lane)
    return BearingData(
        (record.system,),  # type: ignore[arg-type]  # the stages only index these two
        (record.inner, record.outer),  # type: ignore[arg-type]
        batch.waviness[lane],
        batch.defects[lane][: batch.defect_counts[lane]],
        batch.defect_table[lane],
        batch.crossings[lane],
    )


def _get_modes(batch: Batch, lane: int) -> Modes:
    modes = batch.modes[lane]
    return Modes(
        batch.shapes,
        batch.output_weights,
        modes.stiffness[:],
        modes.steady_damping[:],
        modes.startup_damping[:],
        modes.damping[:],
        modes.centring_factor[:],
        modes.displacement[:],
        modes.velocity[:],
        modes.element_shapes[:],
        modes.tangential_force[:],
        modes.stiffness[:0],  # no history
    )


def _begin_block(batch: Batch, shaft_angles: np.ndarray, block: int) -> None:
    for lane in range(len(batch.modes)):
        record = view_lane(batch.state[0], lane)
        record.shaft_angle, record.next_shaft_angle = shaft_angles[lane, block], shaft_angles[lane, block + 1]
        duration = compute_duration(record.system, STEPS_PER_BLOCK)
        update_waviness(_get_bearing(batch, lane), record.next_shaft_angle, duration)
    records = view_all_lanes(batch.state[0])
    duration_by_lane = compute_duration(records.system, STEPS_PER_BLOCK)
    begin_shaft_and_cage_block(
        records.system, records.shaft_angle, records.next_shaft_angle, duration_by_lane
    )
    for lane in range(len(batch.modes)):
        system = view_lane(batch.state[0], lane).system
        update_slip(system)
        find_crossings(_get_bearing(batch, lane), compute_duration(system, STEPS_PER_BLOCK))
        update_modal_damping(system, _get_modes(batch, lane))


def _rotate_bodies(batch: Batch, knots_per_pitch: int, step: int) -> None:
    records = view_all_lanes(batch.state[0])
    for first in range(0, count_element_lanes(records.system), LANE_COUNT):
        rotate_elements(records.system, records.inner, records.outer, vector_index(first))
    rotate_shaft_and_cage(records.system)
    location = locate_first_element(view_lane(batch.state[0], 0).system, _get_modes(batch, 0))
    for lane in range(len(batch.modes)):
        modes = _get_modes(batch, lane)
        knot, weights = location
        # One record ahead, which hides its latency.
        location = locate_first_element(view_lane(batch.state[0], (lane + 1) % LANE_COUNT).system, modes)
        evaluate_element_shapes(
            view_lane(batch.state[0], lane).system, modes, knot, knots_per_pitch, weights, step
        )


def _sum_terms(terms: np.ndarray, row: int) -> Value:
    """Return the sum of each of the eight half vectors in one `row` of `terms`, in the order of `multiply_matrix`."""
    first = row * LANE_COUNT * LANE_COUNT
    return join_partial_sums(_sum_four_terms(terms, first), _sum_four_terms(terms, first + 4 * LANE_COUNT))


def _sum_four_terms(terms: np.ndarray, first: int) -> Value:
    return reduce_partially(
        load(terms, first),
        load(terms, first + LANE_COUNT),
        load(terms, first + 2 * LANE_COUNT),
        load(terms, first + 3 * LANE_COUNT),
    )


def _project_modes(batch: Batch) -> None:
    records = view_all_lanes(batch.state[0])
    element_count = count_element_lanes(records.system) // LANE_COUNT
    for lane in range(len(batch.modes) - 1, -1, -1):  # the last records are still in the cache
        modes = _get_modes(batch, lane)
        displacement = load_wide(modes.displacement, 0)
        for element in range(element_count):
            terms = multiply_wide(modes.element_shapes, element * count_modes(modes), displacement)
            store(records.displacement_terms, (element * LANE_COUNT + lane) * LANE_COUNT, terms)
    for element in range(element_count):
        displacement = _sum_terms(records.displacement_terms, element)
        store(records.outer.contacts.radial_displacement, element * LANE_COUNT, displacement)


def _step_bearings(batch: Batch, step: int) -> None:
    records = view_all_lanes(batch.state[0])
    system, inner, outer = records.system, records.inner, records.outer
    lane_count = count_element_lanes(system)
    has_traction_step = step % STEPS_PER_TRACTION == 0
    for first in range(0, lane_count, LANE_COUNT):
        update_approaches(system, inner, outer, vector_index(first))
    for lane in range(len(batch.modes)):
        if view_lane(batch.state[0], lane).system.bearing.crossing_count:
            apply_defects(_get_bearing(batch, lane))
    for first in range(0, lane_count, LANE_COUNT):
        update_loads(system, inner, outer, vector_index(first))
    for first in range(0, lane_count, LANE_COUNT):
        forces = integrate_elements(
            system, inner, outer, vector_index(first), has_traction_step, create_zero_forces()
        )
        for index in range(FORCE_COUNT):
            store(records.forces, first * FORCE_COUNT + index * LANE_COUNT, forces[index])
    totals = (
        _sum_forces(records.forces, 0),
        _sum_forces(records.forces, 1),
        _sum_forces(records.forces, 2),
        _sum_forces(records.forces, 3),
    )
    integrate_shaft_and_cage(system, totals, has_traction_step)
    for lane in range(len(batch.modes)):
        renew_roughness(view_lane(batch.state[0], lane).system)


def _sum_forces(forces: np.ndarray, index: int) -> Value:
    """Return force `index` of all elements, in the order in which `reduce_four` adds the lanes of a vector."""
    return (
        (_sum_force_pair(forces, index, 0) + _sum_force_pair(forces, index, 2))
        + (_sum_force_pair(forces, index, 1) + _sum_force_pair(forces, index, 3))
    ) + (
        (_sum_force_pair(forces, index, 4) + _sum_force_pair(forces, index, 6))
        + (_sum_force_pair(forces, index, 5) + _sum_force_pair(forces, index, 7))
    )


def _sum_force_pair(forces: np.ndarray, index: int, element: int) -> Value:
    """Return force `index` of `element` plus that of the element half a vector further on, where they exist."""
    total = broadcast(-0.0)  # the exact identity of addition
    stride = FORCE_COUNT * LANE_COUNT
    for first in range(element * stride, len(forces), HALF_WIDTH * stride):
        total += load(forces, first + index * LANE_COUNT)
    return total


def _integrate_modes(batch: Batch, step: int) -> None:
    terms = view_all_lanes(batch.state[0]).sensor_terms
    sensor_count = len(terms) // (RECORD_LANE_COUNT * STEPS_PER_OUTPUT * HALF_WIDTH)
    for lane in range(len(batch.modes)):
        record, modes = view_lane(batch.state[0], lane), _get_modes(batch, lane)
        force = compute_modal_force(record.system, record.outer.contacts, modes, step, 0)
        acceleration, _ = apply_modal_force(record.system, modes, force, 0)
        for sensor in range(sensor_count):
            row = (lane * sensor_count + sensor) * STEPS_PER_OUTPUT + step % STEPS_PER_OUTPUT
            store(
                terms,
                row * HALF_WIDTH,
                multiply_wide(modes.output_weights, sensor * count_modes(modes), acceleration),
            )


def _write_output(batch: Batch, output: np.ndarray, column: int) -> None:
    """Write the last `STEPS_PER_OUTPUT` steps, from this `column`."""
    record_count, sensor_count, column_count = output.shape
    for row in range(record_count * sensor_count):
        store(
            output, row * column_count + column, _sum_terms(view_all_lanes(batch.state[0]).sensor_terms, row)
        )
