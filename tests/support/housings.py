"""Small housing meshes for a 6205."""

import meshio
import numpy as np
from ballpass.fem import Housing
from ballpass.fem.mesh.housings import build_housing_mesh
from ballpass.fem.mesh.rings import Resolution
from ballpass.fem.mesh.volume import EDGES
from ballpass.fem.structure.verification import build_tetrahedral_housing
from ballpass.signals import parse_bearing

BEARING = parse_bearing("6205")
COARSE = Resolution(
    circumferential_count=16, flank_count=1, shoulder_count=1, core_layer_count=1, wall_layer_count=1
)


def build_oblique_block():
    """The default block as linear tetrahedra in mm, at an oblique position."""
    return build_tetrahedral_housing(BEARING, Housing(), COARSE)


def build_block():
    """The default block as linear hexahedra in m, in the bearing's coordinates."""
    volume = build_housing_mesh(BEARING, Housing(), COARSE).volume
    return meshio.Mesh(volume.points, [("hexahedron", volume.cells)], point_sets=dict(volume.node_sets))


def add_midside_nodes(points, cells):
    """Return the points and cells of the quadratic mesh with the same straight edges."""
    edges, indices = np.unique(
        np.sort(cells[:, EDGES[cells.shape[1]]]).reshape(-1, 2), axis=0, return_inverse=True
    )
    return np.vstack([points, points[edges].mean(axis=1)]), np.hstack(
        [cells, len(points) + indices.reshape(len(cells), -1)]
    )


def write_vtu(mesh, path):
    """Write the point sets as fields of 0 and 1, and return `path`."""
    nodes = np.arange(len(mesh.points))
    fields = {name: np.isin(nodes, indices).astype(np.uint8) for name, indices in mesh.point_sets.items()}
    meshio.Mesh(mesh.points, mesh.cells, point_data=fields, cell_data=mesh.cell_data).write(path)
    return path
