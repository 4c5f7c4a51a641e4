"""Complete figures, sized for a printed page. Titles hold user text, so they are never parsed as mathtext."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from ...runtime import UserError, track_progress
from ..processing.spectra import Band
from ..record import Record
from ..recording import Recording
from .fonts import add_fallback_fonts
from .panels import (
    SIGNAL_COLOR,
    draw_envelope_spectrum,
    draw_envelope_spectrum_with_legend,
    draw_spectrogram,
    draw_spectrum,
    draw_waveform,
    format_axes,
)

MAX_SHEET_RECORDING_COUNT = 24
MAX_SINGLE_COLUMN_RECORDING_COUNT = 4
EXCERPT_REVOLUTIONS = 6
EXCERPT_SECONDS = 0.2  # when the speed is unknown
MAX_TITLE_LENGTH = 80
BALL_COLOR = "#d55e00"


def plot_waveform(recording: Recording) -> Figure:
    """Return a figure of `recording` against time."""
    return _plot_single_panel(draw_waveform, recording)


def plot_spectrum(recording: Recording) -> Figure:
    """Return a figure of the power spectral density of `recording`, by Welch's method."""
    return _plot_single_panel(draw_spectrum, recording)


def plot_spectrogram(recording: Recording) -> Figure:
    """Return a figure of the power spectral density of `recording` against time and frequency."""
    return _plot_single_panel(draw_spectrogram, recording)


def plot_envelope_spectrum(recording: Recording, band: Band | None = None) -> Figure:
    """Return a figure of the envelope spectrum.

    Args:
        recording: The signal. If it has a bearing and a speed, the fault harmonics are marked.
        band: The demodulation band in Hz; by default from fs/12 to fs/2.

    Raises:
        UserError: `band` is empty or extends beyond the Nyquist frequency.
    """
    return _plot_single_panel(draw_envelope_spectrum_with_legend, recording, band)


def plot_overview(recording: Recording, band: Band | None = None) -> Figure:
    """Return a figure of the waveform, spectrum, spectrogram and envelope spectrum.

    The parameters and errors are those of `plot_envelope_spectrum`.
    """
    figure = Figure(figsize=(11, 6.2), layout="constrained")
    (waveform_axes, spectrum_axes), (spectrogram_axes, envelope_axes) = figure.subplots(2, 2)
    draw_waveform(waveform_axes, recording)
    draw_spectrum(spectrum_axes, recording)
    draw_spectrogram(spectrogram_axes, recording)
    draw_envelope_spectrum_with_legend(envelope_axes, recording, band)
    _set_title(figure.suptitle, recording, size=11)
    return figure


def plot_contact_sheet(recordings: Sequence[Recording], band: Band | None = None) -> Figure:
    """Return a figure with a waveform excerpt and the envelope spectrum of each recording.

    Args:
        recordings: Of more than 24, only 24 evenly spaced ones are read and drawn.
        band: The demodulation band in Hz; by default from fs/12 to fs/2.

    Raises:
        UserError: `recordings` is empty, or `band` is empty or extends beyond a Nyquist frequency.
    """
    if not recordings:
        raise UserError("there are no recordings to plot")
    drawn_count = min(len(recordings), MAX_SHEET_RECORDING_COUNT)
    indices = np.linspace(0, len(recordings) - 1, drawn_count).round().astype(int).tolist()
    column_count = 1 if drawn_count <= MAX_SINGLE_COLUMN_RECORDING_COUNT else 2
    row_count = math.ceil(drawn_count / column_count)
    width = 10 if column_count == 1 else 14
    height = 0.65 + 1.55 * row_count
    figure = Figure(figsize=(width, height))
    # Margins are fixed, because an automatic layout of this many axes takes longer than drawing them.
    grid = figure.add_gridspec(
        row_count,
        2 * column_count,
        hspace=0.62,
        wspace=0.2 if column_count == 1 else 0.33,
        left=0.8 / width,
        right=0.985,
        top=1 - 0.65 / height,
        bottom=0.5 / height,
    )
    legend_handles = {}
    with track_progress("Drawing", drawn_count) as advance:
        for cell_index, index in enumerate(indices):
            recording = recordings[index]
            waveform_axes = figure.add_subplot(grid[2 * cell_index])
            envelope_axes = figure.add_subplot(grid[2 * cell_index + 1])
            draw_waveform(waveform_axes, get_excerpt(recording))
            for handle in draw_envelope_spectrum(envelope_axes, recording, band):
                legend_handles[str(handle.get_label()).split()[0]] = handle
            _set_title(waveform_axes.set_title, recording, size=9, loc="left")
            for axes in (waveform_axes, envelope_axes):
                axes.set_ylabel(recording.unit or "file units", size=8)
                axes.xaxis.label.set_visible(cell_index >= drawn_count - column_count)
            advance(1)
    count_text = f"{drawn_count} of {len(recordings)}" if drawn_count < len(recordings) else str(drawn_count)
    noun = "recording" if len(recordings) == 1 else "recordings"
    figure.suptitle(f"Waveforms and envelope spectra of {count_text} {noun}", size=11, y=1 - 0.1 / height)
    figure.legend(
        legend_handles.values(), list(legend_handles), loc="upper right", ncols=3, frameon=False, fontsize=8
    )
    return figure


def plot_ball_loads(record: Record) -> Figure:
    """Return a figure of the ball load against angular position, and against time for one cage revolution.

    Raises:
        UserError: `record` was simulated without ball loads.
    """
    if not {"ball_loads", "ball_angles"} <= set(record.signals):
        raise UserError("this record has no ball loads: simulate it with the setting ball_loads=true")
    loads = record.signals["ball_loads"]
    angles = record.signals["ball_angles"]
    cage_rotation = np.abs(np.unwrap(angles[0]) - angles[0, 0])
    revolution = slice(int(np.argmax(cage_rotation > 2 * np.pi)) or None)
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    grid = figure.add_gridspec(1, 2, width_ratios=(1, 1.6))
    polar_axes: Any = figure.add_subplot(grid[0], projection="polar")
    polar_axes.plot(
        angles[0, revolution], loads[0, revolution], color=SIGNAL_COLOR, linewidth=0.8, label="first ball"
    )
    polar_axes.vlines(angles[:, 0], 0, loads[:, 0], color=BALL_COLOR, linewidth=1.5)
    polar_axes.scatter(
        angles[:, 0],
        np.maximum(loads[:, 0], 0),
        25,
        color=BALL_COLOR,
        clip_on=False,
        zorder=4,
        label="all balls at t = 0",
    )
    polar_axes.set(theta_zero_location="S", rorigin=-0.6 * loads.max(), rmin=0, rlabel_position=178)
    polar_axes.set_xticks(np.arange(4) * np.pi / 2, ["6 o'clock", "3", "12", "9"])
    polar_axes.yaxis.set_major_formatter("{x:g} N")
    polar_axes.yaxis.set_major_locator(MaxNLocator(3))
    polar_axes.tick_params(labelsize=8)
    figure.legend(loc="outside lower left", ncols=2, frameon=False, fontsize=8)
    time_axes = figure.add_subplot(grid[1])
    time = np.arange(loads.shape[1])[revolution] / record.attrs["fs"]
    time_axes.plot(time, loads[1:, revolution].T, color="0.75", linewidth=0.6)
    time_axes.plot(time, loads[0, revolution], color=SIGNAL_COLOR, linewidth=1)
    format_axes(time_axes, "Time (s)", "Ball load (N)", xlim=(0, time[-1]), ylim=(0, None))
    _set_title(figure.suptitle, record.recording(), size=11)
    return figure


def _plot_single_panel(draw_panel: Callable[..., None], recording: Recording, *arguments: Any) -> Figure:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    draw_panel(figure.subplots(), recording, *arguments)
    _set_title(figure.suptitle, recording, size=10)
    return figure


def get_excerpt(recording: Recording) -> Recording:
    """Return the first few revolutions of `recording`."""
    seconds = EXCERPT_REVOLUTIONS / recording.shaft_hz if recording.rpm else EXCERPT_SECONDS
    return replace(recording, samples=recording.samples[: max(2, round(seconds * recording.fs))])


def _set_title(create_title: Callable[..., Text], recording: Recording, **style: Any) -> None:
    add_fallback_fonts(create_title(format_title(recording), parse_math=False, **style))


def format_title(recording: Recording) -> str:
    """Return the name, label, speed and bearing of `recording` on one line."""
    speed = f"{recording.rpm:.0f} rpm" if recording.rpm else None
    bearing = f"bearing {recording.bearing}" if recording.bearing else None
    fields = (Path(recording.name).name, recording.label, speed, bearing)
    title = ", ".join(dict.fromkeys(filter(None, fields)))
    return title if len(title) <= MAX_TITLE_LENGTH else f"{title[: MAX_TITLE_LENGTH - 1]}…"
