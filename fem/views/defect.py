"""A detail view of one defect."""

import math
from dataclasses import replace

import numpy as np
import pyvista as pv

from ...runtime import UserError
from ...signals.units import MM
from ..mesh.assembly import BearingMesh, get_part_name
from ..mesh.body import compute_angle, convert_to_cartesian
from ..mesh.hexahedra import Mesh
from ..model.defects import Defect
from . import scene

_SECTOR_HALF_LENGTH = 1.1  # ball diameters of ring on each side of the defect


def view_defect(mesh: BearingMesh, number: int = 0) -> pv.Plotter:
    """Draw one defect facing upwards: on its ring or ball, and in section along the rolling direction.

    Args:
        mesh: The result of `bearing_mesh`.
        number: Index into `mesh.defects`.

    Returns:
        A plotter for `save_view` or `show_view`.

    Raises:
        UserError: The mesh has no such defect, or OpenGL is not available.
    """
    if not mesh.defects:
        raise UserError('this mesh has no defect to show: specify one, as in `defect="outer:14mil"`')
    if number not in range(len(mesh.defects)):
        raise UserError(f"`number` must be from 0 to {len(mesh.defects) - 1}, not {number}")
    defect = mesh.defects[number]
    centre, normal_angle = mesh.locate_defect(defect)
    region = _extract_region(mesh, defect)
    region = replace(region, points=region.points - centre).rotate(math.pi - normal_angle)

    extent = "across" if defect.shape == "pit" else "long"
    plotter = scene.create_plotter((2000, 1000), (1, 2))
    scene.add_parts(plotter, region, 1.2)
    scene.fit_camera(plotter, region.points / MM, (0.6, 1.15, 1), 1.25)
    if defect.shape == "pit" and defect.part != "ball" and defect.size < mesh.bearing.ball_diameter / 12:
        scene.add_marker(plotter, np.zeros(3))
    dimensions = f"{defect.size / MM:.3g} mm {extent}, {defect.depth / MM:.3g} mm deep"
    scene.add_caption(plotter, f"{defect.part.capitalize()} {defect.shape}: {dimensions}")
    scene.add_scale_bar(plotter)

    plotter.subplot(0, 1)
    scene.add_parts(
        plotter, region.extract_elements(region.points[region.hexahedra, 2].mean(axis=1) < 0), 1.5
    )
    half_extent = min(2 * defect.size, 0.5 * (defect.size + mesh.bearing.ball_diameter / 2))
    scene.aim_camera(
        plotter, (0, -defect.depth / 2 / MM, 0), (0.35, 0.7, 1), max(half_extent, 1.5 * defect.depth) / MM
    )
    scene.add_margins(plotter, 85, 70)
    scene.add_caption(plotter, "Cut along the track")
    scene.add_scale_bar(plotter)
    return plotter


def _extract_region(mesh: BearingMesh, defect: Defect) -> Mesh:
    """Return the defective ball, or the sector of the ring around `defect`."""
    bearing = mesh.bearing
    part = mesh.select(get_part_name(defect))
    centroids = part.points[part.hexahedra].mean(axis=1)
    if defect.part == "ball":
        centre = convert_to_cartesian(
            bearing.pitch_diameter / 2, np.array(defect.ball * math.tau / bearing.balls), 0
        )
        return part.extract_elements(np.linalg.norm(centroids - centre, axis=1) < bearing.ball_diameter / 2)
    half_angle = (
        defect.size / 2 + _SECTOR_HALF_LENGTH * bearing.ball_diameter
    ) / defect.compute_surface_radius(bearing)
    return part.extract_elements(
        np.arccos(np.cos(compute_angle(centroids[:, 0], centroids[:, 1]) - defect.angle)) < half_angle
    )
