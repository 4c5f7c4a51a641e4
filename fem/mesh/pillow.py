"""The mesh of a pillow block: a round cap on a base with two feet."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .block import CORNER_ANGLES, snap_angles
from .body import PARTS, REMOVED, Body, compute_angle, convert_to_cartesian
from .hexahedra import Mesh
from .rings import Resolution


@dataclass(frozen=True)
class PillowProportions:
    """Dimensions over the centre height, which is also the cap's radius. They follow no maker's design.

    Attributes:
        foot_length: Of each foot, beyond the body.
        foot_height: Thickness of each foot.
        overhang: Axial length of the housing beyond each face of the bearing.
    """

    foot_length: float = 1.0
    foot_height: float = 0.42
    overhang: float = 0.28


PROPORTIONS = PillowProportions()


def build_pillow_block(seat: np.ndarray, centre_height: float, resolution: Resolution) -> Mesh:
    """Mesh a pillow block that is supported under its feet.

    Args:
        seat: The nodes on the bearing's outside diameter in m, of shape (axial, circumferential, 3).
        centre_height: Of the shaft above the base, in m.
        resolution: Sets the element counts through the wall, along the feet and along the overhang.

    Returns:
        A mesh whose bore contains the nodes of `seat`.
    """
    overhang = np.linspace(0, PROPORTIONS.overhang * centre_height, 2 * resolution.rim_layer_count + 1)[1:]
    shifts = overhang[:, None, None] * [0, 0, 1]
    bore = np.concatenate([seat[0] - shifts[::-1], seat, seat[-1] + shifts])
    foot_angle = math.atan2(1, 1 - PROPORTIONS.foot_height)
    base_angle = CORNER_ANGLES[0]
    angles = snap_angles(
        compute_angle(seat[0, :, 0], seat[0, :, 1]),
        [sign * angle for sign in (1, -1) for angle in (base_angle, foot_angle, math.pi / 2)],
    )
    square_radius = centre_height / np.maximum(np.abs(np.sin(angles)), np.abs(np.cos(angles)))
    radius = np.where(np.cos(angles) > 0, square_radius, centre_height)
    outline = convert_to_cartesian(radius, angles, bore[..., 2])

    layer_count = resolution.wall_layer_count + resolution.rim_layer_count
    fractions = np.linspace(0, 1, layer_count + 1)[:, None, None, None]
    foot_vectors = np.sign(angles)[:, None] * [PROPORTIONS.foot_length * centre_height, 0, 0]
    points = np.concatenate([bore + fractions * (outline - bore), outline + fractions[1:] * foot_vectors])
    part = np.full((2 * layer_count, len(bore) - 1, len(angles)), PARTS.index("housing"))
    on_foot = (np.abs(angles) >= base_angle) & (np.abs(angles) <= foot_angle)
    part[layer_count:, :, ~(on_foot & np.roll(on_foot, -1))] = REMOVED
    fixed = np.zeros(points.shape[:3], bool)
    fixed[layer_count:] = np.abs(angles) == base_angle
    mesh = Mesh.from_body(Body(points, part, fixed))
    return replace(mesh, on_defect=np.zeros_like(mesh.on_defect))


def add_pillow_block(outer: Body, centre_height: float, resolution: Resolution) -> Mesh:
    """Return the ring `outer` in a pillow block that shares its nodes; see `build_pillow_block`."""
    block = build_pillow_block(outer.points[-1], centre_height, resolution)
    mesh = Mesh.concatenate([Mesh.from_body(outer), block])
    _, first_indices, groups = np.unique(mesh.points, axis=0, return_index=True, return_inverse=True)
    return replace(mesh, hexahedra=first_indices[groups][mesh.hexahedra]).extract_elements(slice(None))
