"""Stress as a ball crosses a defect, from the frames that `simulate_fields` writes."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import meshio
import numpy as np
import pyvista as pv

from ...runtime import UserError, register_input, track_progress
from ...signals.units import MM
from ..mesh.body import PARTS
from . import scene
from .opengl import prepare_opengl
from .output import MAX_FRAME_COUNT, Movie
from .style import PART_COLOURS

_PANEL_OFFSET = 0.4  # ball diameters of ball travel between adjacent panels
_PANEL_HALF_HEIGHT = 1.35  # ball diameters
# The same for the full solver, beyond the half-length of the defect: its contact stress is far more local.
_CONTACT_PANEL_OFFSET = 0.03
_CONTACT_PANEL_HALF_HEIGHT = 0.09
_PLANE_HEIGHT = -1e-3  # mm; just off the middle plane, which may be a layer of nodes
_ROW_TOLERANCE = 0.05  # mm
_SOLID_NOTE = "Without contact stress (solid solver)"


@dataclass(frozen=True)
class _Frame:
    """The middle plane of the meshed parts, in mm. The full solver has meshed balls; the solid solver has none."""

    time: float
    section: pv.PolyData
    balls: np.ndarray
    diameter: float
    focus: np.ndarray  # at a defect
    half_height: float
    panel_offset: float  # ball diameters
    has_meshed_balls: bool

    @property
    def offset(self) -> float:
        """The signed arc length from `focus` to the nearest ball, in ball diameters."""
        angles = np.angle((self.balls[:, 0] + 1j * self.balls[:, 1]) / complex(*self.focus[:2]))
        return angles[np.abs(angles).argmin()] * np.linalg.norm(self.focus) / self.diameter


def view_stress(fields: str | Path) -> pv.Plotter:
    """Draw von Mises stress in the middle plane, with a ball before, on and after the defect.

    Args:
        fields: The directory that `simulate_fields` wrote, or its fields.pvd.

    Returns:
        A plotter for `save_view` or `show_view`.

    Raises:
        UserError: `fields` is not readable, or OpenGL is not available.
    """
    frames = _read_frames(fields)
    nearest = (
        min(frames, key=lambda frame: abs(frame.offset - panel * frame.panel_offset)) for panel in (-1, 0, 1)
    )
    selected_frames = list({frame.time: frame for frame in nearest}.values())
    plotter = scene.create_plotter((680 * len(selected_frames), 800), (1, len(selected_frames)))
    for column, frame in enumerate(selected_frames):
        plotter.subplot(0, column)
        _draw_panel(
            plotter,
            frame,
            _compute_stress_limit(selected_frames),
            has_colour_bar=frame is selected_frames[-1],
        )
    return plotter


def animate_stress(fields: str | Path) -> Movie:
    """Animate the view of `view_stress`. A series longer than 500 frames is subsampled.

    Args:
        fields: The directory that `simulate_fields` wrote, or its fields.pvd.

    Returns:
        A movie for `save_view` or `show_view`.

    Raises:
        UserError: `fields` is not readable, or OpenGL is not available.
    """
    frames = _read_frames(fields)
    plotter = scene.create_plotter((680, 800))
    stress_limit = _compute_stress_limit(frames)
    _draw_panel(plotter, frames[0], stress_limit, has_colour_bar=True)
    return Movie(plotter, len(frames), lambda index: _draw_frame(plotter, frames[index], stress_limit))


def _compute_stress_limit(frames: list[_Frame]) -> float:
    visible_masks = (
        np.linalg.norm(frame.section.points - frame.focus, axis=1) < 1.5 * frame.half_height
        for frame in frames
    )
    return scene.round_up_limit(
        max(frame.section["stress"][mask].max() for frame, mask in zip(frames, visible_masks, strict=True))
    )


def _draw_frame(plotter: pv.Plotter, frame: _Frame, stress_limit: float) -> pv.Actor:
    style: dict[str, Any] = {
        "cmap": "turbo",
        "clim": (0, stress_limit),
        "show_scalar_bar": False,
        "lighting": False,
        "name": "stress",
    }
    actor = plotter.add_mesh(frame.section, scalars="stress", **style, **scene.get_edge_style(1, 0.3))
    caption = f"{1000 * frame.time:.2f} ms"
    if not frame.has_meshed_balls:
        balls = scene.build_spheres(frame.balls, frame.diameter)
        scene.add_balls(plotter, balls, color=PART_COLOURS["housing"])
        caption += f". {_SOLID_NOTE}"
    scene.aim_camera(plotter, frame.focus, (0, 0, 1), frame.half_height)
    scene.add_caption(plotter, caption, 12)
    return actor


def _draw_panel(plotter: pv.Plotter, frame: _Frame, stress_limit: float, has_colour_bar: bool) -> None:
    scene.add_margins(plotter, 100, 65)
    actor = _draw_frame(plotter, frame, stress_limit)
    scene.add_scale_bar(plotter)
    if has_colour_bar:
        scene.add_colour_bar(plotter, actor, "von Mises stress (MPa)")


def _read_frames(fields: str | Path) -> list[_Frame]:
    collection_path = Path(fields) / "fields.pvd" if Path(fields).is_dir() else Path(fields)
    register_input(collection_path)
    try:
        entries = ElementTree.parse(collection_path).findall("Collection/DataSet")
        if not entries:
            raise ValueError("the collection is empty")
        entries = entries[:: math.ceil(len(entries) / MAX_FRAME_COUNT)]
        prepare_opengl()
        frames = []
        with track_progress("Reading", len(entries)) as advance:
            for entry in entries:
                frames.append(
                    _read_frame(
                        float(entry.attrib["timestep"]), collection_path.parent / entry.attrib["file"]
                    )
                )
                advance(1)
    except (OSError, ElementTree.ParseError, meshio.ReadError, KeyError, ValueError) as error:
        raise UserError(
            f"{fields} holds no readable stress: simulate with `fields` and the solid or full solver first"
        ) from error
    return frames


def _read_frame(time: float, path: Path) -> _Frame:
    register_input(path)
    mesh = meshio.vtu.read(path)
    fields = {name: blocks["hexahedron"] for name, blocks in mesh.cell_data_dict.items()}
    hexahedra = mesh.cells_dict["hexahedron"]
    has_meshed_balls = "stress" in fields
    points = (mesh.points + (mesh.point_data["displacement"] if has_meshed_balls else 0)) / MM
    balls = points[mesh.cells_dict["vertex"][:, 0]]
    pitch_radius = np.linalg.norm(balls[:, :2], axis=1).mean()
    inner_points = points[hexahedra[fields["part"] == PARTS.index("inner_ring")]].reshape(-1, 3)
    ring_nodes = np.unique(hexahedra[fields["part"] <= PARTS.index("outer_ring")])
    defect_points = points[ring_nodes[mesh.point_data["defect"][ring_nodes] > 0]]

    heights = points[hexahedra, 2]
    in_plane = (heights.min(axis=1) < _PLANE_HEIGHT) & (heights.max(axis=1) >= _PLANE_HEIGHT)
    grid = pv.UnstructuredGrid({pv.CellType.HEXAHEDRON: hexahedra[in_plane]}, points)
    grid.cell_data["stress"] = fields["von_mises"][in_plane] / 1e6
    section = grid.cell_data_to_point_data().slice(normal="z", origin=(0, 0, _PLANE_HEIGHT))
    middle_row = inner_points[np.abs(inner_points[:, 2]) <= np.abs(inner_points[:, 2]).min() + _ROW_TOLERANCE]
    diameter = 2 * (pitch_radius - np.linalg.norm(middle_row[:, :2], axis=1).max())
    if not has_meshed_balls:
        focus = _locate_defect(defect_points, diameter)[0] * pitch_radius
        return _Frame(
            time, section, balls, diameter, focus, _PANEL_HALF_HEIGHT * diameter, _PANEL_OFFSET, False
        )

    direction, half_length = _locate_defect(defect_points, diameter)
    is_inner = len(defect_points) and np.linalg.norm(defect_points[0, :2]) < pitch_radius
    raceway = pitch_radius + (-diameter if is_inner else diameter) / 2
    half_height = half_length + _CONTACT_PANEL_HALF_HEIGHT * diameter
    panel_offset = half_length / diameter + _CONTACT_PANEL_OFFSET
    return _Frame(time, section, balls, diameter, raceway * direction, half_height, panel_offset, True)


def _locate_defect(defect_points: np.ndarray, diameter: float) -> tuple[np.ndarray, float]:
    """Return the unit vector to the first ring defect and its half-length, or else 6 o'clock and 0."""
    if not len(defect_points):
        return np.array([0.0, -1, 0]), 0.0
    is_near_first = np.linalg.norm(defect_points[:, :2] - defect_points[0, :2], axis=1) < diameter / 2
    centre = defect_points[is_near_first].mean(axis=0) * [1, 1, 0]
    direction = centre / np.linalg.norm(centre)
    return direction, np.abs(np.cross(defect_points[is_near_first], direction)[:, 2]).max()
