"""Linear elasticity on ten-node tetrahedra and twenty-node hexahedra, assembled with scikit-fem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh
from skfem import Basis, BilinearForm, Element, ElementHexS2, ElementTetP2, MeshHex1, MeshTet1, MeshTet2
from skfem.assembly import Dofs
from skfem.quadrature import get_quadrature

from ...runtime import UserError
from ...signals.units import MM
from ..mesh.volume import EDGES, get_corners
from ..model.materials import Material
from .cholesky import SparseCholesky

_QUADRATURE_ORDER = 4  # exact for the mass matrix of an undistorted element
_MIN_RELATIVE_JACOBIAN = 1e-10  # over the median of the mesh


@dataclass(repr=False)
class _MeshHexS2(MeshHex1):
    elem: type[Element] = ElementHexS2


# By corner count: the linear mesh, the curved mesh, and scikit-fem's corners in VTK's numbering.
_MESH_TYPES = {4: (MeshTet1, MeshTet2, [0, 1, 2, 3]), 8: (MeshHex1, _MeshHexS2, [0, 4, 3, 1, 7, 5, 2, 6])}


class Matrices(Protocol):
    """Sparse matrices in SI units, with degrees of freedom (DOFs) ordered by axis: all x, all y, all z."""

    @property
    def points(self) -> np.ndarray:
        """Node coordinates in m, of shape (node_count, 3)."""

    @property
    def stiffness(self) -> sparse.csr_matrix:
        """Of shape (dof_count, dof_count)."""

    @property
    def mass(self) -> sparse.csr_matrix:
        """Of shape (dof_count, dof_count)."""


class ElasticBody:
    """The `Matrices` of a mesh with quadratic elements. Linear ones gain midside nodes, so they do not lock.

    Args:
        points: Node coordinates in m, of shape (node_count, 3).
        cells: Connectivity in VTK order, with 4, 10, 8 or 20 columns.
        materials: One per element.

    Attributes:
        points: Coordinates in m of the nodes of the quadratic mesh, of shape (basis.N, 3).
        node_indices: The index in `points` of each node of the input.
        corners: The indices in `points` of each element's corners, in VTK order.

    Raises:
        UserError: An element is flat or tangled.
    """

    def __init__(self, points: np.ndarray, cells: np.ndarray, materials: Sequence[Material]) -> None:
        corners = get_corners(cells)
        linear_type, curved_type, corner_order = _MESH_TYPES[corners.shape[1]]
        vertices, connectivity = np.unique(corners[:, corner_order].T, return_inverse=True)
        self.mesh = linear_type(np.ascontiguousarray(points[vertices].T), np.ascontiguousarray(connectivity))
        element = ElementTetP2() if corners.shape[1] == 4 else ElementHexS2()
        dofs = Dofs(self.mesh, element)
        self.points = np.vstack([points[vertices], self.mesh.p[:, self.mesh.edges].mean(axis=1).T])
        self.node_indices = np.zeros(len(points), int)
        self.node_indices[vertices] = dofs.nodal_dofs[0]
        self.corners = self.node_indices[corners]
        geometry = self.mesh
        if cells.shape != corners.shape:
            vtk_edges = np.sort(EDGES[corners.shape[1]]).tolist()
            edges = np.sort(np.take(corner_order, element.refdom.edges)).tolist()
            midside_nodes = cells[:, corners.shape[1] :][:, list(map(vtk_edges.index, edges))].T
            midside_indices = dofs.element_dofs[corners.shape[1] :]
            self.node_indices[midside_nodes] = midside_indices
            self.points[midside_indices] = points[midside_nodes]
            geometry = curved_type(np.ascontiguousarray(self.points.T), self.mesh.t)
        self.basis = _build_basis(geometry, element)
        lame, shear, density = np.array([(m.lame, m.shear, m.density) for m in materials]).T[..., None]

        def assemble_block(i: int, j: int) -> sparse.csr_matrix:
            """Assemble the coupling of displacement along `j` to force along `i`."""

            def compute_virtual_work(u, v, _):  # type: ignore[no-untyped-def]
                coupled = lame * u.grad[j] * v.grad[i] + shear * u.grad[i] * v.grad[j]
                return coupled + shear * (u.grad * v.grad).sum(axis=0) if i == j else coupled

            return BilinearForm(compute_virtual_work).assemble(self.basis)

        # Scalar blocks assemble several times faster than one vector form.
        upper = {(i, j): assemble_block(i, j) for i in range(3) for j in range(i, 3)}
        blocks = [[upper[i, j] if i <= j else upper[j, i].T for j in range(3)] for i in range(3)]
        self.stiffness = sparse.bmat(blocks, format="csr")
        mass = BilinearForm(lambda u, v, _: density * u * v).assemble(self.basis)
        self.mass = sparse.block_diag([mass] * 3, format="csr")

    def select_nodes(self, node_mask: np.ndarray) -> np.ndarray:
        """Return a mask over `points` of the input nodes in `node_mask`, and of the edges between them."""
        selected = np.zeros(len(self.points), bool)
        selected[self.node_indices[node_mask]] = True
        selected[self.basis.edge_dofs[0]] |= selected[self.mesh.edges].all(axis=0)
        return selected

    def get_dofs(self, node_mask: np.ndarray, axes: Sequence[int] = (0, 1, 2)) -> np.ndarray:
        """Return the DOF indices along `axes` of the nodes in `node_mask` and the edges between them."""
        nodes = np.flatnonzero(self.select_nodes(node_mask))
        return np.concatenate([nodes + axis * len(self.points) for axis in axes])

    def build_interpolation(self, elements: np.ndarray, local_points: np.ndarray) -> sparse.csr_matrix:
        """Return the matrix from nodal values to those at `local_points` (3, n) of `elements` (n,)."""
        nodes = self.basis.element_dofs[:, elements]
        values = np.array([self.basis.elem.lbasis(local_points, index)[0] for index in range(len(nodes))])
        rows = np.broadcast_to(np.arange(len(elements)), nodes.shape)
        shape = (len(elements), len(self.points))
        return sparse.csr_matrix((values.ravel(), (rows.ravel(), nodes.ravel())), shape)


def _build_basis(geometry: MeshHex1 | MeshTet1, element: Element) -> Basis:
    """Either orientation of an element is valid, but its Jacobian must not vanish or change sign."""
    quadrature_points, _ = get_quadrature(element.refdom, _QUADRATURE_ORDER)
    mapping = replace(geometry, affine=False).mapping()
    determinants = np.linalg.det(mapping.DF(quadrature_points).T)
    is_invalid = (determinants * determinants.mean(axis=0)).min(axis=0) <= (
        _MIN_RELATIVE_JACOBIAN * np.median(np.abs(determinants))
    ) ** 2
    if is_invalid.any():
        centre = geometry.p[:, geometry.t[:, is_invalid.argmax()]].mean(axis=1)
        raise UserError(
            f"{is_invalid.sum()} elements are flat or tangled, one at {(centre / MM).round(1).tolist()} mm "
            "from the bearing's centre: improve the mesh"
        )
    return Basis(geometry, element, mapping, intorder=_QUADRATURE_ORDER)


class ConstrainedBody:
    """Stiffness and mass matrices with homogeneous Dirichlet conditions. Vectors are columns over all DOFs.

    Args:
        body: The assembled matrices.
        fixed_dofs: Indices of the constrained DOFs.
        shift: Spectral shift in (rad/s)². With rigid-body modes it must be near the lowest elastic
            eigenvalue.
    """

    def __init__(self, body: Matrices, fixed_dofs: np.ndarray, shift: float = 0.0) -> None:
        self.dof_count = body.stiffness.shape[0]
        self.points = body.points
        self.shift = shift
        self.free_dofs = np.setdiff1d(np.arange(self.dof_count), fixed_dofs)
        self.stiffness, self.mass = (
            matrix[self.free_dofs][:, self.free_dofs] for matrix in (body.stiffness, body.mass)
        )

    @cached_property
    def _solve(self) -> Callable[[np.ndarray], np.ndarray]:
        matrix = self.stiffness + self.shift * self.mass if self.shift else self.stiffness
        return SparseCholesky(matrix, self.free_dofs % len(self.points), self.points).solve

    def solve_static(self, loads: np.ndarray) -> np.ndarray:
        """Return displacements in m for `loads` in N, both of shape (dof_count, load_case_count)."""
        return self._expand_to_all_dofs(self._solve(loads[self.free_dofs]))

    def compute_modes(self, mode_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the lowest frequencies in Hz and the mass-normalised shapes, (dof_count, mode_count)."""
        inverse = LinearOperator(self.mass.shape, self._solve, dtype=float)
        start = np.random.default_rng(0).standard_normal(len(self.free_dofs))
        values, shapes = eigsh(
            self.stiffness, mode_count, self.mass, sigma=-self.shift, OPinv=inverse, v0=start, tol=1e-8
        )
        order = np.argsort(values)
        return np.sqrt(np.abs(values[order])) / (2 * np.pi), self._expand_to_all_dofs(shapes[:, order])

    def _expand_to_all_dofs(self, columns: np.ndarray) -> np.ndarray:
        expanded = np.zeros((self.dof_count, columns.shape[1]))
        expanded[self.free_dofs] = columns
        return expanded
