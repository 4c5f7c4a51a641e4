"""The shaft speed of a whole recording: the estimator that diagnosis, training and monitoring share."""

from dataclasses import replace
from statistics import median
from typing import NamedTuple

from ...signals.recording import Recording
from .analysis.validation import validate_recording
from .classifier.decision import INCONCLUSIVE, decide_from_scores
from .classifier.network import load_built_in_classifier
from .pipeline import analyze_recording
from .reporting.assembly import summarize_speed

GENERIC_BEARING = "6205"  # without a bearing, its orders only size the demodulation bands


class SpeedMeasurement(NamedTuple):
    """The part of a diagnosis that concerns the speed.

    Attributes:
        rpm: The mean shaft speed, or the stated one if the signal determines none.
        is_determined: The signal or a tachometer determines `rpm`.
        faults: The detected faults, strongest first.
        suspected_rpm: The speed that a fault below the detection threshold implies, if there is one.
    """

    rpm: float
    is_determined: bool
    faults: tuple[str, ...] = ()
    suspected_rpm: float | None = None


def measure_shaft_speed(recording: Recording) -> SpeedMeasurement:
    """Return the speed as `diagnose` reports it, with the faults that it depends on.

    It comes from the tachometer, or else from the shaft harmonics and the peaks of a detected fault,
    within 11% of `recording.rpm` unless a detected fault shows that to be wrong.

    Raises:
        UserError: The recording is invalid, or has neither `rpm` nor a regular tachometer.
    """
    validate_recording(recording)
    analysed = replace(recording, bearing=recording.bearing or GENERIC_BEARING)
    analysis = analyze_recording(analysed, load_built_in_classifier())
    decision = None
    if recording.bearing and analysis.summaries and not analysis.rejection_reason:
        decision = decide_from_scores(analysis.summaries)
    keys = decision.keys if decision else ()
    rpm, source, _ = summarize_speed(recording, analysis, keys)
    measurement = SpeedMeasurement(rpm or 60 * recording.shaft_hz, is_determined=source != "stated")
    if decision and keys and decision.verdict == INCONCLUSIVE:
        shaft_hz = median(summary.scores[keys[0]].shaft_hz for summary in analysis.summaries)
        return measurement._replace(suspected_rpm=60 * shaft_hz)
    return measurement._replace(faults=tuple(key.fault for key in keys))
