"""Swept meshes of grooved rings, with defect elements removed."""

from dataclasses import dataclass, replace

import numpy as np

from ..model.defects import Defect
from ..model.raceway import Raceway
from .body import PARTS, REMOVED, Body, convert_to_cartesian
from .defect_grid import DefectGrid
from .grading import compute_transverse_coordinates, mirror_coordinates
from .hexahedra import Mesh

SWEEP_MULTIPLE = 16  # the circumferential element count is a multiple of the solid solver's SIMD width


@dataclass(frozen=True)
class Resolution:
    """Element counts of the rings and housing.

    Attributes:
        circumferential_count: Circumferential, before refinement at defects.
        pit_count: Across a pit, in the middle of the groove.
        flank_count: From the pit to each shoulder.
        shoulder_count: Across each shoulder.
        surface_layer_count: Through the depth of a defect.
        core_layer_count: Through the rest of a ring.
        wall_layer_count: Through the inner three quarters of the housing wall.
        rim_layer_count: Through the outer quarter of the housing wall.
    """

    circumferential_count: int = 64
    pit_count: int = 2
    flank_count: int = 3
    shoulder_count: int = 2
    surface_layer_count: int = 1
    core_layer_count: int = 2
    wall_layer_count: int = 4
    rim_layer_count: int = 1

    def refine(self, factor: int) -> "Resolution":
        """Return a resolution with every count multiplied by `factor`."""
        return Resolution(**{name: count * factor for name, count in vars(self).items()})


def build_ring(race: Raceway, defects: tuple[Defect, ...], resolution: Resolution) -> Body:
    """Mesh the ring of `race`, with those of `defects` that lie on it. An inner ring's bore is fixed."""
    local_defects = [defect for defect in defects if defect.part == race.part]
    grid = DefectGrid(race.radius, race.groove_half_width, race.bearing.ball_diameter, local_defects)
    resolution = replace(resolution, pit_count=grid.get_transverse_count(resolution.pit_count))
    angles = grid.compute_angles(resolution.circumferential_count, resolution.pit_count, SWEEP_MULTIPLE)
    layer_count = resolution.surface_layer_count + resolution.core_layer_count
    nominal_axial = _compute_axial_coordinates(race, resolution)
    angle, axial, surface_thickness = grid.compute_coordinates(
        angles,
        race.thickness * resolution.surface_layer_count / layer_count,
        lambda defect: _compute_axial_coordinates(race, resolution, defect),
    )
    part = np.full((layer_count, len(nominal_axial) - 1, len(angles)), PARTS.index(f"{race.part}_ring"))
    margins = {
        "trench": 0,
        "spall": resolution.shoulder_count,
        "pit": resolution.shoulder_count + resolution.flank_count,
    }
    for defect in local_defects:
        margin = margins[defect.shape]
        part[
            : resolution.surface_layer_count,
            margin : part.shape[1] - margin,
            grid.find_covered_elements(defect, angles),
        ] = REMOVED
    fixed = np.zeros((layer_count + 1, *angle.shape), bool)
    fixed[-1] = race.part == "inner"

    layer_indices = np.arange(layer_count + 1)[:, None, None]
    surface_fraction = np.minimum(layer_indices / resolution.surface_layer_count, 1)
    core_levels = np.linspace(0, 1, resolution.core_layer_count + 1)
    core_fraction = np.append(np.zeros(resolution.surface_layer_count), core_levels)[:, None, None]
    subsurface_radius = (
        race.compute_surface_radius(axial) + race.radial_sign * surface_thickness * surface_fraction
    )
    radius = subsurface_radius + core_fraction * (race.mounting_radius - subsurface_radius)
    # Blend back to the nominal grid through the core, unless that inverts an element.
    for blend in (core_fraction, 0):
        points = convert_to_cartesian(
            radius, angle + blend * (angles - angle), axial + blend * (nominal_axial[:, None] - axial)
        )
        body = Body(points, part, fixed)
        if not local_defects or Mesh.from_body(body).scaled_jacobians().min() > 0:
            break
    return body


def _compute_axial_coordinates(
    race: Raceway, resolution: Resolution, defect: Defect | None = None
) -> np.ndarray:
    edge = defect.size / 2 if defect and defect.shape == "pit" else None
    groove = compute_transverse_coordinates(
        race.groove_half_width, resolution.pit_count // 2, resolution.flank_count, edge
    )
    shoulder = np.linspace(race.groove_half_width, race.bearing.width / 2, resolution.shoulder_count + 1)
    return mirror_coordinates(np.append(groove, shoulder[1:]))
