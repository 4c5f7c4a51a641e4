"""Views of the assembled bearing."""

import math
from dataclasses import replace

import numpy as np
import pyvista as pv

from ...runtime import UserError, suggest_alternative
from ...signals.units import MM
from ..mesh.assembly import BearingMesh, get_part_name
from ..mesh.body import PARTS, compute_angle
from ..mesh.hexahedra import Mesh
from ..model.housing import Housing
from . import scene
from .style import DEFECT_COLOUR, PART_COLOURS

STYLES = ("cutaway", "exploded", "whole")
_EXPLODED_POSITIONS = {
    "housing": 0,
    "pad": 0,
    "outer_ring": 1.25,
    "balls": 2.2,
    "cage": 3.05,
    "inner_ring": 3.85,
}


def view_assembly(mesh: BearingMesh, style: str = "cutaway") -> pv.Plotter:
    """Draw every part of a mesh with its elements, and mark the defects.

    Args:
        mesh: The result of `bearing_mesh`.
        style: "cutaway", "exploded" (along the shaft) or "whole".

    Returns:
        A plotter for `save_view` or `show_view`.

    Raises:
        UserError: `style` is unknown, or OpenGL is not available.
    """
    if style not in STYLES:
        raise UserError(f"unknown style '{style}': {suggest_alternative(style, STYLES)}")
    visible_mesh = {"cutaway": _cut_away, "exploded": _explode, "whole": lambda mesh: mesh}[style](mesh)
    plotter = scene.create_plotter((2000, 1000) if style == "exploded" else (1500, 1200))
    scene.add_parts(plotter, visible_mesh)
    view_direction = (1, 0.42, 0.85) if style == "exploded" else (0.55, 0.4, 1)
    scene.fit_camera(plotter, visible_mesh.points / MM, view_direction)
    scene.add_caption(plotter, mesh.title)
    scene.add_scale_bar(plotter)
    for defect in mesh.defects:
        offset = _compute_exploded_offset(mesh, get_part_name(defect)) if style == "exploded" else 0
        scene.add_marker(plotter, (mesh.locate_defect(defect)[0] + offset) / MM)
    legend = {name.replace("_", " "): PART_COLOURS[name] for name in mesh.parts}
    scene.add_legend(plotter, legend | ({"defect": DEFECT_COLOUR} if mesh.defects else {}))
    return plotter


def _cut_away(mesh: BearingMesh) -> Mesh:
    """Remove a sector of each part down to the middle plane: the outer parts lose the widest."""
    x, y, z = mesh.points[mesh.hexahedra].mean(axis=1).T
    angle_from_cut = np.arccos(np.cos(compute_angle(x, y) - math.radians(135)))
    opening = np.radians(
        [{"housing": 135, "pad": 135, "outer_ring": 90, "inner_ring": 45}.get(name, 0) for name in PARTS]
    )
    return mesh.extract_elements((z < 0) | (angle_from_cut >= opening[mesh.part]))


def _explode(mesh: BearingMesh) -> Mesh:
    parts = {name: mesh.select(name) for name in mesh.parts}
    return Mesh.concatenate(
        replace(part, points=part.points + _compute_exploded_offset(mesh, name))
        for name, part in parts.items()
    )


def _compute_exploded_offset(mesh: BearingMesh, part: str) -> np.ndarray:
    """Return the translation of `part` in m. It grows with the housing, which would occlude the rest."""
    step = 0.62 * mesh.bearing.outside_diameter + mesh.bearing.width
    position = (
        _EXPLODED_POSITIONS[part] and _EXPLODED_POSITIONS[part] + (mesh.housing.size - Housing().size) / 2
    )
    return np.array([0, 0, step * position])
