"""Bearings that can be specified by designation."""

import re
from functools import cache
from typing import NamedTuple

from .series import SERIES, EstimatedGeometry, estimate_geometry, list_boundary_dimensions


class Preset(NamedTuple):
    """A catalogue entry.

    Attributes:
        geometry: A specification in mm.
        origin: The source of the internal geometry, which differs between manufacturers.
        estimate: The plausible geometries, or None where `geometry` is published.
    """

    geometry: str
    origin: str
    estimate: EstimatedGeometry | None = None


# Ball bearings whose internal geometry is published.
PRESETS = {
    "6203": Preset("balls=8,ball=6.746,pitch=28.5,bore=17,od=40,width=12,pocket=0.03", "SKF, CWRU's fan end"),
    "6204": Preset("balls=8,ball=7.94,pitch=33.5,bore=20,od=47,width=14", "matches SNR's outer-race order"),
    "6205": Preset(
        "balls=9,ball=7.94,pitch=39.04,bore=25,od=52,width=15,pocket=0.05", "SKF, CWRU's drive end"
    ),
    "6206": Preset("balls=9,ball=9.525,pitch=46,bore=30,od=62,width=16", "matches SNR's outer-race order"),
    "6207": Preset(
        "balls=9,ball=11.112,pitch=53.5,bore=35,od=72,width=17", "published tables, maker unknown"
    ),
    "6305": Preset("balls=7,ball=11.906,pitch=43.5,bore=25,od=62,width=17", "matches SNR's outer-race order"),
    "er-16k": Preset(
        "balls=9,ball=7.94,pitch=38.52,bore=25.4,od=52,width=15", "published tables, maker unknown"
    ),
}
ROLLER_PRESETS = {
    "nu205": Preset(
        "rollers=13,roller=7.5,pitch=38.5,bore=25,od=52,width=15,length=9",
        "from the fault frequencies of Hou et al.'s gearbox data set, maker unknown; roller length assumed",
    ),
    "30204": Preset(
        "type=tapered,rollers=15,roller=6.2,pitch=35.8,angle=12.6,bore=20,od=47,width=15.25,length=9.5",
        "University of Seoul data set, maker unknown; roller length assumed",
    ),
    "za-2115": Preset(
        "type=spherical,rows=2,rollers=16,roller=8.407,pitch=71.501,angle=15.17,bore=49.2,od=92,width=34",
        "Rexnord, IMS data set (Qiu et al. 2006); roller length and ring dimensions assumed",
    ),
}
ESTIMATED_ORIGIN = "internal geometry estimated from ISO 15 boundary dimensions, not a manufacturer's"

_ANGLES_BY_SUFFIX = {"c": 15, "ac": 25, "a": 30, "b": 40}  # of angular-contact ball bearings, in degrees
# Suffixes for seals, shields, clearance class, cage, bore and design leave an entry or its estimate unchanged.
# The flanges that distinguish N, NJ and NUP from NU do so too.
_DESIGNATION = re.compile(
    r"(?:skf|fag|nsk|ntn|mb|rexnord)?"
    r"(?:(?P<angular>7[23]\d\d)(?P<angle>ac|a|b|c(?![2-5n]))?|(?:n|nj|nu|nup)(?P<cylindrical>\d{3})"
    r"|(?P<other>(?:222|302)\d\d|6\d{3}|er\d+k|za\d{4}))"
    r"(?:[/.]*(?:2?rs[1hr]?|z|2z|c[2-5n]|jem|e[1cmt]?|c[abc]|k|m[ablp]?|[jp]|tvp2?|tn9|xl|w33)){0,8}"
)
_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015]")


@cache
def build_catalogue() -> dict[str, Preset]:
    """Return every entry by its designation, in lower case and without separators."""
    catalogue = {}
    for prefix, series in SERIES.items():
        element = "ball" if series.type == "ball" else "roller"
        type_keys = "type=spherical,rows=2," if series.type == "spherical" else ""
        for bore_code, dimensions in list_boundary_dimensions(series).items():
            estimate = estimate_geometry(series, dimensions)
            angle_key = f"angle={estimate.angle.value:g}," if estimate.angle.value else ""
            geometry = (
                f"{type_keys}{element}s={estimate.element_count},{element}={estimate.ball.value:g},"
                f"pitch={estimate.pitch.value:g},{angle_key}"
                f"bore={dimensions.bore},od={dimensions.outside_diameter},width={dimensions.width}"
            )
            catalogue[prefix + bore_code] = Preset(geometry, ESTIMATED_ORIGIN, estimate)
    published = PRESETS | ROLLER_PRESETS
    return catalogue | {_SEPARATORS.sub("", name): preset for name, preset in published.items()}


def find_preset(designation: str) -> Preset | None:
    """Return the entry for a designation such as `6205-2RS/C3` or `NU 210 ECP`, or None if there is none.

    Letter case, spaces, hyphens and underscores are ignored.
    """
    match = _DESIGNATION.fullmatch(_SEPARATORS.sub("", designation.lower()))
    if not match:
        return None
    preset = build_catalogue().get(match["angular"] or match["other"] or f"nu{match['cylindrical']}")
    if not (preset and preset.estimate and match["angle"]):
        return preset
    angle = _ANGLES_BY_SUFFIX[match["angle"]]
    return preset._replace(
        geometry=preset.geometry.replace(f"angle={preset.estimate.angle.value:g}", f"angle={angle}"),
        estimate=preset.estimate.fix_values(angle=angle),
    )
