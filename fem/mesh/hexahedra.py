"""An unstructured mesh of named parts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ...runtime import UserError, suggest_alternative
from .body import PARTS, REMOVED, Body

# Corner coordinates of the unit cube, in the order of VTK, Gmsh, Abaqus and LS-DYNA.
_UNIT_CUBE = np.array(
    [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
)
# The corners of each face, in the order of Abaqus's faces S1 to S6.
FACES = np.array([(0, 1, 2, 3), (4, 7, 6, 5), (0, 4, 5, 1), (1, 5, 6, 2), (2, 6, 7, 3), (3, 7, 4, 0)])


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh of eight-node hexahedra. x points right, y up, and z along the shaft.

    Attributes:
        points: Node coordinates in m, of shape (node_count, 3).
        hexahedra: Connectivity in VTK order, of shape (element_count, 8).
        part: Each element's index into `PARTS`, of shape (element_count,).
        fixed: Whether each node is fixed to the ground or the shaft, of shape (node_count,).
        on_defect: Whether each node is on the floor or a wall of a defect, of shape (node_count,).
    """

    points: np.ndarray
    hexahedra: np.ndarray
    part: np.ndarray
    fixed: np.ndarray
    on_defect: np.ndarray

    @staticmethod
    def from_body(body: Body) -> "Mesh":
        """Convert a swept `body`, without the elements that defects remove."""
        retained = body.part != REMOVED
        points = body.points.reshape(-1, 3)
        on_defect = np.isin(np.arange(len(points)), body.get_corner_nodes()[~retained])
        return Mesh(
            points, body.build_hexahedra(), body.part[retained], body.fixed.ravel(), on_defect
        ).extract_elements(slice(None))

    @staticmethod
    def from_part(
        name: str, points: np.ndarray, hexahedra: np.ndarray, removed_nodes: ArrayLike = ()
    ) -> "Mesh":
        """Build the mesh of the part `name`. `removed_nodes` are those of the elements that defects remove."""
        part = np.full(len(hexahedra), PARTS.index(name))
        fixed = np.zeros(len(points), bool)
        return Mesh(
            points, hexahedra, part, fixed, np.isin(np.arange(len(points)), removed_nodes)
        ).extract_elements(slice(None))

    @staticmethod
    def concatenate(meshes: Iterable["Mesh"]) -> "Mesh":
        """Combine `meshes` without merging nodes."""
        meshes = list(meshes)
        offsets = np.cumsum([0, *(len(mesh.points) for mesh in meshes)])
        return Mesh(
            np.concatenate([mesh.points for mesh in meshes]),
            np.concatenate([mesh.hexahedra + offset for mesh, offset in zip(meshes, offsets, strict=False)]),
            np.concatenate([mesh.part for mesh in meshes]),
            np.concatenate([mesh.fixed for mesh in meshes]),
            np.concatenate([mesh.on_defect for mesh in meshes]),
        )

    @property
    def parts(self) -> dict[str, np.ndarray]:
        """The element indices of each part that is present, by name."""
        return {PARTS[part]: np.flatnonzero(self.part == part) for part in np.unique(self.part)}

    def select(self, *names: str) -> Self:
        """Return a mesh of only the parts `names`. Raises `UserError` if one is absent."""
        for name in names:
            if name not in self.parts:
                raise UserError(f"this mesh has no part '{name}': {suggest_alternative(name, self.parts)}")
        return self.extract_elements(np.isin(self.part, [PARTS.index(name) for name in names]))

    def extract_elements(self, elements: np.ndarray | slice) -> Self:
        """Return a mesh of `elements` (a mask, indices or a slice), without unused nodes."""
        hexahedra = self.hexahedra[elements]
        used = np.zeros(len(self.points), bool)
        used[hexahedra] = True
        return replace(
            self,
            points=self.points[used],
            hexahedra=(used.cumsum() - 1)[hexahedra],
            part=self.part[elements],
            fixed=self.fixed[used],
            on_defect=self.on_defect[used],
        )

    def rotate(self, angle: float) -> Self:
        """Return the mesh rotated anticlockwise about the z axis by `angle`, in rad."""
        cos = np.cos(angle)
        sin = np.sin(angle)
        return replace(self, points=self.points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]))

    def volumes(self) -> np.ndarray:
        """Return the exact trilinear volume of each element in m³, of shape (element_count,)."""
        gauss_points = 0.5 + (_UNIT_CUBE - 0.5) / np.sqrt(3)
        return np.mean(
            [np.linalg.det(self._compute_jacobians(local_point)) for local_point in gauss_points], axis=0
        )

    def scaled_jacobians(self) -> np.ndarray:
        """Return each element's minimum scaled Jacobian: 1 for a cuboid, 0 if flat, negative if inverted."""
        corner_values = (
            np.linalg.det(jacobians) / np.linalg.norm(jacobians, axis=2).prod(axis=1)
            for jacobians in map(self._compute_jacobians, _UNIT_CUBE)
        )
        return np.min(list(corner_values), axis=0)

    def _compute_jacobians(self, local_point: np.ndarray) -> np.ndarray:
        """Return the Jacobian matrices (element_count, 3, 3) at `local_point` in the unit cube."""
        weights = np.where(_UNIT_CUBE, local_point, 1 - local_point)
        gradients = (2 * _UNIT_CUBE - 1) * np.roll(weights, 1, axis=1) * np.roll(weights, 2, axis=1)
        return gradients.T @ self.points[self.hexahedra]


def build_grid_cells(nodes: np.ndarray) -> np.ndarray:
    """Return the hexahedra (a, b, c, 8) of a right-handed grid of node indices (a + 1, b + 1, c + 1)."""
    a, b, c = np.subtract(nodes.shape, 1)
    return np.stack([nodes[i : i + a, j : j + b, k : k + c] for i, j, k in _UNIT_CUBE], axis=-1)
