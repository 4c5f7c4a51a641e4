"""Contact of a rolling element with a raceway: geometry, normal load, traction and load distribution."""

import numpy as np

from .primitives import HALF, ONE, ZERO, Value, clamp_magnitude, maximum, raise_to_fourth_power, sqrt

POINT_CONTACT_EXPONENT = np.float32(1.5)
LINE_CONTACT_EXPONENT = np.float32(9 / 8)  # three square roots, in place of Palmgren's 10/9
_MIN_RADIAL_OFFSET = np.float32(1e-9)  # m; keeps the normal defined when the two centres coincide


def compute_contact_normal(radial_offset: Value, axial_offset: Value) -> tuple[Value, Value, Value]:
    """Compute the normal through two centres of curvature that are these offsets apart, in m.

    Returns:
        The radial and axial components of the unit normal, and the distance between the centres minus
        `radial_offset` in m, which is the approach that the axial offset adds.
    """
    distance = sqrt(radial_offset * radial_offset + axial_offset * axial_offset)
    # This form of distance - radial_offset avoids cancellation in float32.
    added_approach = axial_offset * axial_offset / (distance + radial_offset)
    inverse_distance = ONE / distance
    return radial_offset * inverse_distance, axial_offset * inverse_distance, added_approach


def limit_radial_offset(radial_offset: Value) -> Value:
    """Return the offset in m from an element's centre to the groove's, limited to positive values."""
    return maximum(radial_offset, _MIN_RADIAL_OFFSET)


def smooth_approach(approach: Value, film_thickness: Value) -> Value:
    """Return the positive part of `approach`, smoothed over `film_thickness`; both are in m.

    Without the film, each element would cause an impact as it entered the load zone.
    """
    return HALF * (approach + sqrt(approach * approach + film_thickness * film_thickness))


def compute_point_contact_load(approach: Value, stiffness: Value, compliance: Value) -> Value:
    """Return the elastic load in N of a Hertz point contact in series with a small linear compliance.

    Args:
        approach: Total approach in m, not negative.
        stiffness: Hertz coefficient in N/m^1.5.
        compliance: Series compliance in m/N, included to first order.
    """
    secant_stiffness = stiffness * sqrt(approach)
    return secant_stiffness * approach / (ONE + POINT_CONTACT_EXPONENT * compliance * secant_stiffness)


def compute_slice_pair_overlaps(approach: Value, drop: Value, rise: Value) -> tuple[Value, Value]:
    """Compute the overlap of two slices of a roller that are equally far from its middle.

    Args:
        approach: At the middle of the roller, in m.
        drop: Of the crowned profile at these slices, in m.
        rise: The approach that tilt adds to one slice and takes from the other, in m.

    Returns:
        The sum of the positive overlaps, and the signed overlap of the slice that `rise` adds to, in m.
    """
    deepest = approach - drop + rise
    return maximum(deepest, ZERO) + maximum(approach - drop - rise, ZERO), deepest


def compute_line_contact_load(mean_overlap: Value, stiffness: Value, compliance: Value) -> Value:
    """Return the elastic load in N of a line contact in series with a small linear compliance.

    Args:
        mean_overlap: Of the roller's slices, in m; not negative.
        stiffness: In N/m^(9/8).
        compliance: Series compliance in m/N, included to first order.
    """
    secant_stiffness = stiffness * sqrt(sqrt(sqrt(mean_overlap)))
    return secant_stiffness * mean_overlap / (ONE + LINE_CONTACT_EXPONENT * compliance * secant_stiffness)


def compute_normal_load(elastic_load: Value, previous_elastic_load: Value, damping_steps: Value) -> Value:
    """Return the load in N with stiffness-proportional film damping, which is never tensile.

    Args:
        elastic_load: Elastic load at this step, in N.
        previous_elastic_load: Elastic load one step earlier, in N.
        damping_steps: Damping coefficient over tangent stiffness, in time steps.
    """
    return maximum(elastic_load + (elastic_load - previous_elastic_load) * damping_steps, ZERO)


def compute_traction(sliding_speed: Value, load: Value, viscous_coefficient: Value, friction: Value) -> Value:
    """Return the viscous shear force of the film in N, up to the Coulomb limit.

    Args:
        sliding_speed: Relative surface speed in m/s.
        load: Normal load in N.
        viscous_coefficient: Force per sliding speed in N s/m.
        friction: Coulomb friction coefficient.
    """
    return clamp_magnitude(viscous_coefficient * sliding_speed, friction * load)


def compute_footprint_weight(squared_distance: Value) -> Value:
    """Return a smooth weight that falls from 1 at a normalised distance of 0 to 0 at a distance of 1."""
    return raise_to_fourth_power(maximum(ONE - squared_distance, ZERO))
