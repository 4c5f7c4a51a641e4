"""A simulated and a measured recording on the same axes."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..processing.spectra import Band
from ..recording import Recording
from .figures import format_title, get_excerpt
from .fonts import add_fallback_fonts
from .panels import SIGNAL_COLOR, draw_envelope_spectrum, draw_spectrum, draw_waveform

SIMULATED_COLOR = "#e69f00"
SIMULATED_OPACITY = 0.75
ALIGNMENT_POSITION = 0.25  # of the excerpt, where each recording's first large peak is placed


def plot_comparison(simulated: Recording, measured: Recording, band: Band | None = None) -> Figure:
    """Return a figure that overlays two recordings: waveform excerpt, spectrum and envelope spectrum.

    The waveforms are aligned at a large peak. If the units differ, `simulated` is scaled to the RMS of
    `measured`, and the legend says so.

    Args:
        simulated: Drawn in orange.
        measured: Drawn in blue. Its fault frequencies are marked.
        band: The demodulation band of both, in Hz; by default from fs/12 to fs/2 of the lower sampling rate.

    Raises:
        UserError: `band` is empty or extends beyond a Nyquist frequency.
    """
    labels = [f"Measured: {format_title(measured)}", f"Simulated: {format_title(simulated)}"]
    if simulated.unit != measured.unit:
        scale = measured.samples.std() / (simulated.samples.std() or 1)
        simulated = replace(simulated, samples=simulated.samples * scale, unit=measured.unit)
        labels[1] += ", scaled to the same RMS"
    max_frequency = min(simulated.fs, measured.fs) / 2
    band = band or (max_frequency / 6, max_frequency)
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    panels = waveform_axes, spectrum_axes, envelope_axes = figure.subplots(3)
    limits = []
    for recording in (measured, replace(simulated, bearing=None)):
        earlier_artists = {artist for axes in panels for artist in (*axes.lines, *axes.collections)}
        waveform_axes.autoscale(axis="y")
        draw_waveform(waveform_axes, _get_aligned_excerpt(recording))
        draw_spectrum(spectrum_axes, recording, max_frequency)
        if handles := draw_envelope_spectrum(envelope_axes, recording, band):
            envelope_axes.legend(
                handles=handles, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=8
            )
        limits.append([(axes.get_xlim(), axes.get_ylim()) for axes in panels])
    for axes, (x_limits, first), (_, second) in zip(panels, *limits, strict=True):
        axes.set(xlim=x_limits, ylim=(min(first[0], second[0]), max(first[1], second[1])))
        for artist in {*axes.lines, *axes.collections} - earlier_artists:
            artist.set(color=SIMULATED_COLOR, alpha=SIMULATED_OPACITY, zorder=4)
    handles = [Line2D([], [], color=color) for color in (SIGNAL_COLOR, SIMULATED_COLOR)]
    for text in figure.legend(
        handles, labels, loc="outside upper left", frameon=False, fontsize=9
    ).get_texts():
        text.set_parse_math(False)
        add_fallback_fonts(text)
    return figure


def _get_aligned_excerpt(recording: Recording) -> Recording:
    length = len(get_excerpt(recording).samples)
    lead = int(ALIGNMENT_POSITION * length)
    candidates = recording.samples[lead : min(lead + length, len(recording.samples) - length + lead + 1)]
    start = int(np.abs(candidates - candidates.mean()).argmax())
    return replace(recording, samples=recording.samples[start : start + length])
