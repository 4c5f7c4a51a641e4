"""Segments of a few hundred revolutions, which bound the memory and let the speed vary between them."""

from dataclasses import dataclass

import numpy as np

from ....signals.bearings import FaultOrders
from ....signals.processing.blocks import split_evenly
from ....signals.processing.order_tracking import count_pulses, detect_pulse_times
from ....signals.recording import Recording
from .validation import LIMITS, check_revolution_count, check_sample_rate, check_sensor


@dataclass(frozen=True)
class SegmentationParameters:
    """Segment lengths, and the use of a tachometer."""

    max_revolutions: int = 360
    max_sample_count: int = 2**22
    min_split_length: int = 4096  # samples; a recording is never split more finely
    pulse_rate_count: int = 16  # pulse frequency estimates per block of the tachometer signal
    angle_count: int = 4096  # shaft angles per segment
    multiple_pulse_ratio: float = 1.13  # pulse frequency over stated speed that implies several pulses
    max_exact_pulse_count: int = 4  # per revolution; with more, an error in the stated speed miscounts them


SEGMENTATION = SegmentationParameters()


@dataclass(frozen=True, eq=False)
class Segment:
    """A valid part of a recording."""

    samples: np.ndarray
    revolutions: np.ndarray | None  # the tachometer's shaft angle at even times over the segment
    is_speed_measured: bool


class Segmenter:
    """Splits a recording by its nominal speed: the tachometer's mean if there is one, or else the stated one.

    Attributes:
        orders: Those of the bearing with the highest fault frequency.
        shaft_hz: The nominal shaft frequency.
        spans: The sample range of each segment.

    Raises:
        UserError: The recording has no speed.
    """

    def __init__(self, recording: Recording, orders: FaultOrders) -> None:
        self.recording = recording
        self.orders = orders
        pulse_rates = _measure_pulse_rates(recording)
        self._tachometer = None if pulse_rates is None else recording.tachometer
        self._pulses_per_revolution = 1
        if pulse_rates is None:
            self.shaft_hz = recording.shaft_hz
        else:
            if recording.rpm and pulse_rates.min() > SEGMENTATION.multiple_pulse_ratio * recording.shaft_hz:
                self._pulses_per_revolution = round(pulse_rates.mean() / recording.shaft_hz)
            self.shaft_hz = float(pulse_rates.mean()) / self._pulses_per_revolution
        max_length = min(
            SEGMENTATION.max_revolutions * recording.fs / self.shaft_hz, SEGMENTATION.max_sample_count
        )
        self.spans = split_evenly(len(recording.samples), max(int(max_length), SEGMENTATION.min_split_length))

    def check_coverage(self) -> str | None:
        """Return a rejection reason if the duration or the sampling rate rules out every segment."""
        fs = self.recording.fs
        if reason := self.check_speed(self.recording.seconds, self.shaft_hz):
            return reason
        if self.spans[0].stop / fs * self.shaft_hz < LIMITS.min_revolutions:
            return f"the shaft is too slow for {fs:,.0f} Hz: resample the recording to a lower rate"
        return None

    def read_segment(self, span: slice) -> Segment | str:
        """Return the segment at `span`, or the reason for rejecting it."""
        samples = np.asarray(self.recording.samples[span])
        if reason := check_sensor(samples, self.recording.unit):
            return reason
        seconds = len(samples) / self.recording.fs
        pulse_counts = None
        if self._tachometer is not None:
            pulse_times = detect_pulse_times(self._tachometer[span], self.recording.fs)
            pulse_counts = count_pulses(pulse_times, np.linspace(0, seconds, SEGMENTATION.angle_count))
        if pulse_counts is None:
            return Segment(samples, None, is_speed_measured=False)
        revolutions = pulse_counts / self._pulses_per_revolution
        return self.check_speed(seconds, (revolutions[-1] - revolutions[0]) / seconds) or Segment(
            samples, revolutions, self._pulses_per_revolution <= SEGMENTATION.max_exact_pulse_count
        )

    def check_speed(self, seconds: float, shaft_hz: float) -> str | None:
        """Return a rejection reason if `seconds` or the sampling rate is too small for `shaft_hz`."""
        return check_revolution_count(seconds * shaft_hz) or check_sample_rate(
            self.recording.fs, shaft_hz, self.orders
        )


def _measure_pulse_rates(recording: Recording) -> np.ndarray | None:
    """Return the tachometer's pulse frequency in Hz throughout the recording, or None without regular pulses."""
    if recording.tachometer is None:
        return None
    rates = []
    for span in split_evenly(len(recording.tachometer), SEGMENTATION.max_sample_count):
        pulse_times = detect_pulse_times(recording.tachometer[span], recording.fs)
        times = np.linspace(0, (span.stop - span.start) / recording.fs, SEGMENTATION.pulse_rate_count + 1)
        if (pulse_counts := count_pulses(pulse_times, times)) is not None:
            rates.append(np.diff(pulse_counts) / times[1])
    return np.concatenate(rates) if rates else None
