"""The housing mesh, extruded radially from the outer ring."""

import math
from collections.abc import Iterable

import numpy as np

from ...signals.bearings import Bearing
from ..model.defects import Defect
from ..model.housing import Housing
from ..model.raceway import build_raceways
from .body import PARTS, Body, compute_angle, convert_to_cartesian
from .rings import Resolution, build_ring

CORNER_ANGLES = np.radians([45, 135, -135, -45])
BOLT_HALF_ANGLE = math.radians(11)
_RIM_START = 0.75  # fraction of the wall thickness; a pad replaces the base beyond it
PAD_HALF_ANGLE = math.radians(38)  # the pad's support stops short of its junctions with the block


def build_bodies(
    bearing: Bearing, defects: tuple[Defect, ...], housing: Housing, resolution: Resolution
) -> tuple[Body, Body]:
    """Mesh the two elastic bodies: the inner ring, and the outer ring with its housing."""
    inner, outer = (build_ring(race, defects, resolution) for race in build_raceways(bearing))
    return inner, add_housing(outer, housing.size * bearing.outside_diameter / 2, housing, resolution)


def snap_angles(angles: np.ndarray, required_angles: Iterable[float]) -> np.ndarray:
    """Return `angles` with the nearest to each of `required_angles` replaced by it. All are in rad."""
    angles = angles.copy()
    for required_angle in required_angles:
        angles[np.argmax(np.cos(angles - required_angle))] = required_angle
    return angles


def add_housing(outer: Body, half_side: float, housing: Housing, resolution: Resolution) -> Body:
    seat = outer.points[-1]
    angles = compute_angle(seat[0, :, 0], seat[0, :, 1])
    required_angles = [*CORNER_ANGLES]
    if housing.mounting == "flange":
        required_angles += [*(CORNER_ANGLES - BOLT_HALF_ANGLE), *(CORNER_ANGLES + BOLT_HALF_ANGLE)]
    if housing.mounting == "soft":
        required_angles += [-PAD_HALF_ANGLE, PAD_HALF_ANGLE]
    angles = snap_angles(angles, required_angles)
    boundary_radius = half_side / np.maximum(np.abs(np.sin(angles)), np.abs(np.cos(angles)))
    boundary = convert_to_cartesian(boundary_radius, angles, seat[..., 2])

    # Layer thickness grows with the radius, which preserves the aspect ratio.
    wall = (np.geomspace(1, 1 + _RIM_START * (housing.size - 1), resolution.wall_layer_count + 1)[1:] - 1) / (
        housing.size - 1
    )
    fractions = np.append(wall, np.linspace(_RIM_START, 1, resolution.rim_layer_count + 1)[1:])
    points = np.concatenate([outer.points, seat + fractions[:, None, None, None] * (boundary - seat)])
    part = np.full((len(fractions), *outer.part.shape[1:]), PARTS.index("housing"))
    on_base = np.abs(angles) <= CORNER_ANGLES[0] + 1e-9
    if housing.mounting == "soft":
        part[resolution.wall_layer_count :, :, on_base & np.roll(on_base, -1)] = PARTS.index("pad")
        on_base = np.abs(angles) <= PAD_HALF_ANGLE + 1e-9
    bolted = np.cos(angles[:, None] - CORNER_ANGLES).max(axis=1) >= math.cos(BOLT_HALF_ANGLE + 1e-9)
    fixed = np.zeros(points.shape[:3], bool)
    fixed[-1] = bolted if housing.mounting == "flange" else on_base
    return Body(points, np.concatenate([outer.part, part]), fixed)
