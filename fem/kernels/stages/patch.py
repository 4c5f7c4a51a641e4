"""Tables of contact load against a damaged surface, filled on the host in float64 before a run.

Pressure is proportional to the square root of the local overlap, with gaps scaled so that an undamaged
raceway gives the Hertz ellipse and pressure. The effect of a defect is the ratio of two such integrals.
"""

import math

import numpy as np

from ..state import APPROACH_COUNT, Struct

_MIN_FORCE = 1e-30  # avoids 0 / 0 where no strip is in contact


def _integrate_strip(overlap: float, half_width: float, transverse_radius: float) -> float:
    """Return the force on a strip across the groove up to `half_width`; a whole strip gives `overlap`."""
    if overlap <= 0 or half_width <= 0:
        return 0.0
    fraction = half_width / math.sqrt(2 * transverse_radius * overlap)
    if fraction >= 1:
        return overlap
    return overlap * (math.asin(fraction) + fraction * math.sqrt(1 - fraction * fraction)) * 2 / math.pi


def _integrate_surface(
    overlap: float, depths: np.ndarray, half_width: float, transverse_radius: float
) -> float:
    """Return the force on a strip whose `depths` lie evenly from its middle to `half_width`, undamaged beyond."""
    if half_width == math.inf:
        return max(overlap - depths[0], 0.0)
    force = max(overlap, 0.0) - _integrate_strip(overlap, half_width, transverse_radius)
    if half_width > 0:
        cell_width = half_width / len(depths) / math.sqrt(2 * transverse_radius)
        force += sum_cell_pressures(overlap, depths, cell_width) * cell_width * (4 / math.pi)
    return force


def sum_cell_pressures(overlap: float, depths: np.ndarray, cell_width: float) -> float:
    """Return the sum of the roots of the local overlaps; cell i adds the gap ((i + 0.5) × `cell_width`)²."""
    total = 0.0
    for cell in range(len(depths)):
        position = (np.int32(cell) + 0.5) * cell_width  # AVX2 cannot convert 64-bit integers
        total += math.sqrt(max(overlap - depths[cell] - position * position, 0.0))
    return total


def _integrate_slices(
    overlap: float, depths: np.ndarray, half_width: float, slice_drops: np.ndarray, slice_width: float
) -> float:
    """Return the force on a strip under half of a roller; `depths` and `half_width` are as in `_integrate_surface`."""
    force = 0.0
    cell_width = min(half_width, len(slice_drops) * slice_width * len(depths)) / len(depths)
    cell = 0
    for index in range(len(slice_drops)):
        start = index * slice_width
        end = start + slice_width
        while cell < len(depths) and start < end:
            cell_end = (cell + 1) * cell_width
            force += math.sqrt(max(overlap - slice_drops[index] - depths[cell], 0.0)) * (
                min(cell_end, end) - start
            )
            start = min(cell_end, end)
            if cell_end <= end:
                cell += 1
        force += math.sqrt(max(overlap - slice_drops[index], 0.0)) * (end - start)
    return force


def _find_minimum_gap(gaps: np.ndarray, lowest_gap: float, center: int, rise: float) -> float:
    """Return the drop of a parabola over strip `center` until it touches any strip; negative on a rim."""
    gap = gaps[center]
    extent = int(math.sqrt((gap - lowest_gap) / rise))
    for strip in range(max(center - extent, 0), min(center + extent + 1, len(gaps))):
        gap = min(gap, gaps[strip] + rise * (strip - center) ** 2)
    return gap


def _is_symmetric(depths: np.ndarray, half_widths: np.ndarray) -> bool:
    """Return whether the surface is the same in both rolling directions."""
    for strip in range(len(depths)):
        if half_widths[strip] != half_widths[-1 - strip]:
            return False
        for cell in range(depths.shape[1]):
            if depths[strip, cell] != depths[-1 - strip, cell]:
                return False
    return True


def _copy_mirrored_row(source: Struct, target: Struct) -> None:
    target.rigid_drop = source.rigid_drop
    for column in range(APPROACH_COUNT):
        target.approach_fraction[column] = source.approach_fraction[column]
        target.normal_tilt[column] = -source.normal_tilt[column]


def fill_defect_table(
    table: np.ndarray,
    depths: np.ndarray,
    half_widths: np.ndarray,
    gaps: np.ndarray,
    spacing: float,
    rolling_radius: float,
    elastic_radii: tuple[float, float],
    ball_radius: float,
    max_approach: float,
    slice_drops: np.ndarray,
    slice_width: float,
) -> None:
    """Fill one row of `table` for a rolling element over each strip of the surface. All lengths are in m.

    Args:
        table: (strips,) of `DEFECT_TABLE_ROW`.
        depths: (strips, cells) depth below the undamaged surface, from the middle of a strip outwards.
        half_widths: (strips,) transverse extent of those cells; infinite for one cell of full width.
        gaps: (strips,) approach at which each strip alone is first touched.
        spacing: Length of a strip in the rolling direction.
        rolling_radius: Relative radius of curvature in the rolling direction.
        elastic_radii: The radii at which rigid bodies would overlap on exactly the Hertz ellipse.
        ball_radius: Radius of the ball.
        max_approach: Approach of the last column.
        slice_drops: Drop of a roller's profile, from its middle to its end; empty for a ball. The table of a
            roller holds fractions of its slices' mean overlap, in place of fractions of the approach.
        slice_width: Of one slice.
    """
    elastic_rolling_radius, elastic_transverse_radius = elastic_radii
    rise = spacing**2 / (2 * rolling_radius)  # of the ball's surface, one strip from its lowest point
    gap_scale = rolling_radius / elastic_rolling_radius
    lowest_gap = gaps.min()
    is_roller = len(slice_drops) > 0
    is_symmetric = _is_symmetric(depths, half_widths)
    for center in range(len(table)):
        mirror = len(table) - 1 - center
        if is_symmetric and mirror < center:
            _copy_mirrored_row(table[mirror], table[center])
            continue
        rigid_drop = table[center].rigid_drop = _find_minimum_gap(gaps, lowest_gap, center, rise)
        for column in range(APPROACH_COUNT):
            approach = max_approach * ((column + 1) / APPROACH_COUNT) ** 2
            # The raceway deflects around a patch, but not around a ball that rests on an edge or a rim.
            local_rise = rise * (1 + (gap_scale - 1) / (1 + (rigid_drop * gap_scale / approach) ** 2))
            penetration = approach + _find_minimum_gap(gaps, lowest_gap, center, local_rise)
            extent = int(
                math.sqrt(max((penetration - lowest_gap) / local_rise, approach / (gap_scale * rise)))
            )
            undamaged_force = force = moment = 0.0
            for offset in range(-extent, extent + 1):
                strip = min(max(center + offset, 0), len(table) - 1)
                overlap = penetration - local_rise * offset**2
                undamaged = max(approach - gap_scale * rise * offset**2, 0.0)
                if is_roller and undamaged > 0:
                    undamaged = _integrate_slices(undamaged, depths[0, :1], 0.0, slice_drops, slice_width)
                undamaged_force += undamaged
                if overlap <= gaps[strip]:
                    continue
                if is_roller:
                    strip_force = _integrate_slices(
                        overlap, depths[strip], half_widths[strip], slice_drops, slice_width
                    )
                else:
                    strip_force = _integrate_surface(
                        overlap, depths[strip], half_widths[strip], elastic_transverse_radius
                    )
                force += strip_force
                moment += strip_force * offset * spacing
            max_fraction = 1 - lowest_gap / approach  # only a rim adds to the approach
            ratio = force / undamaged_force
            table[center].approach_fraction[column] = min(
                ratio if is_roller else ratio ** (2 / 3), max_fraction
            )
            table[center].normal_tilt[column] = moment / max(force, _MIN_FORCE) / ball_radius
