"""A ribbon cage: two pressed strips that form the pockets, joined between the balls."""

import math

import numpy as np

from ...signals.bearings import Bearing
from .body import convert_to_cartesian
from .hexahedra import Mesh, build_grid_cells

THICKNESS = 0.08  # axial dimension of a strip, in ball diameters
HEIGHT = 0.36  # radial dimension of a strip, in ball diameters
_POCKET_COUNT = 6  # elements per quarter pocket
_RADIAL_COUNT = 2  # elements over the height of a strip
_CIRCUMFERENTIAL_COUNT = 64  # elements per revolution between the pockets
_MAX_POCKET_FRACTION = 0.97  # of the ball spacing; above this the strips are not joined


def build_cage(bearing: Bearing, refine: int = 1) -> Mesh:
    """Mesh the cage of `bearing` with a pocket at 6 o'clock; `refine` multiplies each element count.

    Every facet is at least half the pocket clearance from its ball.
    """
    radii = bearing.pitch_diameter / 2 + HEIGHT * bearing.ball_diameter * np.linspace(
        -0.5, 0.5, _RADIAL_COUNT * refine + 1
    )
    angle, axial = _compute_half_pocket(bearing, radii[:, None], refine)
    # Mirror the half pocket to span one ball pitch, then repeat it for each ball.
    pitch = math.tau / bearing.balls
    angle = np.concatenate([angle, pitch - angle[..., -2:0:-1]], axis=-1)
    axial = np.concatenate([axial, axial[..., -2:0:-1]], axis=-1)
    angle = np.concatenate([angle + ball * pitch for ball in range(bearing.balls)], axis=-1)
    strip = convert_to_cartesian(radii[:, None], angle, np.tile(axial, bearing.balls))

    front = np.arange(strip.size // 3).reshape(strip.shape[:3])
    back = np.where(strip[..., 2] == 0, front, front + front.size)
    periodic_grids = (np.concatenate([nodes, nodes[..., :1]], axis=-1) for nodes in (front, back[::-1]))
    hexahedra = np.concatenate([build_grid_cells(nodes).reshape(-1, 8) for nodes in periodic_grids])
    return Mesh.from_part("cage", np.array([strip, strip * [1, 1, -1]]).reshape(-1, 3), hexahedra)


def _compute_half_pocket(bearing: Bearing, radii: np.ndarray, refine: int) -> tuple[np.ndarray, np.ndarray]:
    """Return angles and axial coordinates from a pocket's centre to midway between two pockets.

    The axes are thickness, radial and circumferential.
    """
    pocket_count = _POCKET_COUNT * refine
    half_pitch = math.pi / bearing.balls
    pitch_radius = bearing.pitch_diameter / 2
    facet_angle = math.hypot(math.pi / 2 / pocket_count, 2 * HEIGHT / (_RADIAL_COUNT * refine))
    pocket_radius = (bearing.ball_diameter + bearing.pocket_clearance) / 2 / math.cos(facet_angle / 2)
    thickness_offsets = np.linspace(0, THICKNESS * bearing.ball_diameter, refine + 1)[:, None, None]

    # A sphere intersects a cylinder in a circle if the circumferential coordinate is scale × sin(angle / 2).
    section_radius = np.sqrt((pocket_radius + thickness_offsets) ** 2 - (radii - pitch_radius) ** 2)
    scale = 2 * np.sqrt(radii * pitch_radius)
    max_section_radius = scale * math.sin(_MAX_POCKET_FRACTION * half_pitch / 2)
    is_separated = (section_radius > max_section_radius).any()
    flat_offset = (
        section_radius * math.cos(math.asin(min((max_section_radius / section_radius).min(), 0.9)))
        if is_separated
        else thickness_offsets
    )
    polar_angle = np.arccos(flat_offset / section_radius) * np.linspace(0, 1, pocket_count + 1)
    angle = 2 * np.arcsin(section_radius * np.sin(polar_angle) / scale)
    axial = section_radius * np.cos(polar_angle)

    flat_count = math.ceil((half_pitch - angle[..., -1].min()) / math.tau * _CIRCUMFERENTIAL_COUNT) * refine
    flat_angles = np.linspace(angle[..., -1], half_pitch, flat_count + 1, axis=-1)
    return (
        np.concatenate([angle[..., :-1], flat_angles], axis=-1),
        np.concatenate([axial[..., :-1], np.broadcast_to(flat_offset, flat_angles.shape)], axis=-1),
    )
