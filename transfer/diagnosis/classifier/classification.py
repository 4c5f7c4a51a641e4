"""The classification of one segment, which assigns each peak to one fault of one bearing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....signals.labels import CAGE, DEFECT_PARTS
from ..analysis.fault_fit import FaultFit
from ..analysis.geometry import OrderHypotheses
from ..analysis.impacts import find_locked_order
from ..analysis.segment_analysis import SegmentAnalysis, analyze_segment, remove_fault
from ..analysis.spectra import SegmentSpectra
from ..analysis.speed import SpeedEstimate
from .features import extract_features
from .network import FaultClassifier

DETECTION_THRESHOLD = 0.85
INCONCLUSIVE_THRESHOLD = 0.5
MAX_OUTER_EXCESS = (
    0.022  # over the kinematic BPFO, at a confirmed speed; contact angle and geometry explain less
)
COINCIDENCE_TOLERANCE = 0.004  # of log frequency
FAULT_FREQUENCY_NAMES = {
    "inner": "BPFI (inner race)",
    "outer": "BPFO (outer race)",
    "ball": "2×BSF (ball)",
    CAGE: "FTF (cage)",
}

Bearings = Mapping[str, OrderHypotheses]  # by specification


class FaultKey(NamedTuple):
    """One fault of one bearing."""

    bearing: str
    fault: str


@dataclass(frozen=True, eq=False)
class FaultScore:
    """The classifier's result for one fault in one segment."""

    probability: float
    fit_score: float
    hz: float
    shaft_hz: float  # if this fault is present
    coincident_keys: tuple[FaultKey, ...] = ()  # other detections that fit the same peaks with a lower score
    rejection_reason: str | None = None  # why the peaks may have another cause

    @property
    def is_detected(self) -> bool:
        """Whether the probability reaches the threshold, and the fault is not rejected."""
        return self.probability >= DETECTION_THRESHOLD and not self.rejection_reason


@dataclass(frozen=True, eq=False)
class Classification:
    """The score of every fault, and its analysis, which is without any stronger fault's peaks."""

    scores: dict[FaultKey, FaultScore]
    analyses: dict[FaultKey, SegmentAnalysis]

    def reject_faults(self, keys: list[FaultKey], rejection_reason: str) -> None:
        """Prevent the detection of the faults `keys`, for `rejection_reason`."""
        self.scores.update(
            {key: replace(self.scores[key], rejection_reason=rejection_reason) for key in keys}
        )

    def list_detections(self) -> list[FaultKey]:
        """Return the detected faults."""
        return [key for key, score in self.scores.items() if score.is_detected]


def classify_faults(
    spectra: SegmentSpectra, speed_estimate: SpeedEstimate, bearings: Bearings, classifier: FaultClassifier
) -> Classification:
    """Detect the strongest fault, remove its peaks, and repeat on the remainder until none is detected."""
    result = Classification({}, {})
    speed_estimate = speed_estimate.discard_spurious_peaks()
    remaining = [FaultKey(bearing, fault) for bearing in bearings for fault in DEFECT_PARTS]
    while remaining:
        for bearing, hypotheses in bearings.items():
            analysis = analyze_segment(spectra, hypotheses, speed_estimate)
            probabilities = classifier.predict_fault_probabilities(extract_features(analysis))
            for fit, probability in zip(analysis.fits.values(), probabilities.tolist(), strict=True):
                if (key := FaultKey(bearing, fit.fault)) in remaining:
                    result.analyses[key] = analysis
                    result.scores[key] = _score_fault(analysis, fit, probability, hypotheses)
        candidates = {key: result.scores[key] for key in remaining}
        if not (group := _find_strongest_group(candidates)):
            break
        strongest, *coincident_keys = group
        result.scores[strongest] = replace(candidates[strongest], coincident_keys=tuple(coincident_keys))
        remaining.remove(strongest)
        spectra, speed_estimate = remove_fault(result.analyses[strongest], strongest.fault)
    return result


def _score_fault(
    analysis: SegmentAnalysis, fit: FaultFit, probability: float, hypotheses: OrderHypotheses
) -> FaultScore:
    rejection_reason = None
    if probability >= INCONCLUSIVE_THRESHOLD and (
        ratio := find_locked_order(analysis, fit.fault, hypotheses.is_estimated)
    ):
        rejection_reason = (
            f"impacts locked to the shaft: they repeat at exactly {ratio} × shaft, as from gears or vanes, "
            f"but close to {FAULT_FREQUENCY_NAMES[fit.fault]}"
        )
    elif (
        fit.fault == "outer"
        and probability >= INCONCLUSIVE_THRESHOLD
        and analysis.speed
        and fit.slip > MAX_OUTER_EXCESS
    ):
        rejection_reason = (
            f"impacts that match no fault: they repeat {fit.slip:.1%} above {FAULT_FREQUENCY_NAMES[fit.fault]}, "
            "which slip can only lower; check the bearing type"
        )
    shaft_hz = analysis.spectra.shaft_hz
    return FaultScore(
        probability,
        fit.score,
        fit.order * shaft_hz,
        analysis.infer_speed(fit) * shaft_hz,
        rejection_reason=rejection_reason,
    )


def _find_strongest_group(scores: dict[FaultKey, FaultScore]) -> list[FaultKey]:
    """Return the probable faults at the frequency of the best-fitting one, most probable first."""
    probable = {key: score for key, score in scores.items() if score.probability >= DETECTION_THRESHOLD}
    if not probable:
        return []
    strongest_hz = max(probable.values(), key=lambda score: score.fit_score).hz

    def compute_log_odds(key: FaultKey) -> float:
        score = scores[key]
        return score.fit_score - np.log(max(1 / score.probability - 1, np.finfo(float).eps))

    group = [
        key for key, score in probable.items() if abs(np.log(score.hz / strongest_hz)) < COINCIDENCE_TOLERANCE
    ]
    return sorted(group, key=compute_log_odds, reverse=True)
