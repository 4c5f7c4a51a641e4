"""Frictional contact of the nodes of a cage pocket with the sphere of its ball."""

import math

from ...full_model import (
    CAGE,
    FIRST_BALL,
    FORCE,
    FRICTION_WORK,
    LAYER_ENERGY,
    MESH_TORQUE,
    NORMAL_LOAD,
    POCKET_GROUP_SIZE,
    REACTION_TORQUE,
    TORQUE,
    FullModel,
)
from ...physics.frames import (
    add_vectors,
    apply_matrix,
    apply_transpose,
    compute_cross_product,
    scale_vector,
    subtract_vectors,
)
from ...physics.hexahedron import add_scaled_vector
from ...physics.interpolation import compute_dot_product
from ...physics.surface_contact import compute_coulomb_factor
from .access import (
    ZERO_VECTOR,
    add_contact_force,
    compute_frame_velocity,
    load_matrix,
    load_nodal_vector,
    load_vector,
    store_vector,
)


def compute_pocket_forces(index: int, model: FullModel) -> None:
    """Compute the forces between one ball and one group of the nodes of its pocket."""
    ball_count, node_count = model.pocket_nodes.shape
    ball = index % ball_count
    group = index // ball_count
    settings = model.settings[0]
    cage = model.frames[CAGE]
    ball_frame = model.frames[FIRST_BALL + ball]
    rotation = load_matrix(cage.rotation)
    ball_position = load_vector(ball_frame.position, 0)
    center = apply_transpose(rotation, subtract_vectors(ball_position, load_vector(cage.position, 0)))

    # The sums act on the cage, in its frame.
    total_force = ball_torque = mesh_torque = ZERO_VECTOR
    total_load = energy = work = 0.0
    for entry in range(group * POCKET_GROUP_SIZE, min((group + 1) * POCKET_GROUP_SIZE, node_count)):
        node = model.pocket_nodes[ball, entry]
        position = load_nodal_vector(model.positions, node)
        arm = subtract_vectors(add_vectors(position, load_nodal_vector(model.displacements, node)), center)
        squared_distance = compute_dot_product(arm, arm)
        radius = model.pocket_radii[ball, entry]
        if squared_distance < radius * radius:
            distance = math.sqrt(squared_distance)
            normal = scale_vector(1 / distance, arm)
            load = settings.pocket_stiffness * (radius - distance)
            point = add_vectors(ball_position, apply_matrix(rotation, arm))
            slip = subtract_vectors(
                compute_frame_velocity(ball_frame, point), compute_frame_velocity(cage, point)
            )
            slip = subtract_vectors(
                apply_transpose(rotation, slip), load_nodal_vector(model.velocities, node)
            )
            slip = add_scaled_vector(slip, -compute_dot_product(slip, normal), normal)
            trial = scale_vector(settings.pocket_viscosity, slip)
            factor = compute_coulomb_factor(compute_dot_product(trial, trial), settings.friction * load)
            force = add_scaled_vector(scale_vector(factor, trial), load, normal)
            total_force = add_vectors(total_force, force)
            ball_torque = add_vectors(ball_torque, compute_cross_product(arm, force))
            mesh_torque = add_vectors(mesh_torque, compute_cross_product(position, force))
            total_load += load
            energy += 0.5 * load * (radius - distance)
            work += factor * compute_dot_product(trial, slip) * settings.time_step
            add_contact_force(model.forces, node, force)

    resultant = model.resultants[ball, CAGE, group]
    store_vector(resultant, FORCE, apply_matrix(rotation, scale_vector(-1.0, total_force)))
    store_vector(resultant, TORQUE, apply_matrix(rotation, scale_vector(-1.0, ball_torque)))
    reaction_torque = add_vectors(ball_torque, compute_cross_product(center, total_force))
    store_vector(resultant, REACTION_TORQUE, apply_matrix(rotation, reaction_torque))
    store_vector(resultant, MESH_TORQUE, apply_matrix(rotation, mesh_torque))
    resultant[NORMAL_LOAD] = total_load
    resultant[LAYER_ENERGY] = energy
    resultant[FRICTION_WORK] = work
