"""Ball meshes: a box-shaped core inside a shell. Four sides of the core face the rolling track."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...signals.bearings import Bearing
from ..model.defects import Defect
from .body import convert_to_cartesian
from .defect_grid import DefectGrid
from .grading import GROWTH_RATE, compute_transverse_coordinates, mirror_coordinates
from .hexahedra import Mesh, build_grid_cells

_CIRCUMFERENTIAL_COUNT = 24  # elements around the rolling track
_TRANSVERSE_COUNT = 2  # elements across the middle of the track
_FLANK_COUNT = 2  # elements on each side of those
_SURFACE_THICKNESS = 0.2  # ball radii, far from any defect
_CORE_SIZE = 0.75  # radius of the core's corners, over that of the deepest defect floor
_LATITUDE_MARGIN = 0.25  # rad between the widest defect and the core's corners
_GROWTH_STEPS_PER_ELEMENT = 1.5  # the flanks coarsen faster than GROWTH_RATE
_CUBE_CORNER_LATITUDE = math.atan(math.sqrt(0.5))


def build_balls(bearing: Bearing, defects: Sequence[Defect], refine: int) -> Mesh:
    """Mesh all balls, evenly spaced on the pitch circle with the first at 6 o'clock.

    Args:
        bearing: The bearing geometry.
        defects: The bearing's defects. Those on rings are ignored.
        refine: Factor on the element count in each direction.
    """
    healthy_ball = _build_ball(bearing, [], refine)
    angles = np.arange(bearing.balls) * math.tau / bearing.balls
    centres = convert_to_cartesian(bearing.pitch_diameter / 2, angles, 0)
    balls = []
    for index, (angle, centre) in enumerate(zip(angles, centres, strict=True)):
        ball_defects = [defect for defect in defects if (defect.part, defect.ball) == ("ball", index)]
        ball = (_build_ball(bearing, ball_defects, refine) if ball_defects else healthy_ball).rotate(angle)
        balls.append(replace(ball, points=ball.points + centre))
    return Mesh.concatenate(balls)


def _build_ball(bearing: Bearing, defects: list[Defect], refine: int) -> Mesh:
    """Mesh one ball at the origin, with its outermost point at 6 o'clock."""
    radius = bearing.ball_diameter / 2
    half_widths = {defect: defect.compute_width_on_ball(bearing) / 2 for defect in defects}
    max_defect_latitude = max(half_widths.values(), default=0) / radius
    corner_latitude = max(_CUBE_CORNER_LATITUDE, max_defect_latitude + _LATITUDE_MARGIN)
    grid = DefectGrid(radius, corner_latitude * radius, bearing.ball_diameter, defects)
    transverse_count = grid.get_transverse_count(_TRANSVERSE_COUNT * refine)
    growth_step_count = math.log(
        corner_latitude * radius / min(half_widths.values(), default=radius), 1 + GROWTH_RATE
    )
    flank_count = max(_FLANK_COUNT, math.ceil(growth_step_count / _GROWTH_STEPS_PER_ELEMENT)) * refine

    angles, boundary = _distribute_angles(
        grid.compute_angles(_CIRCUMFERENTIAL_COUNT * refine, transverse_count, 1),
        defects[0].angle if defects else 0.0,
    )
    angle, transverse, surface_thickness = grid.compute_coordinates(
        angles,
        _SURFACE_THICKNESS * radius,
        lambda defect: mirror_coordinates(
            compute_transverse_coordinates(
                corner_latitude * radius,
                transverse_count // 2,
                flank_count,
                half_widths[defect] if defect else None,
            )
        ),
    )
    section = _build_core_section(angles, boundary)
    # Beyond the defects, latitudes are scaled to meet the core's straight edges.
    edge_latitude = np.arctan2(math.tan(corner_latitude), np.linalg.norm(section[boundary], axis=-1))
    flank_fraction = (
        np.sign(transverse)
        * np.maximum(np.abs(transverse) / radius - max_defect_latitude, 0)
        / (corner_latitude - max_defect_latitude)
    )
    latitude = transverse / radius + flank_fraction * (edge_latitude - corner_latitude)

    levels = (
        np.tan(np.linspace(-1, 1, len(transverse)) * edge_latitude.max())
        / math.tan(edge_latitude.max())
        * math.tan(corner_latitude)
    )
    core = (section[:, :, None] + levels[:, None] * [0, 0, 1]) * math.cos(corner_latitude)
    directions = core / np.maximum(np.linalg.norm(core, axis=-1, keepdims=True), 1e-9)
    directions[boundary] = convert_to_cartesian(np.cos(latitude), angle, np.sin(latitude)).swapaxes(0, 1)
    subsurface_radii = np.full((*core.shape[:3], 1), (1 - _SURFACE_THICKNESS) * radius)
    subsurface_radii[boundary] = radius - surface_thickness[:, None, None]

    removed = np.zeros((2 * refine, len(angles), len(levels) - 1), bool)
    for defect in defects:
        removed[refine:, grid.find_covered_elements(defect, angles), flank_count:-flank_count] = True
    core *= _CORE_SIZE * subsurface_radii.min()
    layers = [
        np.linspace(core, directions * subsurface_radii, refine, endpoint=False),
        np.linspace(directions * subsurface_radii, directions * radius, refine + 1),
    ]
    return _connect_layers(np.concatenate(layers), boundary, removed)


def _distribute_angles(
    angles: np.ndarray, reference_angle: float
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Assign `angles` to the core's four sides, inserting nodes until opposite sides have equal counts.

    Returns:
        The angles from the first corner on, and their row and column indices in the core's section.
    """
    corners = np.cos(angles - (reference_angle + np.radians([-45, 45, 135, 225]))[:, None]).argmax(axis=1)
    angles = np.unwrap(np.append(np.roll(angles, -corners[0]), angles[corners[0]]))
    stops = np.append((corners - corners[0]) % (len(angles) - 1), len(angles) - 1)
    sides = [angles[start : stop + 1] for start, stop in zip(stops[:-1], stops[1:], strict=True)]
    for index in range(4):
        while len(side := sides[index]) < len(sides[index - 2]):
            widest_index = np.diff(side).argmax()
            sides[index] = np.insert(side, widest_index + 1, side[widest_index : widest_index + 2].mean())
    row_count = len(sides[0]) - 1
    column_count = len(sides[1]) - 1
    rows = np.concatenate(
        [
            np.arange(row_count),
            np.full(column_count, row_count),
            np.arange(row_count, 0, -1),
            np.full(column_count, 0),
        ]
    )
    columns = np.concatenate(
        [
            np.full(row_count, 0),
            np.arange(column_count),
            np.full(row_count, column_count),
            np.arange(column_count, 0, -1),
        ]
    )
    return np.concatenate([side[:-1] for side in sides]), (rows, columns)


def _build_core_section(angles: np.ndarray, boundary: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Return a grid (row_count + 1, column_count + 1, 3) with its corners on the unit circle.

    Its grid lines are straight, so no cell is inverted.
    """
    row_count = boundary[0].max()
    column_count = boundary[1].max()
    corners = np.append(
        angles[[0, row_count, row_count + column_count, 2 * row_count + column_count]], angles[0] + math.tau
    )
    start, stop = np.repeat(
        [corners[:-1], corners[1:]], [row_count, column_count, row_count, column_count], axis=1
    )
    radii = np.cos((stop - start) / 2) / np.cos(angles - (start + stop) / 2)
    # In homogeneous coordinates, a cross product joins two points or intersects two lines.
    ends = np.zeros((row_count + 1, column_count + 1, 3))
    ends[boundary] = convert_to_cartesian(radii, angles, 1)
    intersections = np.cross(np.cross(ends[:, 0], ends[:, -1])[:, None], np.cross(ends[0], ends[-1]))
    return intersections / intersections[..., 2:] - [0, 0, 1]


def _connect_layers(layers: np.ndarray, boundary: tuple[np.ndarray, np.ndarray], removed: np.ndarray) -> Mesh:
    """Build the mesh from the core's nodes, `layers[0]`, and the boundary nodes of the later layers."""
    nodes = np.arange(layers.size // 3).reshape(layers.shape[:-1])
    shell_cells = build_grid_cells(nodes[:, np.append(boundary[0], 0), np.append(boundary[1], 0)])
    blocks = [nodes[0], nodes[..., -1], nodes[:, ::-1, :, 0]]
    cells = [shell_cells[~removed], *(build_grid_cells(block).reshape(-1, 8) for block in blocks)]
    return Mesh.from_part("balls", layers.reshape(-1, 3), np.concatenate(cells), shell_cells[removed])
