"""Hertz contact of a steel ball in a steel groove, with exact elliptic integrals."""

import math
from dataclasses import dataclass
from functools import lru_cache

from scipy.special import ellipe, ellipk

from ...runtime import UserError
from ..model.materials import STEEL
from ..model.raceway import Raceway

CONTACT_MODULUS = STEEL.young / (1 - STEEL.poisson**2)
_RATING_PRESSURE = 4.2e9  # Pa; ISO 76 for ball bearings
_ITERATION_COUNT = 50
_ELLIPTICITY_TOLERANCE = 1e-9


@dataclass(frozen=True)
class HertzContact:
    """A point contact whose load is `stiffness` × approach^1.5.

    Attributes:
        stiffness: In N/m^1.5.
        unit_semi_axes: Of the contact ellipse at 1 N, in m: along the rolling direction, and across it.
            They grow with the cube root of the load.
    """

    stiffness: float
    unit_semi_axes: tuple[float, float]

    def compute_approach(self, load: float) -> float:
        """Return the approach in m under `load` in N."""
        return (load / self.stiffness) ** (2 / 3)

    def compute_tangent_stiffness(self, load: float) -> float:
        """Return the derivative of load by approach, in N/m, under `load` in N."""
        return 1.5 * load / self.compute_approach(load)

    def compute_peak_pressure(self, load: float) -> float:
        """Return the pressure in Pa at the centre of the ellipse, under `load` in N."""
        return 1.5 * load ** (1 / 3) / (math.pi * math.prod(self.unit_semi_axes))

    def compute_load(self, peak_pressure: float) -> float:
        """Return the load in N that causes `peak_pressure` in Pa."""
        return (peak_pressure / self.compute_peak_pressure(1)) ** 3

    @property
    def rated_load(self) -> float:
        """The load in N at the contact pressure that defines the static load rating."""
        return self.compute_load(_RATING_PRESSURE)

    @property
    def elastic_radii(self) -> tuple[float, float]:
        """The relative radii in m at which rigid bodies would overlap on exactly this ellipse, at any load."""
        rolling, transverse = self.unit_semi_axes
        return rolling**2 / (2 * self.compute_approach(1)), transverse**2 / (2 * self.compute_approach(1))


@lru_cache(maxsize=64)
def solve_hertz_contact(raceway: Raceway) -> HertzContact:
    """Return the contact of one ball with `raceway`.

    Raises:
        UserError: The iteration for the shape of the ellipse did not converge.
    """
    rolling, transverse = raceway.contact_radii
    ellipticity = (transverse / rolling) ** (2 / 3)
    # Hamrock and Anderson's fixed-point iteration; importing scipy.optimize would add 0.1 s to every start.
    for _ in range(_ITERATION_COUNT):
        previous = ellipticity
        first_kind, second_kind = ellipk(1 - ellipticity**-2), ellipe(1 - ellipticity**-2)
        ellipticity = math.sqrt(
            (transverse / rolling * (first_kind - second_kind) + first_kind) / second_kind
        )
    if not math.isclose(ellipticity, previous, rel_tol=_ELLIPTICITY_TOLERANCE):
        raise UserError(
            f"the Hertz contact of the {raceway.part} raceway did not converge at a curvature ratio of "
            f"{transverse / rolling:.3g}: specify a groove conformity closer to 0.52"
        )
    radius = 1 / (1 / rolling + 1 / transverse)
    semi_major_axis = float(6 * ellipticity**2 * second_kind * radius / (math.pi * CONTACT_MODULUS)) ** (
        1 / 3
    )
    stiffness = (
        math.pi * ellipticity * CONTACT_MODULUS * math.sqrt(2 * second_kind * radius / (9 * first_kind**3))
    )
    return HertzContact(stiffness, (semi_major_axis / ellipticity, semi_major_axis))
