"""The curves that a report draws, reduced so that those of a large set fit in memory."""

import numpy as np

from ....signals.labels import FAULT_TYPES
from ....signals.processing.spectra import power_spectrum
from ....signals.recording import Recording
from ..analysis.envelopes import TONE_SUPPRESSED, WIDE_BAND
from ..analysis.peaks import compute_autocorrelation_contrast
from ..analysis.segment_analysis import SegmentAnalysis
from ..analysis.spectra import ORDER_STEP, SPECTRA
from ..result import EnvelopePlotData, PlotData, Trace

TRACE_POINT_COUNT = 700
DETAIL_REVOLUTIONS = 6
DETAIL_ZOOM = 20  # where the speed is unknown
WELCH_SEGMENT_LENGTH = 2048


def extract_plot_data(
    recording: Recording, span: slice, analysis: SegmentAnalysis | None = None, faults: tuple[str, ...] = ()
) -> PlotData:
    """Return the curves of the segment at `span`. `faults` are detected or suspected, strongest first."""
    samples = np.asarray(recording.samples[span])
    fs = recording.fs
    length = (
        int(DETAIL_REVOLUTIONS * fs / analysis.spectra.shaft_hz)
        if analysis
        else len(samples) // DETAIL_ZOOM + 1
    )
    start = max(min(int(samples.argmax()) - length // 2, len(samples) - length), 0)
    frequencies, density = power_spectrum(samples, fs, WELCH_SEGMENT_LENGTH)
    return PlotData(
        min_max_trace=_reduce_waveform(samples, span.start, fs),
        detail_trace=_reduce_waveform(samples[start : start + length], span.start + start, fs),
        spectrum=(frequencies.astype(np.float32), density),
        envelope=_extract_envelope_data(analysis, faults) if analysis else None,
    )


def _reduce_waveform(samples: np.ndarray, start_index: int, fs: float) -> Trace:
    starts = np.unique(np.linspace(0, len(samples), TRACE_POINT_COUNT, endpoint=False).astype(int))
    extrema = np.stack([np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)])
    return Trace(start_index / fs, len(samples) / fs, extrema)


def _extract_envelope_data(analysis: SegmentAnalysis, faults: tuple[str, ...]) -> EnvelopePlotData:
    spectra = analysis.spectra
    fit = analysis.fits[faults[0]] if faults else None
    prewhitening, band = fit.select_spectrum() if fit else (TONE_SUPPRESSED, WIDE_BAND)
    shaft_hz = spectra.shaft_hz * (fit.speed if fit else analysis.speed or 1)
    orders = (fit or analysis.fits["outer"]).kinematic_orders
    kinematic_hz = {fault: getattr(orders, fault) * shaft_hz for fault in FAULT_TYPES}
    impact_band = (
        compute_autocorrelation_contrast(spectra, fit.order).mean(axis=-1).argmax() if fit else WIDE_BAND
    )
    return EnvelopePlotData(
        fault=fit.fault if fit else None,
        band=spectra.bands[band],
        comb_scores=dict(zip(spectra.bands, fit.comb_scores[prewhitening].tolist(), strict=True))
        if fit
        else {},
        is_tone_suppressed=prewhitening == TONE_SUPPRESSED,
        shaft_hz=shaft_hz,
        cage_hz=orders.cage * shaft_hz,
        fault_hz=kinematic_hz | {fault: analysis.fits[fault].order * spectra.shaft_hz for fault in faults},
        step_hz=ORDER_STEP * spectra.shaft_hz,
        modulation_depth=spectra.modulation_depth[prewhitening, band].astype(np.float16),
        lag_step_seconds=SPECTRA.lag_step / spectra.shaft_hz,
        impact_autocorrelation=spectra.impact_autocorrelation[impact_band].astype(np.float16),
    )
