"""The order of the stages of one bearing. Every solver calls `begin_block` and `step_bearing`."""

from ..features import count_element_lanes, has_axial_motion, has_rollers
from ..physics.bodies import compute_cage_torque
from ..physics.integrators import compute_startup_damping_weight, rotate_by_small_angle
from ..physics.primitives import Value, cast_like
from ..state import INNER, OUTER, STEPS_PER_BLOCK, STEPS_PER_ROTATION, STEPS_PER_TRACTION, BearingData, Struct
from .angles import compute_cos_sin
from .contacts import update_approaches, update_loads, update_peak_approach
from .defects import apply_defects, find_crossings
from .elements import constrain_rollers, integrate_normal_motion, integrate_tangential_motion, orient_elements
from .primitives import (
    LANE_COUNT,
    LaneIndex,
    broadcast,
    is_leader,
    reduce_four,
    synchronize_lanes,
    vector_index,
)
from .shaft import begin_shaft_block, integrate_shaft, integrate_shaft_axially, rotate_shaft
from .surfaces import advance_roughness, renew_roughness, update_slip, update_waviness

# In N: vertical, horizontal and axial on the shaft, and forward on the cage.
type Forces = tuple[Value, Value, Value, Value]


def begin_block(data: BearingData, shaft_angle: float, next_shaft_angle: float) -> None:
    """Update the slowly varying quantities, given the shaft angle in rad now and after `STEPS_PER_BLOCK` steps."""
    system = data.system[0]
    duration = compute_duration(system, STEPS_PER_BLOCK)
    update_waviness(data, next_shaft_angle, duration)
    if is_leader():
        begin_shaft_and_cage_block(system, shaft_angle, next_shaft_angle, duration)
        update_slip(system)
        find_crossings(data, duration)
    synchronize_lanes()


def compute_duration(system: Struct, step_count: int) -> float:
    """Return the duration in s of `step_count` steps, in float64."""
    return step_count * cast_like(system.bearing.time, system.bearing_parameters.time_step)


def begin_shaft_and_cage_block(
    system: Struct, shaft_angle: float, next_shaft_angle: float, duration: float
) -> None:
    """Set the startup damping and both directions for a block of `duration` seconds, as in `begin_block`."""
    system.bearing.startup_damping_weight = compute_startup_damping_weight(
        system.bearing.time, system.bearing_parameters.settling_time
    )
    begin_shaft_block(system, shaft_angle, (next_shaft_angle - shaft_angle) / duration)
    system.cage.cos, system.cage.sin = compute_cos_sin(system.cage.angle)


def step_bearing(data: BearingData, step: int) -> None:
    """Read the raceway displacements, set the raceway forces, and advance all rigid bodies by one step.

    `step` counts from 0 in each block.
    """
    system = data.system[0]
    inner, outer = data.raceways[INNER], data.raceways[OUTER]
    lane_count = count_element_lanes(system)
    if step % STEPS_PER_ROTATION == 0:
        _rotate_bodies(system, inner, outer)
    for first in range(0, lane_count, LANE_COUNT):
        update_approaches(system, inner, outer, vector_index(first))
    if system.bearing.crossing_count:
        synchronize_lanes()
        if is_leader():
            apply_defects(data)
        synchronize_lanes()

    has_traction_step = step % STEPS_PER_TRACTION == 0
    forces = create_zero_forces()
    for first in range(0, lane_count, LANE_COUNT):
        lanes = vector_index(first)
        update_loads(system, inner, outer, lanes)
        forces = integrate_elements(system, inner, outer, lanes, has_traction_step, forces)
    vertical, horizontal, axial, pocket = forces
    totals = reduce_four(vertical, horizontal, axial, pocket)
    if is_leader():
        integrate_shaft_and_cage(system, totals, has_traction_step)
        renew_roughness(system)
    synchronize_lanes()


def create_zero_forces() -> Forces:
    """Return the start of a sum of `Forces`."""
    zero = broadcast(-0.0)  # the exact identity of addition
    return zero, zero, zero, zero


def integrate_elements(
    system: Struct, inner: Struct, outer: Struct, lanes: LaneIndex, has_traction_step: bool, forces: Forces
) -> Forces:
    """Advance the elements in `lanes` by one step under their loads, and return `forces` plus theirs."""
    vertical, horizontal, axial, pocket = forces
    integrate_normal_motion(system, inner, outer, lanes)
    if has_rollers(inner) and has_axial_motion(system):
        constrain_rollers(system.elements, inner.contacts, lanes)
    if has_traction_step:
        pocket += integrate_tangential_motion(system, inner, outer, lanes)
    radial, tangential = inner.contacts.radial_force[lanes], inner.contacts.tangential_force[lanes]
    cos, sin = system.elements.cos[lanes], system.elements.sin[lanes]
    vertical += radial * cos - tangential * sin
    horizontal += radial * sin + tangential * cos
    return vertical, horizontal, axial + inner.contacts.axial_force[lanes], pocket


def integrate_shaft_and_cage(system: Struct, forces: Forces, has_traction_step: bool) -> None:
    """Advance shaft, cage, roughness and time by one step, under the `forces` of all elements."""
    vertical, horizontal, axial, pocket = forces
    if has_axial_motion(system):
        integrate_shaft_axially(system, axial)
    integrate_shaft(system, vertical, horizontal)
    system.cage.angle += system.cage.angular_speed * system.bearing_parameters.time_step
    if has_traction_step:
        _accelerate_cage(system, pocket)
    advance_roughness(system)
    system.bearing.time += system.bearing_parameters.time_step


def _rotate_bodies(system: Struct, inner: Struct, outer: Struct) -> None:
    """Set the directions that hold for the next `STEPS_PER_ROTATION` steps."""
    for first in range(0, count_element_lanes(system), LANE_COUNT):
        rotate_elements(system, inner, outer, vector_index(first))
    synchronize_lanes()
    if is_leader():
        rotate_shaft_and_cage(system)


def rotate_elements(system: Struct, inner: Struct, outer: Struct, lanes: LaneIndex) -> None:
    """Set the directions of the elements in `lanes`, and sample their peak approaches."""
    orient_elements(system, lanes)
    update_peak_approach(inner.contacts, lanes)
    update_peak_approach(outer.contacts, lanes)


def rotate_shaft_and_cage(system: Struct) -> None:
    """Set the shaft's external forces, and advance both directions by `STEPS_PER_ROTATION` steps."""
    cage = system.cage
    duration = compute_duration(system, STEPS_PER_ROTATION)
    cage.cos, cage.sin = rotate_by_small_angle(cage.cos, cage.sin, cage.angular_speed * duration)
    rotate_shaft(system, duration)


def _accelerate_cage(system: Struct, pocket_force: float) -> None:
    cage = system.cage
    torque = compute_cage_torque(
        pocket_force, system.bearing_parameters.pitch_radius, cage.angular_speed, system.cage_parameters.drag
    )
    cage.angular_speed += torque * system.cage_parameters.traction_step_over_inertia
