"""The nodal weights that give each sensor's displacement."""

from functools import cache

import numpy as np

from ...runtime import UserError
from ...signals.units import MM
from ..mesh.housings import HousingMesh
from ..model.sensors import Sensor
from .elasticity import ElasticBody
from .surfaces import Surface, build_surface

MAX_SURFACE_DISTANCE = 0.02  # of a sensor position from the surface, over the diagonal of the housing
MIN_MEAN_NORMAL = 0.5  # the length of the mean unit normal; it is shorter on a strongly curved set
_AXES = {"horizontal": 0, "vertical": 1, "axial": 2}


def assemble_sensor_weights(sensors: dict[str, Sensor], mesh: HousingMesh, body: ElasticBody) -> np.ndarray:
    """Return the weights of shape (sensor_count, 3, node_count) over the nodes of `body`.

    Raises:
        UserError: A set is absent, a position is not on the surface, or a surface normal is ambiguous.
    """
    get_boundary = cache(lambda: build_surface(body))
    weights = []
    for name, sensor in sensors.items():
        if sensor.position is not None:
            position = mesh.frame.transform_points(np.array(sensor.position))
            nodal_weights, normal = _locate_position(name, position, get_boundary(), body)
        else:
            node_mask = mesh.volume.get_node_mask(sensor.set or name, f"sensor '{name}'")
            surface = build_surface(body, node_mask)
            if len(surface.areas):
                nodal_weights = surface.integrate_weights(np.ones(len(surface.areas)))
                normal = np.average(surface.normals, axis=0, weights=surface.areas)
            else:
                nodal_weights = np.bincount(body.node_indices[node_mask], minlength=len(body.points))
                influence = np.abs(get_boundary().interpolation @ nodal_weights) * get_boundary().areas
                normal = influence @ get_boundary().normals / (influence.sum() or 1)
        direction = _get_direction(name, sensor, normal, mesh.frame.axes)
        weights.append(np.outer(direction / np.linalg.norm(direction), nodal_weights / nodal_weights.sum()))
    return np.array(weights)


def _locate_position(
    name: str, position: np.ndarray, boundary: Surface, body: ElasticBody
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodal weights and the normal of the quadrature point that is nearest to `position`."""
    distances = np.linalg.norm(boundary.points - position, axis=1)
    nearest = distances.argmin()
    tolerance = MAX_SURFACE_DISTANCE * np.linalg.norm(np.ptp(body.points, axis=0))
    if distances[nearest] > tolerance + np.sqrt(boundary.areas[nearest]):
        raise UserError(
            f"the position of sensor '{name}' is {distances[nearest] / MM:.3g} mm from the housing's surface: "
            "correct it, in the unit of the mesh"
        )
    return boundary.interpolation[nearest].toarray()[0], boundary.normals[nearest]


def _get_direction(name: str, sensor: Sensor, normal: np.ndarray, axes: np.ndarray) -> np.ndarray:
    if not isinstance(sensor.direction, str):
        return axes @ sensor.direction / np.abs(sensor.direction).max()
    if sensor.direction in _AXES:
        return np.eye(3)[_AXES[sensor.direction]]
    if np.linalg.norm(normal) < MIN_MEAN_NORMAL:
        raise UserError(
            f"sensor '{name}' has no unique surface normal: specify its direction in housing.sensors"
        )
    return normal
