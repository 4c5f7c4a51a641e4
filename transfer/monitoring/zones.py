"""The evaluation zones of ISO 20816-3, for velocity RMS on non-rotating parts."""

import re
from bisect import bisect_left

from ...runtime import UserError

# The boundaries A/B, B/C and C/D in mm/s. Group 1 is above 300 kW, and group 2 from 15 to 300 kW.
ZONE_BOUNDARIES = {
    "group1-rigid": (2.3, 4.5, 7.1),
    "group1-flexible": (3.5, 7.1, 11.0),
    "group2-rigid": (1.4, 2.8, 4.5),
    "group2-flexible": (2.3, 4.5, 7.1),
}


def parse_machine_class(text: str) -> str:
    """Return the key of `ZONE_BOUNDARIES` for a spelling such as "Group 2, rigid" or "2-rigid".

    Raises:
        UserError: `text` does not specify both the group and the support.
    """
    if match := re.fullmatch(r"(?:group)?([12])(rigid|flexible)", re.sub(r"[\W_]", "", text.lower())):
        return f"group{match[1]}-{match[2]}"
    raise UserError(f"unknown `machine_class` '{text}': use {', '.join(ZONE_BOUNDARIES)}")


def get_zone(velocity_rms_mm_s: float | None, machine_class: str | None) -> str | None:
    """Return the zone, "A" to "D", or None if either argument is None."""
    if velocity_rms_mm_s is None or machine_class is None:
        return None
    return "ABCD"[bisect_left(ZONE_BOUNDARIES[machine_class], velocity_rms_mm_s)]
