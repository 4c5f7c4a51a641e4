"""The rings, and the housing around the outer one."""

import math
from collections.abc import Sequence

import numpy as np

from ...model.defects import Defect
from ...model.housing import Housing
from ...model.raceway import Raceway
from ..block import add_housing
from ..body import PARTS, REMOVED, Body, convert_to_cartesian
from ..hexahedra import Mesh
from ..rings import Resolution
from .track import Density, RollingBody, TrackGrid, find_track_nodes


def plan_ring(race: Raceway, defects: Sequence[Defect], density: Density) -> TrackGrid:
    """Return the grid lines of `race`, with those of `defects` that lie on it."""
    own_defects = [defect for defect in defects if defect.part == race.part]
    groove_arc = compute_groove_arc(race)
    half_width = groove_arc + race.bearing.width / 2 - race.groove_half_width
    half_widths = [
        {"pit": defect.size / 2, "spall": groove_arc, "trench": half_width}[defect.shape]
        for defect in own_defects
    ]
    return TrackGrid(
        radius=race.radius,
        transverse_radius=race.groove_radius,
        angles=density.compute_angles(race.radius, own_defects, math.tau),
        transverse=density.compute_transverse_lines(half_width, [groove_arc, *half_widths]),
        depths=density.compute_depths(race.thickness),
        defects=own_defects,
        defect_half_widths=half_widths,
    )


def compute_groove_arc(race: Raceway) -> float:
    """Return the arc length from the bottom of the groove to a shoulder, in m."""
    return race.groove_radius * math.asin(race.groove_half_width / race.groove_radius)


def build_ring(race: Raceway, grid: TrackGrid, housing: Housing, resolution: Resolution) -> RollingBody:
    """Mesh the inner ring, fixed at its bore, or the outer ring in `housing` with the layers of `resolution`."""
    angle, transverse, depth, removed = grid.cut_defects()
    in_groove = np.clip(transverse, -compute_groove_arc(race), compute_groove_arc(race))
    axial = race.groove_radius * np.sin(in_groove / race.groove_radius) + transverse - in_groove
    # The upper layers follow the groove, so that a defect has the same depth across it.
    shoulder_height = race.compute_surface_radius(axial) - race.radius
    radius = race.radius + race.radial_sign * depth + shoulder_height * (1 - (depth / race.thickness) ** 2)
    fixed = np.zeros(angle.shape, bool)
    fixed[-1] = race.part == "inner"
    body = Body(
        convert_to_cartesian(radius, angle, axial),
        np.where(removed, REMOVED, PARTS.index(f"{race.part}_ring")),
        fixed,
    )
    if race.part == "outer":
        body = add_housing(body, housing.size * race.mounting_radius, housing, resolution)
    return _order_by_column(body, grid)


def _order_by_column(body: Body, grid: TrackGrid) -> RollingBody:
    """Number nodes and elements one cross-section after another, so that a range of elements is a sector."""
    mesh = Mesh.from_body(body)
    hexahedra = body.build_hexahedra()
    grid_nodes = np.arange(body.fixed.size).reshape(body.fixed.shape)
    nodes = np.argsort(np.unique(hexahedra) % len(grid.angles), kind="stable")
    elements = np.argsort(np.nonzero(body.part != REMOVED)[-1], kind="stable")
    numbers = np.argsort(nodes)
    ordered = Mesh(
        mesh.points[nodes],
        numbers[mesh.hexahedra[elements]],
        mesh.part[elements],
        mesh.fixed[nodes],
        mesh.on_defect[nodes],
    )
    return RollingBody(ordered, grid, numbers[find_track_nodes(grid_nodes, hexahedra)])
