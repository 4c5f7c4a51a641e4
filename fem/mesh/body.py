"""A structured mesh swept around the shaft."""

from dataclasses import dataclass

import numpy as np

PARTS = ("inner_ring", "outer_ring", "housing", "pad", "balls", "cage")
REMOVED = -1  # the part index of an element that a defect removes
VTK_ORDER = [0, 1, 3, 2, 4, 5, 7, 6]  # from `Body.get_corner_nodes` to the order of VTK, Abaqus and LS-DYNA


@dataclass(frozen=True, eq=False)
class Body:
    """Hexahedra on a (radial, axial, circumferential) grid that is periodic in the last direction.

    Radial index 0 is the raceway. x points right, y up, and z along the shaft.

    Attributes:
        points: Coordinates in m, of shape (radial_count + 1, axial_count + 1, circumferential_count, 3).
        part: Each element's index into `PARTS`, or `REMOVED` inside a defect, of shape
            (radial_count, axial_count, circumferential_count).
        fixed: Whether each node is fixed to the ground or the shaft, of shape `points.shape[:3]`.
    """

    points: np.ndarray
    part: np.ndarray
    fixed: np.ndarray

    def get_corner_nodes(self) -> np.ndarray:
        """Return node indices of shape (*part.shape, 8). Corner bits 0, 1 and 2 offset the three grid axes."""
        nodes = np.arange(self.fixed.size).reshape(self.fixed.shape)
        layer_count, axial, _ = self.part.shape
        return np.stack(
            [
                np.roll(nodes, -k, axis=2)[i : i + layer_count, j : j + axial]
                for k in (0, 1)
                for j in (0, 1)
                for i in (0, 1)
            ],
            axis=-1,
        )

    def build_hexahedra(self) -> np.ndarray:
        """Return the connectivity (element_count, 8) of the retained elements, in VTK order."""
        cells = self.get_corner_nodes()[self.part != REMOVED][:, VTK_ORDER]
        first_corners = self.points.reshape(-1, 3)[cells[0]]
        is_inverted = np.linalg.det(first_corners[[1, 3, 4]] - first_corners[0]) < 0
        return np.roll(cells, 4, axis=1) if is_inverted else cells

    def extract_half(self) -> "Body":
        """Return the half with z ≥ 0."""
        middle = self.part.shape[1] // 2
        return Body(self.points[:, middle:], self.part[:, middle:], self.fixed[:, middle:])


def convert_to_cartesian(
    radius: np.ndarray | float, angle: np.ndarray, axial: np.ndarray | float
) -> np.ndarray:
    """Convert cylindrical coordinates to points (..., 3). `angle` is in rad, anticlockwise from 6 o'clock."""
    return np.stack(np.broadcast_arrays(radius * np.sin(angle), -radius * np.cos(angle), axial), axis=-1)


def compute_angle(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the angle of (`x`, `y`) in rad, anticlockwise from 6 o'clock."""
    return np.arctan2(x, -y)
