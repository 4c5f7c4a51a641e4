"""Export of a library to WAV, CSV or MAT files, with a manifest that lists them."""

import re
from io import BytesIO
from pathlib import Path

import numpy as np

from ...runtime import (
    UserError,
    check_output,
    name_write_failure,
    protect_inputs,
    register_input,
    suggest_alternative,
    track_progress,
    write_atomically,
)
from ..library import Library
from ..record import Record
from ..tables import write_csv

METADATA_KEYS = ("label", "rpm", "fs", "bearing")
MAX_STEM_LENGTH = 100
CSV_BLOCK_ROW_COUNT = 2**15


@protect_inputs()
def export_library(library: Library | str | Path, out: str | Path, format: str, force: bool = False) -> Path:
    """Write one file per record, in m/s², and a manifest that reads the files back as a set.

    Args:
        library: A library, a selection from one, or its path.
        out: The output directory. Other files in it are kept.
        format: "wav" (32-bit float), "csv" or "mat".
        force: Whether to replace existing files. The library itself is never replaced.

    Returns:
        The path of `manifest.csv`.

    Raises:
        UserError: `format` is unknown or cannot hold a record, or a file exists or cannot be written.
    """
    writers = {"wav": _write_wav, "csv": _write_csv, "mat": _write_mat}
    if (format := format.lower()) not in writers:
        raise UserError(f"unknown `format` '{format}': {suggest_alternative(format, writers)}")
    library = library if isinstance(library, Library) else Library(library)
    register_input(library.path)
    directory = Path(out)
    if directory.exists() and not directory.is_dir():
        raise UserError(f"{directory} is a file: specify a directory as `out`")
    rows = []
    for index, record_id in enumerate(library.ids):
        metadata = library.get_attributes(index, *METADATA_KEYS)
        stem = re.sub(r"[^\w.+-]+", "_", f"{record_id}_{metadata.get('label', '')}", flags=re.ASCII)
        path = check_output(directory / f"{stem[:MAX_STEM_LENGTH]}.{format}", force)
        rows.append({"path": path.name, **metadata, "channel": 0})
    manifest_path = directory / "manifest.csv"
    with (
        write_atomically(manifest_path, force) as temporary_manifest,
        track_progress("Exporting", len(rows)) as advance,
    ):
        for record, row in zip(library, rows, strict=True):
            with name_write_failure(directory / row["path"]):
                writers[format](temporary_manifest.with_name(row["path"]), record)
            advance(1)
        write_csv(temporary_manifest, rows)
    return manifest_path


def _write_wav(path: Path, record: Record) -> None:
    """Samples are floating-point, so they are neither scaled nor clipped."""
    import soundfile

    fs = record.attrs["fs"]
    if fs != round(fs):
        raise UserError(
            f'WAV needs an integer sampling rate, not {fs:g} Hz: use `format="csv"` or `format="mat"`'
        )
    # Encoded in memory, because libsndfile reports a failed write without its errno, or not at all.
    buffer = BytesIO()
    soundfile.write(buffer, record.signals["acceleration"].T, round(fs), "FLOAT", format="WAV")
    path.write_bytes(buffer.getvalue())


def _write_csv(path: Path, record: Record) -> None:
    acceleration = record.signals["acceleration"]
    sensors = ["vertical", "horizontal", *(f"sensor {index}" for index in range(2, len(acceleration)))]
    columns = {f"{sensor} (m/s^2)": samples for sensor, samples in zip(sensors, acceleration, strict=False)}
    if "tachometer" in record.signals:
        columns["tachometer"] = record.signals["tachometer"].ravel()
    table = np.column_stack([np.arange(acceleration.shape[1]) / record.attrs["fs"], *columns.values()])
    row_format = "%.9f" + ",%.9g" * len(columns) + "\n"
    with path.open("w", encoding="ascii") as file:
        file.write(",".join(["time (s)", *columns]) + "\n")
        for start in range(0, len(table), CSV_BLOCK_ROW_COUNT):  # four times as fast as numpy.savetxt
            rows = table[start : start + CSV_BLOCK_ROW_COUNT]
            file.write(row_format * len(rows) % tuple(rows.ravel().tolist()))


def _write_mat(path: Path, record: Record) -> None:
    """Each channel is a column, as MATLAB's functions expect."""
    from scipy.io.matlab import MatWriteError, savemat

    variables = {name: signal.T for name, signal in record.signals.items()}
    variables |= {key: record.attrs[key] for key in METADATA_KEYS if key in record.attrs}
    try:
        with path.open("wb") as file:
            savemat(file, variables | {"fs": float(record.attrs["fs"]), "unit": "m/s^2"}, oned_as="column")
    except MatWriteError as error:
        raise UserError(f'cannot write {path.name}: {error}: use `format="csv"`') from error
