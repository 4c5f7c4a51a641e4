"""LabVIEW measurement files (.lvm), parsed by lvm_read. A single segment is streamed as a text table."""

import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import lvm_read
import numpy as np

from ....runtime import UserError
from ..contents import Channel, FileContents
from ..limits import check_size
from ..metadata import explain_non_time_axis
from ..time_axis import convert_step_to_rate
from . import text
from .text_layout import TableLayout
from .text_lines import read_lines

MAX_SEGMENTED_BYTES = 2**29  # lvm_read holds all segments in memory, as Python lists
_START_TIME_TOLERANCE = 0.005  # as a fraction of a segment's duration; Delta_X is often rounded

Segment = dict[str, Any]


@contextmanager
def open_contents(path: Path) -> Iterator[FileContents]:
    """Open an LVM file. Consecutive segments are joined; separate acquisitions become separate channels."""
    lines, encoding = read_lines(path, text.HEAD_BYTES)
    header_line_count = next((index + 1 for index, line in enumerate(lines) if line.startswith("X_Value")), 0)
    if not any(line.startswith("Channels") for line in lines[:header_line_count]):
        with text.open_contents(path) as contents:  # written without a segment header
            yield contents
        return
    separator = lines[header_line_count - 1][len("X_Value")]
    # Writer version 0.92 does not state its decimal mark.
    has_decimal_comma = separator != "," and any(re.match(r"(X0|Delta_X)\s.*\d,\d", line) for line in lines)
    decimal_mark = "," if has_decimal_comma else "."
    if _has_several_segments(path):
        check_size(path.stat().st_size, MAX_SEGMENTED_BYTES, "an LVM file with several segments")
        lines = read_lines(path, MAX_SEGMENTED_BYTES + 2)[0]
        yield _join_segments(_parse_segments(lines, separator, decimal_mark))
        return
    segment = _parse_segments(lines[:header_line_count], separator, decimal_mark)[0]
    names = lines[header_line_count - 1].split(separator)
    descriptions = _describe_columns(segment)
    column_types = "t" if _lacks_time_column(segment) else ""
    column_types += "".join("t" if description is None else "n" for description in descriptions)
    column_types = column_types.ljust(len(names), "t")
    layout = TableLayout(separator, decimal_mark, header_line_count, column_types, names, {}, True)
    table = text.TextTable(path, encoding, layout)
    for channel, description in zip(table.channels, filter(None, descriptions), strict=True):
        channel.name, channel.unit, fs = description
        if fs:
            table.metadata[f"{channel.name}.fs"] = fs
    yield table


def _has_several_segments(path: Path) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b"***End_of_Header***", content.find(b"\nX_Value")) >= 0


def _parse_segments(lines: list[str], separator: str, decimal_mark: str) -> list[Segment]:
    # Unlike lvm_read.read, read_lines neither loads nor writes a pickle.
    parsed = lvm_read.read_lines(_normalize_lines(lines, separator, decimal_mark), separator)
    return [parsed[index] for index in range(parsed["Segments"])]


def _normalize_lines(lines: list[str], separator: str, decimal_mark: str) -> Iterator[str]:
    """Yield `lines` with exactly one empty line before each segment header, which lvm_read requires."""
    yield f"Decimal_Separator{separator}{decimal_mark}\n"
    for line in lines:
        if line.startswith(f"Channels{separator}"):
            yield "\n"
        if line.strip(separator) and not re.match(r"Decimal_Separator|Notes|\*\*\*", line):
            yield f"{line}\n"


def _lacks_time_column(segment: Segment) -> bool:
    return segment["Channel names"][:1] != ["X_Value"]


def _describe_columns(segment: Segment) -> list[tuple[str, str | None, float | None] | None]:
    """Return the name, unit and sampling rate of each of lvm_read's columns, or None for the comments."""

    def get_property(key: str, index: int) -> Any:
        return next(iter(segment.get(key, [])[index : index + 1]), None)

    descriptions: list[tuple[str, str | None, float | None] | None] = []
    for column, name in enumerate(segment["Channel names"]):
        if name in ("X_Value", "Comment", ""):
            descriptions.append(("X_Value", "s", None) if name == "X_Value" else None)
            continue
        index = column - (not _lacks_time_column(segment))
        if reason := explain_non_time_axis(
            get_property("X_Dimension", index), get_property("X_Unit_Label", index)
        ):
            raise UserError(f"'{name}' {reason}")
        step = get_property("Delta_X", index) or 1
        fs = convert_step_to_rate(step) if 0 < step != 1 else None  # LabVIEW writes 1 for an unknown step
        descriptions.append((name, get_property("Y_Unit_Label", index) or None, fs))
    if not any(description and description[2] for description in descriptions):
        # Without a step, the X column may count samples.
        return [(*item[:1], None, None) if item and item[0] == "X_Value" else item for item in descriptions]
    return descriptions


def _join_segments(segments: list[Segment]) -> FileContents:
    acquisitions = [[segments[0]]]
    for previous, segment in pairwise(segments):
        if _is_continuation(previous, segment):
            acquisitions[-1].append(segment)
        else:
            acquisitions.append([segment])
    contents = FileContents()
    for number, acquisition in enumerate(acquisitions):
        prefix = f"segment {number}/" if len(acquisitions) > 1 else ""
        for column, description in enumerate(_describe_columns(acquisition[0])):
            if description and description[0] != "X_Value":
                name, unit, fs = description
                blocks = [segment["data"][:, column] for segment in acquisition if len(segment["data"])]
                length = sum(map(len, blocks))
                contents.channels.append(Channel(prefix + name, length, blocks.__iter__, unit, fs))
    return contents


def _is_continuation(previous: Segment, segment: Segment) -> bool:
    """Return whether `segment` starts where `previous` ends, by its X0 or by its time of day."""
    step = previous.get("Delta_X", [1])[0]
    if segment["Channel names"] != previous["Channel names"] or segment.get("Delta_X", [1])[0] != step:
        return False
    duration = step * len(previous["data"])
    elapsed = _get_start_times(segment) - _get_start_times(previous)
    return step == 1 or bool(np.any(abs(elapsed - duration) < _START_TIME_TOLERANCE * duration + step / 2))


def _get_start_times(segment: Segment) -> np.ndarray:
    """Return X0 and the time of day, in seconds."""
    match = re.match(r"(\d+):(\d+):([\d.]+)", segment.get("Time", [""])[0].replace(",", "."))
    time_of_day = np.array(match.groups(), float) @ [3600, 60, 1] if match else np.nan
    return np.array([segment.get("X0", [np.nan])[0], time_of_day])
