"""The surface that a rolling element contacts at a defect: its floor, and a raised rim or rounded edges."""

from typing import NamedTuple

import numpy as np

from ..model.defects import Defect

RIM_WIDTH_PER_HEIGHT = 30  # from the pit's edge outwards
EDGE_RADIUS_PER_WIDTH = 60  # the radius of a rounded edge over its width
TRANSVERSE_CELL_COUNT = 24  # over half of a pit and its rim


class DefectSurface(NamedTuple):
    """A height map in strips across the rolling direction, symmetric about the middle of the track.

    Attributes:
        depths: Depth in m below the undamaged surface at the cell centres, of shape (strips, cells).
        half_widths: Transverse extent in m of each strip's cells. The surface beyond is undamaged.
            It is infinite where one cell covers the full width.
    """

    depths: np.ndarray
    half_widths: np.ndarray

    def compute_gaps(self, transverse_radius: float) -> np.ndarray:
        """Return the approach in m at which a body with `transverse_radius` in m first touches each strip."""
        if np.isinf(self.half_widths).any():
            return self.depths[:, 0].copy()
        gaps = self.depths + _get_cell_centres(self.half_widths) ** 2 / (2 * transverse_radius)
        return np.minimum(gaps.min(axis=1), self.half_widths**2 / (2 * transverse_radius))

    def compute_roller_gaps(self, slice_drops: np.ndarray, slice_width: float) -> np.ndarray:
        """Return the approach in m at which a roller first touches each strip.

        `slice_drops` is its profile in m from the middle outwards, in slices of `slice_width` in m.
        """
        if np.isinf(self.half_widths).any():
            return self.depths[:, 0].copy()
        drops = np.append(slice_drops, np.inf)

        def get_drop(positions: np.ndarray) -> np.ndarray:
            return drops[np.minimum(positions / slice_width, len(slice_drops)).astype(int)]

        gaps = self.depths + get_drop(_get_cell_centres(self.half_widths))
        return np.minimum(gaps.min(axis=1), get_drop(self.half_widths))


def get_border_width(defect: Defect) -> float:
    """Return how far the rim or the rounded edge of `defect` extends beyond its size, in m."""
    return RIM_WIDTH_PER_HEIGHT * defect.rim + defect.edge


def sample_surface(defect: Defect, offsets: np.ndarray) -> DefectSurface:
    """Return the surface of `defect` in strips at `offsets`, in m from its centre in the rolling direction."""
    return _sample_pit(defect, offsets) if defect.shape == "pit" else _sample_groove(defect, offsets)


def _sample_pit(defect: Defect, offsets: np.ndarray) -> DefectSurface:
    rim_width = get_border_width(defect)
    half_widths = np.sqrt(np.maximum((defect.size / 2 + rim_width) ** 2 - offsets**2, 0))
    distances = np.hypot(offsets[:, None], _get_cell_centres(half_widths)) - defect.size / 2
    # The rim is highest a third of the way out, and meets the raceway with no slope.
    fraction = np.clip(distances / rim_width, 0, 1) if rim_width else 1.0
    heights = defect.rim * 27 / 4 * fraction * (1 - fraction) ** 2
    return DefectSurface(np.where(distances < 0, defect.depth, -heights), half_widths)


def _sample_groove(defect: Defect, offsets: np.ndarray) -> DefectSurface:
    distances = np.abs(offsets) - defect.size / 2
    depths = defect.compute_depth(offsets)
    rounding = np.zeros_like(offsets)
    if defect.edge:
        rounding = np.maximum(defect.edge - distances, 0) ** 2 / (2 * EDGE_RADIUS_PER_WIDTH * defect.edge)
    return DefectSurface(
        np.where(distances < 0, depths, np.minimum(rounding, depths))[:, None], np.full_like(offsets, np.inf)
    )


def _get_cell_centres(half_widths: np.ndarray) -> np.ndarray:
    return half_widths[:, None] * (np.arange(TRANSVERSE_CELL_COUNT) + 0.5) / TRANSVERSE_CELL_COUNT
