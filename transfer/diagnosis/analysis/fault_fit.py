"""The joint fit of the shaft speed and each fault frequency.

The stated speed may be 10% off, and slip moves a fault frequency slightly from its kinematic value.
Each frequency is therefore searched over the whole range, with the shaft harmonics as a prior.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....signals.bearings import FaultOrders
from ....signals.labels import DEFECT_PARTS
from ....signals.processing.harmonics import score_harmonic_combs
from .envelopes import TONE_SUPPRESSED, WHITENED
from .geometry import OrderHypotheses
from .peaks import (
    compute_autocorrelation_contrast,
    compute_harmonic_proximity,
    compute_log_peak_ratio,
    compute_mains_proximity,
)
from .spectra import HARMONICS, ORDER_STEP, SegmentSpectra
from .speed import SPEED, SpeedEstimate


@dataclass(frozen=True)
class FitParameters:
    """The terms of a fit's score."""

    slip_range: float = 0.027  # of log frequency: slip, contact angle under load, and makers' differences
    slip_std: float = 0.014
    harmonic_weights: tuple[float, ...] = (1.3, 1, 0.8, 0.6, 0.5)
    interference_discount: float = 0.7  # weight lost by a harmonic that the shaft or the mains explains
    prewhitening_weights: tuple[float, float] = (0.4, 0.8)  # whitened, tone-suppressed
    autocorrelation_weight: float = 5
    min_tone_suppressed_fraction: float = 0.5  # of the whitened comb score, to be the one reported


FIT = FitParameters()


@dataclass(frozen=True, eq=False)
class FaultFit:
    """The best fit of one fault. `order` and `speed` are multiples of `SegmentSpectra.shaft_hz`."""

    fault: str
    order: float
    speed: float
    slip: float  # the fitted frequency over that of pure rolling at `speed`, minus 1
    score: float
    comb_scores: np.ndarray  # (2, band_count)
    kinematic_orders: FaultOrders  # of the geometry that fits best, as multiples of the shaft speed

    @property
    def best_bands(self) -> list[int]:
        """The band with the highest comb score after each prewhitening; the wide band if all are zero."""
        return self.comb_scores.argmax(axis=1).tolist()

    def select_spectrum(self) -> tuple[int, int]:
        """Return the prewhitening and band to report: tone-suppressed, unless that removes most of the comb."""
        whitened, suppressed = self.comb_scores.max(axis=1)
        prewhitening = (
            TONE_SUPPRESSED if suppressed >= FIT.min_tone_suppressed_fraction * whitened else WHITENED
        )
        return prewhitening, self.best_bands[prewhitening]


def fit_faults(
    spectra: SegmentSpectra, speed_estimate: SpeedEstimate, hypotheses: OrderHypotheses | None = None
) -> dict[str, FaultFit]:
    """Return the best fit of each of `DEFECT_PARTS`, in that order, by default near `spectra.orders`."""
    hypotheses = hypotheses or OrderHypotheses((spectra.orders,))
    strengths = compute_log_peak_ratio(spectra.peak_to_floor_ratio)
    return {
        fault: _fit_fault(spectra, strengths, speed_estimate, hypotheses, fault) for fault in DEFECT_PARTS
    }


def _fit_fault(
    spectra: SegmentSpectra,
    strengths: np.ndarray,
    speed_estimate: SpeedEstimate,
    hypotheses: OrderHypotheses,
    fault: str,
) -> FaultFit:
    shaft_orders, order_priors, hypothesis_indices = _compute_order_prior(hypotheses, fault)
    # Each candidate frequency is paired with the most probable speed and order that could produce it.
    log_prior, speed_indices, order_indices = _convolve_maxima(speed_estimate.scores, order_priors)
    speeds = speed_estimate.speeds[speed_indices]
    orders = speeds * shaft_orders[order_indices]
    interference = np.maximum(
        compute_harmonic_proximity(spectra, np.outer(orders, HARMONICS), speeds[:, None]),
        compute_mains_proximity(spectra, orders)[:, None],
    )
    weights = (1 - FIT.interference_discount * np.sqrt(interference)) * FIT.harmonic_weights
    comb_scores = score_harmonic_combs(strengths, ORDER_STEP, orders, weights.astype(np.float32))
    periodicity = compute_autocorrelation_contrast(spectra, orders).mean(axis=-1).max(axis=0) * weights[:, 0]
    scores = np.array(FIT.prewhitening_weights) @ comb_scores.max(axis=1)
    scores += FIT.autocorrelation_weight * periodicity + log_prior
    best = scores.argmax()
    kinematic_orders = hypotheses.orders[hypothesis_indices[order_indices[best]]]
    return FaultFit(
        fault=fault,
        order=float(orders[best]),
        speed=float(speeds[best]),
        slip=float(shaft_orders[order_indices[best]] / getattr(kinematic_orders, fault) - 1),
        score=float(scores[best] - speed_estimate.scores.max()),
        comb_scores=comb_scores[..., best],
        kinematic_orders=kinematic_orders,
    )


@lru_cache(maxsize=64)
def _compute_order_prior(
    hypotheses: OrderHypotheses, fault: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a logarithmic grid of shaft orders, their log priors, and the most probable hypothesis of each."""
    centres = np.log([getattr(orders, fault) for orders in hypotheses.orders])
    grid = np.arange(centres.min() - FIT.slip_range, centres.max() + FIT.slip_range, SPEED.grid_step)
    slips = grid - centres[:, None]
    log_priors = np.array(hypotheses.log_priors)[:, None] - 0.5 * (slips / FIT.slip_std) ** 2
    log_priors[np.abs(slips) > FIT.slip_range + SPEED.grid_step] = -np.inf
    log_prior = log_priors.max(axis=0)
    # A wider search finds more spurious peaks, so the prior has the same total for any number of hypotheses.
    relative_width = np.exp(log_prior).sum() * SPEED.grid_step / (math.sqrt(math.tau) * FIT.slip_std)
    return np.exp(grid), log_prior - math.log(max(relative_width, 1)), log_priors.argmax(axis=0)


def _convolve_maxima(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the maximum of `first[i] + second[j]` for each value of i + j, with its i and its j."""
    if len(second) > len(first):
        maxima, second_indices, first_indices = _convolve_maxima(second, first)
        return maxima, first_indices, second_indices
    padded = np.pad(first, len(second) - 1, constant_values=-np.inf)
    sums = sliding_window_view(padded, len(second))[:, ::-1] + second
    second_indices = sums.argmax(axis=1)
    rows = np.arange(len(sums))
    return sums[rows, second_indices], np.clip(rows - second_indices, 0, len(first) - 1), second_indices
