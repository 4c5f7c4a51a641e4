"""Scene construction for the 3-D views. Scenes are in mm, in parallel projection."""

from typing import Any

import numpy as np
import pyvista as pv
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from vtkmodules.vtkRenderingCore import vtkActor2D, vtkPolyDataMapper2D

from ...signals.units import MM
from ..mesh.hexahedra import Mesh
from .opengl import prepare_opengl
from .style import DEFECT_COLOUR, FOREGROUND_COLOUR, PART_COLOURS

SHADING: dict[str, Any] = {"ambient": 0.42, "diffuse": 0.62, "specular": 0.08}


def create_plotter(size: tuple[int, int], shape: tuple[int, int] = (1, 1)) -> pv.Plotter:
    """Return a lit plotter of `size` (width, height) in pixels, with `shape` (rows, columns) viewports."""
    prepare_opengl()
    theme = pv.themes.DocumentTheme()
    theme.font.color = FOREGROUND_COLOUR
    plotter = pv.Plotter(shape=shape, window_size=list(size), border=False, theme=theme, lighting="none")
    # A dominant headlight gives a face that points at the camera its legend colour.
    for position, intensity in (((0, 0, 1), 0.62), ((-0.55, 0.75, 0.55), 0.55), ((0.8, -0.3, 0.3), 0.12)):
        plotter.add_light(pv.Light(position=position, light_type="camera light", intensity=intensity))
    return plotter


def convert_to_pyvista(mesh: Mesh) -> pv.UnstructuredGrid:
    """Return `mesh` as a grid in mm, with the point array `on_defect`."""
    grid = pv.UnstructuredGrid({pv.CellType.HEXAHEDRON: mesh.hexahedra}, mesh.points / MM)
    grid.point_data.set_array(mesh.on_defect, "on_defect")
    return grid


def extract_surface(grid: pv.DataSet) -> pv.PolyData:
    """Return the boundary faces of `grid`."""
    return grid.extract_surface(algorithm="geometry")


def add_parts(plotter: pv.Plotter, mesh: Mesh, line_width: float = 1.0) -> list[pv.Actor]:
    """Add one actor per part of `mesh`, with defects highlighted. `line_width` is in pixels; 0 hides edges."""
    actors = []
    for name, elements in mesh.parts.items():
        surface = extract_surface(convert_to_pyvista(mesh.extract_elements(elements)))
        in_defect = np.asarray(surface["on_defect"])[np.asarray(surface.regular_faces, int)].all(axis=1)
        palette = np.array([pv.Color(PART_COLOURS[name]).int_rgb, pv.Color(DEFECT_COLOUR).int_rgb], np.uint8)
        surface.cell_data["colour"] = palette[in_defect.astype(int)]
        smoothing: dict[str, Any] = {"smooth_shading": True, "split_sharp_edges": True, "feature_angle": 28}
        actors.append(
            plotter.add_mesh(
                surface, scalars="colour", rgb=True, **smoothing, **get_edge_style(line_width), **SHADING
            )
        )
    return actors


def get_edge_style(width: float, opacity: float = 0.55) -> dict[str, Any]:
    """Return the `add_mesh` keywords for element edges of `width` pixels; 0 hides them."""
    return {
        "show_edges": width > 0,
        "line_width": width or 1,
        "edge_color": FOREGROUND_COLOUR,
        "edge_opacity": opacity,
    }


def aim_camera(
    plotter: pv.Plotter,
    point: ArrayLike,
    view_direction: ArrayLike,
    half_height: float,
    up: ArrayLike = (0, 1, 0),
) -> None:
    """Point the active viewport's camera at `point` from `view_direction`, showing ±`half_height` mm."""
    plotter.renderer.enable_parallel_projection()
    camera_offset = (
        np.divide(view_direction, np.linalg.norm(view_direction))
        * 3
        * max(plotter.renderer.length, half_height)
    )
    plotter.camera_position = [
        np.add(point, camera_offset).tolist(),
        np.ravel(point).tolist(),
        np.ravel(up).tolist(),
    ]
    plotter.camera.parallel_scale = half_height
    plotter.renderer.reset_camera_clipping_range()


def fit_camera(
    plotter: pv.Plotter, points: np.ndarray, view_direction: ArrayLike, margin: float = 1.15
) -> None:
    """Fit `points` (point_count, 3), in mm and enlarged by `margin`, into the active viewport."""
    view_axis = np.divide(view_direction, np.linalg.norm(view_direction))
    right = np.cross([0, 1, 0], view_axis) / np.hypot(view_axis[0], view_axis[2])
    axes = np.array([right, np.cross(view_axis, right), view_axis])
    low = (points @ axes.T).min(axis=0)
    high = (points @ axes.T).max(axis=0)
    width, height = _get_viewport_size(plotter)
    half_height = max(high[1] - low[1], (high[0] - low[0]) * height / width) / 2
    aim_camera(plotter, (low + high) / 2 @ axes, view_direction, margin * half_height)


def add_caption(plotter: pv.Plotter, text: str, size: int = 13) -> None:
    """Add `text` at the upper left of the active viewport, truncated to its width."""
    width, height = _get_viewport_size(plotter)
    max_length = int(width / (1.1 * size))
    truncated_text = text if len(text) <= max_length else f"{text[: max_length - 3]}..."
    plotter.add_text(truncated_text, position=(0.03 * width, height - 52), font_size=size, name="caption")


def add_scale_bar(plotter: pv.Plotter) -> None:
    """Add a scale bar at the lower left. It is valid for the current camera only."""
    width, height = _get_viewport_size(plotter)
    mm_per_pixel = 2 * plotter.camera.parallel_scale / height
    max_length = min(width, height) / 4 * mm_per_pixel
    length = max(
        step for step in 10 ** np.floor(np.log10(max_length)) * np.array([1, 2, 5]) if step <= max_length
    )
    left = 0.03 * width
    bottom = 0.03 * height
    _add_rectangle(plotter, left, bottom, length / mm_per_pixel, 5, FOREGROUND_COLOUR)
    plotter.add_text(f"{length:g} mm", position=(left, bottom + 9), font_size=12)


def add_colour_bar(plotter: pv.Plotter, actor: pv.Actor, title: str) -> None:
    """Add the colour bar of `actor` at the lower right of the active viewport."""
    width, height = _get_viewport_size(plotter)
    layout = {"position_x": 0.42, "position_y": 10 / height, "width": 0.52, "height": 44 / height}
    plotter.add_scalar_bar(
        mapper=actor.mapper, label_font_size=20, fmt="%g", n_labels=3, unconstrained_font_size=True, **layout
    )
    plotter.add_text(title, position=(0.42 * width, 56), font_size=11)


def round_up_limit(maximum: float) -> float:
    """Return a round upper limit, at least `maximum`, for a colour scale that starts at 0."""
    return float(MaxNLocator(10, steps=[1, 2, 10]).tick_values(0, maximum)[-1])


def add_margins(plotter: pv.Plotter, bottom_margin: int, top_margin: int) -> None:
    """Mask the edges of the active viewport in white. The margins are in pixels."""
    width, height = _get_viewport_size(plotter)
    for left, bottom, margin_width, margin_height in (
        (0, 0, 12, height),
        (width - 12, 0, 12, height),
        (0, 0, width, bottom_margin),
        (0, height - top_margin, width, top_margin),
    ):
        _add_rectangle(plotter, left, bottom, margin_width, margin_height, "white")


def build_spheres(centres: np.ndarray, diameter: float) -> pv.PolyData:
    """Return spheres at `centres` (ball_count, 3), with their points in consecutive equal blocks."""
    sphere = pv.Sphere(radius=diameter / 2, theta_resolution=64, phi_resolution=48)
    return pv.PolyData(centres).glyph(geom=sphere, scale=False, orient=False)


def add_balls(plotter: pv.Plotter, balls: pv.PolyData, **style: Any) -> pv.Actor:
    """Add or replace the actor named "balls". `style` holds keywords of `add_mesh`."""
    return plotter.add_mesh(
        balls, name="balls", show_scalar_bar=False, interpolation="phong", **style, **SHADING
    )


def _get_viewport_size(plotter: pv.Plotter) -> np.ndarray:
    left, bottom, right, top = plotter.renderer.GetViewport()
    return np.multiply(plotter.window_size, [right - left, top - bottom])


def add_legend(plotter: pv.Plotter, colours: dict[str, str]) -> None:
    """Add a legend of `colours`, by name, at the lower right."""
    width, height = _get_viewport_size(plotter)
    for row, (name, colour) in enumerate(reversed(colours.items())):
        left = width - 185
        bottom = 0.03 * height + 34 * row
        _add_rectangle(plotter, left, bottom, 24, 24, FOREGROUND_COLOUR)
        _add_rectangle(plotter, left + 1, bottom + 1, 22, 22, colour)
        plotter.add_text(name, position=(left + 34, bottom - 3), font_size=12)


def _add_rectangle(
    plotter: pv.Plotter, left: float, bottom: float, width: float, height: float, colour: str
) -> None:
    """Overlay a rectangle, in pixel coordinates."""
    right = left + width
    top = bottom + height
    corners = np.array([(left, bottom, 0), (right, bottom, 0), (right, top, 0), (left, top, 0)], float)
    _add_overlay(plotter, pv.PolyData(corners, faces=[4, 0, 1, 2, 3]), colour)


def add_marker(plotter: pv.Plotter, point: np.ndarray) -> None:
    """Overlay a circular marker at `point`, in mm. It is never occluded."""
    for inner, outer, colour in ((15, 25, "white"), (17, 23, DEFECT_COLOUR)):
        position = _add_overlay(
            plotter, pv.Disc(inner=inner, outer=outer, c_res=48), colour
        ).GetPositionCoordinate()
        position.SetCoordinateSystemToWorld()
        position.SetValue(*point)


def _add_overlay(plotter: pv.Plotter, shape: pv.PolyData, colour: str) -> vtkActor2D:
    mapper = vtkPolyDataMapper2D()
    actor = vtkActor2D()
    mapper.SetInputData(shape)
    actor.SetMapper(mapper)
    actor.GetProperty().SetColor(*pv.Color(colour).float_rgb)
    plotter.renderer.AddActor(actor)
    return actor
