"""Passage of the rolling elements over defects, read from the tables that `patch` fills."""

import math

import numpy as np

from ..physics.interpolation import interpolate_linear
from ..state import APPROACH_COUNT, INNER, ON_RACEWAY, BearingData, Struct
from .angles import wrap_angle
from .noise import SPIN_AXIS_STREAM, sample_smooth_noise

_MAX_COLUMN = APPROACH_COUNT - 1.001  # interpolation also reads the following column
_MIN_APPROACH = 1e-12  # m; gives an unloaded element a patch of nonzero width


def find_crossings(data: BearingData, duration: float) -> None:
    """List the contacts that can touch a defect within the next `duration` seconds."""
    system = data.system[0]
    for index in range(system.bearing.crossing_count):
        crossing = data.crossings[index]
        data.raceways[data.defects[crossing.defect].raceway].contacts.normal_tilt[crossing.element] = 0
    system.bearing.crossing_count = 0
    for index in range(len(data.defects)):
        if data.defects[index].element == ON_RACEWAY:
            _find_raceway_crossings(data, index, duration)
        else:
            _find_element_crossing(data, index, duration)


def _get_orbital_angle(system: Struct, element: int) -> float:
    """Return the element's angle, less that of its pocket on the cage."""
    return system.cage.angle + system.elements.pocket_offset[element] / system.bearing_parameters.pitch_radius


def _find_raceway_crossings(data: BearingData, index: int, duration: float) -> None:
    system = data.system[0]
    shaft = system.shaft
    defect = data.defects[index]
    element_count = system.bearing_parameters.element_count
    is_rotating = defect.raceway == INNER
    defect_angle = defect.angle + (shaft.angle if is_rotating else 0.0)
    search_angle = defect.row_count * defect.spacing / 2 / defect.radius + shaft.angular_speed * duration
    for element in range(defect.first_element, element_count, system.bearing_parameters.row_count):
        orbital_angle = _get_orbital_angle(system, element)
        separation = wrap_angle(orbital_angle + element * (math.tau / element_count) - defect_angle)
        if abs(separation) < search_angle:
            crossing = _append_crossing(data, index, element, 1.0)
            crossing.per_second = -shaft.angular_speed * defect.radius if is_rotating else 0.0
            crossing.per_radian = defect.radius
            crossing.start = (
                separation - orbital_angle
            ) * defect.radius - crossing.per_second * system.bearing.time


def _find_element_crossing(data: BearingData, index: int, duration: float) -> None:
    system = data.system[0]
    defect = data.defects[index]
    raceway = data.raceways[defect.raceway]
    spin_speed = system.elements.spin_speed[defect.element]
    offset = wrap_angle(defect.angle) * defect.radius
    defect.angle += spin_speed * duration / defect.radius
    if abs(offset) > defect.row_count * defect.spacing / 2 + abs(spin_speed) * duration:
        return
    # The spin axis deviates, so the defect passes to one side of the patch's centre, or misses the patch.
    deviation = system.element_parameters.spin_axis_deviation * sample_smooth_noise(
        system.bearing_parameters.seed,
        SPIN_AXIS_STREAM + defect.element,
        system.shaft.angle / system.element_parameters.spin_axis_correlation_angle,
    )
    lateral_offset = max(abs(deviation) * defect.radius - defect.half_width, 0.0)
    approach = max(raceway.contacts.approach[defect.element], _MIN_APPROACH)
    squared_half_width = 2 * raceway.law.transverse_radius * approach
    if lateral_offset**2 < squared_half_width:
        weight = math.sqrt(1 - lateral_offset**2 / squared_half_width)
        crossing = _append_crossing(data, index, defect.element, weight)
        crossing.per_second = spin_speed
        crossing.per_radian = 0.0
        crossing.start = offset - spin_speed * system.bearing.time


def _append_crossing(data: BearingData, defect: int, element: int, weight: float) -> Struct:
    bearing = data.system[0].bearing
    crossing = data.crossings[bearing.crossing_count]
    bearing.crossing_count += 1
    crossing.defect = defect
    crossing.element = element
    crossing.weight = weight
    return crossing


def apply_defects(data: BearingData) -> None:
    """Replace each approach near a defect by the one that gives the same load on an undamaged raceway."""
    system = data.system[0]
    for index in range(system.bearing.crossing_count):
        crossing = data.crossings[index]
        defect = data.defects[crossing.defect]
        element = crossing.element
        contacts = data.raceways[defect.raceway].contacts
        orbital_angle = _get_orbital_angle(system, element)
        offset = (
            crossing.start + crossing.per_second * system.bearing.time + crossing.per_radian * orbital_angle
        )
        position = offset / defect.spacing + (defect.row_count - 1) / 2
        if not 0 <= position < defect.row_count - 1:
            continue
        row = data.defect_table[defect.first_row + int(position)]
        next_row = data.defect_table[defect.first_row + int(position) + 1]
        fraction = position - int(position)
        undamaged = contacts.effective_approach[element]
        approach = undamaged - interpolate_linear(row.rigid_drop, next_row.rigid_drop, fraction)
        if approach > 0:
            column = math.sqrt(approach / system.bearing_parameters.max_approach) * APPROACH_COUNT - 1
            column = min(max(column, 0.0), _MAX_COLUMN)
            approach *= _interpolate_bilinear(
                row.approach_fraction, next_row.approach_fraction, fraction, column
            )
            if defect.element == ON_RACEWAY:
                tilt = _interpolate_bilinear(row.normal_tilt, next_row.normal_tilt, fraction, column)
                contacts.normal_tilt[element] = tilt
        contacts.effective_approach[element] = undamaged + crossing.weight * (approach - undamaged)


def _interpolate_bilinear(row: np.ndarray, next_row: np.ndarray, fraction: float, column: float) -> float:
    index = int(column)
    lower = interpolate_linear(row[index], next_row[index], fraction)
    upper = interpolate_linear(row[index + 1], next_row[index + 1], fraction)
    return interpolate_linear(lower, upper, column - index)
