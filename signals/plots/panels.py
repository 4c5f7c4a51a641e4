"""Single panels, each drawn on axes that the caller lays out."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ...runtime import UserError
from ..processing.spectra import Band, amplitude_spectrum, envelope_spectrum, power_spectrum
from ..recording import Recording


class FaultStyle(NamedTuple):
    """The marker of a fault's harmonics. The line is pale so that it is not mistaken for a spectral peak."""

    marker: str
    marker_color: str
    line_color: str


SIGNAL_COLOR = "#1f3b57"
# The colors are distinct for color-blind readers, and the markers in grayscale print.
FAULT_STYLES = {
    "outer": FaultStyle("v", "#d55e00", "#f5d3b8"),
    "inner": FaultStyle("o", "#009e73", "#b8e4d8"),
    "ball": FaultStyle("s", "#cc79a7", "#f0d7e5"),
}
COLUMN_COUNT = 1500  # more than the width of a panel in pixels
MAX_POLYLINE_SAMPLE_COUNT = 8 * COLUMN_COUNT
MIN_POWER_DENSITY = 1e-30  # keeps logarithms finite
SPECTROGRAM_RANGE_DB = 60
ENVELOPE_SEGMENT_SECONDS = 10
MAX_ENVELOPE_SEGMENT_LENGTH = 2**22
MAX_ENVELOPE_SEGMENT_COUNT = 6
ENVELOPE_BPFI_MULTIPLE = 3.4  # the frequency range: three harmonics of BPFI and their sidebands
DEFAULT_ENVELOPE_RANGE_HZ = 1000  # when the bearing or the speed is unknown
MAX_HARMONIC_COUNT = 10


def draw_waveform(axes: Axes, recording: Recording) -> None:
    """Draw the signal against time. A long one is min-max decimated, which preserves every impact."""
    samples = recording.samples
    if len(samples) <= MAX_POLYLINE_SAMPLE_COUNT:
        axes.plot(np.arange(len(samples)) / recording.fs, samples, color=SIGNAL_COLOR, linewidth=0.5)
    else:
        edges = np.linspace(0, len(samples), COLUMN_COUNT + 1).astype(int)
        columns = (samples[start:stop] for start, stop in pairwise(edges))
        minima, maxima = np.transpose([(column.min(), column.max()) for column in columns])
        axes.fill_between(
            edges[:-1] / recording.fs, minima, maxima, color=SIGNAL_COLOR, linewidth=0.3, step="post"
        )
    label = f"Acceleration ({recording.unit})" if recording.unit else "Signal (file units)"
    format_axes(axes, "Time (s)", label, xlim=(0, recording.seconds))


def draw_spectrum(axes: Axes, recording: Recording, max_frequency: float | None = None) -> None:
    """Draw Welch's power spectral density up to `max_frequency` in Hz, by default the Nyquist frequency."""
    max_frequency = max_frequency or recording.fs / 2
    segment_length = _round_down_to_power_of_two(len(recording.samples) / 8, 16, 4096)
    frequencies, density = power_spectrum(recording.samples, recording.fs, segment_length)
    visible = slice(1, max(int(np.searchsorted(frequencies, max_frequency)) + 1, 3))
    density = np.maximum(density[visible], MIN_POWER_DENSITY)
    axes.semilogy(frequencies[visible] / 1000, density, color=SIGNAL_COLOR, linewidth=0.7)
    format_axes(
        axes,
        "Frequency (kHz)",
        f"Power density ({_format_squared_unit(recording)}/Hz)",
        xlim=(0, max_frequency / 1000),
        # The stop band of an anti-aliasing filter would otherwise extend the axis by many decades.
        ylim=(np.percentile(density, 10) / 30, 3 * density.max()),
    )


def draw_spectrogram(axes: Axes, recording: Recording) -> None:
    """Draw the power spectral density in dB against time and frequency, with a color bar."""
    samples = recording.samples
    fs = recording.fs
    frame_length = _round_down_to_power_of_two(math.sqrt(len(samples)), 16, 1024)
    frame_count = min(COLUMN_COUNT, 4 * len(samples) // frame_length)
    starts = np.linspace(0, len(samples) - frame_length, frame_count).astype(int)
    frames = np.array([samples[start : start + frame_length].copy() for start in starts])
    # Amplitude² / 2, divided by the Hann window's noise bandwidth of 1.5 bins.
    density = amplitude_spectrum(frames, fs)[1].astype(float) ** 2 * frame_length / (3 * fs)
    decibels = 10 * np.log10(density + MIN_POWER_DENSITY)
    max_decibels = np.percentile(decibels, 99.9)
    image = axes.imshow(
        decibels.T,
        "magma",
        origin="lower",
        aspect="auto",
        extent=(0, recording.seconds, 0, fs / 2000),
        vmin=max_decibels - SPECTROGRAM_RANGE_DB,
        vmax=max_decibels,
    )
    colorbar = axes.figure.colorbar(image, ax=axes, pad=0.02)
    colorbar.set_label(f"dB re 1 {_format_squared_unit(recording)}/Hz", size=9)
    colorbar.ax.tick_params(labelsize=8)
    format_axes(axes, "Time (s)", "Frequency (kHz)")


def draw_envelope_spectrum(axes: Axes, recording: Recording, band: Band | None = None) -> list[Line2D]:
    """Draw the envelope spectrum, and mark the fault harmonics if the bearing and the speed are known.

    Args:
        axes: The panel.
        recording: The signal. The spectrum of a long one is the mean over evenly spaced segments.
        band: The demodulation band in Hz; by default from fs/12 to fs/2.

    Returns:
        One legend handle for each marked fault.

    Raises:
        UserError: `band` is empty or extends beyond the Nyquist frequency.
    """
    frequencies, amplitude = _compute_mean_envelope_spectrum(recording, band)
    fault_frequencies = (
        recording.orders.frequencies(recording.rpm) if recording.bearing and recording.rpm else {}
    )
    max_frequency = min(
        ENVELOPE_BPFI_MULTIPLE * fault_frequencies["inner"]
        if fault_frequencies
        else DEFAULT_ENVELOPE_RANGE_HZ,
        frequencies[-1],
    )
    visible = frequencies <= max_frequency
    axes.plot(frequencies[visible], amplitude[visible], color=SIGNAL_COLOR, linewidth=0.7, zorder=3)
    handles = []
    for fault in FAULT_STYLES if fault_frequencies else ():
        handles += _draw_harmonics(axes, fault, fault_frequencies[fault], max_frequency)[:1]
    format_axes(
        axes,
        "Frequency (Hz)",
        f"Envelope ({recording.unit or 'file units'})",
        xlim=(0, max_frequency),
        ylim=(0, 1.12 * amplitude[visible].max() or 1),
    )
    axes.ticklabel_format(axis="y", scilimits=(-3, 4), useMathText=True)
    return handles


def draw_envelope_spectrum_with_legend(axes: Axes, recording: Recording, band: Band | None = None) -> None:
    """Call `draw_envelope_spectrum`, and list the marked fault frequencies above the panel."""
    if handles := draw_envelope_spectrum(axes, recording, band):
        axes.legend(
            handles=handles, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=8
        )


def format_axes(axes: Axes, xlabel: str, ylabel: str, **limits: tuple) -> None:
    """Apply the style that all panels share, with the axis labels and any `xlim` and `ylim`."""
    axes.set(**limits)
    axes.set_xlabel(xlabel, size=9)
    axes.set_ylabel(ylabel, size=9)
    axes.tick_params(labelsize=8)
    axes.yaxis.get_offset_text().set_fontsize(8)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_harmonics(axes: Axes, fault: str, fundamental: float, max_frequency: float) -> list[Line2D]:
    style = FAULT_STYLES[fault]
    return [
        axes.axvline(
            frequency,
            label=f"{fault} {fundamental:.1f} Hz",
            color=style.line_color,
            linewidth=1.6,
            clip_on=False,
            marker=style.marker,
            markevery=[1],
            markersize=4.5,
            markerfacecolor=style.marker_color,
            markeredgecolor="none",
        )
        for frequency in fundamental * np.arange(1, MAX_HARMONIC_COUNT + 1)
        if frequency < max_frequency
    ]


def _compute_mean_envelope_spectrum(recording: Recording, band: Band | None) -> tuple[np.ndarray, np.ndarray]:
    samples = recording.samples
    fs = recording.fs
    if band and not 0 <= band[0] < band[1] <= fs / 2:
        raise UserError(f"`band` {band[0]:g} {band[1]:g} must be increasing and within 0 to {fs / 2:g} Hz")
    segment_length = min(len(samples), round(ENVELOPE_SEGMENT_SECONDS * fs), MAX_ENVELOPE_SEGMENT_LENGTH)
    segment_count = min(MAX_ENVELOPE_SEGMENT_COUNT, len(samples) // segment_length)
    starts = np.linspace(0, len(samples) - segment_length, segment_count).astype(int)
    spectra = [envelope_spectrum(samples[start : start + segment_length], fs, band) for start in starts]
    return spectra[0][0], np.mean([amplitude for _, amplitude in spectra], axis=0)


def _round_down_to_power_of_two(value: float, minimum: int, maximum: int) -> int:
    return 2 ** int(math.log2(min(max(value, minimum), maximum)))


def _format_squared_unit(recording: Recording) -> str:
    return f"({recording.unit})²" if recording.unit else "units²"
