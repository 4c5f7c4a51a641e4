"""A built-in or imported housing as a mesh without the bearing, with its materials."""

from dataclasses import dataclass, replace

import numpy as np

from ...signals.bearings import Bearing
from ...signals.units import MM
from ..model.housing import Housing
from ..model.materials import Material, parse_material
from ..model.raceway import build_raceways
from .alignment import Frame, locate_bearing
from .block import build_bodies
from .body import PARTS, convert_to_cartesian
from .hexahedra import Mesh
from .io.reading import read_volume_mesh
from .pillow import build_pillow_block
from .rings import Resolution
from .volume import VolumeMesh

_SENSOR_HALF_WIDTH = 0.16  # of the sets "top" and "side", over half the housing's height
_RELATIVE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class HousingMesh:
    """A housing in the bearing's coordinates.

    Attributes:
        volume: The mesh, in m.
        materials: One per element.
        frame: Transforms the positions and directions of sensors.
    """

    volume: VolumeMesh
    materials: list[Material]
    frame: Frame


def build_housing_mesh(bearing: Bearing, housing: Housing, resolution: Resolution) -> HousingMesh:
    """Read and align the mesh file of `housing`, or generate a built-in one at `resolution`.

    A built-in housing has the sets "bore", "support", "top" and "side".

    Raises:
        UserError: The file is invalid, lacks a set, or does not fit `bearing`.
    """
    if housing.mesh is None:
        return _generate_housing_mesh(bearing, housing, resolution)
    volume = read_volume_mesh(housing.mesh)
    frame = locate_bearing(volume, housing, bearing.outside_diameter)
    materials = np.full(len(volume.cells), parse_material(housing.material), object)
    for set_name, material in (housing.materials or {}).items():
        materials[volume.get_elements(set_name, "housing.materials")] = parse_material(material)
    return HousingMesh(replace(volume, points=frame.transform_points(volume.points)), list(materials), frame)


def _generate_housing_mesh(bearing: Bearing, housing: Housing, resolution: Resolution) -> HousingMesh:
    bore_radius = build_raceways(bearing)[1].mounting_radius
    half_height = housing.size * bore_radius
    if housing.mounting == "pillow":
        angles = np.linspace(0, 2 * np.pi, resolution.circumferential_count, endpoint=False)
        axial = np.linspace(-0.5, 0.5, 2 * resolution.rim_layer_count + 1)[:, None] * bearing.width
        seat = convert_to_cartesian(bore_radius, angles, axial)
        mesh = build_pillow_block(seat, half_height, resolution)
    else:
        mesh = Mesh.from_body(build_bodies(bearing, (), housing, resolution)[1])
        mesh = mesh.extract_elements(mesh.part != PARTS.index("outer_ring"))
    x, y, z = mesh.points.T / half_height
    radius = np.hypot(x, y)
    is_outside = (radius > 1 - _RELATIVE_TOLERANCE) & (
        np.abs(z) < bearing.width / 2 / half_height + _RELATIVE_TOLERANCE
    )
    masks = {
        "bore": radius * housing.size < 1 + _RELATIVE_TOLERANCE,
        "support": mesh.fixed,
        "top": is_outside & (y > 0) & (np.abs(x) < _SENSOR_HALF_WIDTH),
        "side": is_outside & (x > 0) & (np.abs(y) < _SENSOR_HALF_WIDTH),
    }
    node_sets = {name: np.flatnonzero(mask) for name, mask in masks.items()}
    materials = housing.get_materials()
    return HousingMesh(
        VolumeMesh("the built-in housing", mesh.points, mesh.hexahedra, node_sets, {}),
        [materials[PARTS[part]] for part in mesh.part],
        Frame(MM),
    )
