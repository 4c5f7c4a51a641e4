"""The position, orientation and unit of a housing mesh, from its bore and support."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import least_squares

from ...runtime import UserError
from ...signals.units import MM
from ..model.housing import Housing
from .volume import VolumeMesh, get_corners

UNIT_LENGTHS = {"m": 1.0, "cm": 10 * MM, "mm": MM, "in": 25.4 * MM}
BORE_TOLERANCE = 0.02  # of the radius: against the bearing, and of each node against the fitted cylinder
_ALIGNMENT_TOLERANCE = 0.02  # in rad, and of a flat support's thickness over its length
_MIN_BORE_NODE_COUNT = 12


@dataclass(frozen=True, eq=False)
class Frame:
    """The transformation from a mesh's coordinates to the bearing's: x right, y up, z along the shaft, in m.

    Attributes:
        scale: The mesh's length unit in m.
        origin: The bearing's centre, in the mesh's coordinates.
        axes: Rows are the bearing's x, y and z axes, in the mesh's coordinates.
    """

    scale: float
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))

    def transform_points(self, points: np.ndarray) -> np.ndarray:
        """Return `points` (..., 3) of the mesh in the bearing's coordinates."""
        return (points - self.origin) @ self.axes.T * self.scale


def locate_bearing(mesh: VolumeMesh, housing: Housing, outside_diameter: float) -> Frame:
    """Return the frame that centres a bearing of `outside_diameter`, in m, in the bore set of `mesh`.

    Raises:
        UserError: A set is absent, the bore is not a cylinder that fits the bearing, or the upward
            direction is ambiguous or not perpendicular to the bore.
    """
    is_corner = np.isin(np.arange(len(mesh.points)), get_corners(mesh.cells))
    bore = mesh.points[mesh.get_node_mask(housing.bore_set, "housing.bore_set") & is_corner]
    support = mesh.points[mesh.get_node_mask(housing.support_set, "housing.support_set")]
    if len(bore) < _MIN_BORE_NODE_COUNT:
        raise UserError(
            f"set '{housing.bore_set}' of {mesh.name} has {len(bore)} corner nodes: "
            "it must cover the bearing seat"
        )
    centre, axis, radii = _fit_cylinder(bore)
    if np.abs(radii - radii.mean()).max() >= BORE_TOLERANCE * radii.mean():
        raise UserError(
            f"set '{housing.bore_set}' of {mesh.name} is not a cylinder (its radius is from "
            f"{radii.min():.4g} to {radii.max():.4g}): it must hold only the bearing seat"
        )
    diameter = 2 * radii.mean()
    # The units differ by a factor of at least 2.54, so no more than one fits.
    for unit in [housing.unit] if housing.unit else UNIT_LENGTHS:
        if abs(diameter * UNIT_LENGTHS[unit] / outside_diameter - 1) <= BORE_TOLERANCE:
            up = _get_up_direction(housing, support - centre, axis)
            return Frame(UNIT_LENGTHS[unit], centre, np.array([np.cross(up, axis), up, axis]))
    raise UserError(
        f"the bore of {mesh.name} has a diameter of {diameter:.4g} {housing.unit or 'mesh units'}, but the "
        f"bearing's outside diameter is {outside_diameter / MM:.4g} mm: correct the bearing or housing.unit"
    )


def _fit_cylinder(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the midpoint of the axis, its unit direction, and each point's distance from it."""
    mean = points.mean(axis=0)
    size = np.abs(points - mean).max() or 1.0
    offsets = (points - mean) / size

    def fit_circle(direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        plane = null_space(direction[None])
        projected = offsets @ plane
        design = np.column_stack([2 * projected, np.ones(len(points))])
        centre = np.linalg.lstsq(design, (projected**2).sum(axis=1))[0][:2]
        return plane @ centre, np.linalg.norm(projected - centre, axis=1)

    def compute_residuals(direction: np.ndarray) -> np.ndarray:
        radii = fit_circle(direction)[1]
        return np.append(radii - radii.mean(), direction @ direction - 1)

    # The axis is near a principal direction, but which one depends on the bore's length.
    starts = np.linalg.eigh(offsets.T @ offsets).eigenvectors.T
    axis = min((least_squares(compute_residuals, start) for start in starts), key=lambda fit: fit.cost).x
    axis *= np.sign(axis[np.abs(axis).argmax()]) / np.linalg.norm(axis)
    centre, radii = fit_circle(axis)
    axial = offsets @ axis
    return mean + size * (centre + axis * (axial.min() + axial.max()) / 2), axis, size * radii


def _get_up_direction(housing: Housing, support_offsets: np.ndarray, axis: np.ndarray) -> np.ndarray:
    if housing.up is None:
        centroid = support_offsets.mean(axis=0)
        variances, directions = np.linalg.eigh(np.cov(support_offsets.T, bias=True))
        up = directions[:, 0] * -np.sign(directions[:, 0] @ centroid)
        is_flat = variances[0] < _ALIGNMENT_TOLERANCE**2 * variances[1]
        if not (is_flat and up.any()) or abs(up @ axis) > _ALIGNMENT_TOLERANCE:
            raise UserError(
                f"set '{housing.support_set}' is not a plane parallel to the bore, so the load direction is "
                'unknown: specify housing.up, such as "y"'
            )
    elif isinstance(housing.up, str):
        up = np.eye(3)["xyz".index(housing.up[-1])] * (-1 if housing.up.startswith("-") else 1)
    else:
        up = np.array(housing.up)
    if abs(up @ axis) >= _ALIGNMENT_TOLERANCE * np.linalg.norm(up):
        raise UserError(
            f"housing.up = {housing.up}: specify a direction perpendicular to the bore's axis, "
            f"{(axis.round(3) + 0).tolist()}"
        )
    up = up - (up @ axis) * axis
    return up / np.linalg.norm(up)
