"""A modal structure that carries the outer raceway. The lanes are modes."""

import numpy as np

from ..features import count_directions, count_elements, count_modes
from ..physics.integrators import compute_centring_factor, compute_modal_acceleration, integrate_force
from ..physics.interpolation import compute_dot_product, compute_spline_weights
from ..physics.primitives import Value, Vector3
from ..state import STEPS_PER_BLOCK, STEPS_PER_ROTATION, STEPS_PER_TRACTION, Struct
from ..structures import Modes
from .angles import compute_revolution_fraction
from .primitives import (
    LANE_COUNT,
    WIDE_LANE_COUNT,
    broadcast_wide,
    load_wide,
    multiply_matrix,
    store_wide,
    synchronize_lanes,
    vector_index,
)

_RADIAL, _TANGENTIAL, _AXIAL = range(3)  # directions of `Modes.shapes`
# Steady tangential forces are small, so their shapes are held for longer: for two samples at most.
_STEPS_PER_TANGENTIAL_SHAPE = 2 * STEPS_PER_ROTATION
_ACCELERATION, _DISPLACEMENT = range(2)  # of `Modes.history`


def update_modal_damping(system: Struct, modes: Modes) -> None:
    """Set the damping of every mode for this block."""
    weight = np.float32(system.bearing.startup_damping_weight)
    for first in range(0, count_modes(modes), LANE_COUNT):
        lanes = vector_index(first)
        damping = modes.steady_damping[lanes] + weight * modes.startup_damping[lanes]
        modes.damping[lanes] = damping
        modes.centring_factor[lanes] = compute_centring_factor(damping, system.bearing_parameters.time_step)


def count_knots_per_pitch(system: Struct, modes: Modes) -> int:
    """Return the number of knots of the mode shapes from one element to the next."""
    return (modes.shapes.shape[1] - 2) // count_elements(system)


def update_element_shapes(system: Struct, modes: Modes, knots_per_pitch: int, step: int) -> None:
    """Evaluate the mode shapes that are due at `step` of the block. The elements are `knots_per_pitch` apart."""
    if step % STEPS_PER_ROTATION:
        return
    knot, weights = locate_first_element(system, modes)
    evaluate_element_shapes(system, modes, knot, knots_per_pitch, weights, step)


def locate_first_element(system: Struct, modes: Modes) -> tuple[int, Vector3]:
    """Return the first knot of the mode shapes under the first element, and the weights of its three knots."""
    position = compute_revolution_fraction(system.cage.angle) * (modes.shapes.shape[1] - 2)
    knot = int(position)
    return knot, compute_spline_weights(np.float32(position - knot))


def evaluate_element_shapes(
    system: Struct, modes: Modes, knot: int, knots_per_pitch: int, weights: Vector3, step: int
) -> None:
    """Do as `update_element_shapes` at a multiple of `STEPS_PER_ROTATION`, after `locate_first_element`."""
    for direction in range(count_directions(modes)):
        if direction != _TANGENTIAL or step % _STEPS_PER_TANGENTIAL_SHAPE == 0:
            _evaluate_splines(system, modes, direction, knot, knots_per_pitch, weights)


def _evaluate_splines(
    system: Struct, modes: Modes, direction: int, knot: int, knots_per_pitch: int, weights: Vector3
) -> None:
    mode_count = count_modes(modes)
    knot_count = modes.shapes.shape[1] - 2
    for element in range(count_elements(system)):
        source = (direction * (knot_count + 2) + knot) * mode_count
        target = (direction * modes.element_shapes.shape[1] + element) * mode_count
        for first in range(0, mode_count, WIDE_LANE_COUNT):
            knots = (
                load_wide(modes.shapes, source + first),
                load_wide(modes.shapes, source + mode_count + first),
                load_wide(modes.shapes, source + 2 * mode_count + first),
            )
            store_wide(modes.element_shapes, target + first, compute_dot_product(knots, weights))
        knot += knots_per_pitch
        if knot >= knot_count:
            knot -= knot_count


def _sum_modal_forces(
    system: Struct, modes: Modes, direction: int, forces: np.ndarray, first: int, total: Value
) -> Value:
    """Return `total` plus the modal force of the contact `forces` along `direction`, for the modes from `first`."""
    mode_count = count_modes(modes)
    start = direction * modes.element_shapes.shape[1] * mode_count + first
    for element in range(count_elements(system)):
        total += forces[element] * load_wide(modes.element_shapes, start + element * mode_count)
    return total


def integrate_modes(system: Struct, contacts: Struct, modes: Modes, step: int) -> None:
    """Advance all modes by `step` of the block, under the forces of `contacts`."""
    mode_count = count_modes(modes)
    for first in range(0, mode_count, WIDE_LANE_COUNT):
        force = compute_modal_force(system, contacts, modes, step, first)
        acceleration, displacement = apply_modal_force(system, modes, force, first)
        store_wide(modes.history, (_ACCELERATION * STEPS_PER_BLOCK + step) * mode_count + first, acceleration)
        store_wide(modes.history, (_DISPLACEMENT * STEPS_PER_BLOCK + step) * mode_count + first, displacement)


def compute_modal_force(system: Struct, contacts: Struct, modes: Modes, step: int, first: int) -> Value:
    """Return the force of `contacts` on the modes `first` + lane, at `step` of the block."""
    zero = broadcast_wide(0.0)
    force = _sum_modal_forces(system, modes, _RADIAL, contacts.radial_force, first, zero)
    if count_directions(modes) > _AXIAL:
        force = _sum_modal_forces(system, modes, _AXIAL, contacts.axial_force, first, force)
    if step % STEPS_PER_TRACTION == 0:
        tangential = _sum_modal_forces(system, modes, _TANGENTIAL, contacts.tangential_force, first, zero)
        store_wide(modes.tangential_force, first, tangential)
    return force + load_wide(modes.tangential_force, first)


def apply_modal_force(system: Struct, modes: Modes, force: Value, first: int) -> tuple[Value, Value]:
    """Advance the modes `first` + lane by one step, and return their acceleration and displacement."""
    time_step = system.bearing_parameters.time_step
    displacement, velocity = load_wide(modes.displacement, first), load_wide(modes.velocity, first)
    acceleration = compute_modal_acceleration(
        force,
        displacement,
        velocity,
        load_wide(modes.stiffness, first),
        load_wide(modes.damping, first),
        load_wide(modes.centring_factor, first),
    )
    displacement, velocity = integrate_force(displacement, velocity, acceleration, time_step, time_step)
    store_wide(modes.velocity, first, velocity)
    store_wide(modes.displacement, first, displacement)
    return acceleration, displacement


def project_modes(system: Struct, contacts: Struct, modes: Modes) -> None:
    """Set the raceway displacements of `contacts`."""
    shape = count_elements(system), count_modes(modes)
    synchronize_lanes()
    multiply_matrix(modes.element_shapes[_RADIAL], shape, modes.displacement, contacts.radial_displacement, 0)
    if count_directions(modes) > _AXIAL:
        multiply_matrix(
            modes.element_shapes[_AXIAL], shape, modes.displacement, contacts.axial_displacement, 0
        )
    synchronize_lanes()


def write_modal_output(modes: Modes, output: np.ndarray, column: int) -> None:
    """Write the steps of the finished block to `output`, from this `column`.

    The rows of `output` are the sensor accelerations and then, if there is a further row, the support force.
    """
    sensor_count = len(modes.output_weights) - 1
    shape = STEPS_PER_BLOCK, count_modes(modes)
    for channel in range(min(len(output), sensor_count + 1)):
        motion = modes.history[_ACCELERATION if channel < sensor_count else _DISPLACEMENT]
        multiply_matrix(motion, shape, modes.output_weights[channel], output[channel], column)
