"""A section of the mesh in its middle plane. It uses matplotlib, and requires no OpenGL."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from ...signals.units import MM
from ..mesh.assembly import BearingMesh
from .style import DEFECT_COLOUR, FOREGROUND_COLOUR, PART_COLOURS

_FACES = np.array([(0, 1, 2, 3), (4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)])


def plot_section(mesh: BearingMesh) -> Figure:
    """Draw the elements of `mesh` in the plane z = 0, in mm, with a detail of the first defect."""
    figure = Figure(figsize=(11 if mesh.defects else 6.5, 5.6), layout="constrained")
    overview_axes, *detail_axes = figure.subplots(1, 2 if mesh.defects else 1, squeeze=False)[0]
    _draw_section(overview_axes, mesh, 0.2)
    overview_axes.autoscale()
    figure.legend(loc="outside lower center", ncols=6, frameon=False, fontsize=9)
    figure.suptitle(mesh.title, size=11, parse_math=False, wrap=True)
    for defect in mesh.defects:
        radius = defect.size / 2 + 0.15 * mesh.bearing.ball_diameter
        overview_axes.add_patch(
            Circle(
                tuple(mesh.locate_defect(defect)[0][:2] / MM),
                radius / MM,
                fill=False,
                color=DEFECT_COLOUR,
                linewidth=1.5,
            )
        )
    for axes, defect in zip(detail_axes, mesh.defects, strict=False):
        _draw_section(axes, mesh, 0.5)
        x, y, _ = mesh.locate_defect(defect)[0] / MM
        extent = max(defect.size, defect.depth)
        half_extent = min(4 * extent, 0.6 * extent + mesh.bearing.ball_diameter / 2) / MM
        axes.set(xlim=(x - half_extent, x + half_extent), ylim=(y - half_extent, y + half_extent))
    return figure


def _draw_section(axes: Axes, mesh: BearingMesh, line_width: float) -> None:
    in_plane = np.abs(mesh.points[:, 2]) < 1e-9 * mesh.bearing.ball_diameter
    for name, elements in mesh.parts.items():
        cells = mesh.hexahedra[elements]
        faces = cells[in_plane[cells].any(axis=1) & (mesh.points[cells, 2].mean(axis=1) > 0)][:, _FACES]
        faces = faces[in_plane[faces].all(axis=2)]
        style: dict[str, Any] = {
            "facecolor": PART_COLOURS[name],
            "edgecolor": FOREGROUND_COLOUR,
            "linewidth": line_width,
        }
        axes.add_collection(
            PolyCollection(mesh.points[faces, :2] / MM, label=name.replace("_", " "), **style)
        )
        edges = np.stack([faces, np.roll(faces, 1, axis=1)], axis=-1)
        outline = mesh.points[edges[mesh.on_defect[edges].all(axis=2)], :2] / MM
        axes.add_collection(LineCollection(outline, color=DEFECT_COLOUR, linewidth=4 * line_width, zorder=3))
    axes.set(aspect="equal", xlabel="x (mm)", ylabel="y (mm)")
