"""The outline and floor of defects, sampled on the quadrature cells of a contact."""

import math

import numpy as np

from ...full_model import BORDER_INTERVAL_COUNT, RING_SIDE, FullModel
from ...physics.primitives import clamp_magnitude
from ...physics.surface_contact import compute_overlap
from ...state import Struct
from ..angles import compute_arcsine, wrap_angle
from .tracks import SliceIndex, get_body, get_slice

_BORDER_SAMPLE_COUNT = 4  # across a slice, which may be wider than the rim of a pit


def _compute_disc_area_below(height: float, radius: float) -> float:
    """Return the signed area of a disc between its diameter and a parallel line at `height`."""
    sine = clamp_magnitude(height / radius, 1.0)
    return radius * radius * (compute_arcsine(sine) + sine * math.sqrt(1 - sine * sine))


def _interpolate_profile(
    profiles: np.ndarray, first: int, count: int, fraction: float
) -> tuple[float, float]:
    """Return the depth at `fraction` of a table of `count` intervals, and its derivative by `fraction`."""
    position = min(max(fraction * count, 0.0), count - 1e-6)
    entry = first + int(position)
    change = profiles[entry + 1] - profiles[entry]
    return profiles[entry] + (position - int(position)) * change, change * count * (0 < fraction < 1)


def _compute_cover(
    defect: Struct, along: float, across: float, length: float, width: float
) -> tuple[float, float]:
    """Return the fraction of a cell of `length` × `width` that is in `defect`, and its derivative by `along`."""
    covered_width = compute_overlap(across, width / 2, defect.half_width)[0]
    half_length = defect.half_length
    if defect.is_round and covered_width > 0:
        area = _compute_disc_area_below(across + width / 2, half_length)
        area -= _compute_disc_area_below(across - width / 2, half_length)
        half_length = area / (2 * covered_width)
    covered_length, slope = compute_overlap(along, length / 2, half_length)
    return covered_length * covered_width / (length * width), slope * covered_width / (length * width)


def _compute_border(
    profiles: np.ndarray, defect: Struct, along: float, across: float, width: float
) -> tuple[float, float]:
    """Return the mean depth of a rounded edge or a raised rim over a cell, and its derivative by `along`."""
    depth = slope = 0.0
    for sample in range(_BORDER_SAMPLE_COUNT):
        transverse = across + width * ((sample + 0.5) / _BORDER_SAMPLE_COUNT - 0.5)
        if defect.is_round or abs(transverse) < defect.half_width:
            distance = math.sqrt(along * along + defect.is_round * transverse * transverse)
            fraction = (distance - defect.half_length) / defect.border_width
            value, derivative = _interpolate_profile(
                profiles, defect.first_border, BORDER_INTERVAL_COUNT, fraction
            )
            depth += value
            if fraction > 0:
                slope += derivative * along / (distance * defect.border_width)
    return depth / _BORDER_SAMPLE_COUNT, slope / _BORDER_SAMPLE_COUNT


def sample_defects(model: FullModel, index: SliceIndex, side: int, offset: float) -> tuple:
    """Sample the defects of one side on the quadrature cell at `offset` along a slice.

    Returns:
        The fraction of the cell that is cut out and the depth of the floor; the derivatives of both along the
        slice; and the depth of a defect's border, with its derivative. Depths are in m.
    """
    contact = model.contacts[index[0]]
    track = model.tracks[get_body(index[0], side)]
    fraction = depth = fraction_slope = depth_slope = border = border_slope = 0.0
    for defect_index in range(track.first_defect, track.first_defect + track.defect_count):
        defect = model.defects[defect_index]
        scale = contact.radians_per_meter[side] * track.radius
        along = wrap_angle(contact.angle[side] - defect.angle) * track.radius + offset * scale
        length = model.settings[0].point_spacing * abs(scale)
        if abs(along) > defect.half_length + defect.border_width + length / 2:
            continue
        across = get_slice(model, index).transverse[side]
        width = model.tracks[get_body(index[0], RING_SIDE)].slice_width
        if defect.border_width > 0:
            value, slope = _compute_border(model.profiles, defect, along, across, width)
            border += value
            border_slope += slope * scale
        value, slope = _compute_cover(defect, along, across, length, width)
        if value > 0:
            fraction += value
            fraction_slope += slope * scale
            position = 0.5 + 0.5 * along / defect.half_length
            depth, slope = _interpolate_profile(
                model.profiles, defect.first_floor, defect.floor_interval_count, position
            )
            depth_slope = slope * scale / (2 * defect.half_length)
    return (fraction, depth), (fraction_slope, depth_slope), (border, border_slope)
