"""Manifests: tables that list recordings and their metadata."""

import csv
import os
import re
import unicodedata
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice, pairwise
from pathlib import Path

from ...runtime import UserError, log_message, register_input
from ..labels import normalize_label
from ..readers.detection import FORMAT_BY_SUFFIX, detect_format
from ..readers.formats.text_lines import SEPARATORS, STATISTIC_PATTERN, read_lines, split_cells
from ..readers.limits import check_size
from ..readers.names import Role, infer_role, is_shaft_speed_name, split_name
from ..readers.options import RecordingValues
from ..readers.scaling import is_scalable_unit
from .manifest_cells import (
    infer_day_first,
    is_force,
    parse_date,
    parse_path,
    parse_quantity,
    strip_zero_fraction,
)

MAX_BYTES = 2**25
MAX_ROW_COUNT = 200_000
_HEAD_BYTES = 2**13
_MAX_TITLE_LINES = 50
_SAMPLED_ROW_COUNT = 30
_COLUMN_BY_HEADER = {
    **dict.fromkeys(("path", "file", "filename", "file name", "filepath", "file path"), "path"),
    **dict.fromkeys(("label", "labels", "class"), "label"),
    **dict.fromkeys(("date", "datetime", "date time", "timestamp", "time stamp"), "date"),
    **dict.fromkeys(("unit", "units"), "unit"),
    **dict.fromkeys(("point", "measurement point", "measuring point"), "point"),
    **dict.fromkeys(("load", "radial load", "load n", "radial load n"), "load"),
    "machine class": "machine_class",
    **{column: column for column in ("bearing", "channel", "machine", "sensitivity")},
}
_MISSING_VALUES = {"", "n/a", "na", "nan", "null", "-", "#n/a"}


@dataclass(frozen=True)
class ManifestRow:
    """One listed file. None stands for an empty cell or an absent column."""

    path: Path
    label: str | None = None
    values: RecordingValues = field(default_factory=RecordingValues)
    date: datetime | None = None
    point: str | None = None
    machine: str | None = None
    load: float | None = None
    machine_class: str | None = None
    is_stopped: bool = False  # the speed is 0


def is_manifest(path: Path) -> bool:
    """Return whether `path` is a text file with a column of file names, rather than a recording."""
    if not path.is_file() or detect_format(path) != "text":
        return False
    try:
        return _find_header(read_lines(path, _HEAD_BYTES)[0], path.parent) is not None
    except (UserError, OSError, csv.Error):
        return False


def read_manifest(path: str | Path) -> list[ManifestRow]:
    """Read a table with a column `path`.

    The optional columns are label, rpm, fs, bearing, channel, unit, sensitivity, date, point, machine,
    machine_class and load. Other columns are logged and ignored.

    Raises:
        UserError: A cell is invalid or ambiguous. The message names its line.
    """
    path = Path(path)
    register_input(path)
    try:
        return _read_rows(path)
    except (UserError, csv.Error) as error:
        raise UserError(f"{path}: {error}") from None


def _read_rows(path: Path) -> list[ManifestRow]:
    check_size(path.stat().st_size + 1, MAX_BYTES, "the manifest")
    lines = read_lines(path, MAX_BYTES)[0]
    if not (location := _find_header(lines, path.parent)):
        raise UserError("a manifest requires a column named 'path' that lists the files")
    header_index, separator = location
    header = split_cells(lines[header_index], separator)
    columns = _identify_columns(header, path)
    reader = csv.reader(
        (f"{line}\n" for line in lines[header_index + 1 :]), delimiter=separator, skipinitialspace=True
    )
    numbered_rows = ((header_index + 1 + reader.line_num, [cell.strip() for cell in row]) for row in reader)
    data_rows = (
        (number, row) for number, row in numbered_rows if any(row) and row != header and not _is_comment(row)
    )
    table = dict(islice(data_rows, MAX_ROW_COUNT + 1))
    if len(table) > MAX_ROW_COUNT:
        raise UserError(f"the manifest has more than {MAX_ROW_COUNT:,} rows: split it")
    for number, row in list(table.items()):
        if _is_summary_row(row, columns.index("path"), path.parent):
            log_message(f"{path}: ignoring line {number}, which is a summary and names no file")
            del table[number]
    if not table:
        raise UserError("the manifest lists no files")
    day_first = infer_day_first(
        [row[columns.index("date")] for row in table.values() if "date" in columns[: len(row)]]
    )
    units = {column: split_name(name)[1] for column, name in zip(columns, header, strict=True)}
    spellings: dict[str, str] = {}
    name_spellings: dict[str, str] = {}

    def normalize_name(cell: str | None) -> str | None:
        name = " ".join(unicodedata.normalize("NFC", strip_zero_fraction(cell) or "").split())
        return name_spellings.setdefault(name.casefold(), name) or None

    def parse_row(row: list[str]) -> ManifestRow:
        _check_cell_boundaries(row, columns, separator)
        cells = {
            key: cell for key, cell in zip(columns, row, strict=False) if cell.lower() not in _MISSING_VALUES
        }
        sensitivity = cells.get("sensitivity")
        if sensitivity and "/" not in sensitivity:
            sensitivity += units["sensitivity"]
        rpm = parse_quantity(cells.get("rpm"), "rpm", units.get("rpm", ""), separator)
        return ManifestRow(
            path=parse_path(cells.get("path"), path.parent),
            label=normalize_label(cells["label"], spellings) if "label" in cells else None,
            values=RecordingValues(
                fs=parse_quantity(cells.get("fs"), "fs", units.get("fs", ""), separator),
                rpm=rpm or None,
                bearing=strip_zero_fraction(cells.get("bearing")),
                channel=strip_zero_fraction(cells.get("channel")),
                unit=cells.get("unit"),
                sensitivity=sensitivity and re.sub(r",(?!\d{3}(?!\d))|(?<=^0),", ".", sensitivity),
            ),
            date=parse_date(cells["date"], day_first) if "date" in cells else None,
            point=normalize_name(cells.get("point")),
            machine=normalize_name(cells.get("machine")),
            load=parse_quantity(cells.get("load"), "load", units.get("load", ""), separator),
            machine_class=cells.get("machine_class"),
            is_stopped=rpm == 0,
        )

    # In a plant's tables, "unit" often denotes the machine, and "load" the motor's load in % or hp.
    for column, content, is_valid in (
        ("unit", "unit of vibration", is_scalable_unit),
        ("load", "force", lambda cell: is_force(cell, units["load"])),
    ):
        if column not in columns:
            continue
        index = columns.index(column)
        texts = [text for row in table.values() for text in row[index:][:1]]
        texts = [text for text in texts if text.lower() not in _MISSING_VALUES]
        if texts and not any(map(is_valid, texts)):
            log_message(f"{path}: ignoring the column '{header[index]}', which holds no {content}")
            columns[index] = ""
    rows = []
    for line_number, row in table.items():
        try:
            rows.append(parse_row(row))
        except UserError as error:
            raise UserError(f"line {line_number}: {error}") from None
    return _split_points_by_channel(rows)


def _split_points_by_channel(rows: list[ManifestRow]) -> list[ManifestRow]:
    """Add the channel to the `point` of rows whose channels overlap in time, and so are different sensors."""
    dates: dict[tuple, dict[str, list[datetime]]] = {}
    for row in rows:
        if row.date and row.values.channel is not None:
            channel = str(row.values.channel).casefold()
            dates.setdefault((row.machine, row.point), {}).setdefault(channel, []).append(row.date)
    shared_points = set()
    for point, channels in dates.items():
        spans = sorted((min(channel_dates), max(channel_dates)) for channel_dates in channels.values())
        if any(start <= end for (_, end), (start, _) in pairwise(spans)):
            shared_points.add(point)
    return [
        replace(row, point=f"{row.point or ''} channel {str(row.values.channel).upper()}".strip())
        if (row.machine, row.point) in shared_points and row.values.channel is not None
        else row
        for row in rows
    ]


def _identify_column(name: str) -> str:
    """Return the manifest column that the header cell `name` denotes, or ""."""
    if column := _COLUMN_BY_HEADER.get(split_name(name)[0]):
        return column
    if infer_role(name) == Role.SAMPLING_RATE:
        return "fs"
    return "rpm" if is_shaft_speed_name(name) else ""


def _identify_columns(header: list[str], path: Path) -> list[str]:
    columns = [_identify_column(name) for name in header]
    for column in filter(None, columns):
        if columns.count(column) > 1:
            names = " and ".join(f"'{name}'" for name in header if _identify_column(name) == column)
            raise UserError(f"two columns state the {column}, {names}: keep one")
    if unknown_names := [
        f"'{name}'" for name, column in zip(header, columns, strict=True) if name and not column
    ]:
        known_names = ", ".join(sorted({*_COLUMN_BY_HEADER.values(), "fs", "rpm"}))
        log_message(
            f"{path}: ignoring the unknown column(s) {', '.join(unknown_names)}; known are {known_names}"
        )
    return columns


def _check_cell_boundaries(row: list[str], columns: list[str], separator: str) -> None:
    """Raise `UserError` if a missing or unclosed quote has split or merged cells."""
    if any("\n" in cell for cell, column in zip(row, columns, strict=False) if column):
        raise UserError("a cell spans several lines: close its quote, or remove the line break")
    if any(row[len(columns) :]):
        raise UserError(
            f"the row has more cells than the header: put quotes around a cell with '{separator}'"
        )
    if separator != ",":
        return
    for (column, cell), (next_column, next_cell) in pairwise(zip(columns, row, strict=False)):
        # A short row hides the extra cell. Two digits followed by an unknown column may be a speed and a load.
        max_digits = {"fs": 3, "rpm": 2 if next_column or next_cell.startswith("0") else 1}.get(column)
        if max_digits and re.fullmatch(rf"\d{{1,{max_digits}}},\d{{3}}(\.\d+)?", f"{cell},{next_cell}"):
            raise UserError(
                f"{column} '{cell},{next_cell}' may be one number or two cells: "
                f"write {cell}{next_cell} for one, or {cell}.0 for two"
            )


def _find_header(lines: list[str], directory: Path) -> tuple[int, str] | None:
    """Return the header's line index and separator. A recording may have a title `File`, but no file names below."""
    for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
        if not re.search("path|file", line.lower()):
            continue
        separator = max(SEPARATORS[::-1], key=lambda separator: len(split_cells(line, separator)))
        columns = [_identify_column(name) for name in split_cells(line, separator)]
        if "path" in columns:
            rows = [split_cells(row, separator) for row in lines[index + 1 : index + _SAMPLED_ROW_COUNT]]
            names = [name for row in rows for name in row[columns.index("path") :][:1] if name]
            if not any(map(any, rows)) or any(_is_file_name(name, directory) for name in names):
                return index, separator
    return None


def _is_file_name(name: str, directory: Path) -> bool:
    has_suffix = re.search(r"\w\.[a-z]\w{1,4}$", name.lower())
    # Unlike Path.is_file before Python 3.14, this does not raise for a name that is too long.
    return bool(has_suffix) or os.path.isfile(directory / name.replace("\\", "/"))  # noqa: PTH113


def _is_summary_row(row: list[str], path_index: int, directory: Path) -> bool:
    """Return whether `row` starts with a word such as Total, and its path cell is no file name."""
    title = next(filter(None, row)).lower().removeprefix("grand ").removeprefix("sub")
    return bool(re.fullmatch(rf"{STATISTIC_PATTERN}s?\W*", title)) and not any(
        _is_file_name(name, directory) for name in row[path_index:][:1]
    )


def _is_comment(row: list[str]) -> bool:
    """A Markdown code fence counts as one."""
    return row[0].startswith(("# ", "```", "~~~")) or (
        row[0].startswith("#") and Path(row[0]).suffix.lower() not in FORMAT_BY_SUFFIX
    )
