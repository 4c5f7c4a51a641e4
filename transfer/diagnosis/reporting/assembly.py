"""The `Diagnosis` of a recording, assembled from its analysis and decision."""

from collections.abc import Sequence

import numpy as np

from ....signals.bearings import is_estimated
from ....signals.processing.blocks import BLOCK_SIZE
from ....signals.processing.condition_indicators import compute_condition_indicators
from ....signals.recording import Recording
from ..analysis.geometry import count_elements
from ..analysis.peaks import compute_autocorrelation_contrast
from ..analysis.segment_analysis import SegmentAnalysis
from ..analysis.spectra import HARMONICS, sample_orders
from ..classifier.classification import FaultKey
from ..classifier.decision import INCONCLUSIVE, Decision, combine_probabilities
from ..classifier.summary import RecordingAnalysis
from ..defect_length.integration import add_defect_length
from ..result import METADATA_NAMES, Diagnosis, FaultDetection
from .notes import collect_notes
from .plot_data import extract_plot_data

DRIFT_QUANTILES = (0.05, 0.95)  # of the segments' speeds


def assemble_diagnosis(
    recording: Recording,
    bearings: Sequence[str],
    analysis: RecordingAnalysis,
    decision: Decision,
    model_kind: str,
    nominal_rpm: float | None,
) -> Diagnosis:
    """Add the speed, condition indicators, evidence, notes and plot data to `decision`.

    `bearings` is empty if the recording's own is the only one. `nominal_rpm` is the speed around which
    `analysis` searched: the stated one, unless a model's training set corrects that.
    """
    rpm, speed_source, drift = summarize_speed(recording, analysis, decision.keys)
    if speed_source == "stated" and nominal_rpm != recording.rpm:
        rpm, speed_source = nominal_rpm, "training set"
    bearings = list(bearings or filter(None, [recording.bearing]))
    bearing = (decision.keys and decision.keys[0].bearing) or recording.bearing
    detected = () if decision.verdict == INCONCLUSIVE else decision.keys
    probabilities = combine_probabilities(analysis.summaries) if analysis.summaries else {}
    # Each fault's evidence is that of the bearing in which it was found, and otherwise of `bearing`.
    evidence_keys = {key.fault: key for key in probabilities if key.bearing == bearing}
    evidence_keys |= {key.fault: key for key in reversed(decision.keys) if key in probabilities}
    faults = tuple(key.fault for key in decision.keys if key.bearing == bearing)
    plotted = (
        analysis.best_segments[evidence_keys[faults[0] if faults else "outer"]] if evidence_keys else None
    )
    if plotted:
        plot_data = extract_plot_data(recording, plotted.span, plotted.analysis, faults)
    else:
        plot_data = extract_plot_data(recording, slice(0, min(len(recording.samples), BLOCK_SIZE)))
    diagnosis = Diagnosis(
        file=recording.name,
        verdict=decision.verdict,
        confidence=decision.confidence and round(decision.confidence, 3),
        faults=[key.fault for key in detected],
        fault_bearings=[key.bearing or None for key in detected],
        reason=decision.reason,
        model=model_kind,
        model_class=decision.model_class,
        bearing=bearing,
        bearings=bearings,
        estimated_bearings=[each for each in bearings if is_estimated(each)],
        stated_rpm=recording.rpm and float(recording.rpm),
        rpm=rpm and float(rpm),
        speed_from=speed_source,
        drift=drift,
        fs=float(recording.fs),
        seconds=float(recording.seconds),
        levels=compute_condition_indicators(recording),
        evidence={
            fault: _describe_fault(analysis.best_segments[key].analysis, key, probabilities[key])
            for fault, key in evidence_keys.items()
        },
        notes=collect_notes(recording, analysis, decision, rpm, speed_source),
        date=recording.date,
        origins={name: recording.origins[name] for name in METADATA_NAMES if name in recording.origins},
        plot_data=plot_data,
        point=" ".join(filter(None, (recording.machine, recording.point))) or None,
    )
    return add_defect_length(diagnosis, recording.samples[plotted.span]) if plotted else diagnosis


def summarize_speed(
    recording: Recording, analysis: RecordingAnalysis, keys: tuple[FaultKey, ...]
) -> tuple[float | None, str, float | None]:
    """Return the speed in rpm over all segments, its source and its drift, given the faults `keys`."""
    summaries = analysis.summaries
    speeds_hz = [summary.shaft_hz for summary in summaries if summary.shaft_hz]
    source = "shaft lines"
    if summaries and all(summary.is_speed_measured for summary in summaries):
        source = "tachometer"
    elif keys and (
        detections := [each.scores[keys[0]] for each in summaries if each.scores[keys[0]].is_detected]
    ):
        source = "shaft and fault lines" if speeds_hz else "fault lines"
        speeds_hz = [score.shaft_hz for score in detections]
    if not speeds_hz:
        return recording.rpm, "stated", None
    low_hz, high_hz = np.quantile(speeds_hz, DRIFT_QUANTILES)
    drift = float(high_hz / low_hz - 1 + np.median([summary.drift for summary in summaries]))
    shaft_hz = np.mean(speeds_hz) if source == "tachometer" else np.median(speeds_hz)
    return round(60 * float(shaft_hz), 1), source, round(drift, 4)


def _describe_fault(analysis: SegmentAnalysis, key: FaultKey, probability: float) -> FaultDetection:
    fault = key.fault
    spectra = analysis.spectra
    fit = analysis.fits[fault]
    prewhitening, band = fit.select_spectrum()
    peak_ratio = spectra.peak_to_floor_ratio[prewhitening, band]
    sideband_spacing = fit.speed * (fit.kinematic_orders.cage if fault == "ball" else 1)
    sidebands = fit.order * HARMONICS[:3, None] + (-sideband_spacing, sideband_spacing)
    order = fit.order / analysis.infer_speed(fit)
    contrast = float(compute_autocorrelation_contrast(spectra, fit.order).mean(axis=-1).max())
    return FaultDetection(
        probability=round(probability, 4),
        hz=round(fit.order * spectra.shaft_hz, 3),
        order=round(order, 4),
        slip=round(order / getattr(fit.kinematic_orders, fault) - 1, 4),
        band_hz=(round(spectra.bands[band][0]), round(spectra.bands[band][1])),
        harmonics=[round(ratio, 1) for ratio in sample_orders(peak_ratio, fit.order * HARMONICS).tolist()],
        sidebands=round(float(sample_orders(peak_ratio, sidebands).mean()), 1),
        depth=round(float(sample_orders(spectra.modulation_depth[prewhitening, band], fit.order)), 3),
        rhythm=round(max(contrast, 0.0), 3),
        bearing=key.bearing,
        element_count=count_elements(fit.kinematic_orders),
    )
