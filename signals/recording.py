"""One channel of vibration, with its metadata."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from ..runtime import UserError
from .bearings import FaultOrders, parse_orders


@dataclass(frozen=True, eq=False)
class Recording:
    """One channel of vibration. An optional attribute is None if it is unknown.

    Attributes:
        samples: The signal, of shape (sample_count,).
        fs: The sampling rate in Hz.
        name: The file or library record, for reports and messages.
        rpm: The shaft speed in revolutions per minute.
        bearing: A designation or specification, as for `parse_orders`.
        label: The class label.
        unit: "m/s²" if the samples were converted to acceleration.
        tachometer: One pulse per revolution, sampled at `fs`, of shape (sample_count,).
        date: When it was measured.
        origins: The source of each of `fs`, `rpm`, `bearing`, `unit` and `sensitivity` that a reader found:
            "option", "file" or "manifest".
        point: The measurement point: one sensor position on one machine.
        machine: The machine that `point` belongs to.
        load: The radial load on the bearing in N.
    """

    samples: np.ndarray
    fs: float
    name: str = "recording"
    rpm: float | None = None
    bearing: str | None = None
    label: str | None = None
    unit: str | None = None
    tachometer: np.ndarray | None = None
    date: datetime | None = None
    origins: Mapping[str, str] = field(default_factory=dict)
    point: str | None = None
    machine: str | None = None
    load: float | None = None

    @property
    def seconds(self) -> float:
        """The duration in seconds."""
        return len(self.samples) / self.fs

    @property
    def shaft_hz(self) -> float:
        """The shaft frequency in Hz. Raises `UserError` if `rpm` is unknown."""
        if self.rpm is None:
            raise UserError(
                f"{self.name} has no shaft speed: specify `rpm`, or add an rpm column to the manifest"
            )
        return self.rpm / 60

    @property
    def orders(self) -> FaultOrders:
        """The bearing's fault frequencies as shaft orders. Raises `UserError` if `bearing` is unknown."""
        if self.bearing is None:
            raise UserError(
                f"{self.name} has no bearing: specify `bearing`, or add that column to the manifest"
            )
        return parse_orders(self.bearing)
