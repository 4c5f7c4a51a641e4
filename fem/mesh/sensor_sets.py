"""The sensors of a housing, which its mesh file may define."""

from ...runtime import UserError
from ..model.housing import MAX_SENSOR_COUNT, Housing
from ..model.sensors import DEFAULT_SENSORS, Sensor

SENSOR_SET_PREFIX = "sensor"


def list_sensors(housing: Housing) -> dict[str, Sensor]:
    """Return the sensors of `housing` by name, in channel order.

    Raises:
        UserError: The mesh file is invalid, or neither it nor `housing` defines a sensor.
    """
    if housing.sensors or housing.mesh is None:
        return housing.sensors or DEFAULT_SENSORS
    from .io.reading import read_volume_mesh

    names = [name for name in read_volume_mesh(housing.mesh).node_sets if name.startswith(SENSOR_SET_PREFIX)]
    names = sorted(name for name in names if "=" not in name)
    if not 0 < len(names) <= MAX_SENSOR_COUNT:
        raise UserError(
            f"{housing.mesh} has {len(names)} sets whose names start with '{SENSOR_SET_PREFIX}': "
            f"define from 1 to {MAX_SENSOR_COUNT}, or specify housing.sensors"
        )
    return dict.fromkeys(names, Sensor())
