"""Accelerometers on the housing."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from ...runtime import Settings, UserError, suggest_alternative

Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
Vector = tuple[Coordinate, Coordinate, Coordinate]
DirectionName = Literal["normal", "vertical", "horizontal", "axial"]


class Sensor(Settings):
    """A massless accelerometer with one axis.

    Attributes:
        set: The mesh set whose mean acceleration it measures. By default, the set with the sensor's name.
        position: In place of `set`, a point on the surface, in the coordinates and unit of the mesh file.
            On a built-in housing it is in mm from the bearing's centre.
        direction: "normal" (outwards from the surface), "vertical", "horizontal", "axial", or a vector in
            the coordinates of the mesh file.

    Raises:
        UserError: A key is unknown, the direction is invalid, or both `set` and `position` are specified.
    """

    set: str | None = None
    position: Vector | None = None
    direction: Vector | DirectionName = "normal"

    @field_validator("direction", mode="before")
    @classmethod
    def _check_direction_name(cls, value: Any) -> Any:
        if isinstance(value, str) and value not in get_args(DirectionName):
            suggestion = suggest_alternative(value, get_args(DirectionName))
            raise UserError(f"unknown sensor direction '{value}': {suggestion}")
        return value

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.set is not None and self.position is not None:
            raise UserError("a sensor has both set and position: specify one")
        if self.direction == (0, 0, 0):
            raise UserError("sensor direction = [0, 0, 0]: specify a non-zero vector")
        return self


DEFAULT_SENSORS = {
    "vertical": Sensor(set="top", direction="vertical"),
    "horizontal": Sensor(set="side", direction="horizontal"),
}
