"""Sampling rate conversion."""

from fractions import Fraction

import numpy as np
import scipy  # loads scipy.signal, which is slow to import, only when it is used

MAX_RATIO_DENOMINATOR = 20_000
# The anti-alias filter. SciPy's default attenuates only 6 dB at the lower Nyquist frequency.
STOPBAND_ATTENUATION_DB = 80
TRANSITION_WIDTH = 0.12  # of the lower Nyquist frequency, where the transition ends


def resample(samples: np.ndarray, fs: float, new_fs: float) -> np.ndarray:
    """Convert the sampling rate by polyphase filtering, with aliases attenuated by 80 dB.

    Args:
        samples: Signals of shape (..., n).
        fs: Their sampling rate in Hz.
        new_fs: The new rate in Hz. The ratio is exact between common rates, and else within about 1e-6.

    Returns:
        float32 signals of shape (..., ceil(n * new_fs / fs)).
    """
    samples = np.asarray(samples, dtype=np.float32)
    ratio = Fraction(min(fs, new_fs) / max(fs, new_fs)).limit_denominator(MAX_RATIO_DENOMINATOR)
    if ratio == 1:
        return samples
    up, down = (ratio if new_fs < fs else 1 / ratio).as_integer_ratio()
    nyquist = 1 / max(up, down)
    tap_count, beta = scipy.signal.kaiserord(STOPBAND_ATTENUATION_DB, TRANSITION_WIDTH * nyquist)
    cutoff = (1 - TRANSITION_WIDTH / 2) * nyquist
    taps = scipy.signal.firwin(tap_count | 1, cutoff, window=("kaiser", beta)).astype(np.float32)
    offset = samples.mean(axis=-1, keepdims=True)
    return scipy.signal.resample_poly(samples - offset, up, down, axis=-1, window=taps) + offset
