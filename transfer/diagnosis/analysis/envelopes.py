"""Squared envelopes of overlapping demodulation bands, after two kinds of prewhitening.

`WHITENED` divides the spectrum by its broadband level, so that weak bands count as much as strong ones.
`TONE_SUPPRESSED` also limits every tone to the surrounding noise, so that gear, drive and waviness
tones do not beat against each other and only impacts modulate the envelope.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ....signals.processing.noise_floor import estimate_noise_floor
from ....signals.processing.spectra import Band, compute_band_envelope, decimate_envelope

WHITENED, TONE_SUPPRESSED = range(2)  # indices on the first axis of every per-band array
WIDE_BAND = 0  # index on the second axis
EPSILON = 1e-30


@dataclass(frozen=True)
class EnvelopeParameters:
    """Widths are multiples of the highest fault frequency, unless their name gives a unit."""

    min_bandwidth: float = 3.5
    min_bandwidth_hz: float = 300
    wide_band_start: tuple[float, float] = (
        1 / 24,
        1 / 4,
    )  # its limits, as fractions of the Nyquist frequency
    octave_count: int = 7
    taper_fraction: float = (
        0.015  # of the duration, at each end; whitening turns an abrupt end into an impact
    )
    dither: float = 1e-4  # of the peak; without any noise, whitening turns rounding errors into impacts
    min_relative_power: float = 1e-14
    whitening_width: float = 1.5
    tone_floor_width: float = 0.25
    min_tone_floor_bins: int = 16
    tone_limit: float = 2  # power over the geometric mean of the surrounding bins
    oversampling_margin: float = 0.25  # of the output rate


ENVELOPES = EnvelopeParameters()


def choose_bands(fs: float, max_fault_hz: float) -> list[Band]:
    """Return the demodulation bands in Hz: the wide band, thirds of the top octave, and overlapping octaves."""
    nyquist = fs / 2
    min_width = max(ENVELOPES.min_bandwidth * max_fault_hz, ENVELOPES.min_bandwidth_hz)
    min_start, max_start = (nyquist * fraction for fraction in ENVELOPES.wide_band_start)
    bands = [(min(max(min_width, min_start), max_start), nyquist)]
    bands += [(nyquist * k / 6, nyquist * (k + 1) / 6) for k in (5, 4, 3) if nyquist / 6 >= min_width]
    upper_edges = nyquist * 0.5 ** np.arange(0, ENVELOPES.octave_count, 0.5)
    return bands + [(edge / 2, edge) for edge in upper_edges.tolist() if edge / 2 >= min_width]


def transform_samples(samples: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the FFT of `samples` after scaling to a peak of 1, dithering and tapering; and that peak."""
    centred = samples - samples.mean(dtype=float)
    peak = float(np.abs(centred).max()) or 1.0
    scaled = (centred / peak).astype(np.float32)
    scaled += ENVELOPES.dither * (np.random.default_rng(0).random(len(scaled), np.float32) - 0.5)
    taper = np.sin(np.linspace(0, np.pi / 2, math.ceil(ENVELOPES.taper_fraction * len(scaled)))) ** 2
    scaled[: len(taper)] *= taper
    scaled[-len(taper) :] *= taper[::-1]
    return fft.rfft(scaled, norm="forward"), peak


def prewhiten(transform: np.ndarray, max_fault_bin: float) -> np.ndarray:
    """Return the whitened and the tone-suppressed `transform`, of shape (2, bin_count).

    `max_fault_bin` is the highest fault frequency, in bins.
    """
    power = transform.real**2 + transform.imag**2
    power += ENVELOPES.min_relative_power * power.max() + EPSILON
    broadband = _compute_local_mean(power, ENVELOPES.whitening_width * max_fault_bin)
    floor_width = max(ENVELOPES.tone_floor_width * max_fault_bin, ENVELOPES.min_tone_floor_bins)
    noise = np.exp(_compute_local_mean(np.log(power), floor_width))
    return transform / np.sqrt(np.stack([broadband, np.maximum(power, ENVELOPES.tone_limit * noise)]))


def compute_squared_envelope(transforms: np.ndarray, first_bin: int, stop_bin: int, size: int) -> np.ndarray:
    """Return the squared envelope (..., size) of the bins `first_bin:stop_bin` of `transforms`."""
    factor = fft.next_fast_len(math.ceil((stop_bin - first_bin) / size + ENVELOPES.oversampling_margin))
    envelope = compute_band_envelope(transforms, first_bin, stop_bin, factor * size)
    return decimate_envelope(envelope**2, factor, "triangular")


def _compute_local_mean(values: np.ndarray, width: float) -> np.ndarray:
    bin_count = int(np.clip(width, 1, len(values)))
    # The nodes lie on whole bins, as when the stored classifiers were trained.
    return estimate_noise_floor(values, bin_count, quantile=None, centre_shift=1 if bin_count % 2 else 0.5)
