"""The onset of the mean envelope before a window's impacts, against shaft angle.

A rolling element enters a defect some angle before it strikes the trailing edge. That angle is proportional
to the defect's length, and depends on neither the speed nor the transfer path.
"""

import numpy as np
from scipy import ndimage

# Stored models depend on every value.
PROFILE_BANDS = ((1 / 12, 1 / 3), (1 / 3, 7 / 8))  # of the Nyquist frequency
PROFILE_FILTER_ORDER = 2
PROFILE_EDGES = np.geomspace(1, 36, 25)  # degrees of shaft rotation before the impact
IMPACT_SEPARATION = 40  # degrees on each side, within which an impact is the highest peak
ONSET_RISE = (
    0.7  # in log power (3 dB); the entry event's level does not transfer, so the profile saturates here
)
PROFILE_FEATURE_COUNT = len(PROFILE_BANDS) * (len(PROFILE_EDGES) - 1)
EPSILON = 1e-12


def extract_impact_profile(windows: np.ndarray, revolutions: float) -> np.ndarray:
    """Return the profile of each band, which steps from 0 to 1 where the entry event starts.

    Args:
        windows: Samples of shape (window_count, n).
        revolutions: The duration of a window.

    Returns:
        Features of shape (window_count, PROFILE_FEATURE_COUNT).
    """
    from scipy import signal

    samples_per_degree = windows.shape[1] / revolutions / 360
    # A zero-phase filter would ring before each impact, and mask the entry event.
    filters = [signal.butter(PROFILE_FILTER_ORDER, band, "bandpass", output="sos") for band in PROFILE_BANDS]
    powers = np.stack([signal.sosfilt(sections, windows) ** 2 for sections in filters], axis=1)
    return np.array([_average_before_impacts(power, samples_per_degree).ravel() for power in powers])


def _average_before_impacts(power: np.ndarray, samples_per_degree: float) -> np.ndarray:
    """Average `power` (band_count, n) in the bins of `PROFILE_EDGES`, over the stronger half of its impacts."""
    edges = np.rint(PROFILE_EDGES * samples_per_degree).astype(int)
    separation = round(IMPACT_SEPARATION * samples_per_degree)
    smoothed = ndimage.uniform_filter1d(power, max(edges[0], 1))
    heights = smoothed[-1, separation:]
    peaks = np.flatnonzero(heights == ndimage.maximum_filter1d(heights, 2 * separation + 1)) + separation
    peaks = peaks[smoothed[-1, peaks] >= np.median(smoothed[-1, peaks])]
    levels = np.log(smoothed[:, peaks[:, None] - np.arange(edges[-1] + 1)] + EPSILON).mean(axis=1)
    profile = np.add.reduceat(levels, edges, axis=1)[:, :-1] / np.maximum(np.diff(edges), 1)
    # From the largest lag inwards, so that the decay of the previous impact is no rise.
    inward = profile[:, ::-1]
    rise = np.maximum.accumulate(inward - np.minimum.accumulate(inward, axis=1), axis=1)
    return np.minimum(rise[:, ::-1] / ONSET_RISE, 1)
