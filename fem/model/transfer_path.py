"""A modal model of the structure between the outer raceway and one sensor, with that sensor's background."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ...runtime import Settings, UserError, register_input

MAX_MODE_COUNT = 200
MAX_FILE_SIZE = 1_000_000  # bytes
MIN_DAMPING_RATIO = 0.002
# Input k of the path is Σ load × cos kθ over the rolling elements, with θ from the load line. A spectrum cannot
# tell one side of that line from the other, so there are no sine terms.
INPUT_COUNT = 5

Frequency = Annotated[float, Field(ge=10, le=1e6)]


class PathMode(Settings):
    """One mode of a `TransferPath`.

    Attributes:
        frequency: The natural frequency in Hz.
        damping: The damping ratio. It is positive, so every path is stable.
        gains: Acceleration at resonance per newton of each input: the mode shape on the outer raceway,
            as a cosine series, times that at the sensor.
    """

    frequency: Frequency
    damping: float = Field(ge=MIN_DAMPING_RATIO, le=1)
    gains: tuple[float, ...] = Field(min_length=INPUT_COUNT, max_length=INPUT_COUNT)


class Background(Settings):
    """Stationary Gaussian vibration that the bearing does not cause.

    Attributes:
        frequencies: Increasing frequencies in Hz.
        density: The power spectral density at `frequencies` and `rpm`, in unit²/Hz.
        rpm: The reference shaft speed.
        speed_exponent: The amplitude is proportional to this power of the shaft speed.
    """

    frequencies: tuple[Frequency, ...] = Field(min_length=1)
    density: tuple[Annotated[float, Field(ge=0)], ...]
    rpm: float = Field(gt=0)
    speed_exponent: float = Field(ge=0, le=4)

    @model_validator(mode="after")
    def _check_table(self) -> Self:
        if len(self.density) != len(self.frequencies) or np.any(np.diff(self.frequencies) <= 0):
            raise UserError("a background needs increasing frequencies, and one density for each")
        return self

    def compute_density(self, frequencies: np.ndarray, rpm: float) -> np.ndarray:
        """Return the power spectral density in unit²/Hz at `frequencies` in Hz and the shaft speed `rpm`."""
        density = np.interp(frequencies, self.frequencies, self.density)
        return density * (rpm / self.rpm) ** (2 * self.speed_exponent)


class TransferPath(Settings):
    """Maps the simulated contact loads to the signal of a real sensor. `calibrate` fits one.

    Attributes:
        format_version: The version of the stored form.
        unit: "m/s²", or None for the unknown unit of the calibration recordings.
        modes: The modes, whose responses add.
        background: Added to the response.
    """

    format_version: Literal[1] = 1
    unit: Literal["m/s²"] | None
    modes: tuple[PathMode, ...] = Field(min_length=1, max_length=MAX_MODE_COUNT)
    background: Background

    def compute_response(self, frequencies: np.ndarray) -> np.ndarray:
        """Return the complex output per newton at `frequencies` in Hz, of shape (frequency_count, INPUT_COUNT)."""
        natural_frequencies = np.array([mode.frequency for mode in self.modes])
        damping = np.array([mode.damping for mode in self.modes])
        gains = np.array([mode.gains for mode in self.modes])
        return compute_accelerances(frequencies, natural_frequencies, damping) @ gains


def compute_accelerances(
    frequencies: np.ndarray, natural_frequencies: np.ndarray, damping: np.ndarray
) -> np.ndarray:
    """Return each mode's accelerance, scaled to 1 at resonance, of shape (frequency_count, mode_count)."""
    ratio = frequencies[:, None] / natural_frequencies
    return -2 * damping * ratio**2 / (1 - ratio**2 + 2j * damping * ratio)


def read_transfer_path(path: str | Path) -> TransferPath:
    """Read the JSON file that `Twin.save` writes beside its study.

    Raises:
        UserError: The file is missing, too large or invalid.
    """
    path = Path(path)
    if not path.is_file():
        raise UserError(
            f"there is no transfer path {path}: keep the file that calibrate wrote beside its study"
        )
    register_input(path)
    if path.stat().st_size > MAX_FILE_SIZE:
        raise UserError(f"{path} is over {MAX_FILE_SIZE:,} bytes, too large for a transfer path")
    try:
        return TransferPath(**json.loads(path.read_bytes()))
    except (ValueError, TypeError, RecursionError, UserError) as error:
        raise UserError(f"{path} is not a transfer path: {error}") from None
