"""The basic static radial load rating and the equivalent static load, after ISO 76."""

import math

import numpy as np

from ...signals.bearings import Bearing
from ..model.raceway import build_raceways
from .laws import solve_contact

STRIBECK_FACTOR = 5  # largest element load × element count over the radial load, with clearance
# The axial load factor Y0 of one row of angular-contact balls, by contact angle in degrees.
_AXIAL_FACTORS = {5: 0.52, 10: 0.5, 15: 0.46, 20: 0.42, 25: 0.38, 30: 0.33, 35: 0.29, 40: 0.26, 45: 0.22}
_DEEP_GROOVE_FACTORS = (0.6, 0.5)  # X0 and Y0
_ROLLER_AXIAL_FACTOR = 0.22  # Y0 × tan(contact angle), for one row


def compute_static_rating(bearing: Bearing) -> float:
    """Return the radial load C0 in N at which the contact pressure reaches 4.2 GPa, or 4 GPa under rollers."""
    element_load = min(solve_contact(raceway).rated_load for raceway in build_raceways(bearing))
    return bearing.element_count * element_load * math.cos(bearing.contact_angle) / STRIBECK_FACTOR


def compute_equivalent_load(bearing: Bearing, radial_load: float, axial_load: float) -> float:
    """Return the radial load P0 in N that is as severe as `radial_load` and `axial_load` together, both in N."""
    angle = bearing.contact_angle
    radial_factor = bearing.rows / 2
    if bearing.has_rollers:
        axial_factor = bearing.rows * _ROLLER_AXIAL_FACTOR / math.tan(angle) if angle else 0.0
    elif angle:
        angles, factors = zip(*_AXIAL_FACTORS.items(), strict=True)
        axial_factor = bearing.rows * float(np.interp(math.degrees(angle), angles, factors))
    else:
        radial_factor, axial_factor = _DEEP_GROOVE_FACTORS
    return max(radial_load, radial_factor * radial_load + axial_factor * axial_load)
