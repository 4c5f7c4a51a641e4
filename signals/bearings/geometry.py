"""The geometry of a rolling bearing, and its physical limits."""

import math
from dataclasses import dataclass, field

from ...runtime import UserError
from ..units import MM
from .orders import FaultOrders

MIN_BALL_COUNT = 3
MAX_BALL_COUNT = 60
BEARING_TYPES = ("ball", "cylindrical", "tapered", "spherical")


@dataclass(frozen=True)
class Bearing:
    """A ball or roller bearing. `parse_bearing` creates one from a specification string.

    Attributes:
        name: The specification, as the user wrote it.
        balls: The number of rolling elements in one row.
        ball_diameter: The diameter of a ball, or of a roller at its middle, in m.
        pitch_diameter: The diameter of the circle through the ball centres, in m.
        contact_angle: In rad. The second row has the opposite angle.
        bore: The inside diameter, in m.
        outside_diameter: In m.
        width: In m.
        clearance: The diametral internal clearance, in m.
        pocket_clearance: The clearance of a ball in its cage pocket, in m.
        inner_conformity: Inner groove radius / ball diameter.
        outer_conformity: Outer groove radius / ball diameter.
        type: One of `BEARING_TYPES`.
        rows: The number of rows, 1 or 2.
        roller_length: The effective length of a roller in m; 0 for balls.
        crown: The drop of a roller's profile at 80% of its half-length, in m.
        origin: The source of the internal geometry.
        is_estimated: Whether the element count or the fault orders depend on an estimate.

    Raises:
        UserError: The dimensions are physically impossible or out of range.
    """

    name: str
    balls: int
    ball_diameter: float
    pitch_diameter: float
    contact_angle: float
    bore: float
    outside_diameter: float
    width: float
    clearance: float
    pocket_clearance: float
    inner_conformity: float
    outer_conformity: float
    type: str = "ball"
    rows: int = 1
    roller_length: float = 0.0
    crown: float = 0.0
    origin: str = field(default="as given", compare=False, repr=False)
    is_estimated: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        ball = self.ball_diameter
        pitch = self.pitch_diameter
        check = self._check_constraint
        check(
            MIN_BALL_COUNT <= self.balls <= MAX_BALL_COUNT,
            f"balls must be from {MIN_BALL_COUNT} to {MAX_BALL_COUNT}",
        )
        check(0.5 * MM <= ball <= 200 * MM, "ball must be from 0.5 to 200 mm")
        check(pitch * math.sin(math.pi / self.balls) > ball, "the balls overlap: increase pitch")
        check(pitch <= 100 * ball, "pitch must be at most 100 ball diameters")
        check(0 <= self.contact_angle <= math.radians(45), "angle must be from 0 to 45 degrees")
        check(0 < self.bore <= pitch - 1.1 * ball, "bore must be positive and at most pitch - 1.1 × ball")
        check(pitch + 1.1 * ball <= self.outside_diameter, "od must be at least pitch + 1.1 × ball")
        check(self.outside_diameter <= 3 * pitch, "od must be at most 3 × pitch")
        check(ball <= self.width <= 10 * ball, "width must be from 1 to 10 ball diameters")
        check(0 <= self.clearance <= 0.02 * ball, "clearance (mm) must be from 0 to 2% of ball")
        check(0 <= self.pocket_clearance <= 0.1 * ball, "pocket (mm) must be from 0 to 10% of ball")
        check(0.505 <= self.inner_conformity <= 0.6, "inner_conformity must be from 0.505 to 0.6")
        check(0.505 <= self.outer_conformity <= 0.6, "outer_conformity must be from 0.505 to 0.6")
        check(self.rows in (1, 2), "rows must be 1 or 2")
        check(self.rows * self.element_length <= self.width, "the rows do not fit: increase width")
        if not self.has_rollers:
            check(self.roller_length == self.crown == 0, "length and crown apply only to rollers")
            return
        check(0.5 * ball <= self.roller_length, "length must be at least half the roller diameter")
        check(0 <= self.crown <= 0.01 * ball, "crown (mm) must be from 0 to 1% of the roller diameter")

    def _check_constraint(self, is_satisfied: bool, constraint: str) -> None:
        if not is_satisfied:
            raise UserError(f"bearing '{self.name}' is impossible: {constraint}")

    @property
    def has_rollers(self) -> bool:
        """Whether the rolling elements are rollers, which make line contact."""
        return self.type != "ball"

    @property
    def has_opposed_rows(self) -> bool:
        """Whether there are two rows with opposite contact angles, between which a preload acts."""
        return self.rows == 2 and self.contact_angle > 0

    @property
    def element_count(self) -> int:
        """The number of rolling elements in all rows."""
        return self.rows * self.balls

    @property
    def element_length(self) -> float:
        """The extent of a rolling element across the raceway, in m."""
        return self.roller_length if self.has_rollers else self.ball_diameter

    @property
    def orders(self) -> FaultOrders:
        """The fault orders for pure rolling."""
        diameter_ratio = self.ball_diameter * math.cos(self.contact_angle) / self.pitch_diameter
        return FaultOrders.from_geometry(self.balls, diameter_ratio)
