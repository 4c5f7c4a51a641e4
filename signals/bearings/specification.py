"""The parser of bearing specifications: a designation, a geometry in mm, or catalogue fault orders."""

import math
from dataclasses import replace
from typing import NamedTuple

from ...runtime import UserError, parse_key_values, suggest_alternative
from ..units import MM, parse_number
from .catalogue import Preset, find_preset
from .geometry import BEARING_TYPES, MAX_BALL_COUNT, MIN_BALL_COUNT, Bearing
from .orders import FaultOrders

REQUIRED_KEYS = ("balls", "ball", "pitch")
GEOMETRY_KEYS = (
    *REQUIRED_KEYS,
    *("angle", "bore", "od", "width", "clearance", "pocket", "inner_conformity", "outer_conformity"),
    *("rows", "length", "crown"),
)
ORDER_KEYS = ("bpfo", "bpfi", "bsf", "ftf")
MAX_ORDER_DEVIATION = 0.25  # relative, of a specified BSF or FTF from the value that BPFO and BPFI imply
_ROLLER_KEYS = {"rollers": "balls", "roller": "ball"}  # these also select rollers where `type` is omitted
# The length of the rollers of all rows over the bearing's width.
_ROLLER_WIDTH_FRACTIONS = {"cylindrical": 0.62, "tapered": 0.65, "spherical": 0.75}
# The crown over the roller diameter, after ISO/TS 16281.
_LOGARITHMIC_CROWNS = {"cylindrical": 3.5e-4, "tapered": 4.5e-4}
_SPHERICAL_CURVATURE_EXCESS = 0.03  # of a spherical roller's profile over its raceway's


class Specification(NamedTuple):
    """The keys of a specification, before defaults apply.

    Attributes:
        values: The numeric keys, including those of `preset`.
        type: One of `BEARING_TYPES`.
        preset: The catalogue entry that the specification names.
        overrides: The numeric keys that the user specified.
    """

    values: dict[str, float]
    type: str
    preset: Preset | None
    overrides: dict[str, float]

    @property
    def is_estimated(self) -> bool:
        """Whether the element count, element diameter or pitch diameter is an estimate."""
        return bool(self.preset and self.preset.estimate and set(REQUIRED_KEYS) - set(self.overrides))

    @property
    def origin(self) -> str:
        """The source of the internal geometry."""
        if not self.preset or set(REQUIRED_KEYS) <= set(self.overrides):
            return "as given"
        return self.preset.origin + ("; modified as given" if self.overrides else "")


def parse_bearing(text: str) -> Bearing:
    """Parse a bearing specification.

    Args:
        text: A designation (`6205`), a geometry in mm and degrees (`balls=9,ball=7.94,pitch=39.04`),
            or a designation with overrides (`6203,pitch=29.05`). docs/bearings.md lists the keys.

    Raises:
        UserError: `text` is malformed, gives only fault orders, or describes an impossible bearing.
    """
    specification = parse_specification(text)
    values = specification.values
    if any(key in values for key in ORDER_KEYS):
        raise UserError(f"bearing '{text}' gives only orders: specify balls=, ball= and pitch= instead")
    if missing_keys := [key for key in REQUIRED_KEYS if key not in values]:
        raise UserError(
            f"bearing '{text}' lacks {', '.join(missing_keys)}: write balls=9,ball=7.94,pitch=39.04"
        )
    for key in ("balls", "rows"):
        if not values.get(key, 1).is_integer():
            raise UserError(f"bearing '{text}' is impossible: {key} must be an integer")
    values = _compute_default_geometry(values, specification.type) | values
    if specification.type == "cylindrical" and values["angle"]:
        raise UserError(
            f"bearing '{text}' is impossible: cylindrical rollers have no angle; specify type=tapered"
        )
    if specification.type in ("tapered", "spherical") and values["angle"] < 1:
        raise UserError(
            f"bearing '{text}' is impossible: {specification.type} rollers need an angle of at least 1"
        )
    return Bearing(
        name=str(text).strip(),
        balls=int(values["balls"]),
        ball_diameter=values["ball"] * MM,
        pitch_diameter=values["pitch"] * MM,
        contact_angle=math.radians(values["angle"]),
        bore=values["bore"] * MM,
        outside_diameter=values["od"] * MM,
        width=values["width"] * MM,
        clearance=values["clearance"] * MM,
        pocket_clearance=values["pocket"] * MM,
        inner_conformity=values["inner_conformity"],
        outer_conformity=values["outer_conformity"],
        type=specification.type,
        rows=int(values["rows"]),
        roller_length=values["length"] * MM,
        crown=values["crown"] * MM,
        origin=specification.origin,
        is_estimated=specification.is_estimated,
    )


def parse_orders(text: str) -> FaultOrders:
    """Return the fault orders of a bearing specification.

    Args:
        text: Anything that `parse_bearing` accepts, or catalogue orders such as `bpfo=3.58,bpfi=5.42`.
            `bsf` and `ftf` are optional, because they follow from the other two.

    Raises:
        UserError: `text` is malformed, mixes a geometry with orders, or has inconsistent orders.
    """
    values = parse_specification(text).values
    if not any(key in values for key in ORDER_KEYS):
        return parse_bearing(text).orders
    if any(key in values for key in GEOMETRY_KEYS):
        raise UserError(f"bearing '{text}' mixes a geometry with orders: specify one or the other")
    outer = values.get("bpfo", 0)
    inner = values.get("bpfi", 0)
    ball_count = outer + inner
    if not (0 < outer < inner and MIN_BALL_COUNT - 0.5 < ball_count < MAX_BALL_COUNT + 1):
        raise UserError(f"bearing '{text}' needs 0 < bpfo < bpfi, in multiples of the shaft speed, not Hz")
    implied = FaultOrders.from_geometry(round(ball_count), (inner - outer) / ball_count)
    spin = values.get("bsf", implied.ball / 2)
    cage = values.get("ftf", implied.cage)
    if not (0 < spin < 100 and 0 < cage < 0.5):
        raise UserError(
            f"bearing '{text}' needs 0 < bsf < 100 and 0 < ftf < 0.5, in multiples of the shaft speed"
        )
    # Catalogues list either the spin order or twice that as BSF.
    ball = min(2 * spin, spin, key=lambda order: abs(order - implied.ball))
    if max(abs(ball / implied.ball - 1), abs(cage / implied.cage - 1)) > MAX_ORDER_DEVIATION:
        raise UserError(f"bearing '{text}' has a bsf or ftf inconsistent with its bpfo and bpfi: check them")
    return replace(implied, inner=inner, outer=outer, ball=ball, cage=cage)


def _compute_default_geometry(values: dict[str, float], bearing_type: str) -> dict[str, float]:
    """Return typical proportions in mm for a bearing that has these `values`."""
    ball = values["ball"]
    pitch = values["pitch"]
    rows = values.get("rows", 1)
    defaults = {
        "angle": 0,
        "rows": rows,
        "bore": max(pitch - 1.75 * ball, (pitch - ball) / 2),
        "od": pitch + 1.65 * ball,
        "width": rows * max(1.85 * ball, 1.25 * values.get("length", 0)),
        "clearance": min(0.01, 0.002 * ball),
        "pocket": 0.006 * ball,
        "inner_conformity": 0.52,
        "outer_conformity": 0.53,
        "length": 0,
        "crown": 0,
    }
    if bearing_type == "ball":
        return defaults
    row_width = values.get("width", defaults["width"]) / max(rows, 1)
    length = values.get("length", _ROLLER_WIDTH_FRACTIONS[bearing_type] * row_width)
    if bearing_type == "spherical":
        # The drop x² / 2R at 80% of the half-length, for a raceway of radius (pitch + ball) / 2.
        crown = _SPHERICAL_CURVATURE_EXCESS * 0.16 * length * length / (abs(pitch) + abs(ball) or 1)
    else:
        crown = _LOGARITHMIC_CROWNS[bearing_type] * ball
    return defaults | {"length": length, "crown": crown}


def parse_specification(text: str) -> Specification:
    """Split the specification `text` into its keys, and look up its designation.

    Raises:
        UserError: `text` is malformed, or its designation is not in the catalogue.
    """
    text = str(text).strip()
    context = f"bearing '{text}'"
    designation, _, pairs = text.partition(",")
    if "=" in designation:
        values, bearing_type = _parse_pairs(text, context)
        return Specification(values, bearing_type, None, values)
    preset = find_preset(designation)
    if preset is None:
        raise UserError(
            f"unknown bearing '{designation}': use one of the series 60, 62, 63, 72, 73, NU 2, NU 3 and 222 "
            "up to a 150 mm bore, 30204, ER-16K or ZA-2115, "
            "or specify its geometry in mm, as in balls=9,ball=7.94,pitch=39.04"
        )
    values, bearing_type = _parse_pairs(preset.geometry, context)
    overrides, bearing_type = _parse_pairs(pairs, context, bearing_type) if pairs else ({}, bearing_type)
    return Specification(values | overrides, bearing_type, preset, overrides)


def _parse_pairs(pairs: str, context: str, default_type: str | None = None) -> tuple[dict[str, float], str]:
    """Return the numeric keys, with those of rollers under the keys of balls, and the bearing type."""
    texts = parse_key_values(
        pairs.lower().split(","), context, (*GEOMETRY_KEYS, *ORDER_KEYS, *_ROLLER_KEYS, "type")
    )
    has_roller_keys = bool(texts.keys() & _ROLLER_KEYS)
    bearing_type = texts.pop("type", default_type or ("cylindrical" if has_roller_keys else "ball"))
    if bearing_type not in BEARING_TYPES:
        raise UserError(
            f"{context}: unknown type '{bearing_type}': {suggest_alternative(bearing_type, BEARING_TYPES)}"
        )
    if has_roller_keys and (bearing_type == "ball" or texts.keys() & _ROLLER_KEYS.values()):
        raise UserError(
            f"{context} mixes balls with rollers: specify balls= and ball=, or rollers= and roller="
        )
    values = {
        _ROLLER_KEYS.get(key, key): parse_number(value, f"bearing key '{key}'")
        for key, value in texts.items()
    }
    return values, bearing_type
