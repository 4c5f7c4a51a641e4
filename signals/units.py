"""Units that users and files state, and their SI values."""

import math
import re
import unicodedata

from ..runtime import UserError

MM = 1e-3
MIL = 25.4e-6
MICRON = 1e-6
GRAVITY = 9.80665

# The keys are spelled as `normalize_unit` returns them.
LENGTH_UNITS = {"mil": MIL, "mm": MM, "um": MICRON}
TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "micros", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanosecond", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("hour", "hours"), 3600.0),
    **dict.fromkeys(("day", "days"), 86400.0),
}
ACCELERATION_UNITS = {
    **dict.fromkeys(("m/s2", "m/s/s", "m/sec2", "ms-2", "ms2", "mps2"), 1.0),
    **dict.fromkeys(("g", "gs", "g's", "gn"), GRAVITY),
    **{"mg": GRAVITY / 1000, "mm/s2": 1e-3, "cm/s2": 1e-2, "in/s2": 0.0254, "ft/s2": 0.3048},
}
VOLTAGE_UNITS = {"v": 1.0, "volt": 1.0, "volts": 1.0, "mv": 1e-3, "uv": 1e-6}
SAMPLING_RATE_UNITS = {
    **dict.fromkeys(("hz", "s/s", "sa/s", "sps", "samples/s", "samples/sec", "1/s"), 1.0),
    **dict.fromkeys(("khz", "ks/s", "ksa/s", "ksps"), 1e3),
    **dict.fromkeys(("mhz", "ms/s", "msa/s", "msps"), 1e6),
}
FORCE_UNITS = {"n": 1.0, "kn": 1e3, "kgf": GRAVITY, "lbf": 4.4482216152605}
RPM_UNITS = dict.fromkeys(("rpm", "1/min", "r/min", "u/min", "rev/min"), 1.0)


def normalize_unit(unit: str | None) -> str:
    """Return one spelling for variants such as `m/s²`, `M/S^2` and `[m/s**2]`, and "" for None."""
    text = unicodedata.normalize("NFKC", unit or "").lower().replace("μ", "u").replace("−", "-")
    return re.sub(r"[\s^*·()\[\]]", "", text)


def parse_number(text: str, context: str) -> float:
    """Parse a finite number, or raise a `UserError` whose message starts with `context`."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise UserError(f"{context}: '{text}' is not a finite number")
    return value


def parse_length(text: str, context: str) -> float:
    """Parse a positive length such as `14mil` or `0.5mm` into metres.

    Raises:
        UserError: The number or the unit is invalid. The message starts with `context`.
    """
    for unit, metres_per_unit in LENGTH_UNITS.items():
        if text.lower().endswith(unit):
            length = parse_number(text[: -len(unit)], context) * metres_per_unit
            if length <= 0:
                raise UserError(f"{context}: '{text}' must be above zero")
            return length
    raise UserError(f"{context}: '{text}' needs a unit, as in 14mil or 0.5mm")
