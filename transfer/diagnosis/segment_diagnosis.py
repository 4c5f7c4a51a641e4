"""The stages that run per segment, with the check of the nominal speed and the comparison with a baseline."""

import math
from dataclasses import dataclass, replace

from ...signals.labels import CAGE, FAULT_TYPES
from ...signals.processing.spectra import Band
from .analysis.baseline import (
    describe_growth,
    is_explained_by_baseline,
    is_unchanged,
    suppress_baseline_peaks,
)
from .analysis.detectability import check_detectability
from .analysis.fault_fit import fit_faults
from .analysis.impacts import describe_unexplained_impacts, has_rolling_noise, has_synchronous_impacts
from .analysis.segmentation import Segment, Segmenter
from .analysis.spectra import SegmentSpectra, compute_segment_spectra
from .analysis.speed import SPEED, SpeedEstimate
from .analysis.validation import LIMITS, check_sample_rate
from .classifier.classification import (
    FAULT_FREQUENCY_NAMES,
    INCONCLUSIVE_THRESHOLD,
    Bearings,
    Classification,
    FaultKey,
    classify_faults,
)
from .classifier.network import FaultClassifier
from .classifier.summary import SegmentSummary

SPEED_CORRECTION_MARGIN = 3  # by which the harmonics and a fault must fit another speed better
OVERRULING_SUPPORT_RATIO = 1.25  # from which that speed replaces one that has shaft harmonics too
DOMINANT_SUPPORT_RATIO = 1.6  # from which another speed contradicts the estimate without any fault


@dataclass(frozen=True, eq=False)
class SpeedHypothesis:
    """A segment, analysed and classified around one nominal speed."""

    spectra: SegmentSpectra
    estimate: SpeedEstimate
    classification: Classification
    rejection_reason: str | None = None  # why the speed may be wrong

    @property
    def score(self) -> float:
        """The support of the shaft harmonics, plus the fit score of the strongest detected fault."""
        scores = self.classification.scores
        fit_scores = [scores[key].fit_score for key in self.classification.list_detections()]
        return self.estimate.total_support * self.estimate.is_detected + max(fit_scores, default=0)

    def list_alternatives(self) -> list[SpeedEstimate]:
        """Return the other speeds with shaft harmonics, except the multiples of a probable cage fault's FTF."""
        cage_speeds = [
            score.hz / self.spectra.shaft_hz
            for key, score in self.classification.scores.items()
            if key.fault == CAGE and score.probability >= INCONCLUSIVE_THRESHOLD
        ]
        return [
            each
            for each in self.estimate.list_alternatives()
            if all(
                abs(math.remainder(each.speed, cage)) > SPEED.min_separation * each.speed
                for cage in cage_speeds
            )
        ]


@dataclass(frozen=True, eq=False)
class SegmentDiagnoser:
    """Diagnoses the segments of one recording.

    Attributes:
        segmenter: Of the recording.
        bearings: Those near the sensor.
        classifier: The fault classifier.
        bands: The demodulation bands in Hz, or None to choose them per segment.
        baseline: A segment of the baseline, in the same `bands`.
    """

    segmenter: Segmenter
    bearings: Bearings
    classifier: FaultClassifier
    bands: list[Band] | None = None
    baseline: SpeedHypothesis | None = None

    def diagnose_segment(self, span: slice, segment: Segment) -> tuple[SegmentSummary, Classification]:
        """Return the summary and the classification of `segment`, which lies at `span`."""
        hypothesis, alternatives = self.select_speed(segment)
        spectra = hypothesis.spectra
        estimate = hypothesis.estimate
        growth = describe_growth(spectra, self.baseline.spectra) if self.baseline else None
        classification, baseline_faults = self._apply_baseline(hypothesis, has_grown=bool(growth))
        analysis = classification.analyses[FaultKey(next(iter(self.bearings)), "outer")]
        speed = 1 if spectra.is_speed_measured else estimate.speed if estimate.is_detected else None
        alternative_hz = None
        min_support = DOMINANT_SUPPORT_RATIO * estimate.total_support
        if (
            alternatives
            and alternatives[0].total_support > min_support
            and not classification.list_detections()
        ):
            alternative_hz = alternatives[0].speed * spectra.shaft_hz
            speed = speed if spectra.is_speed_measured else None
        summary = SegmentSummary(
            span=span,
            scores=classification.scores,
            shaft_hz=speed and speed * spectra.shaft_hz,
            alternative_shaft_hz=alternative_hz,
            is_speed_measured=spectra.is_speed_measured,
            drift=spectra.drift,
            has_synchronous_impacts=has_synchronous_impacts(spectra, speed or 1),
            baseline_faults=baseline_faults,
            has_baseline=self.baseline is not None,
            growth=growth,
        )
        if classification.list_detections():
            return summary, classification
        recording = self.segmenter.recording
        is_running = estimate.has_shaft_harmonics or has_rolling_noise(spectra)
        undetectability = check_sample_rate(
            recording.fs, spectra.shaft_hz, spectra.orders, LIMITS.min_fs_for_healthy
        ) or check_detectability(
            segment.samples, recording.fs, recording.unit, is_running, bool(alternatives)
        )
        impacts = hypothesis.rejection_reason or describe_unexplained_impacts(analysis)
        return replace(summary, undetectability=undetectability, unexplained_impacts=impacts), classification

    def select_speed(self, segment: Segment) -> tuple[SpeedHypothesis, list[SpeedEstimate]]:
        """Return the best hypothesis, and the alternatives to its speed.

        It is that of the nominal speed, unless a fault is detected at a speed that fits clearly better.
        """
        nominal = self._analyze_at_speed(segment)
        alternatives = nominal.list_alternatives()
        min_score = nominal.score + SPEED_CORRECTION_MARGIN
        scores = {each.speed: self._score_alternative(nominal.spectra, each) for each in alternatives}
        best_speed = max(scores, key=scores.__getitem__, default=1)
        is_contradicted = scores.get(best_speed, 0) > min_score
        speeds = [best_speed] if is_contradicted else []
        # A tachometer may be on another shaft than the one whose speed is stated.
        stated_speed = (self.segmenter.recording.rpm or math.nan) / 60 / self.segmenter.shaft_hz
        if abs(math.log(stated_speed)) > SPEED.stated_range:
            speeds.append(stated_speed)
        seconds = len(segment.samples) / self.segmenter.recording.fs
        conflicting_speed = (
            best_speed if is_contradicted and nominal.classification.list_detections() else None
        )
        for speed in speeds:
            if self.segmenter.check_speed(seconds, speed * nominal.spectra.shaft_hz):
                continue
            corrected = self._analyze_at_speed(segment, speed)
            if corrected.classification.list_detections() and corrected.score > min_score:
                min_support = OVERRULING_SUPPORT_RATIO * nominal.estimate.total_support
                if not nominal.estimate.is_detected or corrected.estimate.total_support > min_support:
                    return corrected, []
                conflicting_speed = speed
        if conflicting_speed is None:
            return nominal, alternatives
        conflicting_rpm = 60 * conflicting_speed * nominal.spectra.shaft_hz
        rejection_reason = (
            f"the speed is doubtful: the peaks also fit a fault at {conflicting_rpm:,.0f} rpm; check it"
        )
        nominal.classification.reject_faults(nominal.classification.list_detections(), rejection_reason)
        return replace(nominal, rejection_reason=rejection_reason), alternatives

    def _analyze_at_speed(self, segment: Segment, speed: float = 1) -> SpeedHypothesis:
        """`speed` is a multiple of the nominal speed."""
        spectra = compute_segment_spectra(
            segment.samples,
            self.segmenter.recording.fs,
            speed * self.segmenter.shaft_hz,
            self.segmenter.orders,
            None if segment.revolutions is None else speed * segment.revolutions,
            self.bands,
        )
        spectra = replace(spectra, is_speed_measured=segment.is_speed_measured and speed == 1)
        estimate = SpeedEstimate(spectra)
        return SpeedHypothesis(
            spectra, estimate, classify_faults(spectra, estimate, self.bearings, self.classifier)
        )

    def _score_alternative(self, spectra: SegmentSpectra, estimate: SpeedEstimate) -> float:
        """Approximate `SpeedHypothesis.score` from the spectra of the nominal speed."""
        fits = [fit_faults(spectra, estimate, hypotheses) for hypotheses in self.bearings.values()]
        return estimate.total_support + max(each[fault].score for each in fits for fault in FAULT_TYPES)

    def _apply_baseline(
        self, hypothesis: SpeedHypothesis, has_grown: bool
    ) -> tuple[Classification, tuple[FaultKey, ...]]:
        """Return the classification given the baseline, and the faults whose peaks a healthy one explains."""
        raw = hypothesis.classification
        if self.baseline is None:
            return raw, ()
        if baseline_faults := self.baseline.classification.list_detections():
            # Suppressing the peaks of a baseline that is not healthy would hide the fault.
            for key in baseline_faults if is_unchanged(hypothesis.spectra, self.baseline.spectra) else []:
                raw.reject_faults(
                    [key],
                    f"the baseline has the same impacts at {FAULT_FREQUENCY_NAMES[key.fault]}: "
                    "either it is not healthy, or they have another source",
                )
            return raw, ()
        if has_grown and raw.list_detections():
            return raw, ()
        spectra = suppress_baseline_peaks(hypothesis.spectra, self.baseline.spectra)
        result = classify_faults(spectra, hypothesis.estimate, self.bearings, self.classifier)
        explained = []
        for key, score in result.scores.items():
            if is_explained_by_baseline(raw.scores[key].fit_score, score.fit_score):
                explained.append(key)
                result.scores[key] = replace(score, probability=0)
            elif rejection_reason := raw.scores[key].rejection_reason:
                result.reject_faults([key], rejection_reason)
        return result, tuple(explained)
