"""The support of an explicit mesh: its supported nodes move as one rigid base on springs."""

import math

import numpy as np

from ..kernels.state import allocate_aligned, copy_aligned
from ..kernels.structures import (
    AXIS_COUNT,
    BASE_MODE_COUNT,
    LENGTH,
    NEIGHBOR_COUNT,
    PADDING_MULTIPLE,
    ROW_MULTIPLE,
    START,
    VECTOR_WIDTH,
    BaseTiles,
    RigidBase,
    SweptMesh,
)
from ..structure.support import compute_base_modes
from .explicit_model import ExplicitModel


def build_rigid_base(
    model: ExplicitModel, nodes: np.ndarray, areas: np.ndarray, stiffness: np.ndarray | None
) -> RigidBase:
    """Return the base at rest, in its own six modes.

    Args:
        model: The mesh, in which `nodes` are fixed.
        nodes: Indices of the supported nodes.
        areas: Their tributary areas.
        stiffness: Of the support along x, y and z in N/m. None is rigid, and gives a base without DOFs.
    """
    mesh = model.mesh
    force_indices = np.array([model.get_force_indices(nodes, axis) for axis in range(AXIS_COUNT)])
    eigenvalues, shapes = compute_base_modes(
        model.points[nodes], mesh.mass[nodes], areas, np.ones(AXIS_COUNT) if stiffness is None else stiffness
    )
    # A row repeats its first node at its end. The copy moves too, and reads the zero force at index 0.
    rows = mesh.node_rows[np.isin(mesh.node_rows[:, START], nodes)]
    originals = np.searchsorted(nodes, rows[:, START])
    nodes = np.append(nodes, rows[:, START] + rows[:, LENGTH])
    shapes = np.concatenate([shapes, shapes[:, originals]], axis=1)
    force_indices = np.pad(force_indices, ((0, 0), (0, len(rows)), (0, 0)))
    moving = slice(0 if stiffness is None else None)
    return RigidBase(
        # Unsigned, so that compiled code has no test for negative indices.
        nodes=nodes[moving].astype(np.uint32),
        shapes=np.ascontiguousarray(shapes[:, moving]),
        force_indices=np.ascontiguousarray(force_indices[:, moving], np.uint32),
        stiffness=eigenvalues * (stiffness is not None),
        displacement=np.zeros_like(eigenvalues),
        velocity=np.zeros_like(eigenvalues),
        force=np.zeros((AXIS_COUNT, len(nodes))),
    )


def build_base_tiles(mesh: SweptMesh, base: RigidBase) -> BaseTiles:
    """Return the nodes of `base`, which carries `mesh`, in the layout of the CPU."""
    dofs = (np.arange(AXIS_COUNT)[:, None] * len(mesh.mass) + base.nodes).ravel()
    lanes = dofs % VECTOR_WIDTH
    node_starts, first_dofs, tiles = np.unique(dofs - lanes, return_index=True, return_inverse=True)
    # A row's forces are aligned like its nodes, and so are the zeros of a missing neighbour or a repeated node.
    force_starts = base.force_indices.reshape(-1, NEIGHBOR_COUNT)[first_dofs] - lanes[first_dofs, None]
    column_count = math.ceil(len(node_starts) * VECTOR_WIDTH / PADDING_MULTIPLE) * PADDING_MULTIPLE
    columns = tiles * VECTOR_WIDTH + lanes
    shapes = allocate_aligned((BASE_MODE_COUNT + -BASE_MODE_COUNT % ROW_MULTIPLE, column_count))
    shapes[:BASE_MODE_COUNT, columns] = base.shapes.reshape(-1, BASE_MODE_COUNT).T
    return BaseTiles(
        node_starts=node_starts,
        force_starts=force_starts,
        shapes=shapes,
        other_mask=copy_aligned(~np.isin(np.arange(column_count), columns)),
        internal_force=allocate_aligned((column_count,)),
        modal_force=allocate_aligned((VECTOR_WIDTH,)),
    )
