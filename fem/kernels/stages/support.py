"""Motion of the rigid base that carries the supported nodes of a mesh."""

import numpy as np

from ..physics.integrators import compute_centring_factor, compute_modal_acceleration, integrate_force
from ..structures import AXIS_COUNT, BASE_MODE_COUNT, VECTOR_WIDTH, BaseTiles, RigidBase, SweptMesh
from .hexahedra import sum_face
from .primitives import (
    LANE_COUNT,
    THREAD_COUNT,
    get_thread,
    is_leader,
    load,
    multiply_matrix,
    store,
    sum_over_threads,
)


def gather_base_force(index: int, mesh: SweptMesh, base: RigidBase) -> None:
    """Set the force of the mesh on node `index` of `base`."""
    for axis in range(AXIS_COUNT):
        force = 0.0
        for neighbor in range(base.force_indices.shape[-1]):
            force -= mesh.internal_forces[base.force_indices[axis, index, neighbor]]
        base.force[axis, index] = force


def integrate_base_mode(mode: int, base: RigidBase, time_step: float, damping_rate: float) -> None:
    """Advance one `mode` of `base` by `time_step` seconds, with `damping_rate` in 1/s."""
    force = 0.0
    for index in range(get_thread(), len(base.nodes), THREAD_COUNT):
        nodal_force = 0.0
        for axis in range(AXIS_COUNT):
            nodal_force += base.force[axis, index] * base.shapes[axis, index, mode]
        force += nodal_force
    force = sum_over_threads(force)
    if is_leader():
        _apply_base_force(mode, base, force, time_step, damping_rate)


def _apply_base_force(
    mode: int, base: RigidBase, force: float, time_step: float, damping_rate: float
) -> None:
    displacement, velocity = base.displacement[mode], base.velocity[mode]
    centring = compute_centring_factor(damping_rate, time_step)
    acceleration = compute_modal_acceleration(
        force, displacement, velocity, base.stiffness[mode], damping_rate, centring
    )
    base.displacement[mode], base.velocity[mode] = integrate_force(
        displacement, velocity, acceleration, time_step, time_step
    )


def move_base_node(index: int, mesh: SweptMesh, base: RigidBase) -> None:
    """Set the displacement and velocity of node `index` of `base` from its modes."""
    for axis in range(AXIS_COUNT):
        displacement = velocity = 0.0
        for mode in range(BASE_MODE_COUNT):
            displacement += base.shapes[axis, index, mode] * base.displacement[mode]
            velocity += base.shapes[axis, index, mode] * base.velocity[mode]
        mesh.displacement[axis, base.nodes[index]] = displacement
        mesh.velocity[axis, base.nodes[index]] = velocity


def step_base_tiles(
    mesh: SweptMesh, base: RigidBase, tiles: BaseTiles, time_step: float, damping_rate: float
) -> None:
    """Do as the three stages above for all nodes and modes, on a back end with one thread and many lanes."""
    column_count = tiles.shapes.shape[1]
    for tile in range(len(tiles.node_starts)):
        starts = tiles.force_starts[tile]
        for lane in range(0, VECTOR_WIDTH, LANE_COUNT):
            force = sum_face(mesh.internal_forces, (starts[0], starts[1], starts[2], starts[3]), lane)
            store(tiles.internal_force, tile * VECTOR_WIDTH + lane, force)
    multiply_matrix(tiles.shapes, (BASE_MODE_COUNT, column_count), tiles.internal_force, tiles.modal_force, 0)
    for mode in range(BASE_MODE_COUNT):
        _apply_base_force(mode, base, -tiles.modal_force[mode], time_step, damping_rate)
    for tile in range(len(tiles.node_starts)):
        for lane in range(0, VECTOR_WIDTH, LANE_COUNT):
            _move_lanes(mesh, base, tiles, tile * VECTOR_WIDTH + lane, tiles.node_starts[tile] + lane)


def _move_lanes(mesh: SweptMesh, base: RigidBase, tiles: BaseTiles, column: int, dof: int) -> None:
    mask = load(tiles.other_mask, column)
    displacement, velocity = mask * load(mesh.displacement, dof), mask * load(mesh.velocity, dof)
    for mode in range(BASE_MODE_COUNT):
        shape = load(tiles.shapes, mode * tiles.shapes.shape[1] + column)
        displacement += shape * np.float32(base.displacement[mode])
        velocity += shape * np.float32(base.velocity[mode])
    store(mesh.displacement, dof, displacement)
    store(mesh.velocity, dof, velocity)
