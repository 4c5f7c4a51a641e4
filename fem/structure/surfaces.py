"""Quadrature over parts of a body's boundary."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from skfem.quadrature import get_quadrature

from .elasticity import ElasticBody

# High, because a face of one mesh may cover several faces of the mesh that is tied to it.
_QUADRATURE_ORDER = 10


@dataclass(frozen=True, eq=False)
class Surface:
    """Quadrature points on a boundary. The first axis of each attribute indexes them.

    Attributes:
        points: Coordinates in m.
        areas: Quadrature weights in m².
        normals: Outward unit normals.
        elements: The element of each point.
        interpolation: Maps nodal values to values at the points.
    """

    points: np.ndarray
    areas: np.ndarray
    normals: np.ndarray
    elements: np.ndarray
    interpolation: sparse.csr_matrix

    def integrate_weights(self, weights: np.ndarray) -> np.ndarray:
        """Return the consistent nodal loads (node_count, ...) of the tractions `weights` (point_count, ...)."""
        return self.interpolation.T @ (weights.T * self.areas).T

    def select_points(self, mask: np.ndarray) -> "Surface":
        """Return the quadrature points in `mask`."""
        return Surface(**{name: values[mask] for name, values in vars(self).items()})


def build_surface(body: ElasticBody, node_mask: np.ndarray | None = None) -> Surface:
    """Return the boundary faces of `body` whose corners are all in `node_mask`; by default all of them.

    scikit-fem's `FacetBasis` is not used, because it cannot map the faces of curved twenty-node hexahedra.
    """
    mesh = body.mesh
    element = body.basis.elem
    is_selected = mesh.f2t[1] < 0
    if node_mask is not None:
        is_selected &= body.select_nodes(node_mask)[mesh.facets].all(axis=0)
    face_points, face_weights = get_quadrature(element.refdom.brefdom, _QUADRATURE_ORDER)
    parts = []
    for face, corner_indices in enumerate(element.refdom.facets):
        elements = np.flatnonzero(is_selected[mesh.t2f[face]])
        corners = element.refdom.p[:, corner_indices]
        tangents = corners[:, [1, -1]] - corners[:, :1]
        local_points = corners[:, :1] + tangents @ face_points
        gradients = np.array([element.lbasis(local_points, index)[1] for index in range(body.basis.Nbfun)])
        nodes = body.points[body.basis.element_dofs[:, elements]]
        jacobians = np.einsum("nei,njq->eqij", nodes, gradients, optimize=True).reshape(-1, 3, 3)
        area_vectors = np.cross(jacobians @ tangents[:, 0], jacobians @ tangents[:, 1])
        outward = jacobians @ (corners[:, 0] - element.refdom.p.mean(axis=1))
        area_vectors *= np.sign((area_vectors * outward).sum(axis=1, keepdims=True))
        parts.append(
            (
                np.repeat(elements, len(face_weights)),
                np.tile(local_points.T, (len(elements), 1)),
                area_vectors * np.tile(face_weights, len(elements))[:, None],
            )
        )
    elements, local_points, area_vectors = map(np.concatenate, zip(*parts, strict=True))
    interpolation = body.build_interpolation(elements, local_points.T)
    areas = np.linalg.norm(area_vectors, axis=1)
    return Surface(interpolation @ body.points, areas, area_vectors / areas[:, None], elements, interpolation)
