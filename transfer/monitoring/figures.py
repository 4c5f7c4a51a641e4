"""The figures of a monitoring report. Margins are fixed, because automatic layout is slower than drawing."""

from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from ...signals.bearings.orders import FREQUENCY_NAMES
from ...signals.processing.condition_indicators import get_velocity_band
from ..diagnosis.reporting.figures import COLOURS, TRACE_COLOUR
from .measurement import Spectrum
from .result import ALARM, ALERT, NORMAL, PointStatus
from .zones import ZONE_BOUNDARIES

STATE_COLOURS = {NORMAL: "#1b7f4b", ALERT: "#b45309", ALARM: "#b91c1c"}
SHADING_COLOURS = {ALERT: "#fdf0cf", ALARM: "#f9d9d9"}
SECONDARY_COLOUR = "#8b95a1"
LINE_STYLES = ("-", "--", ":", "-.")
MAX_MARKER_COUNT = 60
WATERFALL_COLUMN_COUNT = 400
WATERFALL_RANGE_DB = 45
REFERENCE_COUNT = 4  # the first recordings, whose median spectrum is the reference


def plot_trend(status: PointStatus) -> Figure:
    """Plot the indicators of one point against the date, with its limits, its states and the onset."""
    observations, measurements = zip(*status.list_usable(), strict=True)
    dates = date2num([each.date for each in observations])
    unit = measurements[-1].levels.unit or "as recorded"
    velocities = np.array([each.levels.velocity_rms_mm_s for each in measurements], float)
    lengths = np.array([each.defect_length_mm for each in measurements], float)
    peaks = [
        {(peak.bearing, peak.fault): peak.amplitude for peak in each.fault_peaks} for each in measurements
    ]
    labels = {"rms": f"RMS\n({unit})", "kurtosis": "Kurtosis"}
    if np.isfinite(velocities).any():
        labels["velocity"] = "Velocity RMS\n(mm/s)"
    if any(peaks):
        labels["peaks"] = f"Envelope amplitude\n({unit})"
    if np.isfinite(lengths).any():
        labels["length"] = "Defect length\n(mm)"
    height = 1.35 * len(labels) + 0.55
    figure = Figure(figsize=(10, height))
    margins = {"left": 0.09, "right": 0.83, "top": 1 - 0.1 / height, "bottom": 0.45 / height, "hspace": 0.15}
    panels = dict(zip(labels, figure.subplots(len(labels), sharex=True, gridspec_kw=margins), strict=True))
    style = {"linewidth": 1, "marker": "." if len(dates) <= MAX_MARKER_COUNT else ""}
    for key in ("rms", "kurtosis"):
        overall = [getattr(each.levels, key) for each in measurements]
        panels[key].plot(dates, overall, color=SECONDARY_COLOUR, label="overall", **style)
        sustained = [each.sustained[key] for each in measurements]
        panels[key].plot(dates, sustained, color=TRACE_COLOUR, label="sustained", **style)
    for name, label, state in (
        ("level", "baseline", NORMAL),
        ("alert", "alert limit", ALERT),
        ("alarm", "alarm limit", ALARM),
    ):
        values = [getattr(each.limits.get("rms"), name, np.nan) for each in observations]
        panels["rms"].plot(dates, values, "--", color=STATE_COLOURS[state], linewidth=0.9, label=label)
    if panel := panels.get("velocity"):
        panel.plot(dates, velocities, color=TRACE_COLOUR, **style)
        boundaries = ZONE_BOUNDARIES.get(status.machine_class or "", ())
        for boundary, name, colour in zip(
            boundaries, ("A/B", "B/C", "C/D"), STATE_COLOURS.values(), strict=False
        ):
            panel.axhline(boundary, linestyle="--", color=colour, linewidth=0.9, label=f"zone {name}")
    keys = sorted({key for amplitudes in peaks for key in amplitudes})
    bearings = list(dict.fromkeys(bearing for bearing, _ in keys))
    for bearing, fault in keys:
        panels["peaks"].plot(
            dates,
            [amplitudes.get((bearing, fault), np.nan) for amplitudes in peaks],
            color=COLOURS.get(fault, SECONDARY_COLOUR),
            linestyle=LINE_STYLES[bearings.index(bearing) % len(LINE_STYLES)],
            label=FREQUENCY_NAMES[fault] + (f" {bearing[:12]}" if len(bearings) > 1 else ""),
            zorder=3 if fault == status.fault else 2,
            **style,
        )
    if panel := panels.get("length"):
        panel.plot(dates, lengths, ".", color=TRACE_COLOUR)
    for key, panel in panels.items():
        _format_trend_panel(panel, labels[key], is_logarithmic=key not in ("velocity", "length"))
        _shade_states(panel, dates, [each.state for each in observations])
        if status.onset_date:
            panel.axvline(date2num(status.onset_date), color=TRACE_COLOUR, linestyle=":", linewidth=1.2)
    _format_date_axis(panels["rms"])
    return figure


def plot_spectra(status: PointStatus) -> Figure:
    """Plot the latest velocity spectrum over that of the first recordings, and a waterfall of acceleration."""
    usable = status.list_usable()
    latest = usable[-1][1]
    figure = Figure(figsize=(10, 3))
    margins = {"left": 0.09, "right": 0.95, "top": 0.91, "bottom": 0.16, "wspace": 0.22}
    spectrum_panel, waterfall_panel = figure.subplots(1, 2, gridspec_kw=margins)
    velocity_spectra = [each.velocity_spectrum for _, each in usable if each.velocity_spectrum]
    frequencies = velocity_spectra[-1].frequencies
    frequencies = frequencies[frequencies >= get_velocity_band(latest.rpm)[0]]
    for spectra, label, colour, zorder in (
        (velocity_spectra[-1:], "latest", TRACE_COLOUR, 2),
        (velocity_spectra[:-1][:REFERENCE_COUNT], "first recordings", "#e59a2f", 3),
    ):
        if spectra:
            amplitude = 10 ** (np.median(_resample_spectra(spectra, frequencies), axis=0) / 20)
            spectrum_panel.plot(
                frequencies, amplitude, color=colour, linewidth=0.8, label=label, zorder=zorder
            )
    if status.fault_hz:
        harmonics = np.arange(status.fault_hz, velocity_spectra[-1].max_hz, status.fault_hz)
        spectrum_panel.plot(
            harmonics,
            np.full(len(harmonics), 0.98),
            "v",
            markersize=4,
            color=COLOURS.get(status.fault or "", SECONDARY_COLOUR),
            transform=spectrum_panel.get_xaxis_transform(),
            label=FREQUENCY_NAMES.get(status.fault or ""),
        )
    unit = "mm/s RMS" if latest.levels.unit else "uncalibrated"
    spectrum_panel.set(
        xlabel="Frequency (Hz)", ylabel=f"Velocity ({unit})", xlim=(0, velocity_spectra[-1].max_hz)
    )
    spectrum_panel.set_ylim(0, 1.08 * spectrum_panel.get_ylim()[1])
    spectrum_panel.spines[["top", "right"]].set_visible(False)
    spectrum_panel.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=3, frameon=False, fontsize=9)
    _draw_waterfall(figure, waterfall_panel, status)
    return figure


def _draw_waterfall(figure: Figure, panel: Axes, status: PointStatus) -> None:
    usable = status.list_usable()
    indices = np.unique(np.linspace(0, len(usable) - 1, WATERFALL_COLUMN_COUNT).round().astype(int))
    columns = {
        usable[index][0].date: spectrum
        for index in indices
        if (spectrum := usable[index][1].acceleration_spectrum)
    }
    spectra = list(columns.values())
    frequencies = spectra[-1].frequencies
    levels = _resample_spectra(spectra, frequencies)
    dates = date2num(list(columns))
    half_step = np.median(np.diff(dates)) / 2 if len(dates) > 1 else 0.5
    date_edges = np.r_[dates[0] - half_step, (dates[1:] + dates[:-1]) / 2, dates[-1] + half_step]
    highest = np.nanmax(levels)
    image = panel.pcolormesh(
        date_edges,
        np.linspace(0, frequencies[-1] / 1000, len(frequencies) + 1),
        levels.T,
        vmin=max(highest - WATERFALL_RANGE_DB, np.nanmin(levels)),
        vmax=highest,
    )
    panel.set_ylabel("Frequency (kHz)")
    _format_date_axis(panel, max_tick_count=6)
    figure.colorbar(image, ax=panel, pad=0.02, label="Acceleration PSD (dB)")


def _resample_spectra(spectra: list[Spectrum], frequencies: np.ndarray) -> np.ndarray:
    """Return levels in dB of shape (len(spectra), len(frequencies)), with NaN beyond a spectrum's range."""
    return np.array(
        [np.interp(frequencies, each.frequencies, each.levels_db, right=np.nan) for each in spectra]
    )


def _format_trend_panel(panel: Axes, label: str, is_logarithmic: bool) -> None:
    panel.set_ylabel(label, fontsize=9)
    panel.spines[["top", "right"]].set_visible(False)
    if is_logarithmic:
        panel.set_yscale("log")
        low, high = panel.get_ylim()
        margin = max(np.sqrt(4 * low / high), 1)  # so that normal scatter does not fill the panel
        panel.set_ylim(low / margin, high * margin)
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,)))
        panel.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        panel.yaxis.set_minor_formatter(NullFormatter())
    else:
        panel.set_ylim(0, 1.1 * panel.get_ylim()[1])
    if panel.get_legend_handles_labels()[0]:
        legend = panel.legend(
            loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8, labelspacing=0.25
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def _shade_states(panel: Axes, dates: np.ndarray, states: list[str | None]) -> None:
    """Each recording shades the interval between the midpoints to its neighbours."""
    margin = 0.01 * (dates[-1] - dates[0]) or 1
    edges = np.r_[dates[0] - margin, (dates[1:] + dates[:-1]) / 2, dates[-1] + margin]
    start = 0
    for state, run in groupby(states):
        stop = start + len(list(run))
        if state in SHADING_COLOURS:
            panel.axvspan(edges[start], edges[stop], color=SHADING_COLOURS[state], linewidth=0, zorder=0)
        start = stop
    panel.set_xlim(edges[0], edges[-1])


def _format_date_axis(panel: Axes, max_tick_count: int = 10) -> None:
    locator = AutoDateLocator(minticks=2, maxticks=max_tick_count)
    panel.xaxis.set_major_locator(locator)
    panel.xaxis.set_major_formatter(ConciseDateFormatter(locator))
