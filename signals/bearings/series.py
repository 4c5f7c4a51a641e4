"""Standard bearing series: ISO 15 boundary dimensions, and internal geometry estimated from them."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

# fmt: off
_BORES = (10, 12, 15, 17, *range(20, 115, 5), 120, 130, 140, 150)
# ISO 15, in mm for each of `_BORES`: outside diameters by diameter series, and widths by dimension series.
_OUTSIDE_DIAMETERS = {
    "0": (26, 28, 32, 35, 42, 47, 55, 62, 68, 75, 80, 90, 95, 100,
          110, 115, 125, 130, 140, 145, 150, 160, 170, 180, 200, 210, 225),
    "2": (30, 32, 35, 40, 47, 52, 62, 72, 80, 85, 90, 100, 110, 120,
          125, 130, 140, 150, 160, 170, 180, 190, 200, 215, 230, 250, 270),
    "3": (35, 37, 42, 47, 52, 62, 72, 80, 90, 100, 110, 120, 130, 140,
          150, 160, 170, 180, 190, 200, 215, 225, 240, 260, 280, 300, 320),
}
_WIDTHS = {
    "10": (8, 8, 9, 10, 12, 12, 13, 14, 15, 16, 16, 18, 18, 18,
           20, 20, 22, 22, 24, 24, 24, 26, 28, 28, 33, 33, 35),
    "02": (9, 10, 11, 12, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
           24, 25, 26, 28, 30, 32, 34, 36, 38, 40, 40, 42, 45),
    "03": (11, 12, 13, 14, 15, 17, 19, 21, 23, 25, 27, 29, 31, 33,
           35, 37, 39, 41, 43, 45, 47, 49, 50, 55, 58, 62, 65),
    "22": (14, 14, 14, 16, 18, 18, 20, 23, 23, 23, 23, 25, 28, 31,
           31, 31, 33, 36, 40, 43, 46, 50, 53, 58, 64, 68, 73),
}
# fmt: on
_PITCH_RANGE = (0.99, 1.04)  # pitch diameter over the mean of bore and outside diameter
_SPHERICAL_ANGLE_RANGE = (0.8, 1.25)  # over the estimated contact angle
_ANGULAR_CONTACT_ANGLES = (40, 30, 40)  # degrees, without a suffix: estimate, minimum, maximum


class Estimate(NamedTuple):
    """A typical value, and the range that different manufacturers and designs span."""

    value: float
    minimum: float
    maximum: float


@dataclass(frozen=True)
class Series:
    """The proportions of one series. docs/bearings.md compares them with published geometries.

    Attributes:
        type: The `type` key of a specification.
        dimension_series: ISO 15 width series and diameter series.
        diameter_factor: Element diameter over the radial section height.
        fill_factor: Element count × element diameter over the pitch circumference.
        min_bore: In mm.
        has_angular_contact: Whether it is an angular-contact ball bearing.
    """

    type: str
    dimension_series: str
    diameter_factor: Estimate
    fill_factor: Estimate
    min_bore: int = 10
    has_angular_contact: bool = False


@dataclass(frozen=True)
class EstimatedGeometry:
    """The uncertain internal geometry of one bearing, in mm and degrees."""

    ball: Estimate
    pitch: Estimate
    angle: Estimate
    fill_factor: Estimate

    @property
    def element_count(self) -> int:
        """The most probable number of elements per row."""
        return round(self.fill_factor.value * math.pi * self.pitch.value / self.ball.value)

    def fix_values(self, **values: float) -> Self:
        """Return a copy in which the attributes named in `values` have these values exactly."""
        return replace(self, **{name: Estimate(value, value, value) for name, value in values.items()})


_DEEP_GROOVE_FILL = Estimate(0.585, 0.55, 0.64)
_ANGULAR_CONTACT = (Estimate(0.63, 0.55, 0.68), Estimate(0.87, 0.74, 0.93))
_CYLINDRICAL = (Estimate(0.55, 0.47, 0.61), Estimate(0.8, 0.72, 0.87))
SERIES = {
    "60": Series("ball", "10", Estimate(0.58, 0.5, 0.65), _DEEP_GROOVE_FILL),
    "62": Series("ball", "02", Estimate(0.605, 0.52, 0.67), _DEEP_GROOVE_FILL),
    "63": Series("ball", "03", Estimate(0.615, 0.53, 0.68), _DEEP_GROOVE_FILL),
    "72": Series("ball", "02", *_ANGULAR_CONTACT, has_angular_contact=True),
    "73": Series("ball", "03", *_ANGULAR_CONTACT, has_angular_contact=True),
    "nu2": Series("cylindrical", "02", *_CYLINDRICAL, min_bore=15),
    "nu3": Series("cylindrical", "03", *_CYLINDRICAL, min_bore=17),
    "222": Series("spherical", "22", Estimate(0.5, 0.43, 0.56), Estimate(0.83, 0.74, 0.9), min_bore=25),
}


class BoundaryDimensions(NamedTuple):
    """ISO 15 dimensions in mm."""

    bore: int
    outside_diameter: int
    width: int


def list_boundary_dimensions(series: Series) -> dict[str, BoundaryDimensions]:
    """Return the dimensions of each size of `series`, by its two-digit bore code."""
    rows = zip(
        _BORES, _OUTSIDE_DIAMETERS[series.dimension_series[1]], _WIDTHS[series.dimension_series], strict=True
    )
    # Codes 00 to 03 are 10, 12, 15 and 17 mm; from 04 the bore is five times the code.
    return {
        f"{index if row[0] < 20 else row[0] // 5:02}": BoundaryDimensions(*row)
        for index, row in enumerate(rows)
        if row[0] >= series.min_bore
    }


def estimate_geometry(series: Series, dimensions: BoundaryDimensions) -> EstimatedGeometry:
    """Estimate the internal geometry of the bearing of `series` that has these boundary `dimensions`."""
    section_height = (dimensions.outside_diameter - dimensions.bore) / 2
    mean_diameter = dimensions.bore + section_height
    if series.type == "spherical":
        # The contact normals of both rows, each a quarter of the width from the middle, meet on the axis.
        degrees = round(math.degrees(math.atan(dimensions.width / 2 / mean_diameter)), 1)
        angle = Estimate(degrees, *(degrees * factor for factor in _SPHERICAL_ANGLE_RANGE))
    else:
        angle = Estimate(*(_ANGULAR_CONTACT_ANGLES if series.has_angular_contact else (0, 0, 0)))
    return EstimatedGeometry(
        ball=Estimate(*(round(section_height * factor, 2) for factor in series.diameter_factor)),
        pitch=Estimate(mean_diameter, *(mean_diameter * factor for factor in _PITCH_RANGE)),
        angle=angle,
        fill_factor=series.fill_factor,
    )
