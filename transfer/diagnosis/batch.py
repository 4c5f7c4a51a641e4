"""Diagnosis of files, directories, manifests and libraries."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from ...runtime import UserError, map_jobs, track_progress
from ...signals.bearings import parse_orders
from ...signals.datasets.discovery import Entry, list_set
from ...signals.readers.options import ReadOptions, RecordingValues
from ...signals.readers.reading import read_recording
from ...signals.recording import Recording
from .result import METADATA_NAMES, Diagnosis, DiagnosisFailure
from .single import ModelSource, diagnose_recording, resolve_model

Source = str | Path | Recording


def diagnose(
    sources: Source | Iterable[Source],
    *,
    bearing: str | Sequence[str] | None = None,
    rpm: float | None = None,
    fs: float | None = None,
    channel: str | int | None = None,
    unit: str | None = None,
    sensitivity: str | None = None,
    model: ModelSource = None,
    baseline: Source | None = None,
    jobs: int | None = None,
) -> list[Diagnosis | DiagnosisFailure]:
    """Diagnose every recording in `sources`.

    With exactly one recording, `bearing`, `rpm`, `fs` and `unit` override its metadata. With several, and
    for `baseline`, they only supply what is missing. A manifest's cell overrides the file.

    Args:
        sources: Files, directories, manifests, libraries or `Recording` objects.
        bearing: A designation such as "6205", a geometry, or fault orders; or a list of all the bearings
            on the shaft near the sensor.
        rpm: The shaft speed, within 10%.
        fs: The sampling rate in Hz.
        channel: The name or index of the channel, where a file has several.
        unit: The unit of a file's samples, such as "g" or "V".
        sensitivity: The sensor's sensitivity for samples in volts, such as "100mV/g".
        model: A model of `train` or `pretrain`, or its directory; by default the built-in one.
        baseline: A healthy recording of the same machine.
        jobs: The number of threads; by default one per core.

    Returns:
        One result per recording, in order. One that cannot be read or diagnosed gives a `DiagnosisFailure`.

    Raises:
        UserError: A parameter is invalid, or the model or the baseline cannot be read.
    """
    bearings = [bearing] if isinstance(bearing, str | int) else list(bearing or ())
    for each in bearings:
        parse_orders(each)
    values = RecordingValues(fs, rpm, next(iter(bearings), None), channel, unit, sensitivity)
    sources = [sources] if isinstance(sources, Source) else list(sources)
    if sources and not any(isinstance(source, str | Path) for source in (*sources, baseline)):
        for name in ("channel", "unit", "sensitivity"):
            if getattr(values, name) is not None:
                raise UserError(f"`{name}` applies to files, not to Recording objects: omit it")
    model = resolve_model(model)
    if isinstance(baseline, str | Path):
        baseline = read_recording(baseline, **asdict(values), as_defaults=True)
    options = ReadOptions(values, as_defaults=len(sources) > 1)
    entries = [entry for source in sources for entry in _list_entries(source, options)]
    with track_progress("Diagnosing", len(entries)) as advance:

        def diagnose_entry(entry: Entry) -> Diagnosis | DiagnosisFailure:
            try:
                recording = entry.read()
                is_from_option = recording.origins.get("bearing") == "option" or recording.bearing in bearings
                return diagnose_recording(
                    recording,
                    bearings=bearings if is_from_option else (),
                    model=model,
                    baseline=baseline,
                    advance=advance,
                )
            except Exception as error:  # one recording must not stop a batch
                is_expected = isinstance(error, UserError | OSError)
                message = str(error) if is_expected else f"{entry.name}: {type(error).__name__}: {error}"
                return DiagnosisFailure(entry.name, " ".join(message.split()))

        return map_jobs(diagnose_entry, entries, jobs=jobs)


def _list_entries(source: Source, options: ReadOptions) -> list[Entry]:
    if isinstance(source, Recording):
        return [Entry(source.name, source.label, partial(_apply_options, source, options))]
    try:
        return list_set(source, **asdict(options.options), as_defaults=options.as_defaults)
    except (UserError, OSError) as error:
        return [Entry(str(source), None, partial(_raise_error, error))]


def _apply_options(recording: Recording, options: ReadOptions) -> Recording:
    own_values = {name: getattr(recording, name) for name in METADATA_NAMES}
    values, origins = options.resolve_all(recording.name, **own_values)
    applied = {name: origin for name, origin in origins.items() if origin == "option"}
    return replace(recording, **values, origins={**recording.origins, **applied})


def _raise_error(error: Exception) -> Recording:
    raise error
