"""The figures of a diagnosis report. Margins are fixed, because automatic layout is slower than drawing."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from ....signals.bearings.orders import FREQUENCY_NAMES
from ....signals.labels import CAGE
from ..analysis.spectra import HARMONICS
from ..defect_length.estimation import PassagePlotData
from ..result import Diagnosis, EnvelopePlotData, PlotData

TRACE_COLOUR = "#27384a"
MIN_DEPTH_AXIS_PERCENT = 10  # so that noise does not look like peaks
COLOURS = {
    "healthy": "#1b7f4b",
    "inconclusive": "#7a828c",
    "inner": "#c2410c",
    "outer": "#1d63c9",
    "ball": "#9333a8",
    "cage": "#a16207",
}


def _create_panels(
    width_ratios: list[float], height: float = 2.4, top: float = 0.95
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(10, height))
    margins = {"left": 0.075, "right": 0.985, "top": top, "bottom": 0.5 / height, "wspace": 0.2}
    panels = list(
        figure.subplots(1, len(width_ratios), squeeze=False, width_ratios=width_ratios, gridspec_kw=margins)[
            0
        ]
    )
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def plot_waveform(data: PlotData, unit: str) -> Figure:
    """Plot the segment and a detail of it. `unit` labels the vertical axis."""
    figure, panels = _create_panels([3, 2], top=0.91)
    for panel, trace in zip(panels, (data.min_max_trace, data.detail_trace), strict=True):
        limits = (trace.start_seconds, trace.start_seconds + trace.duration_seconds)
        minima, maxima = trace.extrema
        panel.fill_between(
            np.linspace(*limits, len(minima)), minima, maxima, color=TRACE_COLOUR, linewidth=0.5
        )
        panel.set(xlabel="Time (s)", xlim=limits)
        panel.ticklabel_format(axis="y", scilimits=(-2, 4))
        panel.locator_params(axis="x", nbins=6)
    panels[0].set_ylabel(f"Signal ({unit})")
    return figure


def plot_spectrum(data: PlotData, unit: str) -> Figure:
    """Plot the power spectrum with the demodulation band shaded, and the comb score of every band."""
    envelope = data.envelope
    figure, panels = _create_panels([3, 2] if envelope and envelope.comb_scores else [1])
    frequencies, density = data.spectrum
    panels[0].plot(
        frequencies[1:] / 1000, 10 * np.log10(density[1:] + 1e-60), color=TRACE_COLOUR, linewidth=0.8
    )
    panels[0].set(xlabel="Frequency (kHz)", ylabel=f"dB re 1 ({unit})²/Hz", xlim=(0, frequencies[-1] / 1000))
    if envelope:
        colour = COLOURS[envelope.fault or "healthy"]
        panels[0].axvspan(*np.divide(envelope.band, 1000), color=colour, alpha=0.13, linewidth=0)
        for band, score in envelope.comb_scores.items():
            style = (
                {"color": colour, "linewidth": 3, "zorder": 3}
                if band == envelope.band
                else {"color": "#9aa3ad"}
            )
            panels[1].plot(np.divide(band, 1000), [score] * 2, **style)
        if envelope.comb_scores:
            panels[1].set(
                xlabel="Demodulation band (kHz)", ylabel="Harmonic comb score", xlim=panels[0].get_xlim()
            )
            panels[1].set_ylim(bottom=0)
    return figure


def plot_envelope_spectrum(envelope: EnvelopePlotData, marked: list[str]) -> Figure:
    """Plot the envelope spectrum with every fault's harmonics, and the sidebands of the `marked` faults."""
    figure, (panel,) = _create_panels([1], height=3.3, top=0.9)
    depth = 100 * envelope.modulation_depth.astype(float)
    frequencies = np.arange(len(depth)) * envelope.step_hz
    max_hz = (HARMONICS[-1] - 0.5) * max(envelope.fault_hz[fault] for fault in marked or envelope.fault_hz)
    height = max(1.15 * depth[frequencies > 0.2 * envelope.shaft_hz].max(), MIN_DEPTH_AXIS_PERCENT)
    for fault, fault_hz in envelope.fault_hz.items():
        harmonics = fault_hz * HARMONICS
        colour = COLOURS[fault]
        style = (
            {"linewidth": 2.5, "alpha": 0.4}
            if fault in marked
            else {"linewidth": 0.8, "linestyle": "--", "alpha": 0.7}
        )
        panel.vlines(
            harmonics, 0, height, colour, label=f"{FREQUENCY_NAMES[fault]} {fault_hz:.1f} Hz", **style
        )
        if fault in marked and fault != CAGE:
            spacing, name = (envelope.cage_hz, "FTF") if fault == "ball" else (envelope.shaft_hz, "shaft")
            sidebands = (harmonics[:, None] + spacing * np.array([-2, -1, 1, 2])).ravel()
            heights = np.interp(sidebands, frequencies, depth) + 0.035 * height
            panel.plot(sidebands, heights, "v", color=colour, markersize=4, label=f"± {name} sidebands")
    shaft = np.arange(envelope.shaft_hz, max_hz, envelope.shaft_hz)
    panel.plot(shaft, np.full(len(shaft), 0.98 * height), "|", color="#566270", label="shaft harmonics")
    panel.plot(frequencies, depth, color=TRACE_COLOUR, linewidth=0.8)
    panel.set(xlabel="Frequency (Hz)", ylabel="Modulation depth (%)", xlim=(0, max_hz), ylim=(0, height))
    figure.legend(loc="upper center", ncols=7, frameon=False, fontsize=9, columnspacing=1.2, borderaxespad=0)
    return figure


def plot_autocorrelation(envelope: EnvelopePlotData, fault: str) -> Figure:
    """Plot the impact autocorrelation, with multiples of the period of `fault` marked."""
    figure, (panel,) = _create_panels([1], height=2.0)
    period = 1000 / envelope.fault_hz[fault]
    lags = np.arange(len(envelope.impact_autocorrelation)) * envelope.lag_step_seconds * 1000
    is_visible = (lags > 0.3 * period) & (lags < 6.5 * period)
    panel.plot(lags[is_visible], envelope.impact_autocorrelation[is_visible], color=TRACE_COLOUR, linewidth=1)
    panel.vlines(period * np.arange(1, 7), 0, 1, COLOURS[fault], linewidth=2.5, alpha=0.4)
    panel.set(xlabel="Lag (ms)", ylabel="Autocorrelation", xlim=(0, 6.5 * period))
    panel.set_ylim(0, max(1.2 * float(envelope.impact_autocorrelation[is_visible].max(initial=0)), 0.2))
    return figure


def plot_passage(passage: PassagePlotData, fault: str) -> Figure:
    """Plot the averaged passage over a defect of type `fault`, with its entry and exit if they are resolved."""
    figure, (panel,) = _create_panels([1], top=0.88)
    distances = np.linspace(*passage.limits_mm, len(passage.envelope))
    panel.fill_between(
        distances, passage.envelope.astype(float), color="#c9d0d8", linewidth=0, label="envelope"
    )
    panel.plot(distances, passage.residual, color=TRACE_COLOUR, linewidth=1, label="prediction residual")
    if passage.exit_mm is not None:
        panel.vlines(
            [0, passage.exit_mm], 0, 1.05, COLOURS[fault], linewidth=2.5, alpha=0.4, label="release and exit"
        )
    if passage.entry_mm is not None:
        panel.axvline(passage.entry_mm, color=COLOURS[fault], linestyle="--", linewidth=1, label="entry")
    panel.set(
        xlabel="Distance along the raceway (mm)",
        ylabel="Relative amplitude",
        xlim=passage.limits_mm,
        ylim=(0, 1.05),
    )
    figure.legend(loc="upper center", ncols=4, frameon=False, fontsize=9, borderaxespad=0)
    return figure


def plot_trend(dated: list[Diagnosis]) -> Figure:
    """Plot condition indicators and fault probabilities against the date, coloured by verdict."""
    # Dates with and without a time zone cannot be compared, so local times are used.
    points = sorted(
        ((each.date.replace(tzinfo=None), each) for each in dated if each.date), key=lambda p: p[0]
    )
    dates = np.array([date for date, _ in points], "datetime64[s]")
    results = [result for _, result in points]
    units = {each.levels.unit for each in results}
    series = {
        "rms": f"RMS ({(units.pop() if len(units) == 1 else None) or 'as recorded'})",
        "kurtosis": "Kurtosis",
    }
    if any(each.levels.velocity_rms_mm_s is not None for each in results):
        series["velocity_rms_mm_s"] = "Velocity (mm/s)"
    figure = Figure(figsize=(10, 1.7 * (len(series) + 1)), layout="constrained")
    *panels, probability_panel = figure.subplots(len(series) + 1, sharex=True)
    for panel, (key, label) in zip(panels, series.items(), strict=True):
        values = np.array([getattr(each.levels, key) for each in results], dtype=float)
        panel.plot(dates, values, color="#b6bdc6", linewidth=1, zorder=1)
        panel.scatter(dates, values, 22, [COLOURS[each.verdict] for each in results])
        panel.set_ylabel(label)
        panel.set_ylim(bottom=0)
    for verdict, colour in COLOURS.items():
        panels[0].plot(dates[:0], [], "o", color=colour, label=verdict)
        values = np.array(
            [each.evidence[verdict].probability if verdict in each.evidence else np.nan for each in results]
        )
        probability_panel.plot(dates, values, ".-", color=colour, linewidth=1)
    probability_panel.set(ylabel="Fault probability", ylim=(-0.05, 1.05))
    probability_panel.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    return figure
