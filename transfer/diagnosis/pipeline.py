"""The diagnosis of one recording, as stages that each run once.

| Stage            | Module                              |
|------------------|-------------------------------------|
| validate         | analysis.validation                 |
| segment          | analysis.segmentation               |
| compute spectra  | analysis.spectra                    |
| estimate speed   | analysis.speed, analysis.fault_fit  |
| extract features | classifier.features                 |
| classify         | classifier.classification, network  |
| decide           | classifier.decision                 |
| report           | reporting                           |

`segment_diagnosis` runs the four middle stages per segment.
Segmentation uses the nominal speed, which the spectra refine.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...runtime import UserError
from ...signals.bearings import parse_orders
from ...signals.processing.blocks import BLOCK_SIZE
from ...signals.recording import Recording
from .analysis.envelopes import choose_bands
from .analysis.geometry import list_order_hypotheses
from .analysis.segmentation import Segmenter
from .analysis.validation import check_sensor, validate_recording
from .classifier.decision import INCONCLUSIVE, Decision, TrainedModel, decide_from_model, decide_from_scores
from .classifier.network import FaultClassifier, load_built_in_classifier
from .classifier.summary import RecordingAnalysis
from .reporting.assembly import assemble_diagnosis
from .result import Diagnosis
from .segment_diagnosis import SegmentDiagnoser


def run_pipeline(
    recording: Recording,
    model: FaultClassifier | TrainedModel,
    bearings: Sequence[str] = (),
    baseline: Recording | None = None,
    advance: Callable[[float], None] = lambda fraction: None,
) -> Diagnosis:
    """Run all stages with a loaded `model`. The other parameters and the errors are those of `diagnose_recording`."""
    validate_recording(recording)
    bearings = list(dict.fromkeys([bearings] if isinstance(bearings, str) else bearings))
    if bearings:
        recording = replace(recording, bearing=bearings[0])
    has_kinematics = recording.bearing and (recording.rpm is not None or recording.tachometer is not None)
    analysed = recording
    if isinstance(model, FaultClassifier):
        model_kind = "built-in" if model is load_built_in_classifier() else "pretrained"
        analysis = analyze_recording(recording, model, bearings, baseline, advance)
    else:
        model_kind = "adapted"
        analysed = replace(recording, rpm=model.select_nominal_rpm(recording))
        if baseline and baseline.rpm == recording.rpm:  # their order axes must stay aligned
            baseline = replace(baseline, rpm=analysed.rpm)
        if baseline or has_kinematics:
            analysis = analyze_recording(analysed, load_built_in_classifier(), bearings, baseline, advance)
        else:  # an adapted model may need neither bearing nor speed
            reason = check_sensor(recording.samples[:BLOCK_SIZE], recording.unit)
            analysis = RecordingAnalysis(rejection_reasons=[reason] if reason else [])
    decision = _decide_verdict(recording, analysis, model)
    return assemble_diagnosis(recording, bearings, analysis, decision, model_kind, analysed.rpm)


def analyze_recording(
    recording: Recording,
    classifier: FaultClassifier,
    bearings: Sequence[str] = (),
    baseline: Recording | None = None,
    advance: Callable[[float], None] = lambda fraction: None,
) -> RecordingAnalysis:
    """Run the stages from segmentation to classification. The parameters are those of `diagnose_recording`."""
    orders = max(
        [recording.orders, *map(parse_orders, bearings)], key=lambda each: max(each.inner, each.ball)
    )
    segmenter = Segmenter(recording, orders)
    if reason := segmenter.check_coverage():
        return RecordingAnalysis(rejection_reasons=[reason])
    hypotheses = {bearing: list_order_hypotheses(bearing) for bearing in bearings or [str(recording.bearing)]}
    diagnoser = SegmentDiagnoser(segmenter, hypotheses, classifier)
    result = RecordingAnalysis()
    if baseline:
        diagnoser = _add_baseline(diagnoser, baseline)
        assert diagnoser.baseline
        result.faulty_baseline = tuple(diagnoser.baseline.classification.list_detections())
    for span in segmenter.spans:
        segment = segmenter.read_segment(span)
        if isinstance(segment, str):
            result.rejection_reasons.append(segment)
        else:
            result.add_segment(*diagnoser.diagnose_segment(span, segment))
        advance(1 / len(segmenter.spans))
    return result


def _add_baseline(diagnoser: SegmentDiagnoser, baseline: Recording) -> SegmentDiagnoser:
    """Analyse the baseline's middle segment in bands that both recordings contain."""
    validate_recording(baseline)
    target = diagnoser.segmenter
    segmenter = Segmenter(replace(baseline, rpm=baseline.rpm or 60 * target.shaft_hz), target.orders)
    segment = segmenter.check_coverage() or segmenter.read_segment(segmenter.spans[len(segmenter.spans) // 2])
    if isinstance(segment, str):
        raise UserError(f"{baseline.name} cannot serve as a baseline: {segment}")
    max_fault_hz = max(target.orders.inner, target.orders.ball) * target.shaft_hz
    diagnoser = replace(diagnoser, bands=choose_bands(min(target.recording.fs, baseline.fs), max_fault_hz))
    return replace(diagnoser, baseline=replace(diagnoser, segmenter=segmenter).select_speed(segment)[0])


def _decide_verdict(
    recording: Recording, analysis: RecordingAnalysis, model: FaultClassifier | TrainedModel
) -> Decision:
    if analysis.rejection_reason:
        return Decision(INCONCLUSIVE, analysis.rejection_reason)
    if isinstance(model, FaultClassifier):
        return decide_from_scores(analysis.summaries)
    return decide_from_model(model, recording, analysis.summaries)
