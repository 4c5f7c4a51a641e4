"""Contact between meshed surfaces: spline smoothing, the compliant layer, defect coverage and friction."""

from .primitives import (
    HALF,
    ONE,
    TWO,
    ZERO,
    Value,
    cast_like,
    clamp_magnitude,
    maximum,
    minimum,
    select,
    sqrt,
)

type Weights = tuple[Value, Value, Value, Value]


def compute_cubic_weights(phase: Value) -> tuple[Weights, Weights]:
    """Return the weights of four consecutive knots of a cubic B-spline, and their derivatives.

    `phase` runs from 0 at the second knot to 1 at the third.
    """
    rest = ONE - phase
    first_slope = -HALF * rest * rest
    last_slope = HALF * phase * phase
    third = cast_like(phase, 1 / 3)
    first = -third * rest * first_slope
    last = third * phase * last_slope
    weights = (first, rest - TWO * first + last, phase - TWO * last + first, last)
    slopes = (
        first_slope,
        last_slope - TWO * first_slope - ONE,
        ONE - TWO * last_slope + first_slope,
        last_slope,
    )
    return weights, slopes


def apply_binomial_filter(previous: Value, current: Value, following: Value) -> Value:
    """Return the 1-2-1 average of three values, which is zero for the alternating (hourglass) pattern."""
    return HALF * (current + HALF * (previous + following))


def _indicate_within(value: Value, limit: Value) -> Value:
    return select(maximum(value, -value) < limit, ONE, ZERO)


def compute_overlap(center: Value, half_length: Value, limit: Value) -> tuple[Value, Value]:
    """Return the length of an interval that lies within ±`limit`, and its derivative by `center`."""
    upper = center + half_length
    lower = center - half_length
    length = clamp_magnitude(upper, limit) - clamp_magnitude(lower, limit)
    return length, _indicate_within(upper, limit) - _indicate_within(lower, limit)


def compute_layer_response(
    penetration: Value, first_defect: tuple[Value, Value], second_defect: tuple[Value, Value]
) -> tuple[Value, Value, tuple[Value, Value], tuple[Value, Value]]:
    """Evaluate a compliant layer of unit stiffness on a cell that defects of both surfaces partly cover.

    Args:
        penetration: Of the intact surfaces, in m.
        first_defect: The covered fraction of the cell, and the depth of the defect in m.
        second_defect: The same for the other surface.

    Returns:
        The energy density in m², the pressure in m, and for each defect the derivatives of the energy
        density by its covered fraction and by its depth.
    """
    first_fraction, first_depth = first_defect
    second_fraction, second_depth = second_defect
    intact = maximum(penetration, ZERO)
    on_first = maximum(penetration - first_depth, ZERO)
    on_second = maximum(penetration - second_depth, ZERO)
    on_both = maximum(penetration - first_depth - second_depth, ZERO)
    first_pressure = on_first + second_fraction * (on_both - on_first)
    second_pressure = on_second + first_fraction * (on_both - on_second)
    outside_pressure = intact + second_fraction * (on_second - intact)
    pressure = outside_pressure + first_fraction * (first_pressure - outside_pressure)

    first_change = HALF * (on_first * on_first - intact * intact)
    second_change = HALF * (on_second * on_second - intact * intact)
    interaction = HALF * (on_both * on_both - on_second * on_second) - first_change
    first_derivative = first_change + second_fraction * interaction
    energy = HALF * intact * intact + first_fraction * first_derivative + second_fraction * second_change
    return (
        energy,
        pressure,
        (first_derivative, -first_fraction * first_pressure),
        (second_change + first_fraction * interaction, -second_fraction * second_pressure),
    )


def compute_coulomb_factor(squared_traction: Value, limit: Value) -> Value:
    """Return the factor, at most 1, that reduces a trial traction to the Coulomb `limit`."""
    return minimum(limit / sqrt(squared_traction), ONE)
