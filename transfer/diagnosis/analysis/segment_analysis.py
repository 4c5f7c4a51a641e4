"""The speed estimate and the fault fits of one segment, for one bearing."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ....signals.labels import CAGE
from .envelopes import WHITENED, WIDE_BAND
from .fault_fit import FaultFit, fit_faults
from .geometry import OrderHypotheses
from .peaks import compute_harmonic_proximity
from .spectra import ORDER_STEP, SPECTRA, SegmentSpectra
from .speed import SpeedEstimate


@dataclass(frozen=True)
class RemovalParameters:
    """The peaks that belong to one fault."""

    shaft_sideband_count: int = 5  # on each side
    cage_sideband_count: int = 3
    min_proximity: float = 0.08  # about the main lobe of a peak
    lag_half_width: float = 0.08  # periods


REMOVAL = RemovalParameters()


@dataclass(frozen=True, eq=False)
class SegmentAnalysis:
    """Everything from which features are extracted. Speeds are multiples of `spectra.shaft_hz`."""

    spectra: SegmentSpectra
    speed_estimate: SpeedEstimate
    fits: dict[str, FaultFit]

    @property
    def speed(self) -> float | None:
        """The speed from the tachometer or the shaft harmonics, or None without either."""
        if self.spectra.is_speed_measured:
            return 1.0
        return self.speed_estimate.speed if self.speed_estimate.is_detected else None

    def infer_speed(self, fit: FaultFit) -> float:
        """Return the speed if the fault of `fit` is present. Without shaft harmonics, slip is taken as zero."""
        if self.spectra.is_speed_measured:
            return 1.0
        return fit.speed if self.speed else fit.speed * (1 + fit.slip)


def analyze_segment(
    spectra: SegmentSpectra,
    hypotheses: OrderHypotheses | None = None,
    speed_estimate: SpeedEstimate | None = None,
) -> SegmentAnalysis:
    """Fit each fault of one bearing: by default at `spectra.orders`, with the speed estimated from `spectra`."""
    speed_estimate = speed_estimate or SpeedEstimate(spectra)
    return SegmentAnalysis(spectra, speed_estimate, fit_faults(spectra, speed_estimate, hypotheses))


def remove_fault(analysis: SegmentAnalysis, fault: str) -> tuple[SegmentSpectra, SpeedEstimate]:
    """Return the spectra without the harmonics and sidebands of `fault`, and the speed given that fault.

    A second fault is then neither outweighed by the first, nor imitated by its sidebands.
    """
    spectra = analysis.spectra
    fit = analysis.fits[fault]
    cage_order = fit.kinematic_orders.cage * fit.speed * (1 + fit.slip)
    shaft_offsets = fit.speed * np.arange(-REMOVAL.shaft_sideband_count, REMOVAL.shaft_sideband_count + 1)
    cage_offsets = cage_order * np.arange(-REMOVAL.cage_sideband_count, REMOVAL.cage_sideband_count + 1)
    offsets = {
        "inner": shaft_offsets,
        "outer": np.r_[shaft_offsets, cage_offsets],
        "ball": np.r_[cage_offsets, cage_offsets + fit.order / 2],
        CAGE: np.zeros(1),
    }[fault]
    orders = ORDER_STEP * np.arange(spectra.modulation_depth.shape[-1])
    proximity = compute_harmonic_proximity(spectra, np.abs(orders + offsets[:, None]), fit.order).max(axis=0)
    periods = SPECTRA.lag_step * np.arange(spectra.impact_autocorrelation.shape[-1]) * fit.order
    is_at_period = np.abs(periods - np.round(periods)) < REMOVAL.lag_half_width
    autocorrelation = spectra.impact_autocorrelation
    depth = spectra.modulation_depth
    remainder = np.where(proximity > REMOVAL.min_proximity, np.minimum(depth, spectra.noise_floor), depth)
    removed_power = np.sum((depth**2 - remainder**2)[WHITENED, WIDE_BAND]) * ORDER_STEP / spectra.resolution
    residual = replace(
        spectra,
        modulation_depth=remainder,
        removed_depth=math.sqrt(spectra.removed_depth**2 + removed_power),
        impact_autocorrelation=np.where(
            is_at_period, np.median(autocorrelation, axis=-1, keepdims=True), autocorrelation
        ),
    )
    return residual, analysis.speed_estimate.constrain_speed(analysis.infer_speed(fit))
