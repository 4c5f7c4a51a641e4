"""Finding the sampling rate, the speed and the units in a file's scalar metadata."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from ...runtime import UserError
from ..units import ACCELERATION_UNITS, RPM_UNITS, SAMPLING_RATE_UNITS, TIME_UNITS, normalize_unit
from .limits import FS_RANGE, RPM_RANGE
from .names import Role, infer_role, is_shaft_speed_name, normalize_words, split_name
from .number_formats import NUMBER_PATTERN, parse_setting
from .time_axis import convert_step_to_rate

Metadata = Mapping[str, Any]

# Matched against the words of a whole key, such as `Signal.x_values.quantity.label` or `Vertical Units`.
_AXIS_UNIT_KEY = re.compile(
    r"(.* )?((x|horizontal|abscissa)( axis)? ?(units?( string| label)?|dimension)|x values quantity label)"
)
_SIGNAL_UNIT_KEY = re.compile(r"(.* )?y values quantity label")
_SIGNAL_UNIT_NAME = re.compile(r"((y|vertical|engineering|signal|data)( axis)? ?)?units?( string| label)?")
_NON_TIME_AXIS = re.compile(
    r"(shaft |rotational )?(k?hz|cpm|rpm|freq|frequency|frequenz|orders?|ordnung|deg|degrees?|rad|revs?|revolutions?)"
)
_RATE_TOLERANCE = 1e-3  # relative difference between two statements of one rate


def find_nearest(find: Callable[[Metadata], Any], metadata: Metadata, channel_name: str) -> Any:
    """Apply `find` to ever wider scopes of `metadata` around a channel, and return the first result.

    The scopes are the variables named after the channel (`accel_fs`; `Channel_1_Header` for `Channel_1_Data`),
    then each enclosing struct or group.
    """
    name = re.sub(r"\[\d+\]$", "", channel_name)
    for prefix in (f"{name}_", f"{name}.", re.sub("_Data$", "_Header.", name)):
        scope = {key.removeprefix(prefix): value for key, value in metadata.items() if key.startswith(prefix)}
        if result := find(scope):
            return result
    prefixes = ["", *(name[: separator.end()] for separator in re.finditer("[./]", name))]
    for prefix in reversed(prefixes):
        if result := find({key: value for key, value in metadata.items() if key.startswith(prefix)}):
            return result
    return None


def find_sampling_rate(metadata: Metadata) -> float | None:
    """Return the sampling rate in Hz that `metadata` states as a rate or as a time step.

    Values below the valid range are ignored: a variable `fs` or `rate` is often the shaft frequency.

    Raises:
        UserError: `metadata` states different rates.
    """
    steps = _find_values(
        metadata, Role.TIME_STEP, TIME_UNITS | {"": get_time_scale(find_axis_unit(metadata))}
    )
    stated_rates = _find_values(metadata, Role.SAMPLING_RATE, SAMPLING_RATE_UNITS | {"": 1})
    for candidates in (stated_rates, map(convert_step_to_rate, steps)):
        if rates := [rate for rate in candidates if rate >= FS_RANGE[0]]:
            if not math.isclose(min(rates), max(rates), rel_tol=_RATE_TOLERANCE):
                raise UserError(
                    f"the file states sampling rates of {min(rates):g} and {max(rates):g} Hz: specify `fs`"
                )
            return rates[0]
    return None


def find_rpm(metadata: Metadata) -> float | None:
    """Return the measured shaft speed, if `metadata` states exactly one."""
    candidates = {name: value for name, value in metadata.items() if is_shaft_speed_name(name)}
    values = _find_values(candidates, Role.RPM, RPM_UNITS | {"": 1})
    values += _find_values(candidates, Role.SPEED, {"hz": 60})
    speeds = {rpm for rpm in values if RPM_RANGE[0] <= rpm <= RPM_RANGE[1]}
    return speeds.pop() if len(speeds) == 1 else None


def find_signal_unit(metadata: Metadata) -> str | None:
    """Return the unit of the samples, if `metadata` states exactly one."""
    units = set()
    for key, unit in metadata.items():
        words = normalize_words(key)
        is_unit = _SIGNAL_UNIT_KEY.fullmatch(words) or _SIGNAL_UNIT_NAME.fullmatch(split_name(key)[0])
        if is_unit and isinstance(unit, str) and unit.strip() and not _AXIS_UNIT_KEY.fullmatch(words):
            # Simcenter Testlab stores SI values, with the factor that converts them to the labelled unit.
            factor = metadata.get(key.removesuffix("label") + "unit_transformation.factor", 1)
            is_si = math.isclose(factor * ACCELERATION_UNITS.get(normalize_unit(unit), 0), 1, rel_tol=1e-3)
            units.add("m/s²" if is_si else unit.strip())
    return units.pop() if len(units) == 1 else None


def find_axis_unit(metadata: Metadata) -> str | None:
    """Return the unit or the dimension of the abscissa, if `metadata` states one."""
    keys = (key for key in metadata if _AXIS_UNIT_KEY.fullmatch(normalize_words(key)))
    return next((metadata[key] for key in keys if isinstance(metadata[key], str)), None)


def get_time_scale(axis_unit: str | None) -> float:
    """Return the seconds per unit of a time axis. Without a known time unit, that is 1."""
    return TIME_UNITS.get(normalize_unit(axis_unit), 1.0)


def explain_non_time_axis(*axis_labels: str | None) -> str | None:
    """Return why a channel is not a time signal, if a name or unit of its abscissa shows that."""
    for label in filter(None, axis_labels):
        if _NON_TIME_AXIS.fullmatch(normalize_words(label.lower())):
            return f"is a spectrum or another function of '{label}': export the signal against time"
    return None


def _find_values(metadata: Metadata, role: Role, units: Mapping[str, float]) -> list[float]:
    """Return the positive values with `role`, converted by `units`. A value may be text such as "25.6 kHz"."""
    values = []
    for name, value in metadata.items():
        unit = split_name(name)[1]
        if isinstance(value, str) and (match := re.fullmatch(rf"\s*({NUMBER_PATTERN})\s*(\S*)\s*", value)):
            unit = normalize_unit(match[2]) or unit
            value = parse_setting(match[1], role, unit)
        if isinstance(value, int | float) and not isinstance(value, bool) and infer_role(name, unit) == role:
            values.append(float(value * units.get(unit, math.nan)))
    return [value for value in values if 0 < value < math.inf]
