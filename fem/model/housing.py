"""The bearing housing and its support."""

import os
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from ...runtime import Settings, UserError
from ...signals.bearings import Bearing
from .materials import PAD, STEEL, Material, parse_material
from .sensors import Sensor, Vector

# The default support stiffness in N/m, per metre of the bearing's outside diameter. The stiffness of
# geometrically similar frames is proportional to their size.
SUPPORT_STIFFNESS_PER_DIAMETER = 3e10
MIN_SUPPORT_STIFFNESS = 1e6  # N/m; the solvers hold the static deflection in float32
MAX_SUPPORT_STIFFNESS = 1e14
MAX_SENSOR_COUNT = 256
SUPPORT_KEYS = ("support_stiffness", "horizontal_support_ratio", "axial_support_ratio")
_BUILT_IN_KEYS = ("size", "mounting")
_MESH_KEYS = ("unit", "up", "bore_set", "support_set", "materials")


def _validate_material(specification: Any) -> str | Material:
    material = parse_material(specification)
    return specification if isinstance(specification, str) else material


MaterialSpecification = Annotated[str | Material, BeforeValidator(_validate_material)]


class Housing(Settings):
    """A built-in housing or a mesh file, with its support and sensors. The outer ring is bonded to its bore.

    Attributes:
        size: Height of a built-in housing over the bearing's outside diameter, from 1.15 to 6.
        material: "steel", "iron", "aluminium", or a `Material` or dictionary of its attributes.
        mounting: A square block as wide as the bearing, supported at its base ("foot"), at four corners
            ("flange") or on a rubber pad ("soft"); or a pillow block ("pillow").
        support_stiffness: Vertical stiffness in N/m between the supported surface and the ground, "rigid",
            or "auto" for `SUPPORT_STIFFNESS_PER_DIAMETER` × the bearing's outside diameter.
        horizontal_support_ratio: Horizontal over vertical support stiffness.
        axial_support_ratio: Axial over vertical support stiffness.
        cutoff_hz: The reduced solver keeps every mode up to this frequency, and at least 16 modes.
        sensors: A `Sensor`, a dictionary of its keys or a direction, by channel name. By default a built-in
            housing has "vertical" and "horizontal", and a mesh has its sets whose names start with "sensor".
        mesh: Path of a mesh file that replaces the built-in housing.
        unit: Its length unit; by default the one in which its bore fits the bearing.
        up: Its direction opposite to the radial load, as "y", "-z" or a vector; by default the normal of a
            flat support that is parallel to the bore's axis.
        bore_set: Name of its set on the bearing seat.
        support_set: Name of its supported set.
        materials: Materials by element set name. Other elements are of `material`.

    Raises:
        UserError: A key is unknown or would have no effect, or a value is out of range.
    """

    size: float = Field(default=1.6, ge=1.15, le=6)
    material: MaterialSpecification = "steel"
    mounting: Literal["foot", "flange", "soft", "pillow"] = "foot"
    support_stiffness: float | Literal["auto", "rigid"] = "auto"
    horizontal_support_ratio: float = Field(default=1, ge=0.01, le=100)
    axial_support_ratio: float = Field(default=1, ge=0.01, le=100)
    cutoff_hz: float | None = Field(default=None, ge=100, le=1e6)
    sensors: dict[str, Sensor] | None = Field(default=None, min_length=1, max_length=MAX_SENSOR_COUNT)

    mesh: str | None = Field(default=None, min_length=1)
    unit: Literal["m", "cm", "mm", "in"] | None = None
    up: Literal["x", "y", "z", "-x", "-y", "-z"] | Vector | None = None
    bore_set: str = "bore"
    support_set: str = "support"
    materials: dict[str, MaterialSpecification] | None = Field(default=None, min_length=1)

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @field_validator("mesh", mode="before")
    @classmethod
    def _convert_path(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("support_stiffness", mode="before")
    @classmethod
    def _check_support_stiffness(cls, value: Any) -> Any:
        with suppress(TypeError, ValueError):
            if value in ("auto", "rigid") or MIN_SUPPORT_STIFFNESS <= float(value) <= MAX_SUPPORT_STIFFNESS:
                return value
        raise UserError(
            f"support_stiffness = {str(value)[:60]}: specify from {MIN_SUPPORT_STIFFNESS:g} to "
            f'{MAX_SUPPORT_STIFFNESS:g} N/m, "rigid" or "auto"'
        )

    @field_validator("sensors", mode="before")
    @classmethod
    def _expand_sensor_directions(cls, sensors: Any) -> Any:
        if sensors is None:
            return None
        if not isinstance(sensors, dict):
            raise UserError('sensors is a table of names, as in {top = "vertical", side = "axial"}')
        return {
            name: {"direction": item} if isinstance(item, str) else item for name, item in sensors.items()
        }

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        for key in _BUILT_IN_KEYS if self.mesh else _MESH_KEYS:
            if getattr(self, key) != type(self).model_fields[key].default:
                condition = "with" if self.mesh else "without"
                raise UserError(f"housing.{key} has no effect {condition} housing.mesh: remove it")
        if self.mesh and not self.materials and "material" not in self.model_fields_set:
            raise UserError(
                'materials are not read from housing.mesh: specify housing.material, such as "iron"'
            )
        names = [name.casefold() for name in self.sensors or ()]
        for name in names:
            if not name[:1].isalpha() or names.count(name) > 1:
                raise UserError(f"sensor name '{name}' must start with a letter and be unique in any case")
        return self

    @property
    def is_planar(self) -> bool:
        """Whether this is the square block with its default sensors, which detect only in-plane modes."""
        return self.mesh is None and self.mounting != "pillow" and self.sensors is None

    def get_materials(self) -> dict[str, Material]:
        """Return the material of each mesh part, by part name."""
        bearing_materials = dict.fromkeys(("inner_ring", "outer_ring", "balls", "cage"), STEEL)
        return bearing_materials | {"housing": parse_material(self.material), "pad": PAD}

    def compute_support_stiffness(self, bearing: Bearing) -> np.ndarray | None:
        """Return the horizontal, vertical and axial support stiffness in N/m, or None if it is rigid."""
        if self.support_stiffness == "rigid":
            return None
        ratios = np.array([self.horizontal_support_ratio, 1, self.axial_support_ratio])
        if self.support_stiffness == "auto":
            return ratios * SUPPORT_STIFFNESS_PER_DIAMETER * bearing.outside_diameter
        return ratios * self.support_stiffness
