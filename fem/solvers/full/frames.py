"""The frames of all bodies in pure rolling, at the static equilibrium of rigid rings with Hertz contacts."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from ...contact.statics import compute_groove_offset, compute_static_contacts
from ...kernels.full_model import CAGE, FIRST_BALL, FRAME
from ...kernels.state import INNER, OUTER
from ...mesh.body import convert_to_cartesian
from ...mesh.graded.assembly import Passage
from ...model.raceway import build_raceways
from ...model.scenario import Scenario
from ..parameters import solve_scenario_equilibrium
from .layout import MeshLayout


def get_rotation(frame: np.void) -> np.ndarray:
    """Return the matrix that maps vectors from `frame` to global axes."""
    return frame["rotation"].reshape(3, 3).T


def set_motion(frame: np.void, rotation: Rotation, angular_velocity: np.ndarray) -> None:
    """Set the orientation of `frame`, and its global `angular_velocity` in rad/s."""
    frame["rotation"] = rotation.as_matrix().T.ravel()
    local_velocity = rotation.inv().apply(angular_velocity)
    frame["angular_velocity"] = angular_velocity
    frame["local_angular_velocity"] = local_velocity
    frame["angular_momentum"] = rotation.apply(frame["inertia"].reshape(3, 3) @ local_velocity)


def _compute_mass_properties(masses: np.ndarray, points: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the total mass, the flattened inertia tensor and its inverse."""
    second_moment = points.T @ (masses[:, None] * points)
    inertia = np.trace(second_moment) * np.eye(3) - second_moment
    return masses.sum(), inertia.ravel(), np.linalg.inv(inertia).ravel()


def build_frames(layout: MeshLayout) -> np.ndarray:
    """Return a `FRAME` record at rest for each body, with its mass and inertia."""
    frames = np.zeros(len(layout.bodies), FRAME)
    for frame, body, nodes in zip(frames, layout.bodies, layout.node_ranges, strict=True):
        frame["mass"], frame["inertia"], frame["inverse_inertia"] = _compute_mass_properties(
            body.lump_mass(body.elements.mass), body.mesh.points
        )
        frame["mesh_mass"], frame["mesh_inertia"], frame["mesh_inverse_inertia"] = _compute_mass_properties(
            layout.masses[nodes], body.mesh.points
        )
        frame["rotation"] = np.eye(3).ravel()
    return frames


def start_rolling(
    frames: np.ndarray, scenario: Scenario, passage: Passage, shaft_rotation: float, speed: float
) -> None:
    """Position `frames` so that they reach `passage` after `shaft_rotation` in rad, at `speed` in rad/s."""
    bearing = scenario.geometry
    equilibrium = solve_scenario_equilibrium(scenario)
    axis = np.array([0.0, 0.0, 1.0])
    frames[INNER]["position"] = 0, -equilibrium.vertical, equilibrium.axial
    set_motion(
        frames[INNER], Rotation.from_rotvec((passage.shaft_angle - shaft_rotation) * axis), speed * axis
    )

    cage_order = bearing.orders.cage
    pitch_angle = math.tau / bearing.balls
    cage_angle = passage.orbit_angle - passage.ball * pitch_angle - cage_order * shaft_rotation
    angles = cage_angle + np.arange(bearing.balls) * pitch_angle
    approaches, cosines, sines = compute_static_contacts(
        bearing, equilibrium.vertical, equilibrium.axial, 0, angles
    )
    outer = build_raceways(bearing)[OUTER]
    distances = compute_groove_offset(outer).contact_distance + np.maximum(approaches, 0) / 2
    radii = outer.radius - outer.groove_radius + distances * cosines
    centers = convert_to_cartesian(radii, angles, distances * sines)
    frames[CAGE]["position"] = 0, 0, centers[:, 2].mean()
    set_motion(frames[CAGE], Rotation.from_rotvec(cage_angle * axis), cage_order * speed * axis)

    spin_order = cage_order * outer.radius / (bearing.ball_diameter / 2)
    for frame, center, angle, sine in zip(frames[FIRST_BALL:], centers, angles, sines, strict=True):
        # The ball's equator passes through both contacts, and the ball rolls about its own z axis.
        spin_angle = spin_order * shaft_rotation - passage.spin_angle
        rotation = Rotation.from_euler("zxz", [spin_angle, -math.asin(sine), angle])
        frame["position"] = center
        frame["velocity"] = np.cross(cage_order * speed * axis, center)
        set_motion(frame, rotation, speed * (cage_order * axis - spin_order * rotation.apply(axis)))
