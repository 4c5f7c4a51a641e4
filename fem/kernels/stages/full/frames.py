"""Motion of the floating frames.

The frame of a ball or of the cage follows its mean motion: the resultant of the nodal contact forces is
balanced by inertial loads, so that the nodal displacements hold no rigid-body motion and stay small. The
frame of the inner ring is the shaft, whose rotation is prescribed.
"""

from ...full_model import (
    CAGE,
    FIRST_BALL,
    FORCE,
    FRICTION_WORK,
    MESH_FORCE,
    MESH_TORQUE,
    PARTNER_COUNT,
    REACTION_TORQUE,
    RESULTANT_COUNT,
    RING_COUNT,
    TORQUE,
    FullModel,
)
from ...physics.bodies import compute_shaft_excitation
from ...physics.frames import (
    add_vectors,
    apply_cayley_rotation,
    apply_matrix,
    apply_transpose,
    compute_cross_product,
    scale_vector,
    subtract_vectors,
)
from ...physics.hexahedron import add_scaled_vector
from ...physics.interpolation import compute_dot_product
from ...physics.primitives import Vector3
from ...state import INNER, OUTER, Struct
from .access import ZERO_VECTOR, load_matrix, load_vector, store_vector


def sum_resultants(index: int, model: FullModel) -> None:
    """Sum one column of the resultants between one ball and one partner."""
    column = index % RESULTANT_COUNT
    partner = index // RESULTANT_COUNT % PARTNER_COUNT
    ball = index // (RESULTANT_COUNT * PARTNER_COUNT)
    total = 0.0
    for item in range(model.resultants.shape[2] if partner == CAGE else model.load_fractions.shape[1]):
        total += model.resultants[ball, partner, item, column]
    model.totals[ball, partner, column] = total


def _sum_over_balls(model: FullModel, partner: int, column: int) -> Vector3:
    total = ZERO_VECTOR
    for ball in range(len(model.totals)):
        total = add_vectors(total, load_vector(model.totals[ball, partner], column))
    return total


def _sum_over_partners(model: FullModel, ball: int, partner_count: int, column: int) -> Vector3:
    total = ZERO_VECTOR
    for partner in range(partner_count):
        total = add_vectors(total, load_vector(model.totals[ball, partner], column))
    return total


def _translate_frame(frame: Struct, force: Vector3, damped_velocity: Vector3, time_step: float) -> Vector3:
    """Advance the origin under `force` and the drag on `damped_velocity`. Return its mean velocity."""
    drag = scale_vector(frame.drag_rate * frame.mass, damped_velocity)
    previous = load_vector(frame.velocity, 0)
    velocity = add_scaled_vector(previous, time_step / frame.mass, subtract_vectors(force, drag))
    store_vector(frame.velocity, 0, velocity)
    store_vector(frame.position, 0, add_scaled_vector(load_vector(frame.position, 0), time_step, velocity))
    mean_velocity = scale_vector(0.5, add_vectors(previous, velocity))
    frame.drag_work += time_step * compute_dot_product(drag, mean_velocity)
    return mean_velocity


def _rotate_frame(frame: Struct, time_step: float) -> None:
    rotation_vector = scale_vector(time_step, load_vector(frame.angular_velocity, 0))
    for axis in range(3):
        rotated = apply_cayley_rotation(load_vector(frame.rotation, 3 * axis), rotation_vector)
        store_vector(frame.rotation, 3 * axis, rotated)


def _apply_torque(
    frame: Struct, torque: Vector3, mesh_force: Vector3, mesh_torque: Vector3, time_step: float
) -> None:
    """Advance the rotation of a free body, and set the inertial loads that balance its nodal forces."""
    rotation = load_matrix(frame.rotation)
    momentum = add_scaled_vector(load_vector(frame.angular_momentum, 0), time_step, torque)
    local_velocity = apply_matrix(load_matrix(frame.inverse_inertia), apply_transpose(rotation, momentum))
    mesh_momentum = apply_matrix(load_matrix(frame.mesh_inertia), local_velocity)
    gyroscopic_torque = compute_cross_product(local_velocity, mesh_momentum)
    local_torque = subtract_vectors(apply_transpose(rotation, mesh_torque), gyroscopic_torque)
    acceleration = scale_vector(1 / frame.mesh_mass, mesh_force)
    angular_acceleration = apply_matrix(load_matrix(frame.mesh_inverse_inertia), local_torque)
    store_vector(frame.local_acceleration, 0, apply_transpose(rotation, acceleration))
    store_vector(frame.local_angular_velocity, 0, local_velocity)
    store_vector(frame.local_angular_acceleration, 0, angular_acceleration)
    store_vector(frame.angular_momentum, 0, momentum)
    store_vector(frame.angular_velocity, 0, apply_matrix(rotation, local_velocity))
    _rotate_frame(frame, time_step)


def _move_shaft(model: FullModel, frame: Struct, settings: Struct) -> None:
    speed = frame.angular_velocity[2]
    downward, horizontal = compute_shaft_excitation(
        frame.rotation[0], frame.rotation[1], speed, settings.load, settings.unbalance, 0.0
    )
    load = (horizontal, -downward, settings.axial_load)
    force = subtract_vectors(load, _sum_over_balls(model, INNER, FORCE))
    velocity = _translate_frame(frame, force, load_vector(frame.velocity, 0), settings.time_step)
    drive_torque = -_sum_over_balls(model, INNER, REACTION_TORQUE)[2]
    frame.external_work += settings.time_step * (compute_dot_product(load, velocity) + drive_torque * speed)
    _rotate_frame(frame, settings.time_step)


def _move_cage(model: FullModel, frame: Struct, settings: Struct) -> None:
    force = scale_vector(-1.0, _sum_over_balls(model, CAGE, FORCE))
    _translate_frame(frame, force, load_vector(frame.velocity, 0), settings.time_step)
    angular_velocity = load_vector(frame.angular_velocity, 0)
    drag = (
        frame.drag_rate * frame.angular_momentum[0],
        frame.drag_rate * frame.angular_momentum[1],
        settings.cage_drag * angular_velocity[2],
    )
    frame.drag_work += settings.time_step * compute_dot_product(drag, angular_velocity)
    torque = subtract_vectors(_sum_over_balls(model, CAGE, REACTION_TORQUE), drag)
    _apply_torque(frame, torque, force, _sum_over_balls(model, CAGE, MESH_TORQUE), settings.time_step)


def _move_ball(model: FullModel, frame: Struct, settings: Struct, ball: int) -> None:
    # Drag acts across the orbit only: along it, the ball is driven by friction alone.
    contact = model.contacts[RING_COUNT * ball + OUTER]
    tangent = (contact.cos, contact.sin, 0.0)
    velocity = load_vector(frame.velocity, 0)
    damped_velocity = add_scaled_vector(velocity, -compute_dot_product(velocity, tangent), tangent)
    force = _sum_over_partners(model, ball, PARTNER_COUNT, FORCE)
    _translate_frame(frame, force, damped_velocity, settings.time_step)
    _apply_torque(
        frame,
        _sum_over_partners(model, ball, PARTNER_COUNT, TORQUE),
        _sum_over_partners(model, ball, RING_COUNT, MESH_FORCE),
        _sum_over_partners(model, ball, RING_COUNT, MESH_TORQUE),
        settings.time_step,
    )
    for partner in range(PARTNER_COUNT):
        frame.friction_work += model.totals[ball, partner, FRICTION_WORK]


def move_frame(body: int, model: FullModel) -> None:
    """Advance the frame of one `body` by one step. That of the outer ring is the ground."""
    if body == INNER:
        _move_shaft(model, model.frames[body], model.settings[0])
    elif body == CAGE:
        _move_cage(model, model.frames[body], model.settings[0])
    elif body >= FIRST_BALL:
        _move_ball(model, model.frames[body], model.settings[0], body - FIRST_BALL)
