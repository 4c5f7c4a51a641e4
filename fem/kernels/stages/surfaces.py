"""Imperfections of a healthy bearing: waviness, roughness and slip in the lubricant film."""

import numpy as np

from ..features import count_element_lanes, count_elements
from ..physics.interpolation import interpolate_linear
from ..state import INNER, OUTER, STEPS_PER_BLOCK, BearingData, Struct
from .angles import compute_revolution_fraction
from .noise import KNOT_DEVIATION, ROUGHNESS_STREAM, SLIP_STREAM, draw_normal, sample_smooth_noise
from .primitives import LANE_COUNT, load, vector_index


def update_slip(system: Struct) -> None:
    """Set the speed at which the inner ring drives the elements during this block."""
    parameters = system.bearing_parameters
    noise = sample_smooth_noise(
        parameters.seed, SLIP_STREAM, system.shaft.angle / parameters.slip_correlation_angle
    )
    slip = parameters.slip * (1 + parameters.slip_variation * noise)
    system.bearing.drive_speed = system.shaft.angular_speed * parameters.pitch_radius * (1 - slip)


def update_waviness(data: BearingData, next_shaft_angle: float, duration: float) -> None:
    """Set the increments that reach the waviness at the end of a block of `duration` seconds."""
    system = data.system[0]
    cage_angle = system.cage.angle + system.cage.angular_speed * duration
    _set_waviness_increments(
        system, data.raceways[INNER].contacts, data.waviness[INNER], cage_angle - next_shaft_angle
    )
    _set_waviness_increments(system, data.raceways[OUTER].contacts, data.waviness[OUTER], cage_angle)


def _set_waviness_increments(system: Struct, contacts: Struct, profile: np.ndarray, angle: float) -> None:
    row_count, column_count = profile.shape
    pitches = compute_revolution_fraction(angle) * system.bearing_parameters.element_count
    column = int(pitches)
    position = (pitches - column) * (row_count - 1)
    row = int(position)
    fraction = np.float32(position - row)
    for first in range(0, count_element_lanes(system), LANE_COUNT):
        start = row * column_count + column + first
        target = interpolate_linear(load(profile, start), load(profile, start + column_count), fraction)
        lanes = vector_index(first)
        contacts.waviness_increment[lanes] = (target - contacts.waviness[lanes]) * np.float32(
            1 / STEPS_PER_BLOCK
        )


def advance_roughness(system: Struct) -> None:
    """Advance the phase of the roughness by one step; `renew_roughness` must follow."""
    parameters = system.bearing_parameters
    increment = abs(system.cage.angular_speed) * parameters.time_step
    system.bearing.roughness_phase += increment * parameters.roughness_knots_per_radian


def renew_roughness(system: Struct) -> None:
    """Draw the next knot if it is due. Roughness is not periodic, since the same two points rarely meet again."""
    bearing = system.bearing
    parameters = system.bearing_parameters
    elements = system.elements
    if bearing.roughness_phase >= 1:
        bearing.roughness_phase -= 1
        bearing.roughness_knot += 1
        for element in range(count_elements(system)):
            noise = draw_normal(parameters.seed, ROUGHNESS_STREAM + element, bearing.roughness_knot)
            elements.previous_roughness[element] = elements.current_roughness[element]
            elements.current_roughness[element] = elements.next_roughness[element]
            roughness = parameters.roughness + system.cage_parameters.scuffing[element]
            elements.next_roughness[element] = KNOT_DEVIATION * roughness * noise
