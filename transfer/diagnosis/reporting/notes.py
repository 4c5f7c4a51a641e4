"""Warnings that qualify a verdict."""

from dataclasses import dataclass

import numpy as np

from ....signals.bearings import is_estimated
from ....signals.labels import HEALTHY
from ....signals.recording import Recording
from ..analysis.geometry import count_elements
from ..analysis.validation import compute_clipped_fraction
from ..classifier.decision import Decision, find_baseline_faults, format_frequency_name
from ..classifier.summary import RecordingAnalysis, SegmentSummary


@dataclass(frozen=True)
class NoteThresholds:
    """The values above which a note is added."""

    clipped_fraction: float = 0.001
    speed_error: float = 0.02
    fit_score: float = 2


THRESHOLDS = NoteThresholds()


def collect_notes(
    recording: Recording,
    analysis: RecordingAnalysis,
    decision: Decision,
    rpm: float | None,
    speed_source: str,
) -> list[str]:
    """Return the notes on a recording whose speed was estimated as `rpm` from `speed_source`."""
    summaries = analysis.summaries
    if not summaries or analysis.rejection_reason:
        return []
    notes = _list_speed_notes(recording, analysis.summaries, rpm, speed_source)
    if reasons := analysis.rejection_reasons:
        notes.append(f"{len(reasons)} of {len(reasons) + len(summaries)} segments rejected: {reasons[0]}")
    if (
        fraction := compute_clipped_fraction(recording.samples[summaries[0].span])
    ) > THRESHOLDS.clipped_fraction:
        notes.append(f"{fraction:.1%} of the samples are clipped, so the levels are underestimated")
    if not decision.keys and 2 * sum(summary.has_synchronous_impacts for summary in summaries) > len(
        summaries
    ):
        notes.append("shaft-synchronous impacts indicate a coupling, vanes or looseness, not the bearing")
    notes += [
        f"peaks near {format_frequency_name(key, summaries)} are in the baseline too, and have not doubled"
        for key in find_baseline_faults(summaries)
    ]
    notes += [
        f"the baseline itself has impacts at {format_frequency_name(key, summaries)}, so its peaks are not suppressed"
        for key in analysis.faulty_baseline
    ]
    if decision.keys and (growth := next(filter(None, (each.growth for each in summaries)), None)):
        notes.append(growth)
    fit_scores = {
        key: np.median([each.scores[key].fit_score for each in summaries]) for key in summaries[0].scores
    }
    strongest = max(fit_scores, key=fit_scores.__getitem__)
    if decision.verdict == HEALTHY and fit_scores[strongest] > THRESHOLDS.fit_score:
        frequency_name = format_frequency_name(strongest, summaries)
        notes.append(f"peaks near {frequency_name} are below the detection threshold: monitor their trend")
    for key in decision.keys:
        if is_estimated(key.bearing):
            fit = analysis.best_segments[key].analysis.fits[key.fault]
            notes.append(
                f"the geometry of {key.bearing} is estimated, and the peaks fit "
                f"{count_elements(fit.kinematic_orders)} rolling elements per row: confirm it with the manufacturer"
            )
    return notes


def _list_speed_notes(
    recording: Recording, summaries: list[SegmentSummary], rpm: float | None, speed_source: str
) -> list[str]:
    notes = []
    alternatives_hz = [each.alternative_shaft_hz for each in summaries if each.alternative_shaft_hz]
    if 2 * len(alternatives_hz) > len(summaries):
        notes.append(
            f"the strongest harmonics are those of {60 * np.median(alternatives_hz):,.0f} rpm: check the speed"
        )
    elif speed_source == "stated":
        notes.append("no shaft harmonics confirm the stated speed")
    if rpm and recording.rpm and abs(error := rpm / recording.rpm - 1) > THRESHOLDS.speed_error:
        notes.append(f"the shaft runs {abs(error):.1%} {'faster' if error > 0 else 'slower'} than stated")
    if recording.tachometer is not None and speed_source != "tachometer":
        notes.append(
            "the tachometer gives no regular pulse per revolution of this shaft; the speed is from the signal"
        )
    return notes
