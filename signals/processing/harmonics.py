"""Peaks and harmonic combs in spectra whose bins are evenly spaced from zero."""

import numpy as np

DC_BIN_COUNT = 3  # bins that the mean leaks into
EPSILON = 1e-6


def find_nearest_bins(orders: np.ndarray | float, step: float) -> np.ndarray:
    """Return the bin index of each of `orders`. A negative order folds back, as a lower sideband does."""
    return np.rint(np.abs(orders) / step).astype(int)


def sample_spectra(spectra: np.ndarray, orders: np.ndarray | float, step: float) -> np.ndarray:
    """Return `spectra` (..., bin_count) at the bins nearest to `orders`, with shape (..., *orders.shape).

    `step` is the bin spacing in the unit of `orders`. An order beyond the axis reads the last bin.
    """
    return spectra.take(find_nearest_bins(orders, step), axis=-1, mode="clip")


def score_harmonic_combs(
    spectra: np.ndarray, step: float, fundamentals: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Search a range of fundamentals: compute the weighted sum of each candidate's harmonics.

    Args:
        spectra: Peak strengths of shape (..., bin_count).
        step: The bin spacing, in the unit of `fundamentals`.
        fundamentals: The candidates, of shape (candidate_count,).
        weights: Of harmonics 1 to n, with shape (n,) or (candidate_count, n).

    Returns:
        Scores of shape (..., candidate_count).
    """
    harmonics = np.outer(fundamentals, np.arange(1, weights.shape[-1] + 1))
    strengths = sample_spectra(spectra, harmonics, step)
    return np.einsum("...ch,ch->...c", strengths, np.broadcast_to(weights, harmonics.shape))


def find_peaks(spectrum: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the orders and heights of the local maxima of a non-negative `spectrum` (bin_count,).

    Orders are interpolated between bins `step` apart by a parabola through the log heights. The bins
    next to zero are replaced by one peak of height 1, so the result is never empty.
    """
    logs = np.log(np.r_[0, 1, 0, spectrum[DC_BIN_COUNT:]] + EPSILON)
    indices = np.flatnonzero((logs[1:-1] > logs[:-2]) & (logs[1:-1] >= logs[2:])) + 1
    left, peak, right = (logs[indices + offset] for offset in (-1, 0, 1))
    return step * (indices + 0.5 * (right - left) / (2 * peak - left - right)), np.exp(peak)
