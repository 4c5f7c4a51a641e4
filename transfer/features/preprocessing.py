"""Windowing and feature extraction. The features are invariant to the signal's gain and offset."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, PositiveFloat
from scipy import fft

from ...runtime import Settings, UserError
from ...signals.processing.resampling import resample
from ...signals.recording import Recording
from .augmentation import augment_window
from .envelope_orders import extract_fault_order_features, extract_shaft_order_features
from .impact_profile import PROFILE_FEATURE_COUNT, extract_impact_profile
from .measurement import apply_pooled_speed, correct_speed, pool_speeds

View = Literal["spectrum", "orders", "shaft-orders", "impacts", "fft", "stft", "raw"]
ORDER_VIEWS = ("orders", "shaft-orders")
PAPER_VIEWS = ("fft", "stft", "raw")

# Stored models depend on the following values, so they are constants of the model format.
PAPER_WINDOW_LENGTH = 2048  # samples
WINDOW_REVOLUTIONS = 24
WINDOW_SECONDS = 0.8  # for a model that does not use the speed
WINDOW_HOPS = 4  # per window length, by default
MIN_WINDOW_FRACTION = 1 / 3  # a recording between this and a whole window is one shorter window
MIN_SEGMENT_COUNT = 6  # Welch segment lengths per window
SPECTRUM_RESOLUTION = 45  # Hz: resolves resonances, and smooths tones
SEGMENT_LENGTH_RANGE = (128, 1024)  # samples
PASSBAND = 7 / 8  # of the Nyquist frequency; above it, the anti-alias filter reveals the original rate
ORDER_FEATURE_COUNT = 107
STFT_SEGMENT_LENGTH = 128
STFT_HOP = 60
STFT_SHAPE = (32, 56)  # frames, frequency bins
POWER_EPSILON = 1e-9  # keeps logarithms finite
RESAMPLING_MARGIN = 64  # samples on each side, for the filter's transient

MIN_WINDOW_COUNT = 4  # training windows per recording
MIN_SAMPLES_PER_REVOLUTION = 16  # with fewer, every fault frequency is above the envelope's bandwidth
MIN_SAMPLE_RATE_RATIO = 0.99  # of the recording's rate to the model's
CHUNK_SAMPLE_COUNT = 2**21  # samples transformed at once, which bounds memory


class Preprocessing(Settings):
    """The feature extraction of a model. The field names are keys of `model.json`.

    Attributes:
        views: The feature groups, which are concatenated.
        fs: The sampling rate in Hz to which every recording is resampled.
        bearing: The target's bearing, the default for a recording that specifies none.
        rpm: The target's shaft speed in older models. It is not used: each recording needs its own.
        pooled_speeds: Maps each stated speed that the target's recordings show to be wrong to the measured one,
            in rpm. It serves a recording that states that speed, and whose own signal determines none.
    """

    views: tuple[View, ...] = Field(min_length=1, max_length=3)
    fs: float = Field(gt=0, le=1e6)
    bearing: str | None = None
    rpm: float | None = Field(default=None, gt=0)
    pooled_speeds: dict[PositiveFloat, PositiveFloat] = Field(
        default={}, exclude_if=lambda speeds: not speeds
    )

    @property
    def uses_speed(self) -> bool:
        """Whether the features include envelope orders, which need the shaft speed."""
        return any(view in ORDER_VIEWS for view in self.views)

    @property
    def uses_paper_view(self) -> bool:
        """Whether the input is one of the papers', on windows of `PAPER_WINDOW_LENGTH` samples."""
        return self.views[0] in PAPER_VIEWS

    @property
    def segment_length(self) -> int:
        """The sample count of one segment of Welch's method."""
        return int(np.clip(2 ** round(math.log2(self.fs / SPECTRUM_RESOLUTION)), *SEGMENT_LENGTH_RANGE))

    @property
    def spectrum_size(self) -> int:
        """The number of leading features that are the log spectrum; the rest depend on shaft angle."""
        return int(self.segment_length / 2 * PASSBAND) if "spectrum" in self.views else 0

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one window's features."""
        paper_shapes = {"fft": (PAPER_WINDOW_LENGTH // 2,), "stft": STFT_SHAPE, "raw": (PAPER_WINDOW_LENGTH,)}
        return paper_shapes.get(self.views[0], (sum(self.view_sizes),))

    @property
    def view_sizes(self) -> list[int]:
        """The feature count of each view, unless the input is one of the papers'."""
        sizes = {"spectrum": self.spectrum_size, "impacts": PROFILE_FEATURE_COUNT}
        return [sizes.get(view, ORDER_FEATURE_COUNT) for view in self.views]

    def compute_window_seconds(self, recording: Recording) -> float:
        """Return the duration in seconds of a whole window at the speed of `recording`."""
        if self.uses_paper_view:
            return PAPER_WINDOW_LENGTH / self.fs
        seconds = WINDOW_SECONDS
        if self.uses_speed:
            seconds = WINDOW_REVOLUTIONS / recording.shaft_hz
        return max(seconds, MIN_SEGMENT_COUNT * self.segment_length / self.fs)

    def features(self, recording: Recording, count: int | None = None, hop: int | None = None) -> np.ndarray:
        """Extract the features of evenly spaced windows, at the speed that `correct_speed` measures.

        Args:
            recording: The signal, sampled at `fs` or above.
            count: The maximum window count; by default, windows overlap by 75%.
            hop: The maximum distance between windows, in samples at `fs`.

        Returns:
            A float32 array of shape (window_count, *shape).

        Raises:
            UserError: The recording is too short, constant, not finite or sampled too slowly, or it lacks
                a speed or bearing that the views need.
        """
        return self.extract_features(self.resolve_metadata(recording), count, hop)

    def resolve_metadata(self, recording: Recording) -> Recording:
        """Return `recording` with the default bearing and, if the views need it, the measured speed."""
        recording = self.apply_defaults(recording)
        return correct_speed(recording) if self.uses_speed else recording

    def apply_defaults(self, recording: Recording) -> Recording:
        """Return `recording` with the default bearing and, where it applies, the entry of `pooled_speeds`."""
        return apply_pooled_speed(self._apply_bearing(recording), self.pooled_speeds)

    def pool_speeds(
        self, recordings: Iterable[Recording], advance: Callable[[float], None] = lambda _: None
    ) -> Self:
        """Return a copy whose `pooled_speeds` are updated from `recordings`, if the views need the speed.

        `advance` is called with 1 after each recording.

        Raises:
            UserError: A recording is invalid.
        """
        if not self.uses_speed:
            return self
        speeds = self.pooled_speeds | pool_speeds(map(self._apply_bearing, recordings), advance)
        corrections = {stated: pooled for stated, pooled in speeds.items() if pooled != stated}
        return self.model_copy(update={"pooled_speeds": corrections})

    def extract_features(
        self, recording: Recording, count: int | None = None, hop: int | None = None
    ) -> np.ndarray:
        """Return the result of `features` for a recording whose speed and bearing are final."""
        window_length, starts = self._locate_windows(recording, count, hop)
        chunk_count = min(len(starts), math.ceil(len(starts) * window_length / CHUNK_SAMPLE_COUNT))
        return np.concatenate(
            [
                self._compute_views(self._extract_windows(recording, chunk, window_length), recording)
                for chunk in np.array_split(starts, chunk_count)
            ]
        )

    def extract_augmented_features(
        self, recording: Recording, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the features (count, *shape) of windows of a simulated `recording`, each augmented anew."""
        window_length, starts = self._locate_windows(recording, count, None)
        windows = np.resize(self._extract_windows(recording, starts, window_length), (count, window_length))
        augmented = np.array(
            [augment_window(window, self.fs, recording, rng) for window in windows], np.float32
        )
        return self._compute_views(_standardize(augmented), recording)

    def _apply_bearing(self, recording: Recording) -> Recording:
        return replace(recording, bearing=recording.bearing or self.bearing)

    def _check_sample_rate(self, recording: Recording) -> None:
        if recording.fs < MIN_SAMPLE_RATE_RATIO * self.fs:
            raise UserError(
                f"{recording.name} is sampled at {recording.fs:g} Hz and the model needs {self.fs:g} Hz: "
                "train with a recording of that rate in the target"
            )
        if self.uses_speed and self.fs < MIN_SAMPLES_PER_REVOLUTION * recording.shaft_hz:
            raise UserError(
                f"{recording.name} runs at {recording.rpm:g} rpm, too fast for a rate of {self.fs:g} Hz: "
                "check its speed and the sets' lowest sampling rate"
            )

    def _locate_windows(
        self, recording: Recording, count: int | None, hop: int | None
    ) -> tuple[int, np.ndarray]:
        """Return the window length and the start indices, in samples at `fs`."""
        self._check_sample_rate(recording)
        sample_count = int(recording.seconds * self.fs)
        full_length = round(self.compute_window_seconds(recording) * self.fs)
        min_length = full_length if self.uses_paper_view else math.ceil(MIN_WINDOW_FRACTION * full_length)
        if sample_count < min_length:
            speed_text = f" at {recording.rpm:g} rpm" if self.uses_speed else ""
            raise UserError(
                f"{recording.name} lasts {recording.seconds:.3g} s, less than one window of "
                f"{min_length / self.fs:.3g} s{speed_text}: record for longer, or exclude it"
            )
        window_length = fft.prev_fast_len(min(full_length, sample_count), real=True)
        last_start = sample_count - window_length
        if count is None:
            count = 1 + round(WINDOW_HOPS * last_start / window_length)
        elif not self.uses_paper_view:  # these views average over the window: overlap above 50% is redundant
            count = min(count, max(1 + math.ceil(2 * last_start / window_length), MIN_WINDOW_COUNT))
        if hop is not None:
            last_start = min(last_start, hop * (count - 1))
        return window_length, np.unique(np.linspace(0, last_start, count).astype(int))

    def _extract_windows(self, recording: Recording, starts: np.ndarray, window_length: int) -> np.ndarray:
        """Return standardised windows at `fs`. Only the intervals that they cover are resampled."""
        rate_ratio = recording.fs / self.fs
        groups = []
        for group_starts in np.split(starts, np.flatnonzero(np.diff(starts) > window_length) + 1):
            start = max(group_starts[0] - RESAMPLING_MARGIN, 0)
            stop = group_starts[-1] + window_length + RESAMPLING_MARGIN
            samples = recording.samples[int(start * rate_ratio) : math.ceil(stop * rate_ratio)]
            if not np.isfinite(samples).all():
                raise UserError(f"{recording.name} holds NaN or infinite samples: remove them")
            samples = resample(_standardize(samples.astype(float)), recording.fs, self.fs)
            offsets = np.minimum(group_starts - start, len(samples) - window_length)
            groups.append(sliding_window_view(samples, window_length)[offsets])
        windows = np.concatenate(groups)
        if not np.ptp(windows, axis=1).all():
            raise UserError(
                f"{recording.name} is constant for a whole window: check the sensor and `channel`"
            )
        return _standardize(windows)

    def _compute_views(self, windows: np.ndarray, recording: Recording) -> np.ndarray:
        views = [self._compute_view(view, windows, recording) for view in self.views]
        return np.concatenate(views, axis=1, dtype=np.float32)

    def _compute_view(self, view: View, windows: np.ndarray, recording: Recording) -> np.ndarray:
        window_seconds = windows.shape[1] / self.fs
        match view:
            case "spectrum":
                power = _compute_spectrogram(windows, self.segment_length, self.segment_length // 2)
                log_power = np.log(power.mean(axis=1)[:, 1 : self.spectrum_size + 1] + POWER_EPSILON)
                return log_power - log_power.mean(axis=1, keepdims=True)
            case "orders":
                return extract_fault_order_features(
                    windows, window_seconds * recording.shaft_hz, recording.orders
                )
            case "shaft-orders":
                return extract_shaft_order_features(windows, window_seconds * recording.shaft_hz)
            case "impacts":
                return extract_impact_profile(windows, window_seconds * recording.shaft_hz)
            case "fft":
                return _standardize(np.abs(fft.rfft(windows))[:, : PAPER_WINDOW_LENGTH // 2])
            case "stft":
                frame_count, bin_count = STFT_SHAPE
                power = _compute_spectrogram(windows, STFT_SEGMENT_LENGTH, STFT_HOP)
                log_power = np.log(power[:, :frame_count, 1 : bin_count + 1] + POWER_EPSILON)
                return _standardize(log_power.reshape(len(log_power), -1)).reshape(log_power.shape)
            case "raw":
                return windows


def _standardize(rows: np.ndarray) -> np.ndarray:
    centered = rows - rows.mean(axis=-1, keepdims=True)
    return centered / np.maximum(centered.std(axis=-1, keepdims=True), np.finfo(rows.dtype).tiny)


def _compute_spectrogram(windows: np.ndarray, segment_length: int, hop: int) -> np.ndarray:
    """Return the power (windows, frames, bins). Importing scipy.signal would take longer than computing it."""
    segments = sliding_window_view(windows, segment_length, axis=-1)[:, ::hop]
    return np.abs(fft.rfft(segments * np.hanning(segment_length + 1)[:-1].astype(np.float32))) ** 2
