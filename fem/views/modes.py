"""The lowest modes of the outer ring in its housing."""

import math

import numpy as np
import pyvista as pv

from ...runtime import UserError
from ...signals.bearings import parse_bearing
from ...signals.units import MM
from ..model.housing import Housing
from ..structure.assembly import StructuralModel
from ..structure.reduction import compute_mode_shapes
from . import scene
from .opengl import prepare_opengl

MAX_MODE_COUNT = 16
_DISPLAY_AMPLITUDE = 0.06  # the peak displacement as drawn, over the diagonal of the housing


def view_modes(bearing: str = "6205", housing: Housing | None = None, count: int = 6) -> pv.Plotter:
    """Draw the lowest modes, in-plane and axial, of the outer ring and housing on their support.

    Args:
        bearing: A designation such as "6205", or dimensions as for `bearing_mesh`.
        housing: A built-in or imported housing; by default `Housing()`.
        count: Number of modes, from 1 to 16.

    Returns:
        A plotter with one viewport per mode.

    Raises:
        UserError: `bearing`, `housing` or `count` is invalid, or OpenGL is not available.
    """
    if count not in range(1, MAX_MODE_COUNT + 1):
        raise UserError(f"`count` must be from 1 to {MAX_MODE_COUNT} modes, not {count}")
    geometry = parse_bearing(str(bearing))
    prepare_opengl()
    model, frequencies, shapes = compute_mode_shapes(geometry, housing or Housing(), count)
    grid = _convert_to_pyvista(model)

    rows = max(1, math.floor(math.sqrt(count)))
    columns = math.ceil(count / rows)
    plotter = scene.create_plotter((620 * columns, 640 * rows), (rows, columns))
    for index, (frequency, shape) in enumerate(zip(frequencies, shapes, strict=True)):
        displacement = shape / np.linalg.norm(shape, axis=1).max()
        deformed = grid.copy()
        deformed.points += displacement * _DISPLAY_AMPLITUDE * grid.length
        deformed["displacement"] = np.linalg.norm(displacement, axis=1)
        plotter.subplot(*divmod(index, columns))
        actor = plotter.add_mesh(
            scene.extract_surface(deformed),
            scalars="displacement",
            cmap="viridis",
            clim=(0, 1),
            show_scalar_bar=False,
            **scene.get_edge_style(1, 0.35),
            **scene.SHADING,
        )
        scene.fit_camera(plotter, grid.points, (0.55, 0.35, 1), 1.4)
        scene.add_caption(plotter, f"Mode {index + 1}: {frequency:,.0f} Hz")
    scene.add_colour_bar(plotter, actor, "Normalised displacement")
    return plotter


def _convert_to_pyvista(model: StructuralModel) -> pv.UnstructuredGrid:
    """Return the linear elements of `model` over all of its nodes, in mm."""
    cells = []
    cell_types = []
    node_offset = 0
    for body in model.bodies:
        element_count, corner_count = body.corners.shape
        cells.append(np.insert(body.corners + node_offset, 0, corner_count, axis=1).ravel())
        cell_types += [pv.CellType.TETRA if corner_count == 4 else pv.CellType.HEXAHEDRON] * element_count
        node_offset += len(body.points)
    return pv.UnstructuredGrid(np.concatenate(cells), np.array(cell_types, np.uint8), model.points / MM)
