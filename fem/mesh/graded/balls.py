"""Balls: a rounded box of elements inside a shell. The four sides of the box face the rolling track."""

import math
from collections.abc import Sequence

import numpy as np

from ....signals.bearings.geometry import Bearing
from ...model.defects import Defect
from ..body import convert_to_cartesian
from ..hexahedra import Mesh, build_grid_cells
from .track import Density, RollingBody, TrackGrid, find_track_nodes

MAX_TRACK_LATITUDE = math.radians(35)
_MIN_CORNER_LATITUDE = math.atan(math.sqrt(0.5))  # that of a cube
_FLANK_LATITUDE = math.radians(11)  # between the track and the corners of the box
_SHELL_THICKNESS = 0.4  # ball radii
_FLOOR_MARGIN = 1.3  # the shell's minimum thickness, over the depth of the deepest floor
_CORE_SQUARENESS = 0.3  # 0 makes the core a sphere, whose corner elements degenerate; 1 makes it a box


def plan_ball(bearing: Bearing, defects: Sequence[Defect], density: Density) -> TrackGrid:
    """Return the grid lines of the belt of a ball that has `defects`."""
    radius = bearing.ball_diameter / 2
    max_half_width = MAX_TRACK_LATITUDE * radius
    half_widths = [min(defect.compute_width_on_ball(bearing) / 2, max_half_width) for defect in defects]
    track_latitude = min(max([density.track_half_width, *half_widths]), max_half_width) / radius
    corner_latitude = max(_MIN_CORNER_LATITUDE, track_latitude + _FLANK_LATITUDE)
    floors = [defect.compute_depth(np.linspace(-0.5, 0.5, 101) * defect.size).max() for defect in defects]
    # Opposite sides of the box need equal element counts, so the lines repeat after half a revolution.
    angles = density.compute_angles(radius, defects, math.pi)
    angles = np.append(angles, angles + math.pi)
    first_corner = np.cos(angles - density.local_angle + math.pi / 4).argmax()
    return TrackGrid(
        radius=radius,
        transverse_radius=radius,
        angles=np.unwrap(np.roll(angles, -first_corner)),
        transverse=density.compute_transverse_lines(corner_latitude * radius, half_widths),
        depths=density.compute_depths(max(_SHELL_THICKNESS * radius, _FLOOR_MARGIN * max(floors, default=0))),
        defects=defects,
        defect_half_widths=half_widths,
    )


def count_ball_elements(grid: TrackGrid) -> int:
    """Return the element count of `build_ball(grid)` before defects are removed."""
    first_count, second_count = _count_side_elements(grid.angles)
    row_count = len(grid.transverse) - 1
    cap_count = first_count * second_count
    return cap_count * row_count + (len(grid.depths) - 1) * (2 * cap_count + row_count * len(grid.angles))


def build_ball(grid: TrackGrid) -> RollingBody:
    """Mesh a ball about the origin, with its track around the z axis."""
    angle, transverse, depth, removed = grid.cut_defects()
    first_count, second_count = _count_side_elements(grid.angles)
    perimeter = _list_perimeter(first_count, second_count)
    latitude = transverse / grid.radius + _compute_flank_stretch(grid, first_count)
    belt = convert_to_cartesian(np.cos(latitude), angle, np.sin(latitude))

    # Each layer is a box of nodes, of which only the surface is used, except in the core.
    shape = (len(grid.depths), first_count + 1, second_count + 1, len(grid.transverse))
    directions = np.zeros((*shape, 3))
    directions[:, *perimeter] = belt.swapaxes(1, 2)
    for row in (0, -1):
        section = directions[-1, :, :, row]
        # A central projection on the top of the box keeps the lines of the cap evenly spaced.
        section[perimeter] /= np.abs(section[perimeter][:, 2:])
        cap = _interpolate_transfinite(section)
        directions[:, :, :, row] = cap / np.linalg.norm(cap, axis=-1, keepdims=True)
    depths = np.broadcast_to(grid.depths[:, None, None, None], shape).copy()
    depths[:, *perimeter] = depth.swapaxes(1, 2)
    points = directions * (grid.radius - depths[..., None])
    points[-1] = _interpolate_transfinite(_square_core(points[-1], grid, depth))

    nodes = np.arange(math.prod(shape)).reshape(shape)
    rows, columns = (np.append(indices, 0) for indices in perimeter)
    belt_cells = build_grid_cells(nodes[::-1][:, rows, columns])[::-1].swapaxes(1, 2)
    blocks = (nodes[-1], nodes[::-1, :, :, -1], nodes[::-1, ::-1, :, 0])
    cells = np.concatenate(
        [belt_cells[~removed], *(build_grid_cells(block).reshape(-1, 8) for block in blocks)]
    )
    mesh = Mesh.from_part("balls", points.reshape(-1, 3), cells, belt_cells[removed])
    return RollingBody(mesh, grid, find_track_nodes(nodes[:, *perimeter].swapaxes(1, 2), cells))


def _count_side_elements(angles: np.ndarray) -> tuple[int, int]:
    first_count = int(np.abs(angles - angles[0] - math.pi / 2).argmin())
    return first_count, len(angles) // 2 - first_count


def _list_perimeter(first_count: int, second_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the two indices of each boundary node of a grid, in order around it."""
    first = np.arange(first_count)
    second = np.arange(second_count)
    return (
        np.concatenate([first, np.full(second_count, first_count), first_count - first, 0 * second]),
        np.concatenate([0 * first, second, np.full(first_count, second_count), second_count - second]),
    )


def _compute_flank_stretch(grid: TrackGrid, first_count: int) -> np.ndarray:
    """Return the latitude, shape (rows, columns), added beyond the track so that the box has straight edges."""
    half_count = len(grid.angles) // 2
    corners = np.append(
        grid.angles[[0, first_count, half_count, half_count + first_count]], grid.angles[0] + math.tau
    )
    side = np.searchsorted(corners, grid.angles, side="right") - 1
    start = corners[side]
    stop = corners[side + 1]
    edge_radius = np.cos((stop - start) / 2) / np.cos(grid.angles - (start + stop) / 2)
    latitudes = grid.transverse / grid.radius
    flank_fraction = np.maximum(1 - (latitudes[-1] - np.abs(latitudes)) / _FLANK_LATITUDE, 0)
    stretch = np.arctan2(math.tan(latitudes[-1]), edge_radius) - latitudes[-1]
    return (np.sign(latitudes) * flank_fraction)[:, None] * stretch


def _square_core(points: np.ndarray, grid: TrackGrid, depth: np.ndarray) -> np.ndarray:
    """Move the corners of the core's spherical surface outwards, and the middles of its faces inwards."""
    first_count = len(points) - 1
    corners = points[[0, first_count, 0, 0], [0, 0, -1, 0], [0, 0, 0, -1]]
    box_coordinates = 2 * points @ np.linalg.inv(corners[1:] - corners[0])
    # The distance to the inscribed box along each ray, over the radius: 1 at a corner, 0.58 at a face.
    box_distance = 1 / np.maximum(np.abs(box_coordinates).max(axis=-1, keepdims=True), 1)
    gap = (depth[-1] - depth[-2]).min() / (grid.radius - grid.depths[-1])
    return points * box_distance**_CORE_SQUARENESS * (1 + gap / 3)


def _interpolate_transfinite(points: np.ndarray) -> np.ndarray:
    """Fill a grid of `points` (..., 3) from its boundary, weighting by the arc length along its edges."""
    dimension = points.ndim - 1
    result = np.zeros_like(points)
    for axis in range(dimension):
        edge = np.moveaxis(points, axis, -2)[(0,) * (dimension - 1)]
        lengths = np.append(0, np.linalg.norm(np.diff(edge, axis=0), axis=1).cumsum())
        weight = (lengths / lengths[-1]).reshape(-1, *(1,) * (dimension - axis))
        residual = points - result
        result += (1 - weight) * residual.take([0], axis) + weight * residual.take([-1], axis)
    return result
