"""Line contact of a crowned roller by slices, and the choice between it and point contact."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...signals.units import MM
from ..kernels.physics.contact import (
    LINE_CONTACT_EXPONENT,
    compute_line_contact_load,
    compute_slice_pair_overlaps,
)
from ..kernels.state import SLICE_PAIR_COUNT, SLICE_POSITIONS
from ..model.raceway import Raceway
from .hertz import CONTACT_MODULUS, HertzContact, solve_hertz_contact

_RATING_PRESSURE = 4e9  # Pa; ISO 76 for roller bearings
# ISO/TS 16281: load in N = coefficient × length^(8/9) × (approach of both raceways)^(10/9), in mm.
ROLLER_COEFFICIENT = 35948
_REFERENCE_LOAD_FRACTION = 0.1  # of the rated load; here the stages' exponent 9/8 gives the same approach
_CROWN_POSITION = 0.8  # over the half-length; where the profile has dropped by `Bearing.crown`


@dataclass(frozen=True, eq=False)
class LineContact:
    """A line contact whose load is `stiffness` × (mean overlap of its slices)^(9/8).

    Attributes:
        stiffness: In N/m^(9/8).
        length: Effective length of the roller in m.
        rolling_radius: Reduced radius of curvature in the rolling direction, in m.
        slice_drops: (`SLICE_PAIR_COUNT`,) drop of the profile in m, from the middle to either end.
    """

    stiffness: float
    length: float
    rolling_radius: float
    slice_drops: np.ndarray

    def compute_mean_overlap(self, approach: np.ndarray, tilt: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the mean overlap of the slices in m, for the `approach` in m at the middle and `tilt` in rad."""
        rises = np.multiply.outer(tilt, SLICE_POSITIONS * self.length / 2)
        overlaps, _ = compute_slice_pair_overlaps(np.asarray(approach)[..., None], self.slice_drops, rises)
        return overlaps.mean(axis=-1) / 2

    def invert_mean_overlap(self, mean_overlap: np.ndarray) -> np.ndarray:
        """Return the approach in m at which a roller without tilt has `mean_overlap` in m."""
        knots = np.append(self.slice_drops, self.slice_drops[-1] + self.length)
        return np.interp(mean_overlap, self.compute_mean_overlap(knots), knots)

    def compute_elastic_load(self, approach: np.ndarray, tilt: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the load in N for the `approach` in m at the middle and `tilt` in rad."""
        return compute_line_contact_load(self.compute_mean_overlap(approach, tilt), self.stiffness, 0.0)

    def compute_approach(self, load: float) -> float:
        """Return the approach in m under `load` in N."""
        return float(self.invert_mean_overlap(np.array(self._compute_overlap(load))))

    def compute_tangent_stiffness(self, load: float) -> float:
        """Return the stiffness in N/m under `load` in N with every slice in contact, which is an upper bound."""
        return float(LINE_CONTACT_EXPONENT) * load / self._compute_overlap(load)

    def compute_load(self, peak_pressure: float) -> float:
        """Return the load in N that causes `peak_pressure` in Pa, if it is uniform along the roller."""
        return _compute_line_load(peak_pressure, self.rolling_radius, self.length)

    @property
    def rated_load(self) -> float:
        """The load in N at the contact pressure that defines the static load rating."""
        return self.compute_load(_RATING_PRESSURE)

    @property
    def elastic_radii(self) -> tuple[float, float]:
        """The radius in m at which rigid bodies would overlap on the Hertz width, and infinity across it."""
        load = _REFERENCE_LOAD_FRACTION * self.rated_load
        squared_half_width = 8 * load * self.rolling_radius / (math.pi * CONTACT_MODULUS * self.length)
        return squared_half_width / (2 * self._compute_overlap(load)), math.inf

    def _compute_overlap(self, load: float) -> float:
        return (load / self.stiffness) ** (1 / float(LINE_CONTACT_EXPONENT))


type ContactLaw = HertzContact | LineContact


def _compute_line_load(peak_pressure: float, rolling_radius: float, length: float) -> float:
    return 2 * math.pi * rolling_radius * length * peak_pressure**2 / CONTACT_MODULUS


@lru_cache(maxsize=64)
def solve_line_contact(raceway: Raceway) -> LineContact:
    """Return the contact of one roller with `raceway`. Both raceways have the same stiffness and profile."""
    bearing = raceway.bearing
    length = bearing.roller_length
    load = _REFERENCE_LOAD_FRACTION * _compute_line_load(_RATING_PRESSURE, bearing.ball_diameter / 2, length)
    approach = (load / (ROLLER_COEFFICIENT * (length / MM) ** (8 / 9))) ** 0.9 * MM / 2
    positions = np.append(SLICE_POSITIONS, _CROWN_POSITION)
    profile = positions**2 if bearing.type == "spherical" else -np.log1p(-(positions**2))
    drops = bearing.crown * (profile[:SLICE_PAIR_COUNT] - profile[0]) / profile[-1]
    stiffness = load / approach ** float(LINE_CONTACT_EXPONENT)
    return LineContact(stiffness, length, raceway.contact_radii[0], drops)


def solve_contact(raceway: Raceway) -> ContactLaw:
    """Return the contact law of one rolling element with `raceway`."""
    return solve_line_contact(raceway) if raceway.bearing.has_rollers else solve_hertz_contact(raceway)
