"""A surface grid that conforms to defects, for both rings and balls.

At a defect the surface layer takes the defect's depth, and the central transverse elements take its width.
The defect is then a block of whole elements.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...signals.units import MIL
from ..model.defects import Defect
from .grading import compute_circumferential_angles, compute_square_to_disc_factor

_LARGE_PIT_SIZE = 17.5 * MIL  # a larger pit gets twice as many elements


@dataclass(frozen=True)
class DefectGrid:
    """The grid on an unrolled surface of revolution. Lengths are in m.

    Attributes:
        radius: Radius of the rolling track.
        half_width: Transverse limit of the distortion around a pit.
        ball_diameter: The distance over which the grid returns to nominal.
        defects: The defects on this surface.
    """

    radius: float
    half_width: float
    ball_diameter: float
    defects: Sequence[Defect]

    def get_transverse_count(self, min_count: int) -> int:
        """Return the number of elements across a defect: `min_count`, or twice that with a large pit."""
        has_large_pit = any(
            defect.shape == "pit" and defect.size > _LARGE_PIT_SIZE for defect in self.defects
        )
        return 2 * min_count if has_large_pit else min_count

    def compute_angles(self, circumferential_count: int, transverse_count: int, multiple: int) -> np.ndarray:
        """Return increasing node angles in rad over one revolution.

        Args:
            circumferential_count: Elements per revolution far from any defect.
            transverse_count: Elements across a defect, and the minimum along it.
            multiple: The number of angles is a multiple of this.
        """
        spans = []
        for defect in sorted(self.defects, key=lambda defect: defect.angle):
            half_angle = _get_refined_half_length(defect) / self.radius
            element_count = (
                2 * transverse_count
                if defect.shape == "pit"
                else max(transverse_count, math.ceil(4 * half_angle / math.tau * circumferential_count))
            )
            if defect.shape == "spall":  # resolves the relief of its floor
                element_count = max(
                    element_count,
                    min(
                        circumferential_count,
                        math.ceil(8 * transverse_count * defect.size / self.ball_diameter),
                    ),
                )
            spans.append((defect.angle - half_angle, defect.angle + half_angle, element_count))
        return compute_circumferential_angles(spans, circumferential_count, multiple)

    def _compute_offset(self, defect: Defect, angle: np.ndarray) -> np.ndarray:
        """Return the signed distance from the centre of `defect`, in the rolling direction."""
        return ((angle - defect.angle + math.pi) % math.tau - math.pi) * self.radius

    def find_covered_elements(self, defect: Defect, angles: np.ndarray) -> np.ndarray:
        """Return a mask of the elements, starting at `angles`, that lie within the length of `defect`."""
        midpoints = (angles + np.append(angles[1:], angles[0] + math.tau)) / 2
        return np.abs(self._compute_offset(defect, midpoints)) < defect.size / 2

    def compute_coordinates(
        self,
        angles: np.ndarray,
        nominal_thickness: float,
        get_coordinates: Callable[[Defect | None], np.ndarray],
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Compute the surface nodes and the surface layer's thickness.

        Args:
            angles: The result of `compute_angles`.
            nominal_thickness: The surface layer's thickness far from any defect.
            get_coordinates: Returns the transverse node coordinates at a defect or, for None, far from any.

        Returns:
            Node angles and transverse coordinates, both of shape (transverse_node_count, len(angles)), and
            the thickness, of shape (len(angles),).
        """
        surface_thickness = np.full_like(angles, nominal_thickness)
        transverse = get_coordinates(None)[:, None]
        total_weight = np.ones_like(angles)
        for defect in self.defects:
            offset = self._compute_offset(defect, angles)
            half_size = defect.size / 2
            # The weight is unbounded inside the defect, and 0 beyond one ball diameter.
            distance = np.maximum(np.abs(offset) - _get_refined_half_length(defect), 0) / self.ball_diameter
            weight = np.maximum(1 / (distance + 1e-12) - 1, 0) ** 2
            surface_thickness = surface_thickness + weight * defect.compute_depth(
                np.clip(offset, -half_size, half_size)
            )
            transverse = transverse + weight * get_coordinates(defect)[:, None]
            total_weight = total_weight + weight
        angle, transverse = np.broadcast_arrays(angles, transverse / total_weight)
        for defect in self.defects:
            if defect.shape == "pit":
                angle, transverse = self._make_circular(defect, angle, transverse)
        return angle, transverse, surface_thickness / total_weight

    def _make_circular(
        self, pit: Defect, angle: np.ndarray, transverse: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        offset = self._compute_offset(pit, angle)
        radius = pit.size / 2
        factor = compute_square_to_disc_factor(
            offset / radius, transverse / radius, min(2, self.half_width / radius)
        )
        return angle + offset * (factor - 1) / self.radius, transverse * factor


def _get_refined_half_length(defect: Defect) -> float:
    """Return the half-length of uniform spacing, which for a pit includes the round-to-square transition."""
    return defect.size if defect.shape == "pit" else defect.size / 2
