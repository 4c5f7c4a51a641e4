"""The support of the full model: its supported nodes are fixed, or move as one rigid base on springs."""

import numpy as np

from ...kernels.full_model import BASE_MODE
from ...kernels.state import OUTER
from ...kernels.structures import AXIS_COUNT, BASE_MODE_COUNT
from ...structure.support import compute_base_modes
from .layout import MeshLayout
from .probes import compute_nodal_areas


def build_base(layout: MeshLayout, stiffness: np.ndarray | None) -> dict[str, np.ndarray]:
    """Return the base fields of `FullModel`, for a `stiffness` along x, y and z in N/m. None is rigid."""
    mesh = layout.bodies[OUTER].mesh
    nodes = np.flatnonzero(mesh.fixed & (stiffness is not None))
    global_nodes = nodes + layout.node_ranges[OUTER].start
    shapes = np.zeros((AXIS_COUNT, 0, BASE_MODE_COUNT))
    modes = np.zeros(BASE_MODE_COUNT, BASE_MODE)
    if stiffness is not None:
        areas = compute_nodal_areas(mesh, mesh.fixed)[nodes]
        modes["stiffness"], shapes = compute_base_modes(
            mesh.points[nodes], layout.masses[global_nodes], areas, stiffness
        )
    return {
        "base_nodes": global_nodes.astype(np.int32),
        "base_shapes": shapes.transpose(1, 2, 0).reshape(-1, BASE_MODE_COUNT * AXIS_COUNT),
        "base_modes": modes,
    }
