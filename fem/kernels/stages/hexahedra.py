"""Internal forces of hexahedra, in swept rows or in blocks with any connectivity, and motion of the nodes."""

import numpy as np

from ..physics.hexahedron import (
    Corners,
    Face,
    apply_face_transform,
    apply_hadamard_transform,
    apply_sweep_transform,
    compute_mean_gradient,
    compute_pattern_forces,
    compute_stress,
)
from ..physics.integrators import compute_centring_factor, integrate_force
from ..physics.primitives import ONE, ZERO, Value, Vector3
from ..structures import (
    AXIS_COUNT,
    CONSTANT_COUNT,
    CORNER_COUNT,
    DISSIPATION,
    FIRST_NEIGHBOR,
    FORCE_START,
    GRADIENTS,
    HOURGLASS_COORDINATES,
    IS_PRISM,
    LENGTH,
    NEIGHBOR_COUNT,
    START,
    STIFFNESSES,
    VECTOR_WIDTH,
    WORK,
    ElementBlock,
    SweptMesh,
    X,
    Y,
    Z,
)
from .primitives import LANE_COUNT, broadcast, gather, invalidate_loads, load, reduce_sum, store


def _load_triple(constants: np.ndarray, tile: int, field: int, index: int, mask: Vector3) -> Vector3:
    start = tile + (field + AXIS_COUNT * index) * VECTOR_WIDTH
    return (
        mask[X] * load(constants, start),
        mask[Y] * load(constants, start + VECTOR_WIDTH),
        mask[Z] * load(constants, start + 2 * VECTOR_WIDTH),
    )


def _locate_constants(element: int) -> int:
    lane = element % VECTOR_WIDTH
    return (element - lane) * CONSTANT_COUNT + lane


# Most constants of a prism, which is extruded along z and its natural axis s, are zero. The argument `taper` is the
# constant ZERO for prisms and ONE otherwise, so that the compiler removes those terms.


def _load_gradients(constants: np.ndarray, tile: int, taper: Value) -> tuple[Vector3, ...]:
    in_plane, axial = (ONE, ONE, taper), (taper, taper, ONE)
    return (
        _load_triple(constants, tile, GRADIENTS, 0, in_plane),
        _load_triple(constants, tile, GRADIENTS, 1, axial),
        _load_triple(constants, tile, GRADIENTS, 2, axial),
        _load_triple(constants, tile, GRADIENTS, 3, in_plane),
        _load_triple(constants, tile, GRADIENTS, 4, (taper, taper, taper)),
        _load_triple(constants, tile, GRADIENTS, 5, axial),
    )


def _load_hourglass_coordinates(constants: np.ndarray, tile: int, taper: Value) -> tuple[Vector3, ...]:
    tapered = taper, taper, taper
    return (
        _load_triple(constants, tile, HOURGLASS_COORDINATES, 0, tapered),
        _load_triple(constants, tile, HOURGLASS_COORDINATES, 1, (ONE, ONE, taper)),
        _load_triple(constants, tile, HOURGLASS_COORDINATES, 2, tapered),
        _load_triple(constants, tile, HOURGLASS_COORDINATES, 3, tapered),
    )


def _load_stiffnesses(constants: np.ndarray, tile: int) -> Vector3:
    return _load_triple(constants, tile, STIFFNESSES, 0, (ONE, ONE, ONE))


# The two halves of an element, one axis at a time. Each loads its constants again, since a CPU has too few
# registers to keep them, and would otherwise copy them to the stack.


def _compute_axis_gradient(
    constants: np.ndarray, tile: int, taper: Value, corners: Corners
) -> tuple[Corners, Vector3]:
    patterns = apply_hadamard_transform(corners)
    gradient = compute_mean_gradient(patterns, _load_gradients(constants, tile, taper))
    invalidate_loads()
    return patterns, gradient


def _compute_axis_forces(
    constants: np.ndarray, tile: int, taper: Value, patterns: Corners, gradient: Vector3, stress: Vector3
) -> Corners:
    gradients = _load_gradients(constants, tile, taper)
    coordinates = _load_hourglass_coordinates(constants, tile, taper)
    _, _, stiffness = _load_stiffnesses(constants, tile)
    return compute_pattern_forces(patterns, gradient, stress, gradients, coordinates, stiffness)


def compute_element_forces(
    constants: np.ndarray, element: int, displacements: tuple[Corners, Corners, Corners]
) -> tuple[Corners, Corners, Corners]:
    """Return the corner forces in N of `element` + lane, from the corner `displacements` in m."""
    tile = _locate_constants(element)
    invalidate_loads()
    x, gradient_x = _compute_axis_gradient(constants, tile, ONE, displacements[X])
    y, gradient_y = _compute_axis_gradient(constants, tile, ONE, displacements[Y])
    z, gradient_z = _compute_axis_gradient(constants, tile, ONE, displacements[Z])
    lame, shear, _ = _load_stiffnesses(constants, tile)
    stress = compute_stress((gradient_x, gradient_y, gradient_z), lame, shear)
    forces_z = apply_hadamard_transform(_compute_axis_forces(constants, tile, ONE, z, gradient_z, stress[Z]))
    invalidate_loads()
    forces_y = apply_hadamard_transform(_compute_axis_forces(constants, tile, ONE, y, gradient_y, stress[Y]))
    invalidate_loads()
    forces_x = apply_hadamard_transform(_compute_axis_forces(constants, tile, ONE, x, gradient_x, stress[X]))
    invalidate_loads()
    return forces_x, forces_y, forces_z


def _get_neighbors(rows: np.ndarray, row: int) -> tuple[int, int, int, int]:
    neighbors = rows[row, FIRST_NEIGHBOR:]
    return neighbors[0], neighbors[1], neighbors[2], neighbors[3]


def _load_face(array: np.ndarray, starts: tuple[int, int, int, int], offset: int) -> Face:
    a, b, c, d = starts
    return load(array, a + offset), load(array, b + offset), load(array, c + offset), load(array, d + offset)


def _load_corners(array: np.ndarray, starts: tuple[int, int, int, int], offset: int) -> Corners:
    return _load_face(array, starts, offset) + _load_face(array, starts, offset + 1)


def _store_faces(faces: np.ndarray, axis: int, first: int, pattern_forces: Corners) -> None:
    values = apply_sweep_transform(pattern_forces)
    for pattern in range(CORNER_COUNT):
        store(faces, (axis * CORNER_COUNT + pattern) * faces.shape[2] + VECTOR_WIDTH + first, values[pattern])


def compute_row_forces(mesh: SweptMesh, row: int, faces: np.ndarray) -> None:
    """Write the internal forces of one element `row`, with contiguous loads and no gather.

    The work array `faces` (`AXIS_COUNT`, `CORNER_COUNT`, at least `VECTOR_WIDTH` + the row's length) takes the force
    patterns of each element's trailing and leading face. Two elements then share the transform of their common face.
    """
    if mesh.element_rows[row, IS_PRISM]:
        _compute_row_faces(mesh, row, faces, ZERO)
    else:
        _compute_row_faces(mesh, row, faces, ONE)
    length = mesh.element_rows[row, LENGTH]
    stride = faces.shape[2]
    starts = 0, stride, 2 * stride, 3 * stride
    behind = VECTOR_WIDTH - 1
    for axis in range(AXIS_COUNT):
        for pattern in range(NEIGHBOR_COUNT, CORNER_COUNT):  # the last element lies behind the first node
            faces[axis, pattern, behind] = faces[axis, pattern, np.uint64(behind + length)]
    for axis in range(AXIS_COUNT):
        target = mesh.element_rows[row, FORCE_START] + axis * length
        for first in range(0, length, LANE_COUNT):
            source = axis * CORNER_COUNT * stride + first
            a, b, c, d = _load_face(faces, starts, source + VECTOR_WIDTH)
            e, f, g, h = _load_face(faces, starts, source + NEIGHBOR_COUNT * stride + behind)
            forces = apply_face_transform((a + e, b + f, c + g, d + h))
            for corner in range(NEIGHBOR_COUNT):
                store(mesh.internal_forces, target + corner * AXIS_COUNT * length + first, forces[corner])


def _compute_row_faces(mesh: SweptMesh, row: int, faces: np.ndarray, taper: Value) -> None:
    constants, displacement = mesh.constants, mesh.displacement
    first_element = mesh.element_rows[row, START]
    node_starts = _get_neighbors(mesh.element_rows, row)
    node_count = displacement.shape[1]
    for first in range(0, mesh.element_rows[row, LENGTH], LANE_COUNT):
        tile = _locate_constants(first_element + first)
        corners = _load_corners(displacement, node_starts, X * node_count + first)
        x, gradient_x = _compute_axis_gradient(constants, tile, taper, corners)
        corners = _load_corners(displacement, node_starts, Y * node_count + first)
        y, gradient_y = _compute_axis_gradient(constants, tile, taper, corners)
        corners = _load_corners(displacement, node_starts, Z * node_count + first)
        z, gradient_z = _compute_axis_gradient(constants, tile, taper, corners)
        lame, shear, _ = _load_stiffnesses(constants, tile)
        stress = compute_stress((gradient_x, gradient_y, gradient_z), lame, shear)
        _store_faces(faces, Z, first, _compute_axis_forces(constants, tile, taper, z, gradient_z, stress[Z]))
        _store_faces(faces, Y, first, _compute_axis_forces(constants, tile, taper, y, gradient_y, stress[Y]))
        _store_faces(faces, X, first, _compute_axis_forces(constants, tile, taper, x, gradient_x, stress[X]))


def compute_swept_element_forces(mesh: SweptMesh, row: int, element: int) -> None:
    """Write the internal forces of one `element` of `row`, for a back end with one lane and many threads.

    The forces on its leading face go to the second half of `mesh.internal_forces`.
    """
    length = mesh.element_rows[row, LENGTH]
    index = element - mesh.element_rows[row, START]
    node_starts = _get_neighbors(mesh.element_rows, row)
    node_count = mesh.displacement.shape[1]
    displacements = (
        _load_corners(mesh.displacement, node_starts, X * node_count + index),
        _load_corners(mesh.displacement, node_starts, Y * node_count + index),
        _load_corners(mesh.displacement, node_starts, Z * node_count + index),
    )
    forces = compute_element_forces(mesh.constants, element, displacements)
    trailing = mesh.element_rows[row, FORCE_START] + index
    leading = trailing + len(mesh.internal_forces) // 2 + (1 if index + 1 < length else 1 - length)
    for axis in range(AXIS_COUNT):
        for corner in range(NEIGHBOR_COUNT):
            offset = (corner * AXIS_COUNT + axis) * length
            store(mesh.internal_forces, trailing + offset, forces[axis][corner])
            store(mesh.internal_forces, leading + offset, forces[axis][NEIGHBOR_COUNT + corner])


def _gather_face(array: np.ndarray, offset: int, connectivity: np.ndarray, first: int) -> tuple[Value, ...]:
    stride = connectivity.shape[1]
    return (
        gather(array, offset, connectivity, first),
        gather(array, offset, connectivity, first + stride),
        gather(array, offset, connectivity, first + 2 * stride),
        gather(array, offset, connectivity, first + 3 * stride),
    )


def _gather_corners(displacement: np.ndarray, axis: int, connectivity: np.ndarray, first: int) -> Corners:
    offset = axis * displacement.shape[1]
    trailing_face = _gather_face(displacement, offset, connectivity, first)
    leading_start = first + NEIGHBOR_COUNT * connectivity.shape[1]
    return trailing_face + _gather_face(displacement, offset, connectivity, leading_start)


def compute_corner_forces_in_block(block: ElementBlock, first: int, displacement: np.ndarray) -> None:
    """Write the corner forces of the elements `first` + lane of `block`, from `displacement` (3, nodes)."""
    displacements = (
        _gather_corners(displacement, X, block.connectivity, first),
        _gather_corners(displacement, Y, block.connectivity, first),
        _gather_corners(displacement, Z, block.connectivity, first),
    )
    forces = compute_element_forces(block.constants, first, displacements)
    element_count = block.connectivity.shape[1]
    for axis in range(AXIS_COUNT):
        for corner in range(CORNER_COUNT):
            store(
                block.corner_forces,
                (axis * CORNER_COUNT + corner) * element_count + first,
                forces[axis][corner],
            )


def _integrate_dofs(
    mesh: SweptMesh,
    axis: int,
    node: int,
    internal_force: Value,
    load_factor: Value,
    time_step: float,
    damping_rate: float,
) -> tuple[Value, Value]:
    """Advance `node` + lane along `axis`, and return the terms that `_add_energy` takes."""
    dof = axis * len(mesh.mass) + node
    external_force = load_factor * load(mesh.external_force, dof)
    previous_velocity = load(mesh.velocity, dof)
    acceleration = (external_force - internal_force) * load(mesh.inverse_mass, node)
    displacement, velocity = integrate_force(
        load(mesh.displacement, dof),
        previous_velocity,
        acceleration - np.float32(damping_rate) * previous_velocity,
        np.float32(time_step * compute_centring_factor(damping_rate, time_step)),
        np.float32(time_step),
    )
    store(mesh.velocity, dof, velocity)
    store(mesh.displacement, dof, displacement)
    velocity_sum = previous_velocity + velocity
    return external_force * velocity_sum, load(mesh.mass, node) * velocity_sum * velocity_sum


def _add_energy(
    mesh: SweptMesh, index: int, work: Value, dissipation: Value, time_step: float, damping_rate: float
) -> None:
    mesh.energy[index, WORK] += reduce_sum(work) * time_step / 2
    mesh.energy[index, DISSIPATION] += reduce_sum(dissipation) * damping_rate * time_step / 4


def sum_face(array: np.ndarray, starts: tuple[int, int, int, int], offset: int) -> Value:
    """Return the sum of the four values at flat index `starts` + `offset` + lane."""
    a, b, c, d = _load_face(array, starts, offset)
    return (a + b) + (c + d)


def integrate_node_row(
    mesh: SweptMesh, row: int, load_factor: Value, time_step: float, damping_rate: float
) -> None:
    """Advance one node `row` by `time_step` seconds, with mass-proportional `damping_rate` in 1/s.

    `load_factor` is the constant ONE, or ZERO if the row has no external force, which is then not even loaded.
    """
    length = mesh.node_rows[row, LENGTH]
    start = mesh.node_rows[row, START]
    force_starts = _get_neighbors(mesh.node_rows, row)
    work = dissipation = broadcast(0.0)
    for first in range(0, length, LANE_COUNT):
        for axis in range(AXIS_COUNT):
            force = sum_face(mesh.internal_forces, force_starts, axis * length + first)
            terms = _integrate_dofs(mesh, axis, start + first, force, load_factor, time_step, damping_rate)
            work += terms[WORK]
            dissipation += terms[DISSIPATION]
    for axis in range(AXIS_COUNT):
        mesh.displacement[axis, start + length] = mesh.displacement[axis, start]
    _add_energy(mesh, row, work, dissipation, time_step, damping_rate)


def integrate_swept_node(mesh: SweptMesh, row: int, node: int, time_step: float, damping_rate: float) -> None:
    """Advance one `node` of `row` as `integrate_node_row` does, after `compute_swept_element_forces`."""
    length = mesh.node_rows[row, LENGTH]
    index = node - mesh.node_rows[row, START]
    if index >= length:
        return
    force_starts = _get_neighbors(mesh.node_rows, row)
    work = dissipation = broadcast(0.0)
    for axis in range(AXIS_COUNT):
        offset = axis * length + index
        force = sum_face(mesh.internal_forces, force_starts, offset)
        force += sum_face(mesh.internal_forces, force_starts, offset + len(mesh.internal_forces) // 2)
        terms = _integrate_dofs(mesh, axis, node, force, ONE, time_step, damping_rate)
        work += terms[WORK]
        dissipation += terms[DISSIPATION]
        if index == 0:
            mesh.displacement[axis, node + length] = mesh.displacement[axis, node]
    _add_energy(mesh, node, work, dissipation, time_step, damping_rate)
