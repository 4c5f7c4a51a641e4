"""The bearing and its housing as one mesh."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...runtime import UserError
from ...signals.bearings import Bearing, parse_bearing
from ..model.defects import Defect, check_meshable, parse_defects
from ..model.housing import Housing
from ..model.materials import Material
from ..model.raceway import build_raceways
from .balls import build_balls
from .block import build_bodies
from .body import convert_to_cartesian
from .cage import build_cage
from .hexahedra import Mesh
from .pillow import add_pillow_block
from .rings import Resolution, build_ring

MAX_REFINE = 4
MAX_ELEMENT_COUNT = 4_000_000


@dataclass(frozen=True, eq=False)
class BearingMesh(Mesh):
    """A `Mesh` with the model that it represents. The outer ring shares nodes with the housing.

    Attributes:
        bearing: The bearing geometry.
        defects: The defects on the parts that are present.
        housing: The housing.
        title: A one-line description for images and file headers.
    """

    bearing: Bearing
    defects: tuple[Defect, ...]
    housing: Housing
    title: str

    @property
    def materials(self) -> dict[str, Material]:
        """The material of each part that is present, by name."""
        return {name: self.housing.get_materials()[name] for name in self.parts}

    @property
    def node_sets(self) -> dict[str, np.ndarray]:
        """The node indices of the non-empty sets among `bore`, `support` and `defect`."""
        is_inner = np.hypot(self.points[:, 0], self.points[:, 1]) < self.bearing.pitch_diameter / 2
        sets = {"bore": self.fixed & is_inner, "support": self.fixed & ~is_inner, "defect": self.on_defect}
        return {name: np.flatnonzero(nodes) for name, nodes in sets.items() if nodes.any()}

    def select(self, *names: str) -> Self:
        """Return a mesh of only the parts `names` and their defects. Raises `UserError` if one is absent."""
        defects = tuple(defect for defect in self.defects if get_part_name(defect) in names)
        return replace(super().select(*names), defects=defects)

    def locate_defect(self, defect: Defect) -> tuple[np.ndarray, float]:
        """Return the centre of `defect` on the undamaged surface in m, and the angle of its normal in rad."""
        if defect.part != "ball":
            normal_angle = defect.angle + (math.pi if defect.part == "outer" else 0)
            return convert_to_cartesian(
                defect.compute_surface_radius(self.bearing), np.array(defect.angle), 0
            ), normal_angle
        ball_angle = defect.ball * math.tau / self.bearing.balls
        diameters = np.array([self.bearing.pitch_diameter, self.bearing.ball_diameter])
        offsets = convert_to_cartesian(diameters / 2, ball_angle + np.array([0, defect.angle]), 0)
        return offsets.sum(axis=0), ball_angle + defect.angle


def get_part_name(defect: Defect) -> str:
    """Return the name of the mesh part on which `defect` lies."""
    return "balls" if defect.part == "ball" else f"{defect.part}_ring"


def bearing_mesh(
    bearing: str = "6205", defect: str = "none", housing: Housing | None = None, refine: int = 1
) -> BearingMesh:
    """Mesh the rings, balls, cage and housing, with the first ball at 6 o'clock.

    Args:
        bearing: A designation such as "6205", or dimensions in mm such as "balls=9,ball=7.94,pitch=39.04".
        defect: "none", or a specification such as "outer:14mil"; see `parse_defects`.
        housing: By default `Housing()`.
        refine: Factor on the element count in each direction, from 1 to 4.

    Raises:
        UserError: A specification or `refine` is invalid, `housing` is imported, or the mesh would exceed
            `MAX_ELEMENT_COUNT`.
    """
    if refine not in range(1, MAX_REFINE + 1):
        raise UserError(f"`refine` must be an integer from 1 to {MAX_REFINE}, not {refine}")
    geometry = parse_bearing(str(bearing))
    housing = housing or Housing()
    if housing.mesh:
        raise UserError('an imported housing is not meshed again: only `view="modes"` draws it')
    refine = int(refine)
    defects = parse_defects(defect, geometry)
    check_meshable(geometry, defects, "a mesh")
    if refine > 1 and len(bearing_mesh(bearing, defect, housing).part) * refine**3 > MAX_ELEMENT_COUNT:
        raise UserError(
            f"the mesh would exceed {MAX_ELEMENT_COUNT:,} elements: reduce `refine`, or specify fewer defects"
        )
    resolution = Resolution().refine(refine)
    if housing.mounting == "pillow":
        inner, outer = (build_ring(race, defects, resolution) for race in build_raceways(geometry))
        centre_height = housing.size * geometry.outside_diameter / 2
        rings = [Mesh.from_body(inner), add_pillow_block(outer, centre_height, resolution)]
    else:
        rings = list(map(Mesh.from_body, build_bodies(geometry, defects, housing, resolution)))
    assembly = Mesh.concatenate(
        [*rings, build_balls(geometry, defects, refine), build_cage(geometry, refine)]
    )
    return label_assembly(assembly, geometry, defect, housing)


def label_assembly(assembly: Mesh, geometry: Bearing, defect: str, housing: Housing) -> BearingMesh:
    """Return `assembly` sorted by part, with the model that it represents. `defect` is a specification."""
    defects = parse_defects(defect, geometry)
    title = " ".join(f"Bearing {geometry.name}, {f'defect {defect}' if defects else 'healthy'}".split())
    ordered = assembly.extract_elements(assembly.part.argsort(kind="stable"))
    return BearingMesh(**vars(ordered), bearing=geometry, defects=defects, housing=housing, title=title)
