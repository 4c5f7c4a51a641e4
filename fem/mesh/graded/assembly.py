"""Every part of a bearing, each in its own frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....signals.bearings.geometry import Bearing
from ...model.defects import Defect
from ...model.housing import Housing
from ...model.raceway import build_raceways
from ..body import convert_to_cartesian
from ..cage import build_cage
from ..hexahedra import Mesh
from ..rings import Resolution
from .balls import build_ball, count_ball_elements, plan_ball
from .rings import build_ring, plan_ring
from .track import Density, RollingBody

DEFAULT_ELEMENT_SIZE = 1 / 16  # ball diameters
_MAX_REFINEMENT = 2  # of the housing and the cage, which carry no contact stress, relative to the default
_CAGE_REFINE = 2  # by default: one-point elements need two layers to carry bending by stress


@dataclass(frozen=True)
class Passage:
    """The configuration in which a ball is on the first defect, or at 6 o'clock in a healthy bearing.

    Attributes:
        ball: The index of that ball.
        orbit_angle: Its position, anticlockwise from 6 o'clock, in rad.
        shaft_angle: The rotation of the inner ring, in rad.
        spin_angle: The longitude on the ball that touches the outer ring, in rad.
        length: Of the defect, in m.
    """

    ball: int = 0
    orbit_angle: float = 0.0
    shaft_angle: float = 0.0
    spin_angle: float = 0.0
    length: float = 0.0


def locate_passage(defects: Sequence[Defect]) -> Passage:
    """Return the passage over the first of `defects`. One that rotates is placed under the load."""
    if not defects:
        return Passage()
    defect = defects[0]
    return {
        "outer": Passage(orbit_angle=defect.angle, length=defect.size),
        "inner": Passage(shaft_angle=-defect.angle, length=defect.size),
        "ball": Passage(ball=defect.ball, spin_angle=defect.angle, length=defect.size),
    }[defect.part]


class GradedBearing:
    """The meshes of the rings with the housing, the balls and the cage. They are built on first use.

    Args:
        bearing: The geometry.
        defects: These are cut out of the meshes.
        housing: The block around the outer ring.
        track_angle: Half the width of the uniformly meshed band, as seen from a ball's centre, in rad.
        contact_angle: The middle of that band on the rings, in rad. A ball is tilted so that it is on its equator.
        element_size: Along the contact tracks, in m; by default 1/16 of the ball diameter.
        local_element_size: In m, for the two rings and the ball of `passage` around their contacts.
    """

    def __init__(
        self,
        bearing: Bearing,
        defects: Sequence[Defect],
        housing: Housing,
        track_angle: float,
        contact_angle: float = 0.0,
        element_size: float | None = None,
        local_element_size: float | None = None,
    ) -> None:
        self.bearing = bearing
        self.housing = housing
        self.passage = passage = locate_passage(defects)
        default_size = DEFAULT_ELEMENT_SIZE * bearing.ball_diameter
        self.element_size = element_size or default_size
        self._refinement = min(default_size / self.element_size, _MAX_REFINEMENT)
        self._housing_resolution = Resolution(
            wall_layer_count=math.ceil(Resolution().wall_layer_count * self._refinement)
        )
        uniform = Density(self.element_size, track_angle * bearing.ball_diameter / 2, bearing.ball_diameter)
        local = replace(uniform, local_size=local_element_size, local_length=passage.length)
        self.track_angle = track_angle
        self.contact_angle = contact_angle
        self.transverse_size = local.transverse_size
        ring_angles = (passage.orbit_angle - passage.shaft_angle, passage.orbit_angle)
        self._ring_grids = [
            plan_ring(
                race,
                defects,
                replace(
                    local,
                    local_angle=angle,
                    track_center=race.radial_sign * contact_angle * race.groove_radius,
                ),
            )
            for race, angle in zip(build_raceways(bearing), ring_angles, strict=True)
        ]
        self._ball_grids = [plan_ball(bearing, [], uniform)] * bearing.balls
        for ball in range(bearing.balls):
            own_defects = [defect for defect in defects if (defect.part, defect.ball) == ("ball", ball)]
            if own_defects or (local_element_size and ball == passage.ball):
                density = local if ball == passage.ball else uniform
                angle = own_defects[0].angle if own_defects else passage.spin_angle
                self._ball_grids[ball] = plan_ball(bearing, own_defects, replace(density, local_angle=angle))

    def estimate_element_count(self) -> int:
        """Return the element count before defects are removed, without meshing the rings or the balls."""
        housing_layer_count = (
            self._housing_resolution.wall_layer_count + self._housing_resolution.rim_layer_count
        )
        ring_count = sum(
            len(grid.angles) * (len(grid.transverse) - 1) * (len(grid.depths) - 1 + extra_layer_count)
            for grid, extra_layer_count in zip(self._ring_grids, (0, housing_layer_count), strict=True)
        )
        return ring_count + sum(map(count_ball_elements, self._ball_grids)) + len(self.cage.part)

    @cached_property
    def rings(self) -> list[RollingBody]:
        """The inner ring, then the outer ring with the housing."""
        return [
            build_ring(race, grid, self.housing, self._housing_resolution)
            for race, grid in zip(build_raceways(self.bearing), self._ring_grids, strict=True)
        ]

    @cached_property
    def balls(self) -> list[RollingBody]:
        """Each ball about the origin. Equal balls are the same object."""
        bodies = {grid: build_ball(grid) for grid in dict.fromkeys(self._ball_grids)}
        return [bodies[grid] for grid in self._ball_grids]

    @cached_property
    def cage(self) -> Mesh:
        """The cage, with the pocket of the first ball at 6 o'clock."""
        return build_cage(self.bearing, max(1, round(_CAGE_REFINE * self._refinement)))

    @property
    def pocket_centers(self) -> np.ndarray:
        """Shape (balls, 3), in the frame of the cage."""
        angles = np.arange(self.bearing.balls) * math.tau / self.bearing.balls
        return convert_to_cartesian(self.bearing.pitch_diameter / 2, angles, 0)

    @property
    def meshes(self) -> list[Mesh]:
        """The inner ring, the outer ring with the housing, the cage, then each ball."""
        return [*(ring.mesh for ring in self.rings), self.cage, *(ball.mesh for ball in self.balls)]
