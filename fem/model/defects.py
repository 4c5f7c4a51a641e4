"""Defect geometry, shared by the mesh and the contact model, and its text syntax."""

import itertools
import math
import re
from dataclasses import dataclass

import numpy as np

from ...runtime import UserError, parse_key_values, suggest_alternative
from ...signals.bearings import Bearing
from ...signals.labels import CAGE, DEFECT_PARTS, HEALTHY, LabelTerm, split_label
from ...signals.units import MIL, MM, parse_length, parse_number
from .raceway import Raceway

DEFAULT_DEPTHS = {"pit": 11 * MIL, "trench": 11 * MIL, "spall": 0.05 * MM}
MAX_DEFECT_COUNT = 32
_OPTION_KEYS = ("shape", "depth", "at", "ball", "row", "rim", "edge")
_CAGE_OPTION_KEYS = ("ball", "row")

# In ball diameters. Spark erosion and indentation raise a rim around a pit; overrolling rounds a straight edge.
_DEFAULT_RIM_HEIGHT = 6e-4
_MAX_RIM_HEIGHT = 5e-3
_DEFAULT_EDGE_WIDTH = 0.025
_MAX_EDGE_WIDTH = 0.1
_MIN_SIZE_WITH_FULL_BORDER = 0.02

# A spall's floor is a sum of sinusoids. The relief is a fraction of the mean depth.
_SPALL_WAVELENGTHS = np.geomspace(0.2 * MM, 2 * MM, 32)
_SPALL_RMS_RELIEF = 0.25
_MAX_SPALL_RELIEF = 0.7

# The limits within which a defect can be meshed.
_MIN_SIZE = 1 / 2000  # ball diameters; the minimum depth is a tenth of this
_MAX_BALL_DEFECT_SIZE = 0.5  # ball diameters
_MAX_BALL_DEFECT_DEPTH = 0.25  # ball diameters
_MAX_RING_DEFECT_DEPTH = 0.85  # ring thicknesses
_MAX_PIT_SIZE = 1.7  # groove half-widths
# Half-length reserved for a defect, over its size. A pit includes the mesh's round-to-square transition.
_RESERVED_HALF_LENGTHS = {"pit": 1, "trench": 0.55, "spall": 0.55}


@dataclass(frozen=True)
class Defect:
    """A localised defect on a raceway or a rolling element, or a worn cage pocket.

    Attributes:
        part: "inner", "outer", "ball" (which includes rollers) or "cage".
        size: Length in the rolling direction, in m; of a cage defect, the added pocket clearance.
        shape: "pit" (circular), "trench" (full width) or "spall" (groove width, with a rough floor).
        depth: Mean depth in m.
        angle: Position in rad, anticlockwise from 6 o'clock. On the inner ring it applies at the tachometer
            pulse; on a ball it is measured from the outermost point at the start.
        ball: Index of the defective element or pocket, from 0; two rows alternate. On a raceway it is
            the first element of the defective row.
        rim: Height in m of the raised rim around a pit.
        edge: Distance in m outside each end of a trench or spall at which its rounded edge starts.
    """

    part: str
    size: float
    shape: str = "pit"
    depth: float = DEFAULT_DEPTHS["pit"]
    angle: float = 0.0
    ball: int = 0
    rim: float = 0.0
    edge: float = 0.0

    def compute_depth(self, offsets: np.ndarray) -> np.ndarray:
        """Return the depth in m at `offsets`, in m from the centre in the rolling direction."""
        if self.shape != "spall":
            return np.full_like(offsets, self.depth)
        # The relief is part of the geometry, so it is independent of the scenario's seed.
        rng = np.random.default_rng(0)
        phases = rng.random(len(_SPALL_WAVELENGTHS))
        waves = np.sin(2 * np.pi * (offsets[..., None] / _SPALL_WAVELENGTHS + phases))
        relief = _SPALL_RMS_RELIEF * waves.sum(-1) / math.sqrt(len(phases) / 2)
        return self.depth * (1 + np.clip(relief, -_MAX_SPALL_RELIEF, _MAX_SPALL_RELIEF))

    def compute_width_on_ball(self, bearing: Bearing) -> float:
        """Return the transverse width in m on a ball: a trench is a chord, and a spall is square."""
        chord = 2 * math.sqrt(self.depth * (bearing.ball_diameter - self.depth))
        return max(chord, self.size) if self.shape == "trench" else self.size

    def compute_surface_radius(self, bearing: Bearing) -> float:
        """Return the radius in m of the defective raceway or ball."""
        return bearing.ball_diameter / 2 if self.part == "ball" else Raceway(bearing, self.part).radius


def parse_defects(text: str, bearing: Bearing) -> tuple[Defect, ...]:
    """Parse a defect specification.

    Args:
        text: "none", or defects joined by "+", such as "outer:14mil+inner:1mm,shape=trench,depth=1mm,at=30".
        bearing: The bearing that the defects must fit.

    Returns:
        The defects in SI units; an empty tuple for a healthy bearing.

    Raises:
        UserError: The text is malformed, a defect does not fit its part, or two defects overlap.
    """
    if is_healthy(text):
        return ()
    terms = split_label(text)
    if len(terms) > MAX_DEFECT_COUNT:
        raise UserError(f"{len(terms)} defects on one bearing: specify at most {MAX_DEFECT_COUNT}")
    defects = tuple(
        _parse_term(term, bearing, f"defect '{term_text.strip()}'")
        for term, term_text in zip(terms, text.split("+"), strict=True)
    )
    for first, second in itertools.combinations(defects, 2):
        if _are_overlapping(first, second, bearing):
            option = "ball=2" if first.part == CAGE else "at=90"
            raise UserError(
                f"two {first.part} defects of '{text}' are too close: move one, as in ',{option}'"
            )
    return defects


def is_healthy(text: str) -> bool:
    """Return whether the defect specification `text` denotes a healthy bearing."""
    return text.strip().lower() in ("none", HEALTHY)


def _parse_term(term: LabelTerm, bearing: Bearing, context: str) -> Defect:
    if term.part not in DEFECT_PARTS or not term.size:
        raise UserError(
            f"{context}: specify none, or inner, outer, ball or cage with a size, as in outer:14mil"
        )
    options = parse_key_values(
        term.options, context, _CAGE_OPTION_KEYS if term.part == CAGE else _OPTION_KEYS
    )
    element = _parse_element_index(options, term.part, bearing, context)
    size = parse_length(term.size, context)
    if term.part == CAGE:
        _check_pocket_wear(size, bearing, context)
        return Defect(CAGE, size, ball=element)
    shape = options.get("shape", "pit")
    if shape not in DEFAULT_DEPTHS:
        raise UserError(f"{context}: unknown shape '{shape}': {suggest_alternative(shape, DEFAULT_DEPTHS)}")
    defect = Defect(
        part=term.part,
        size=size,
        shape=shape,
        depth=parse_length(options["depth"], context) if "depth" in options else DEFAULT_DEPTHS[shape],
        angle=math.radians(parse_number(options.get("at", "0").removesuffix("deg"), context) % 360),
        ball=element,
        **_parse_border(options, shape, size, bearing, context),
    )
    _check_dimensions(defect, bearing, context)
    return defect


def _parse_element_index(options: dict[str, str], part: str, bearing: Bearing, context: str) -> int:
    number = parse_number(options.get("ball", "1"), context)
    if number not in range(1, bearing.balls + 1) or ("ball" in options and part not in ("ball", CAGE)):
        raise UserError(
            f"{context}: ball= must be from 1 to {bearing.balls}, and requires a ball or cage defect"
        )
    row = parse_number(options.get("row", "1"), context)
    if row not in range(1, bearing.rows + 1):
        raise UserError(f"{context}: row= must be from 1 to {bearing.rows}")
    return int((number - 1) * bearing.rows + row - 1)


def _check_pocket_wear(size: float, bearing: Bearing, context: str) -> None:
    # Contact between two rolling elements is not modelled.
    gap = bearing.pitch_diameter * math.sin(math.pi / bearing.balls) - bearing.ball_diameter
    if size > gap:
        raise UserError(f"{context} is wider than the cage bar: keep it under {gap / MM:.3g} mm")


def _parse_border(
    options: dict[str, str], shape: str, size: float, bearing: Bearing, context: str
) -> dict[str, float]:
    """Return the `rim` of a pit, or the `edge` of another shape."""
    if shape == "pit":
        key, other_key, default, limit = "rim", "edge", _DEFAULT_RIM_HEIGHT, _MAX_RIM_HEIGHT
    else:
        key, other_key, default, limit = "edge", "rim", _DEFAULT_EDGE_WIDTH, _MAX_EDGE_WIDTH
    if other_key in options:
        raise UserError(f"{context}: a {shape} has no {other_key}=: specify {key}= instead")
    if key not in options:
        # The border of a very small defect shrinks with it.
        return {key: default * min(bearing.ball_diameter, size / _MIN_SIZE_WITH_FULL_BORDER)}
    length = 0.0 if re.fullmatch(r"[0.]+(mm|mil)?", options[key]) else parse_length(options[key], context)
    if length > limit * bearing.ball_diameter:
        raise UserError(f"{context}: {key}= must be at most {limit * bearing.ball_diameter / MM:.2g}mm")
    return {key: length}


def _check_dimensions(defect: Defect, bearing: Bearing, context: str) -> None:
    min_size = _MIN_SIZE * bearing.ball_diameter
    alternative = ""
    if defect.part == "ball":
        max_size = _MAX_BALL_DEFECT_SIZE * bearing.ball_diameter
        max_depth = _MAX_BALL_DEFECT_DEPTH * bearing.ball_diameter
    else:
        race = Raceway(bearing, defect.part)
        max_size = math.pi * race.radius
        max_depth = _MAX_RING_DEFECT_DEPTH * race.thickness
        if defect.shape == "pit":
            max_size = min(max_size, _MAX_PIT_SIZE * race.groove_half_width)
            alternative = ", or add ',shape=spall'"
    if defect.shape == "spall":
        max_depth /= 1 + _MAX_SPALL_RELIEF
    if defect.size > max_size:
        raise UserError(
            f"{context} is too large for its part: keep it under {max_size / MM:.3g} mm{alternative}"
        )
    if defect.depth > max_depth:
        raise UserError(f"{context} is too deep for its part: set depth= under {max_depth / MM:.3g}mm")
    if defect.size < min_size or defect.depth < min_size / 10:
        raise UserError(
            f"{context} is too small: the minimum size is {min_size / MM:.2g} mm, "
            f"and the minimum depth {min_size / 10 / MM:.2g} mm"
        )


def _are_overlapping(first: Defect, second: Defect, bearing: Bearing) -> bool:
    if (first.part, first.ball) != (second.part, second.ball):
        return False
    if first.part == CAGE:
        return True
    distance = abs(math.remainder(first.angle - second.angle, math.tau)) * first.compute_surface_radius(
        bearing
    )
    return distance < sum(defect.size * _RESERVED_HALF_LENGTHS[defect.shape] for defect in (first, second))


def check_meshable(bearing: Bearing, defects: tuple[Defect, ...], consumer: str) -> None:
    """Raise a `UserError` that names `consumer` unless `bearing` has one row of balls and an intact cage."""
    if bearing.has_rollers or bearing.rows > 1 or any(defect.part == CAGE for defect in defects):
        raise UserError(
            f"{consumer} needs one row of balls and an intact cage: rollers, two rows and cage defects "
            'are simulated only with `solver="reduced"`'
        )
