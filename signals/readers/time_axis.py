"""Validating a time column, and measuring the sampling rate from it."""

import math

import numpy as np

from ...runtime import UserError
from .limits import FS_RANGE, TREND_TABLE_MESSAGE

# A unitless column is in seconds if that gives at least this rate: milliseconds would imply megahertz.
_MIN_RATE_FOR_SECONDS = 999.0
# Deviation from a uniform grid, as a fraction of the duration. Clock drift and rounding stay below it.
_MAX_RELATIVE_DEVIATION = 5e-3
_MAX_RATE_ROUNDING = 1e-3  # relative
_GAP_STEP_RATIO = 1.5  # a step this much longer than the mean is a gap
_MIN_TREND_STEP = 0.5  # seconds
_OVERLAP_SAMPLE_COUNT = 2**17  # of earlier blocks, so that a short last block is validated in context
_UNIX_TIME_RANGE = (6e8, 4e9)  # seconds: 1989 to 2096
_MIN_SERIAL_DAY = 2e4  # spreadsheets count days from 1900, MATLAB from year 0
_CANDIDATE_SCALES = (1, 1e-3, 1e-6, 1e-9, 60, 3600, 86400)  # seconds per unit
_STORED_STEP_PRECISION = 5e-6  # relative: six significant digits


class TimeAxisValidator:
    """Checks a time column for gaps, block by block. Times may be rounded to more than one step.

    Args:
        name: The column's name, for error messages.
        seconds_per_unit: None if the column has no unit, and NaN for an unknown unit such as ticks.
        period: The value at which the column wraps to zero, as the millisecond field of a timestamp does.
    """

    def __init__(self, name: str, seconds_per_unit: float | None, period: float | None = None) -> None:
        self.name = name
        self._seconds_per_unit = seconds_per_unit
        self._period = period
        self._sample_count = 0
        self._origin = 0.0
        self._max_deviation = 0.0
        self._recent_times = np.empty(0)

    def add_block(self, block: np.ndarray) -> None:
        """Validate the next times, of shape (n,). Raises `UserError` for a gap or an uneven step."""
        is_finite = np.isfinite(block)
        if not is_finite.all():
            raise UserError(
                f"'{self.name}' has no value at sample {self._sample_count + is_finite.argmin() + 1}"
            )
        if not self._sample_count:
            self._origin = float(block[0])
        times = np.concatenate([self._recent_times, block.astype(float) - self._origin])
        if self._period:
            times = np.unwrap(times, period=self._period)
        self._sample_count += len(block)
        self._recent_times = times[-_OVERLAP_SAMPLE_COUNT:]
        if len(times) <= 2:
            return
        try:
            self._check_steps(times)
        except UserError:
            step = float(np.median(np.diff(times))) * (self._seconds_per_unit or math.nan)
            if abs(step) >= _MIN_TREND_STEP:
                raise UserError(
                    f"'{self.name}' has steps of {abs(step):g} s, {TREND_TABLE_MESSAGE}"
                ) from None
            raise

    def measure_rate(self, expected_fs: float | None = None) -> float | None:
        """Return the mean rate in Hz, rounded to the column's precision, or None if it is undetermined.

        Args:
            expected_fs: A rate that the file states elsewhere, which identifies an unstated time unit.
        """
        duration = float(self._recent_times[-1])
        if duration <= 0 or self._max_deviation > _MAX_RELATIVE_DEVIATION * duration:
            return None
        samples_per_unit = (self._sample_count - 1) / duration
        rate = samples_per_unit / (self._seconds_per_unit or self._infer_scale(samples_per_unit, expected_fs))
        if math.isnan(rate):
            return None
        return _round_within(rate, float(np.clip(self._max_deviation / duration, 1e-9, _MAX_RATE_ROUNDING)))

    def _infer_scale(self, samples_per_unit: float, expected_fs: float | None) -> float:
        """Return the seconds per unit of a unitless column, or NaN if that is ambiguous."""
        for scale in _CANDIDATE_SCALES:
            if expected_fs and math.isclose(
                samples_per_unit / scale, expected_fs, rel_tol=_MAX_RELATIVE_DEVIATION
            ):
                return scale
        if self._origin > _MIN_SERIAL_DAY and samples_per_unit > FS_RANGE[1]:
            return 86400
        for scale in _CANDIDATE_SCALES[:4]:
            is_unix_time = _UNIX_TIME_RANGE[0] < self._origin * scale < _UNIX_TIME_RANGE[1]
            if is_unix_time and FS_RANGE[0] <= samples_per_unit / scale <= FS_RANGE[1]:
                return scale
        return 1 if samples_per_unit >= _MIN_RATE_FOR_SECONDS else math.nan

    def _check_steps(self, times: np.ndarray) -> None:
        steps = np.diff(times)
        if steps.min() < 0:
            raise self._create_gap_error("runs backwards", times, int(steps.argmin()))
        max_step = steps.max()
        deviation = float(np.ptp(times - steps.mean() * np.arange(len(times))))
        if max_step > _compute_max_valid_step(steps, deviation):
            raise self._create_gap_error("jumps", times, int(steps.argmax()))
        # Rounding displaces a time by about one step, and drift by a fraction of the duration.
        if deviation > max(2.5 * max_step, _MAX_RELATIVE_DEVIATION * (times[-1] - times[0])):
            raise UserError(f"'{self.name}' is not evenly spaced: export the signal at a constant rate")
        self._max_deviation = max(self._max_deviation, deviation)

    def _create_gap_error(self, defect: str, times: np.ndarray, index: int) -> UserError:
        before, after = times[index : index + 2] + self._origin
        return UserError(
            f"'{self.name}' {defect} from {before:.9g} to {after:.9g} after sample "
            f"{self._sample_count - len(times) + index + 1}, so rows are missing or out of order: "
            "keep one continuous segment"
        )


def convert_step_to_rate(time_step: float) -> float:
    """Return the rate in Hz for a `time_step` in seconds: 8.33333e-05 gives exactly 12000."""
    return _round_within(1 / time_step, _STORED_STEP_PRECISION)


def _round_within(value: float, relative_tolerance: float) -> float:
    """Round `value` to the fewest significant digits that are within the tolerance."""
    candidates = (float(f"{value:.{digit_count}g}") for digit_count in range(1, 18))
    return next(rounded for rounded in candidates if abs(rounded - value) <= relative_tolerance * value)


def _compute_max_valid_step(steps: np.ndarray, deviation: float) -> float:
    if not steps.any():
        return 0
    if not steps[-8:].all():  # times repeat, so their resolution is coarser than the sampling interval
        return _GAP_STEP_RATIO * steps[steps > 0][-1]
    max_step = _GAP_STEP_RATIO * steps.mean()
    # Times rounded to a power of ten advance by one or two units of resolution, evenly mixed.
    resolution = steps.min()
    is_power_of_ten = resolution and abs(np.log10(resolution) - round(np.log10(resolution))) < 1e-3
    if is_power_of_ten and deviation < 2.05 * resolution and np.mean(steps > max_step) > 0.02:
        return 2.1 * resolution
    return max_step
