"""The decision rule: from segment probabilities, or a trained model's class probabilities, to one verdict."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....signals.labels import FAULT_TYPES, HEALTHY, split_label
from ....signals.recording import Recording
from .classification import DETECTION_THRESHOLD, FAULT_FREQUENCY_NAMES, INCONCLUSIVE_THRESHOLD, FaultKey
from .summary import SegmentSummary

INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class DecisionParameters:
    """The limits of the confidence, and the averaging over segments."""

    max_confidence: float = 0.99  # the limit for a model trained on simulations
    # Some faults have no impacts at their own frequency, and only a baseline reveals them.
    max_healthy_confidence: float = 0.8
    max_healthy_confidence_with_baseline: float = 0.95
    min_window_length: int = 3  # segments
    persistent_fraction: float = 0.1  # of the segments


DECISION = DecisionParameters()


@dataclass(frozen=True)
class Decision:
    """A verdict and its reason."""

    verdict: str
    reason: str
    confidence: float | None = None
    keys: tuple[
        FaultKey, ...
    ] = ()  # the detected faults, or those suspected if inconclusive; strongest first
    model_class: str | None = None


def combine_probabilities(summaries: Sequence[SegmentSummary]) -> dict[FaultKey, float]:
    """Return each fault's probability for the whole recording.

    It is the highest mean over a window of consecutive segments, or that of the clearest single segment with
    its odds divided by the segment count, since each segment is another chance of a false alarm.
    """
    count = len(summaries)
    window_length = min(count, max(DECISION.min_window_length, int(DECISION.persistent_fraction * count)))
    probabilities = np.array([[score.probability for score in each.scores.values()] for each in summaries])
    persistent = sliding_window_view(probabilities, window_length, axis=0).mean(axis=-1).max(axis=0)
    highest = probabilities.max(axis=0)
    transient = highest / (highest + count * (1 - highest))
    return dict(zip(summaries[0].scores, np.maximum(persistent, transient).tolist(), strict=True))


def find_baseline_faults(summaries: Sequence[SegmentSummary]) -> list[FaultKey]:
    """Return the faults whose peaks the baseline explains in most segments."""
    counts = Counter(key for summary in summaries for key in summary.baseline_faults)
    return [key for key, count in counts.items() if 2 * count > len(summaries)]


def format_frequency_name(key: FaultKey, summaries: Sequence[SegmentSummary]) -> str:
    """Return the name of the fault frequency, with its bearing if `summaries` cover several."""
    has_several = len({each.bearing for each in summaries[0].scores}) > 1
    return FAULT_FREQUENCY_NAMES[key.fault] + (f" of {key.bearing}" if has_several else "")


def decide_from_scores(summaries: Sequence[SegmentSummary]) -> Decision:
    """Decide from the fault classifier's probabilities in `summaries`, which has at least one segment."""
    probabilities = combine_probabilities(summaries)
    rejection_reasons = {key: _find_rejection_reason(key, summaries) for key in probabilities}
    accepted = {key: probability for key, probability in probabilities.items() if not rejection_reasons[key]}
    if max(accepted.values(), default=0) >= DETECTION_THRESHOLD:
        return _decide_faults(accepted, summaries)
    suspected = [
        key
        for key, probability in probabilities.items()
        if probability >= INCONCLUSIVE_THRESHOLD or any(each.scores[key].is_detected for each in summaries)
    ]
    if suspected:
        key = max(suspected, key=probabilities.__getitem__)
        reason = rejection_reasons[key] or (
            f"possible fault at {format_frequency_name(key, summaries)}, below the detection threshold: "
            "repeat with a longer recording"
        )
        return Decision(INCONCLUSIVE, reason, None, (key,), key.fault)
    if inconclusive_reason := (
        _describe_persistent_growth(summaries)
        or _find_persistent_reason([each.unexplained_impacts for each in summaries])
        or _find_persistent_reason([each.undetectability for each in summaries], 0.5)
    ):
        return Decision(INCONCLUSIVE, inconclusive_reason, model_class=HEALTHY)
    limit = (
        DECISION.max_healthy_confidence_with_baseline
        if summaries[0].has_baseline
        else DECISION.max_healthy_confidence
    )
    confidence = limit * (1 - max(probabilities.values()))
    return Decision(HEALTHY, "no fault detected at BPFI, BPFO, 2×BSF or FTF", confidence, (), HEALTHY)


class TrainedModel(Protocol):
    """What the decision needs of a `transfer.Model`, whose features in turn depend on this package."""

    @property
    def classes(self) -> list[str]: ...

    @property
    def fault_types(self) -> list[str | None]: ...

    def probabilities(self, recording: Recording) -> np.ndarray: ...

    def select_nominal_rpm(self, recording: Recording) -> float | None: ...

    def describe_misfit(
        self, recording: Recording, class_index: int, faults: Sequence[str]
    ) -> str | None: ...


def decide_from_model(
    model: TrainedModel, recording: Recording, summaries: Sequence[SegmentSummary]
) -> Decision:
    """Decide from a model of `train`. Classes of one fault type, such as two sizes, pool their probabilities."""
    probabilities = model.probabilities(recording).mean(axis=0)
    groups = np.array(
        [fault_type or name for fault_type, name in zip(model.fault_types, model.classes, strict=True)]
    )
    pooled = (groups[:, None] == groups) @ probabilities
    index = np.lexsort((probabilities, pooled.round(6)))[-1]
    class_name = model.classes[index]
    fault_type = model.fault_types[index]
    confidence = min(float(pooled[index]), DECISION.max_confidence)
    if confidence < INCONCLUSIVE_THRESHOLD:
        return Decision(
            INCONCLUSIVE, f"no class has a probability above {confidence:.0%}", model_class=class_name
        )
    detection = decide_from_scores(summaries).verdict if summaries else HEALTHY
    detected_faults = [] if detection in (HEALTHY, INCONCLUSIVE) else [detection]
    if misfit := model.describe_misfit(recording, index, detected_faults):
        return Decision(INCONCLUSIVE, misfit, model_class=class_name)
    reason = f"the model's class is '{class_name}'"
    if fault_type is None:
        reason += ", which has no fault type: map that label to one when training"
        return Decision(INCONCLUSIVE, reason, model_class=class_name)
    keys = _locate_faults({term.part for term in split_label(fault_type)}, recording, summaries)
    if not keys and (growth := _describe_persistent_growth(summaries)):
        return Decision(INCONCLUSIVE, growth, model_class=class_name)
    if not keys and fault_type != HEALTHY:
        reason += ", but the baseline has the same peaks"
    return Decision(keys[0].fault if keys else HEALTHY, reason, confidence, keys, class_name)


def _locate_faults(
    faults: set[str], recording: Recording, summaries: Sequence[SegmentSummary]
) -> tuple[FaultKey, ...]:
    """Assign each of `faults` to the bearing that fits it best, and omit those that the baseline explains."""
    all_keys = (
        summaries[0].scores
        if summaries
        else [FaultKey(recording.bearing or "", each) for each in FAULT_TYPES]
    )
    best_keys: dict[str, FaultKey] = {}
    for key in _sort_by_fit_score([key for key in all_keys if key.fault in faults], summaries):
        best_keys.setdefault(key.fault, key)
    return tuple(key for key in best_keys.values() if key not in find_baseline_faults(summaries))


def _decide_faults(probabilities: dict[FaultKey, float], summaries: Sequence[SegmentSummary]) -> Decision:
    def list_coincident_keys(key: FaultKey) -> list[FaultKey]:
        return list(dict.fromkeys(other for each in summaries for other in each.scores[key].coincident_keys))

    # Two fault frequencies can almost coincide, and one comb is then not two faults.
    keys: list[FaultKey] = []
    coincident_keys: list[FaultKey] = []
    detected = [key for key, probability in probabilities.items() if probability >= DETECTION_THRESHOLD]
    for key in _sort_by_fit_score(detected, summaries):
        if key not in coincident_keys:
            keys.append(key)
            coincident_keys += [other for other in list_coincident_keys(key) if other not in keys]
    suspected = [
        key
        for key, probability in probabilities.items()
        if probability >= INCONCLUSIVE_THRESHOLD and key not in (*keys, *coincident_keys)
    ]
    clauses = [
        f"impacts repeat at {' and '.join(format_frequency_name(key, summaries) for key in keys)}",
        *(
            f"{format_frequency_name(key, summaries)} fits the same peaks with a lower score"
            for key in coincident_keys
        ),
        *(
            f"possible fault at {format_frequency_name(key, summaries)}, below the detection threshold"
            for key in suspected
        ),
    ]
    primary = keys[0]
    explanation_count = len({key.fault for key in (primary, *list_coincident_keys(primary))})
    confidence = min(probabilities[primary], DECISION.max_confidence) / explanation_count
    return Decision(primary.fault, "; ".join(clauses), confidence, tuple(keys), primary.fault)


def _find_rejection_reason(key: FaultKey, summaries: Sequence[SegmentSummary]) -> str | None:
    """Return a rejection reason that applies to at least half of the segments in which the fault is probable."""
    scores = [each.scores[key] for each in summaries]
    return _find_persistent_reason(
        [score.rejection_reason for score in scores if score.probability >= INCONCLUSIVE_THRESHOLD], 0.5
    )


def _describe_persistent_growth(summaries: Sequence[SegmentSummary]) -> str | None:
    growth = _find_persistent_reason([each.growth for each in summaries])
    return growth and f"vibration has risen: {growth}, with no fault frequency to explain it"


def _find_persistent_reason(
    reasons: list[str | None], min_fraction: float = DECISION.persistent_fraction
) -> str | None:
    """Return the first of `reasons`, one per segment, if at least `min_fraction` of them are not None."""
    present = [reason for reason in reasons if reason]
    return present[0] if present and len(present) >= min_fraction * len(reasons) else None


def _sort_by_fit_score(keys: list[FaultKey], summaries: Sequence[SegmentSummary]) -> list[FaultKey]:
    def get_max_score(key: FaultKey) -> float:
        return max((summary.scores[key].fit_score for summary in summaries), default=0)

    return sorted(keys, key=get_max_score, reverse=True)
