"""The parameters of one simulated record, in the units that users specify."""

import math
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, field_validator, model_validator

from ...runtime import Settings, UserError
from ...signals.augmentation.disturbances import Disturbances
from ...signals.bearings import Bearing, parse_bearing
from ...signals.units import MM
from ..kernels.state import MAX_ELEMENT_COUNT
from .defects import Defect, check_meshable, is_healthy, parse_defects
from .housing import Housing
from .sensors import DEFAULT_SENSORS
from .transfer_path import TransferPath, read_transfer_path

MAX_SAMPLE_COUNT = 500_000_000  # over all signals of a record: 2 GB
MAX_SPEED_FACTOR = 3000  # rpm × pitch diameter in m; twice the limit of greased bearings
PRELOAD_PER_BORE = 5e3  # N/m; the low end of the usual rule for the spring of an electric motor


class Scenario(Settings):
    """A bearing with its defects, operating conditions and recording parameters.

    Attributes:
        bearing: A designation such as "6205", or dimensions in mm such as "balls=9,ball=7.94,pitch=39.04".
        defect: "none", or a specification such as "outer:14mil"; see `parse_defects`.
        rpm: Shaft speed.
        load: Downward radial load in N, including the shaft's weight.
        seconds: Record duration.
        fs: Sampling rate in Hz.
        seed: Random seed. Equal scenarios give equal samples.
        solver: "reduced" (modal), "solid" (meshed rings and housing) or "full" (every part meshed).
        axial_load: In N.
        preload: Axial force in N of the preload spring, in addition to `axial_load`; by default 5 N per mm of bore.
        shaft_mass: Mass in kg that moves with the inner ring.
        unbalance: In kg m.
        misalignment: Tilt of the inner ring in degrees.
        end_rpm: Final speed of a linear ramp; None for constant speed.
        wander: RMS speed fluctuation, as a fraction of the speed.
        waviness: Raceway waviness in µm RMS.
        roughness: Surface roughness in µm RMS, averaged over the contact patch.
        slip: Mean fraction of the kinematic cage speed that is lost.
        tumble: Spin-axis deviation of a defective ball in degrees RMS.
        friction: Coulomb friction coefficient.
        damping: Damping ratio of each mode of the housing.
        allow_overload: Whether to accept a load beyond the bearing's static load rating (ISO 76).
        housing: The housing, or a dictionary of its keys.
        transfer_path: A calibrated sensor that replaces the housing's, or the JSON file that stores it.
        disturbances: Interference added to the accelerations, or a dictionary of its keys.
        ball_loads: Whether to record each rolling element's load and angle, and the support force.
        refine: Subdivisions per element edge in the solid solver's mesh.
        element_size: In mm, along the full solver's contact tracks; by default 1/16 of the ball diameter.
        local_element_size: In mm, around the full solver's first defect; by default no local refinement.
        step_scale: Factor on the computed time step.

    Raises:
        UserError: A key is unknown, a value is out of range, or a defect does not fit the bearing.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True, validate_default=True)

    bearing: str = "6205"
    defect: str = "none"
    rpm: float = Field(default=1797, ge=1)
    load: float = Field(default=2000, ge=1, le=1e10)
    seconds: float = Field(default=2, gt=0, le=3600)
    fs: float = Field(default=48000, ge=100, le=1e6)
    seed: int = Field(default=0, ge=0, lt=2**63)
    solver: Literal["reduced", "solid", "full"] = "reduced"

    axial_load: float = Field(default=0, ge=0, le=1e10)
    preload: float | None = Field(default=None, ge=0, le=1e10)
    shaft_mass: float = Field(default=3, ge=0.001, le=1e5)
    unbalance: float = Field(default=0, ge=0, le=100)
    misalignment: float = Field(default=0, ge=0, le=0.5)
    end_rpm: float | None = Field(default=None, ge=1)
    wander: float = Field(default=0, ge=0, le=0.1)
    waviness: float = Field(default=0.02, ge=0, le=5)
    roughness: float = Field(default=0.002, ge=0, le=1)
    slip: float = Field(default=0.001, ge=0, le=0.05)
    tumble: float = Field(default=40, ge=0, le=90)
    friction: float = Field(default=0.07, ge=0.01, le=0.5)
    damping: float = Field(default=0.04, ge=0.001, le=0.2)
    allow_overload: bool = False
    housing: Housing = Housing()
    transfer_path: TransferPath | None = None
    disturbances: Disturbances = Disturbances()

    ball_loads: bool = False
    refine: int = Field(default=1, ge=1, le=4)
    element_size: float | None = Field(default=None, gt=0)
    local_element_size: float | None = Field(default=None, gt=0)
    step_scale: float = Field(default=1, ge=0.01, le=1)

    @field_validator("transfer_path", mode="before")
    @classmethod
    def _read_transfer_path(cls, value: object) -> object:
        return read_transfer_path(value) if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        bearing, _ = _parse_specifications(self.bearing, self.defect)
        self._check_bearing_type(bearing)
        if self.max_rpm * bearing.pitch_diameter > MAX_SPEED_FACTOR:
            rpm_limit = MAX_SPEED_FACTOR / bearing.pitch_diameter
            raise UserError(
                f"peak speed {self.max_rpm:.0f} rpm is too high: a {bearing.pitch_diameter / MM:.0f} mm "
                f"pitch diameter allows at most {rpm_limit:.0f} rpm"
            )
        if self.solver != "full" and (self.element_size or self.local_element_size):
            raise UserError('element_size and local_element_size require `solver="full"`')
        if self.solver != "reduced" and not self.housing.is_planar:
            raise UserError(
                f"the {self.solver} solver supports only the square block with its default sensors: use "
                '`solver="reduced"` for a pillow block, housing.mesh or housing.sensors'
            )
        self.check_sample_count(len(self.housing.sensors or DEFAULT_SENSORS))
        return self

    def check_sample_count(self, sensor_count: int) -> None:
        """Raise `UserError` if a record with `sensor_count` sensors is empty or exceeds `MAX_SAMPLE_COUNT`."""
        channel_count = self.count_channels(sensor_count)
        if self.sample_count < 1 or self.sample_count * channel_count > MAX_SAMPLE_COUNT:
            max_seconds = MAX_SAMPLE_COUNT / channel_count / self.fs
            raise UserError(
                f"seconds = {self.seconds:g}: at this sampling rate specify from {1 / self.fs:.2g} to {max_seconds:.0f}"
            )

    def _check_bearing_type(self, bearing: Bearing) -> None:
        if bearing.element_count > MAX_ELEMENT_COUNT:
            raise UserError(
                f"bearing '{self.bearing}' has {bearing.element_count} rolling elements: "
                f"at most {MAX_ELEMENT_COUNT} can be simulated"
            )
        if bearing.type == "cylindrical" and self.total_axial_load:
            raise UserError(
                f"cylindrical roller bearing '{self.bearing}' carries no axial force: set `axial_load` and preload to 0"
            )
        if self.solver != "reduced":
            check_meshable(bearing, self.defects, f"the {self.solver} solver")

    def create_rng(self) -> np.random.Generator:
        """Return a new generator, seeded by `seed`, the defects, `rpm` and `load`."""
        return np.random.default_rng([self.seed, zlib.crc32(self.format_seed_key().encode())])

    def format_seed_key(self) -> str:
        """Return the text that seeds the record beside `seed`. Any change to its layout changes every record."""
        defects = [
            f"Defect(part={defect.part!r}, size={defect.size!r}, shape={defect.shape!r}, "
            f"depth={defect.depth!r}, angle={defect.angle!r}, ball={defect.ball!r})"
            for defect in self.defects
        ]
        return f"(({', '.join(defects)}{',' * (len(defects) == 1)}), {self.rpm!r}, {self.load!r})"

    @property
    def geometry(self) -> Bearing:
        """The parsed `bearing`, in SI units."""
        return _parse_specifications(self.bearing, self.defect)[0]

    @property
    def defects(self) -> tuple[Defect, ...]:
        """The parsed `defect`, in SI units."""
        return _parse_specifications(self.bearing, self.defect)[1]

    @property
    def label(self) -> str:
        """The class label: "healthy", or the defect specification."""
        return "healthy" if is_healthy(self.defect) else self.defect

    @property
    def preload_force(self) -> float:
        """`preload`, or its default for this bearing, in N."""
        if self.preload is not None:
            return self.preload
        bearing = self.geometry
        return (
            0.0
            if bearing.type == "cylindrical" or bearing.has_opposed_rows
            else PRELOAD_PER_BORE * bearing.bore
        )

    @property
    def total_axial_load(self) -> float:
        """The axial load and the preload together, in N."""
        return self.axial_load + self.preload_force

    @property
    def needs_element_loads(self) -> bool:
        """Whether the solver must output each rolling element's load and angle."""
        return self.ball_loads or self.transfer_path is not None

    @property
    def max_rpm(self) -> float:
        """The peak shaft speed, including the ramp and four standard deviations of fluctuation."""
        return max(self.rpm, self.end_rpm or 0) * (1 + 4 * self.wander)

    @property
    def max_angular_speed(self) -> float:
        """`max_rpm` in rad/s."""
        return self.max_rpm * math.tau / 60

    @property
    def sample_count(self) -> int:
        """The number of samples per channel."""
        return round(self.seconds * self.fs)

    def count_channels(self, sensor_count: int) -> int:
        """Return the number of channels: the sensors, the tachometer, and those that `ball_loads` adds."""
        return sensor_count + 1 + (1 + 2 * self.geometry.element_count if self.needs_element_loads else 0)


@lru_cache(maxsize=256)
def _parse_specifications(bearing: str, defect: str) -> tuple[Bearing, tuple[Defect, ...]]:
    geometry = parse_bearing(bearing)
    return geometry, parse_defects(defect, geometry)
