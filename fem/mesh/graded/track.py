"""The structured grid below a rolling surface, from which defects are cut. Rings and balls share it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.defects import Defect
from ..grading import compute_square_to_disc_factor
from ..hexahedra import Mesh
from .spacing import Zone, distribute_lines, distribute_periodic_lines

_FLOOR_BLEND_LENGTH = 3  # elements over which the layers return from a defect's floor to their nominal depths
_PIT_COLLAR = 2  # pit radii over which the grid returns from round to square


@dataclass(frozen=True)
class Grading:
    """The shape of the elements on a contact track, and their growth away from it.

    Attributes:
        transverse_ratio: The element size across the track, over that along it.
        local_transverse_ratio: The same in a locally refined zone.
        depth_ratio: The thickness of the surface layer, over the element size along the track.
        local_half_length: The extent of local refinement beyond each end of a defect, in ball diameters.
        local_depth: The depth of local refinement, in ball diameters. It contains the Hertz stress peak.
        longitudinal_growth: The size increase per unit distance along the track.
        transverse_growth: The same across the track.
        depth_growth: The same below the surface.
    """

    transverse_ratio: float = 1.2
    local_transverse_ratio: float = 6.0
    depth_ratio: float = 0.6
    local_half_length: float = 0.06
    local_depth: float = 0.015
    longitudinal_growth: float = 0.25
    transverse_growth: float = 0.6
    depth_growth: float = 0.4


GRADING = Grading()


@dataclass(frozen=True)
class Density:
    """The element sizes of one body.

    Attributes:
        size: Along the track, in m.
        track_half_width: Of the uniformly meshed band, as an arc length in m.
        ball_diameter: In m.
        track_center: The middle of that band, as an arc length in m.
        local_size: Along the track near `local_angle`, in m; None for no local refinement.
        local_angle: The centre of local refinement in the body's frame, in rad.
        local_length: The length of the defect there, in m.
    """

    size: float
    track_half_width: float
    ball_diameter: float
    track_center: float = 0.0
    local_size: float | None = None
    local_angle: float = 0.0
    local_length: float = 0.0

    def compute_angles(self, radius: float, defects: Sequence[Defect], period: float) -> np.ndarray:
        """Return the grid lines along a track of `radius` over one `period`, in rad."""
        zones = [
            Zone(defect.angle * radius, defect.size / 2, min(self.size, defect.size), has_edges=True)
            for defect in defects
        ]
        if self.local_size:
            half_length = self.local_length / 2 + GRADING.local_half_length * self.ball_diameter
            zones.append(Zone(self.local_angle * radius, half_length, self.local_size))
        return (
            distribute_periodic_lines(period * radius, zones, GRADING.longitudinal_growth, self.size) / radius
        )

    @property
    def transverse_size(self) -> float:
        """The element size across the track, in m."""
        return min(
            GRADING.transverse_ratio * self.size,
            GRADING.local_transverse_ratio * (self.local_size or math.inf),
        )

    def compute_transverse_lines(self, half_width: float, edges: Sequence[float]) -> np.ndarray:
        """Return grid lines across the track, in m, that include plus and minus each of `edges`."""
        zones = [Zone(0, edge, 2 * edge, has_edges=True) for edge in edges]
        zones.append(Zone(self.track_center, self.track_half_width, self.transverse_size))
        return distribute_lines(-half_width, half_width, zones, GRADING.transverse_growth)

    def compute_depths(self, thickness: float) -> np.ndarray:
        """Return the depths of the layers from 0 to `thickness`, in m. There are at least two layers."""
        zones = [Zone(0, 0, GRADING.depth_ratio * self.size)]
        if self.local_size:
            zones.append(Zone(0, GRADING.local_depth * self.ball_diameter, self.local_size))
        return distribute_lines(0, thickness, zones, GRADING.depth_growth, thickness / 2)


class CutGrid(NamedTuple):
    """Node coordinates of shape (layers + 1, rows, columns), and the mask of removed elements."""

    angle: np.ndarray
    transverse: np.ndarray
    depth: np.ndarray
    removed: np.ndarray


@dataclass(frozen=True, eq=False)
class TrackGrid:
    """The nominal grid lines of a body, and its defects.

    Attributes:
        radius: Of the rolling track, in m.
        transverse_radius: Of the surface across the track, in m.
        angles: The columns, increasing over one revolution, in rad.
        transverse: The rows, as arc lengths from the middle of the track, in m.
        depths: The layer boundaries, in m.
        defects: Those on this body.
        defect_half_widths: The extent of each defect across the track, in m.
    """

    radius: float
    transverse_radius: float
    angles: np.ndarray
    transverse: np.ndarray
    depths: np.ndarray
    defects: Sequence[Defect]
    defect_half_widths: Sequence[float]

    def cut_defects(self) -> CutGrid:
        """Move a layer boundary to the floor of each defect, and mark the elements above it as removed."""
        depth, transverse, angle = np.meshgrid(self.depths, self.transverse, self.angles, indexing="ij")
        removed = np.zeros((len(self.depths) - 1, len(self.transverse) - 1, len(self.angles)), bool)
        spacings = np.diff(self.angles, append=self.angles[0] + math.tau)
        row_centers = (self.transverse[1:] + self.transverse[:-1]) / 2
        nearest_distance = np.full(len(self.angles), np.inf)
        for defect, half_width in zip(self.defects, self.defect_half_widths, strict=True):
            half_length = defect.size / 2
            offsets = self._compute_offsets(defect, self.angles)
            floor_layer = 1 + np.abs(self.depths[1:-1] - defect.depth).argmin()
            columns = np.abs(self._compute_offsets(defect, self.angles + spacings / 2)) < half_length
            rows = np.abs(row_centers) < half_width
            removed[:floor_layer] |= rows[:, None] & columns

            distance = np.maximum(np.abs(offsets) - half_length, 0)
            weight = np.maximum(1 - distance / (_FLOOR_BLEND_LENGTH * spacings.max() * self.radius), 0)
            floor_shift = (
                defect.compute_depth(np.clip(offsets, -half_length, half_length)) - self.depths[floor_layer]
            )
            profile = np.interp(self.depths, self.depths[[0, floor_layer, -1]], [0, 1, 0])
            shifted = self.depths[:, None] + profile[:, None] * weight * floor_shift
            depth = np.where(distance < nearest_distance, shifted[:, None], depth)
            nearest_distance = np.minimum(nearest_distance, distance)

            if defect.shape == "pit" and min(rows.sum(), columns.sum()) > 1:
                collar = min(_PIT_COLLAR, self.transverse[-1] / half_length)
                across = self.transverse[:, None]
                stretch = (
                    compute_square_to_disc_factor(offsets / half_length, across / half_length, collar) - 1
                )
                angle[: floor_layer + 1] += stretch * offsets / self.radius
                transverse[: floor_layer + 1] += stretch * across
        return CutGrid(angle, transverse, depth, removed)

    def _compute_offsets(self, defect: Defect, angles: np.ndarray) -> np.ndarray:
        return ((angles - defect.angle + math.pi) % math.tau - math.pi) * self.radius


@dataclass(frozen=True, eq=False)
class RollingBody:
    """A ring or a ball in its own frame.

    Attributes:
        mesh: Its elements.
        grid: The lines of its contact track.
        track_nodes: Shape (rows, columns): the node on the surface, or on the floor of a defect.
    """

    mesh: Mesh
    grid: TrackGrid
    track_nodes: np.ndarray


def find_track_nodes(grid_nodes: np.ndarray, hexahedra: np.ndarray) -> np.ndarray:
    """Return the uppermost of `grid_nodes` (layers + 1, rows, columns) that an element uses.

    The result is numbered as in a `Mesh` of `hexahedra`, which omits unused nodes.
    """
    used = np.unique(hexahedra)
    layer = np.isin(grid_nodes, used).argmax(axis=0)
    return np.searchsorted(used, np.take_along_axis(grid_nodes, layer[None], axis=0)[0])
