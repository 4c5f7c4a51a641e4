"""The `plot` function, which selects recordings from a file or a set and draws them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ...runtime import UserError, list_inputs, protect_inputs, suggest_alternative
from ..datasets.discovery import Entry, list_set
from ..lazy import LazySequence
from ..library import Library, open_selection
from ..library.layout import is_library
from ..processing.spectra import Band
from ..readers import read_recording
from . import figures
from .output import figure_inputs
from .overlay import plot_comparison

KINDS = ("overview", "waveform", "spectrum", "spectrogram", "envelope", "sheet", "loads")
KINDS_WITHOUT_ENVELOPE = ("waveform", "spectrum", "spectrogram", "loads")


@protect_inputs()
def plot(
    source: str | Path,
    kind: str | None = None,
    *,
    record: int | None = None,
    where: Mapping[str, Any] | None = None,
    against: str | Path | None = None,
    band: Band | None = None,
    **reader_options: Any,
) -> Figure:
    """Plot a recording or a set.

    Args:
        source: A recording, a library, a directory or a manifest.
        kind: One of `KINDS`; by default "overview" for one recording and "sheet" for several.
        record: The index of one recording of the set, counted from 0 after applying `where`.
        where: Conditions on a library's records, as for `Library.select`.
        against: A measured recording to plot beside the selected one, which supplies the speed and the
            bearing if they are otherwise unknown.
        band: The demodulation band of the envelope spectrum, in Hz.
        reader_options: `fs`, `rpm`, `bearing`, `channel`, `unit` and `sensitivity`, as for `open_set`.
            When a library is plotted against a file, they apply to that file alone.

    Raises:
        UserError: A file cannot be read, the selection is empty or not unique, or a parameter does not
            apply to `kind`.
    """
    reader_options = {name: value for name, value in reader_options.items() if value is not None}
    _check_parameters(kind, against, band, reader_options)
    source_options = reader_options
    if against is not None and is_library(Path(source)):
        source_options = {}
    elif against is not None:  # shared by two files, so they override neither
        source_options = reader_options = reader_options | {"as_defaults": True}
    entries = _select_entries(source, record, where, source_options)
    if kind == "sheet" or (kind is None and against is None and len(entries) > 1):
        figure = figures.plot_contact_sheet(LazySequence(entries, lambda entry: entry.read()), band)
    elif len(entries) > 1:
        raise UserError(f"{source} holds {len(entries)} recordings: select one with `record`, from 0")
    elif against is not None:
        figure = _plot_against(entries[0], against, band, reader_options)
    elif kind == "loads":
        figure = _plot_ball_loads(source, entries[0])
    elif kind in KINDS_WITHOUT_ENVELOPE:
        figure = getattr(figures, f"plot_{kind}")(entries[0].read())
    else:
        plot_recording = figures.plot_envelope_spectrum if kind == "envelope" else figures.plot_overview
        figure = plot_recording(entries[0].read(), band)
    figure_inputs[figure] = list_inputs()
    return figure


def _check_parameters(
    kind: str | None, against: str | Path | None, band: Band | None, reader_options: Mapping[str, Any]
) -> None:
    if kind is not None and kind not in KINDS:
        raise UserError(f"unknown `kind` '{kind}': {suggest_alternative(kind, KINDS)}")
    if kind is not None and against is not None:
        raise UserError("`against` has a fixed set of panels: omit `kind`")
    if band is not None and kind in KINDS_WITHOUT_ENVELOPE:
        raise UserError(f'`band` applies to envelope spectra, and `kind="{kind}"` has none: omit it')
    if kind == "loads" and reader_options:
        names = ", ".join(f"`{name}`" for name in reader_options)
        raise UserError(f'`kind="loads"` plots the ball loads as a library stores them: omit {names}')


def _select_entries(
    source: str | Path, record: int | None, where: Mapping[str, Any] | None, reader_options: Mapping[str, Any]
) -> list[Entry]:
    entries = list_set(source, **reader_options)
    if where:
        if not is_library(Path(source)):
            raise UserError(f"`where` selects records of a library, and {source} is not one: use `record`")
        with open_selection(source, where) as library:
            names = {library.get_record_name(index) for index in range(len(library))}
        entries = [entry for entry in entries if entry.name in names]
    if record is not None and not 0 <= record < len(entries):
        raise UserError(f"{source} has no record {record}: use 0 to {len(entries) - 1}")
    return entries if record is None else [entries[record]]


def _plot_against(
    entry: Entry, against: str | Path, band: Band | None, reader_options: Mapping[str, Any]
) -> Figure:
    simulated = entry.read()
    measured = read_recording(against, **reader_options)
    measured = replace(
        measured, rpm=measured.rpm or simulated.rpm, bearing=measured.bearing or simulated.bearing
    )
    return plot_comparison(simulated, measured, band)


def _plot_ball_loads(source: str | Path, entry: Entry) -> Figure:
    if not is_library(Path(source)):
        raise UserError(f"only a library holds ball loads, and {source} is not one: simulate one")
    record_id = entry.name.rpartition(":")[2]
    with Library(source, [record_id]) as library:
        return figures.plot_ball_loads(library[0])
