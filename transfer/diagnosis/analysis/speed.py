"""The shaft speed, refined from the shaft harmonics. A speed is a multiple of `SegmentSpectra.shaft_hz`."""

import math
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ....signals.processing.harmonics import find_peaks
from .peaks import PEAKS, compute_log_peak_ratio, compute_mains_proximity, compute_order_proximity
from .spectra import ORDER_STEP, SegmentSpectra


@dataclass(frozen=True)
class SpeedParameters:
    """The speed search. Ranges and steps are in log frequency."""

    grid_step: float = 3e-4
    stated_range: float = 0.115
    measured_range: float = 0.0015  # with a tachometer
    typical_error: float = 0.03  # of a stated speed
    deviation_penalty: float = 14  # score lost per unit of log speed
    harmonic_weights: tuple[float, ...] = (1.3, 0.9, 0.7, 0.5, 0.35, 0.25)
    envelope_peak_divisor: float = 1.3  # the maximum over bands raises the noise
    mains_harmonic_count: int = 12
    max_mains_proximity: float = 0.5

    # The summed log peak ratio from which the harmonics determine the speed. Spurious peaks are equally likely
    # at any speed and the true speed is not, so it increases with the deviation from the nominal speed.
    min_evidence: float = 1.5
    evidence_per_deviation: float = 18
    min_harmonic_evidence: float = 0.4  # for one harmonic to count as present

    # The search for a nominal speed that is wrong by more than `stated_range`.
    wide_range: tuple[float, float] = (
        -1.15,
        0.83,
    )  # factors of 0.32 to 2.3; BPFO would pass for a higher speed
    wide_grid_step: float = 8e-4
    min_separation: float = 0.01  # of an alternative from the estimate
    min_support_fraction: float = 0.7  # of the estimate's
    candidate_count: int = 12
    alternative_count: int = 3

    fault_speed_std: float = 0.007  # of the speed that a detected fault implies


SPEED = SpeedParameters()
SHAFT_HARMONICS = np.arange(1, len(SPEED.harmonic_weights) + 1)


class SpeedEstimate:
    """The support that the shaft harmonics give each candidate speed.

    Attributes:
        speeds: The candidates, of shape (speed_count,).
        support: From the signal and from its envelopes, of shape (2, speed_count).
        scores: The total support, minus a penalty for deviating from the nominal speed.
    """

    def __init__(self, spectra: SegmentSpectra) -> None:
        self._spectra = spectra
        envelope_ratio = spectra.peak_to_floor_ratio.max(axis=(0, 1)) / SPEED.envelope_peak_divisor
        mains_orders = (
            np.outer(PEAKS.mains_hz, np.arange(1, SPEED.mains_harmonic_count + 1)).ravel() / spectra.shaft_hz
        )
        self._peaks = []
        for ratio in (spectra.tone_peak_ratio, envelope_ratio):
            orders, heights = find_peaks(ratio, ORDER_STEP)
            log_ratios = compute_log_peak_ratio(heights)
            # A peak at a mains harmonic has half the weight.
            strengths = np.log1p(log_ratios) * (2 - compute_mains_proximity(spectra, orders))
            proximity = compute_order_proximity(spectra, orders[:, None], mains_orders).max(axis=1)
            evidence = log_ratios * (proximity < SPEED.max_mains_proximity)
            self._peaks.append((orders, np.stack([strengths, evidence])))
        self._search_speeds(1, SPEED.measured_range if spectra.is_speed_measured else SPEED.stated_range)

    @property
    def speed(self) -> float:
        """The candidate with the highest score."""
        return float(self.speeds[self.scores.argmax()])

    @property
    def total_support(self) -> float:
        """The support of `speed`."""
        return float(self.support[:, self.scores.argmax()].sum())

    @cached_property
    def is_detected(self) -> bool:
        """Whether shaft harmonics determine the speed."""
        return self._is_confirmed(self.speed)

    @property
    def has_shaft_harmonics(self) -> bool:
        """Whether the best or the second best speed has shaft harmonics; mains hum may outscore the shaft."""
        is_distinct = np.abs(np.log(self.speeds / self.speed)) > 2 * self._spectra.resolution
        second_best = self.speeds[np.where(is_distinct, self.scores, -np.inf).argmax()]
        return self.is_detected or self._is_confirmed(float(second_best))

    def is_detected_without(self, harmonic: int) -> bool:
        """Return whether the shaft harmonics determine the speed without `harmonic` and its multiples."""
        return self._is_confirmed(self.speed, SHAFT_HARMONICS % harmonic != 0)

    def compute_harmonic_support(self, speeds: np.ndarray) -> np.ndarray:
        """Return the weighted strength of each shaft harmonic, of shape (2, len(speeds), harmonic_count)."""
        return self._sample_harmonics(speeds)[:, 0] * SPEED.harmonic_weights

    def list_alternatives(self) -> list[Self]:
        """Return estimates fixed at the speeds outside the search range that the harmonics support as well."""
        log_speeds = np.arange(*SPEED.wide_range, SPEED.wide_grid_step)
        support = self.compute_harmonic_support(np.exp(log_speeds)).sum(axis=(0, 2))
        support[np.abs(log_speeds) < math.log(self.speeds[-1])] = 0
        support[np.abs(log_speeds - math.log(self.speed)) < SPEED.min_separation] = 0
        min_evidence = SPEED.min_evidence + SPEED.evidence_per_deviation * SPEED.stated_range / 2
        alternatives: list[Self] = []
        for _ in range(SPEED.candidate_count):
            best = support.argmax()
            if (
                support[best] <= SPEED.min_support_fraction * self.total_support
                or len(alternatives) == SPEED.alternative_count
            ):
                break
            support[np.abs(log_speeds - log_speeds[best]) < SPEED.min_separation] = 0
            if self._has_harmonics(speed := math.exp(log_speeds[best]), min_evidence):
                alternatives.append(copy(self))
                alternatives[-1]._search_speeds(speed, SPEED.measured_range)
        return alternatives

    def discard_spurious_peaks(self) -> Self:
        """Return a copy with no support if `speed` is neither confirmed nor near the nominal speed.

        Spurious peaks would otherwise count against a fault at the nominal speed.
        """
        if self.is_detected or abs(math.log(self.speed)) < SPEED.typical_error:
            return self
        result = copy(self)
        result._peaks = [(orders, np.zeros_like(values)) for orders, values in self._peaks]
        result._search_speeds(1, SPEED.stated_range)
        return result

    def constrain_speed(self, speed: float) -> Self:
        """Return a copy whose scores favour `speed`, which a detected fault implies."""
        result = copy(self)
        result.scores = self.scores - 0.5 * (np.log(self.speeds / speed) / SPEED.fault_speed_std) ** 2
        return result

    def _search_speeds(self, centre: float, search_range: float) -> None:
        half_width = round(search_range / SPEED.grid_step)
        deviations = SPEED.grid_step * np.arange(-half_width, half_width + 1)
        self.speeds = centre * np.exp(deviations)
        self.support = self.compute_harmonic_support(self.speeds).sum(axis=-1)
        self.scores = self.support.sum(axis=0) - SPEED.deviation_penalty * np.abs(deviations)

    def _sample_harmonics(self, speeds: np.ndarray) -> np.ndarray:
        """Return values of shape (2, 2, len(speeds), harmonic_count): per spectrum, strength and evidence."""
        harmonics = np.outer(speeds, SHAFT_HARMONICS)
        result = []
        for orders, values in self._peaks:
            nearest = np.searchsorted((orders[1:] + orders[:-1]) / 2, harmonics)
            proximity = compute_order_proximity(self._spectra, harmonics, orders[nearest])
            result.append(values[:, nearest] * proximity**2)
        return np.array(result)

    def _is_confirmed(self, speed: float, harmonic_mask: np.ndarray | bool = True) -> bool:
        min_evidence = SPEED.min_evidence + SPEED.evidence_per_deviation * abs(math.log(speed))
        return self._has_harmonics(speed, min_evidence, harmonic_mask)

    def _has_harmonics(
        self, speed: float, min_evidence: float, harmonic_mask: np.ndarray | bool = True
    ) -> bool:
        """Mains hum resembles a synchronous shaft, and harmonics 2, 4 and 6 alone belong to twice the speed."""
        evidence = self._sample_harmonics(np.array([speed]))[:, 1, 0].max(axis=0) * harmonic_mask
        present = SHAFT_HARMONICS[evidence > SPEED.min_harmonic_evidence]
        return math.gcd(*present.tolist()) == 1 and bool(evidence.sum() > min_evidence)
