"""Conversion of samples to m/s², from their unit and the sensor's sensitivity."""

import re
from typing import NamedTuple

from ...runtime import UserError, log_message
from ..units import ACCELERATION_UNITS, VOLTAGE_UNITS, normalize_unit

# What a sensor can output. A sensitivity applies to samples in any unit of the same group.
_OUTPUT_UNIT_GROUPS = (VOLTAGE_UNITS, dict.fromkeys(("count", "counts", "lsb"), 1.0))


class Sensitivity(NamedTuple):
    """A sensor's output, in volts or counts, per m/s²; and the units in which that output can be stated."""

    value: float
    output_units: dict[str, float]


def parse_sensitivity(text: str) -> Sensitivity:
    """Parse a sensitivity such as `100mV/g`, `10.2 mV/(m/s²)` or `16384 counts/g`, or raise `UserError`."""
    match = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?)([a-z]+)/(.+)", normalize_unit(text))
    if match and float(match[1]) > 0 and match[3] in ACCELERATION_UNITS:
        for units in _OUTPUT_UNIT_GROUPS:
            if match[2] in units:
                return Sensitivity(float(match[1]) * units[match[2]] / ACCELERATION_UNITS[match[3]], units)
    raise UserError(
        f"invalid sensitivity '{text}': write a positive value as 100mV/g, 10.2mV/(m/s2) or 16384counts/g"
    )


def is_scalable_unit(unit: str) -> bool:
    """Return whether `unit` is one of acceleration or of sensor output."""
    return any(normalize_unit(unit) in units for units in (ACCELERATION_UNITS, *_OUTPUT_UNIT_GROUPS))


def check_unit(unit: str) -> None:
    """Raise `UserError` unless `is_scalable_unit(unit)`."""
    if not is_scalable_unit(unit):
        raise UserError(
            f"unknown unit '{unit}': use g, mg, m/s2, cm/s2, mm/s2, in/s2, ft/s2, V, mV or counts"
        )


def resolve_integer_unit(name: str, unit: str | None) -> str | None:
    """Return the unit of a channel of unscaled integers: whole g or m/s² are too coarse, so those are counts."""
    if ACCELERATION_UNITS.get(normalize_unit(unit), 0) < 1:
        return unit
    log_message(f"'{name}' holds integers without a scaling: reading them as counts, not as {unit}")
    return "counts"


def compute_scale(unit: str | None, sensitivity: str | None) -> float | None:
    """Return m/s² per unit of the samples, or None if they cannot be converted to acceleration.

    Samples without a `unit` are taken to be in volts or counts, according to `sensitivity`.

    Raises:
        UserError: `sensitivity` does not apply to `unit`.
    """
    normalized_unit = normalize_unit(unit)
    if sensitivity is None:
        return ACCELERATION_UNITS.get(normalized_unit)
    value, output_units = parse_sensitivity(sensitivity)
    if normalized_unit and normalized_unit not in output_units:
        raise UserError(
            f"sensitivity {sensitivity} does not apply to samples in '{unit}': "
            "omit `sensitivity`, or correct the unit with `unit`"
        )
    return output_units.get(normalized_unit, 1) / value
