"""Element forces and nodal motion, on `LANE_COUNT` elements or nodes at a time."""

import numpy as np

from ...full_model import FullModel
from ...physics.frames import add_vectors, compute_cross_product, compute_transport_acceleration, scale_vector
from ...physics.hexahedron import Corners, add_scaled_vector
from ...physics.integrators import compute_centring_factor
from ...physics.interpolation import compute_dot_product
from ...physics.primitives import HALF, ONE, ZERO, select
from ...structures import CORNER_COUNT, VECTOR_WIDTH, X, Y, Z
from ..hexahedra import compute_element_forces
from ..primitives import LANE_COUNT
from .access import load_vector
from .primitives import collect_nodal_force, emit_corner_force, gather_quad, load_quad, store_quad


def _gather_corners(
    quads: np.ndarray, connectivity: np.ndarray, first: int
) -> tuple[Corners, Corners, Corners]:
    a = gather_quad(quads, connectivity, first)
    b = gather_quad(quads, connectivity, first + VECTOR_WIDTH)
    c = gather_quad(quads, connectivity, first + 2 * VECTOR_WIDTH)
    d = gather_quad(quads, connectivity, first + 3 * VECTOR_WIDTH)
    e = gather_quad(quads, connectivity, first + 4 * VECTOR_WIDTH)
    f = gather_quad(quads, connectivity, first + 5 * VECTOR_WIDTH)
    g = gather_quad(quads, connectivity, first + 6 * VECTOR_WIDTH)
    h = gather_quad(quads, connectivity, first + 7 * VECTOR_WIDTH)
    return (
        (a[X], b[X], c[X], d[X], e[X], f[X], g[X], h[X]),
        (a[Y], b[Y], c[Y], d[Y], e[Y], f[Y], g[Y], h[Y]),
        (a[Z], b[Z], c[Z], d[Z], e[Z], f[Z], g[Z], h[Z]),
    )


def _emit_face_forces(model: FullModel, first: int, x: Corners, y: Corners, z: Corners) -> None:
    # No stage reads the extra value, so it is the one that costs least.
    emit_corner_force(model, first, (x[0], y[0], z[0], z[0]))
    emit_corner_force(model, first + VECTOR_WIDTH, (x[1], y[1], z[1], z[1]))
    emit_corner_force(model, first + 2 * VECTOR_WIDTH, (x[2], y[2], z[2], z[2]))
    emit_corner_force(model, first + 3 * VECTOR_WIDTH, (x[3], y[3], z[3], z[3]))


def compute_internal_forces(index: int, model: FullModel) -> None:
    """Write the corner forces of the elements `index` × `LANE_COUNT` + lane."""
    tile = index * LANE_COUNT // VECTOR_WIDTH
    lane = index * LANE_COUNT % VECTOR_WIDTH
    first = tile * CORNER_COUNT * VECTOR_WIDTH + lane
    displacements = _gather_corners(model.displacements, model.connectivity, first)
    element = model.constant_tiles[tile] * VECTOR_WIDTH + lane
    x, y, z = compute_element_forces(model.constants, element, displacements)
    _emit_face_forces(model, first, x[:4], y[:4], z[:4])
    _emit_face_forces(model, first + 4 * VECTOR_WIDTH, x[4:], y[4:], z[4:])


def integrate_nodes(index: int, model: FullModel) -> None:
    """Advance the nodes `index` × `LANE_COUNT` + lane by one step, relative to the frame of their body."""
    first = index * LANE_COUNT
    tile = first // VECTOR_WIDTH
    frame = model.frames[model.tile_bodies[tile]]
    time_step = np.float32(model.settings[0].time_step)
    damping_rate = np.float32(model.settings[0].damping_rate)
    force = collect_nodal_force(model, first)
    position = load_quad(model.positions, first)
    displacement = load_quad(model.displacements, first)[:3]
    state = load_quad(model.velocities, first)
    previous_velocity = state[:3]

    angular_velocity = load_vector(frame.local_angular_velocity, 0)
    # The undeformed position is used: a linear element has no stress stiffening to balance the spin softening
    # that the displacement would add, and a spinning body would then be unstable.
    transport = compute_transport_acceleration(
        position[:3],
        previous_velocity,
        load_vector(frame.local_acceleration, 0),
        angular_velocity,
        load_vector(frame.local_angular_acceleration, 0),
    )
    inverse_mass = position[3]
    deceleration = add_scaled_vector(transport, inverse_mass, force[:3])
    deceleration = add_scaled_vector(deceleration, damping_rate, previous_velocity)
    # Advance the Coriolis term by half a step, to the time of the forces. With that lag it amplifies vibration.
    deceleration = add_scaled_vector(
        deceleration, -time_step, compute_cross_product(angular_velocity, deceleration)
    )
    gain = select(inverse_mass > ZERO, -time_step * compute_centring_factor(damping_rate, time_step), ZERO)
    change = scale_vector(gain, deceleration)
    velocity = add_vectors(previous_velocity, change)
    mean_velocity = add_scaled_vector(previous_velocity, HALF, change)
    damped_energy = state[3] + (damping_rate * time_step) * compute_dot_product(mean_velocity, mean_velocity)
    x, y, z = add_scaled_vector(displacement, time_step, velocity)
    retained = scale_vector(select(inverse_mass < ZERO, ONE, ZERO), force[:3])  # for the base
    store_quad(model.forces, first, (retained[X], retained[Y], retained[Z], retained[Z]))
    store_quad(model.displacements, first, (x, y, z, force[Y]))
    store_quad(model.velocities, first, (velocity[X], velocity[Y], velocity[Z], damped_energy))
