"""An animation of the rotating bearing beside its vibration signal."""

import math

import numpy as np
import pyvista as pv
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...runtime import UserError
from ...signals.plots.panels import draw_waveform
from ...signals.record import Record
from ...signals.units import MM
from ..mesh.assembly import BearingMesh, bearing_mesh
from ..mesh.body import PARTS, convert_to_cartesian
from ..model.scenario import Scenario
from ..simulation import simulate
from . import scene
from .opengl import prepare_opengl
from .output import MAX_FRAME_COUNT, Movie
from .style import DEFECT_COLOUR

_WINDOW_SIZE = (1280, 640)


def animate_bearing(scenario: Scenario, frames: int = 72) -> Movie:
    """Simulate and animate one shaft revolution at constant speed, with the balls coloured by load.

    Args:
        scenario: The bearing and operating conditions. Its duration and speed variation are not used.
        frames: Number of frames, from 2 to 500.

    Returns:
        A movie for `save_view` or `show_view`.

    Raises:
        UserError: `frames` is out of range, the simulation fails, or OpenGL is not available.
    """
    if frames not in range(2, MAX_FRAME_COUNT + 1):
        raise UserError(f"`frames` must be from 2 to {MAX_FRAME_COUNT}, not {frames}")
    prepare_opengl()
    record = simulate(scenario.but(seconds=60 / scenario.rpm, end_rpm=None, wander=0, ball_loads=True))
    angles = record.signals["ball_angles"]
    loads = record.signals["ball_loads"]
    mesh = bearing_mesh(scenario.bearing, scenario.defect, scenario.housing)

    plotter = scene.create_plotter(_WINDOW_SIZE, (1, 2))
    rear_half = mesh.extract_elements(mesh.points[mesh.hexahedra, 2].mean(axis=1) < 0)
    scene.add_parts(
        plotter,
        rear_half.extract_elements(
            np.isin(rear_half.part, [PARTS.index(name) for name in ("outer_ring", "housing", "pad")])
        ),
        0,
    )
    _mark_defects(plotter, mesh, "outer")
    shaft_actors = scene.add_parts(plotter, rear_half.select("inner_ring"), 1) + _mark_defects(
        plotter, mesh, "inner"
    )
    cage_actors = scene.add_parts(plotter, rear_half.select("cage"), 0)
    bearing = mesh.bearing
    max_load = scene.round_up_limit(loads.max())
    centres = convert_to_cartesian(
        bearing.pitch_diameter / 2, np.arange(bearing.balls) * math.tau / bearing.balls, 0
    )
    balls = scene.build_spheres(centres / MM, bearing.ball_diameter / MM)
    balls["load"] = np.zeros(balls.n_points)
    cage_actors.append(scene.add_balls(plotter, balls, scalars="load", cmap="YlOrRd", clim=(0, max_load)))
    scene.add_colour_bar(plotter, cage_actors[-1], "Ball load (N)")
    scene.fit_camera(plotter, rear_half.points / MM, (0.12, 0.15, 1), 1.4)
    scene.add_caption(plotter, f"{scenario.label}, {scenario.rpm:g} rpm, {scenario.load:g} N", 11)
    plotter.subplot(0, 1)
    cursor = _add_waveform(plotter, record)

    def seek(frame: int) -> None:
        sample = frame * loads.shape[1] // frames
        for actors, degrees in (
            (shaft_actors, 360 * frame / frames),
            (cage_actors, math.degrees(angles[0, sample])),
        ):
            for actor in actors:
                actor.orientation = (0, 0, degrees)
        balls["load"] = loads[:, sample].repeat(balls.n_points // bearing.balls)
        cursor.set_xdata([sample / scenario.fs] * 2)

    seek(0)
    return Movie(plotter, frames, seek)


def _mark_defects(plotter: pv.Plotter, mesh: BearingMesh, part: str) -> list[pv.Actor]:
    """Add a cone that points at each defect on the ring `part`."""
    size = 0.3 * mesh.bearing.ball_diameter / MM
    markers = []
    for defect in mesh.defects:
        if defect.part == part:
            centre, normal_angle = mesh.locate_defect(defect)
            normal = convert_to_cartesian(1, np.array(normal_angle), 0)
            cone = pv.Cone(
                center=centre / MM - normal * size / 2,
                direction=normal,
                height=size,
                radius=size / 2,
                resolution=24,
            )
            markers.append(plotter.add_mesh(cone, color=DEFECT_COLOUR, lighting=False))
    return markers


def _add_waveform(plotter: pv.Plotter, record: Record) -> Line2D:
    figure = Figure(figsize=(_WINDOW_SIZE[0] / 2 / 130, _WINDOW_SIZE[1] / 130), dpi=130, layout="constrained")
    axes = figure.subplots()
    draw_waveform(axes, record.recording())
    cursor = axes.axvline(0, color=DEFECT_COLOUR, linewidth=1.2)
    chart = pv.ChartMPL(figure, size=(0.98, 0.84), loc=(0.0, 0.08))
    chart.border_style = ""
    plotter.add_chart(chart)
    return cursor
