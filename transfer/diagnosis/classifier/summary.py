"""What is retained of each classified segment, so that memory does not grow with the recording's spectra."""

from dataclasses import dataclass, field

from ..analysis.segment_analysis import SegmentAnalysis
from .classification import Classification, FaultKey, FaultScore

FIT_SCORE_WEIGHT = 0.01  # breaks ties between segments with saturated probabilities


@dataclass(frozen=True, eq=False)
class SegmentSummary:
    """The result of one segment."""

    span: slice
    scores: dict[FaultKey, FaultScore]
    shaft_hz: float | None = None  # from the tachometer or the shaft harmonics
    alternative_shaft_hz: float | None = None  # far from the nominal speed, and supported much better
    is_speed_measured: bool = False
    drift: float = 0
    has_synchronous_impacts: bool = False
    baseline_faults: tuple[FaultKey, ...] = ()  # whose peaks a healthy baseline explains
    has_baseline: bool = False

    # Reasons against `healthy`.
    undetectability: str | None = None
    growth: str | None = None
    unexplained_impacts: str | None = None


@dataclass(frozen=True, eq=False)
class BestSegment:
    """The segment that shows one fault most clearly, with its full analysis."""

    span: slice
    analysis: SegmentAnalysis
    score: float


@dataclass
class RecordingAnalysis:
    """The summaries of all segments of a recording."""

    summaries: list[SegmentSummary] = field(default_factory=list)
    rejection_reasons: list[str] = field(default_factory=list)  # one per rejected segment
    best_segments: dict[FaultKey, BestSegment] = field(default_factory=dict)
    faulty_baseline: tuple[FaultKey, ...] = ()  # the faults detected in the baseline itself

    @property
    def rejection_reason(self) -> str | None:
        """The first reason, if most segments were rejected."""
        return self.rejection_reasons[0] if len(self.rejection_reasons) > len(self.summaries) else None

    def add_segment(self, summary: SegmentSummary, classification: Classification) -> None:
        """Append `summary`, and keep the analyses of `classification` that are the clearest so far."""
        self.summaries.append(summary)
        for key, fault_score in classification.scores.items():
            score = fault_score.probability + FIT_SCORE_WEIGHT * fault_score.fit_score
            if key not in self.best_segments or score > self.best_segments[key].score:
                self.best_segments[key] = BestSegment(summary.span, classification.analyses[key], score)
