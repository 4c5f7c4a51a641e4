"""Raceway geometry."""

import math
from dataclasses import dataclass

import numpy as np

from ...signals.bearings import Bearing

SHOULDER_HEIGHT = 0.2  # ball diameters
_MAX_TRACK_WIDTH = 0.9  # over the ring's width


@dataclass(frozen=True)
class Raceway:
    """The geometry of a ring. Lengths are in m.

    A ring for rollers or for two rows is meshed as a plain cylinder; only the contact law has its profile.

    Attributes:
        bearing: The bearing.
        part: "inner" or "outer".
    """

    bearing: Bearing
    part: str

    @property
    def has_groove(self) -> bool:
        """Whether the meshed ring has the groove of one row of balls."""
        return not self.bearing.has_rollers and self.bearing.rows == 1

    @property
    def radial_sign(self) -> int:
        """The sign of the radial direction from the balls to this ring: -1 or 1."""
        return 1 if self.part == "outer" else -1

    @property
    def radius(self) -> float:
        """The radius at the bottom of the groove."""
        bearing = self.bearing
        return (
            bearing.pitch_diameter + self.radial_sign * (bearing.ball_diameter + bearing.clearance / 2)
        ) / 2

    @property
    def mounting_radius(self) -> float:
        """The radius of the mounting surface: the bore, or the outside diameter."""
        return (self.bearing.outside_diameter if self.part == "outer" else self.bearing.bore) / 2

    @property
    def thickness(self) -> float:
        """The radial thickness at the bottom of the groove."""
        return abs(self.mounting_radius - self.radius)

    @property
    def groove_radius(self) -> float:
        """The radius of the groove's cross-section."""
        conformity = self.bearing.outer_conformity if self.part == "outer" else self.bearing.inner_conformity
        return conformity * self.bearing.ball_diameter

    @property
    def groove_half_width(self) -> float:
        """The axial distance from the middle plane to each shoulder, or to each edge of the tracks."""
        bearing = self.bearing
        if not self.has_groove:
            return min(bearing.rows * bearing.element_length, _MAX_TRACK_WIDTH * bearing.width) / 2
        height = SHOULDER_HEIGHT * self.bearing.ball_diameter
        return math.sqrt(height * (2 * self.groove_radius - height))

    @property
    def contact_radii(self) -> tuple[float, float]:
        """The reduced radii of curvature of ball and raceway: in the rolling direction, and transverse."""
        ball_radius = self.bearing.ball_diameter / 2
        ratio = 2 * ball_radius * math.cos(self.bearing.contact_angle) / self.bearing.pitch_diameter
        transverse = math.inf if self.bearing.has_rollers else 1 / (1 / ball_radius - 1 / self.groove_radius)
        return ball_radius * (1 + self.radial_sign * ratio), transverse

    def compute_surface_radius(self, axial: np.ndarray) -> np.ndarray:
        """Return the radius of the groove or its shoulders at each coordinate in `axial`."""
        offset = np.minimum(np.abs(axial), self.groove_half_width if self.has_groove else 0)
        return self.radius - self.radial_sign * (
            self.groove_radius - np.sqrt(self.groove_radius**2 - offset**2)
        )


def build_raceways(bearing: Bearing) -> tuple[Raceway, Raceway]:
    """Return the inner and outer raceway, in the order of every per-raceway array."""
    return Raceway(bearing, "inner"), Raceway(bearing, "outer")
