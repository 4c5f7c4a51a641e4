"""CSV, TSV and other text tables, read in one pass with bounded memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from io import TextIOWrapper
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ....runtime import UserError, track_progress
from ..contents import Channel, FileContents
from ..limits import check_size
from ..names import Role, infer_role
from ..number_formats import (
    AMBIGUOUS_PATTERN,
    GROUP_SEPARATOR_PATTERN,
    GROUPED_INTEGER_PATTERN,
    GROUPED_PATTERN,
)
from .text_layout import TableLayout, infer_layout
from .text_lines import STATISTIC_PATTERN, read_lines
from .text_rows import has_signals_in_rows, write_transposed_table

MAX_BYTES = 2**35
HEAD_BYTES = 2**17
_CELLS_PER_BLOCK = 2**20
_HEAD_ROW_COUNT = 4096
_MAX_FOOTER_ROWS = 10


@contextmanager
def open_contents(path: Path) -> Iterator[FileContents]:
    """Open a text table of unknown layout."""
    lines, encoding = read_lines(path, HEAD_BYTES)
    if not has_signals_in_rows(path, encoding, HEAD_BYTES):
        yield TextTable(path, encoding, infer_layout(lines, str(path)))
        return
    with write_transposed_table(path, encoding) as transposed_path:
        lines, encoding = read_lines(transposed_path, HEAD_BYTES)
        yield TextTable(transposed_path, encoding, infer_layout(lines, str(path)))


class TextTable(FileContents):
    """A text file with a known layout. A channel's `read_blocks` gives only its first rows; `stream` gives all."""

    def __init__(self, path: Path, encoding: str, layout: TableLayout) -> None:
        check_size(path.stat().st_size, MAX_BYTES, "the text file")
        self._path = path
        self._encoding = encoding
        self._layout = layout
        self._time_origins: dict[int, float] = {}
        self._column_indices: dict[Channel, int] = {}
        for index, (name, column_type) in enumerate(
            zip(layout.column_names, layout.column_types, strict=True)
        ):
            if column_type == "n":
                self._column_indices[Channel(name, None, partial(self._read_head, index))] = index
            elif column_type == "s":
                self._column_indices[Channel("time", None, partial(self._read_head, index), "s")] = index
        super().__init__(list(self._column_indices), layout.metadata)
        for channel in self.channels:
            if infer_role(channel.name) == Role.SAMPLING_RATE:
                self.metadata[channel.name] = float(next(channel.read_blocks())[0])

    def stream(self, channels: list[Channel], has_time_axis: bool) -> Iterator[tuple[Channel, np.ndarray]]:
        """Yield the channels' blocks. Without a time axis, rows without numbers are valid only as a footer."""
        first_empty_row = None
        text_row_count = 0
        for frame in self._read_frames(_CELLS_PER_BLOCK // len(self._layout.column_types)):
            blocks = [self._parse_column(frame, self._column_indices[channel]) for channel in channels]
            is_empty = np.isnan(blocks).all(axis=0) | self._find_statistics_rows(frame)
            self._check_width(frame)
            for channel, block in zip(channels[: 1 + has_time_axis], blocks, strict=False):
                self._check_missing_cells(frame, channel, np.isnan(block) & ~is_empty)
            text_row_count += int(frame[is_empty].notna().any(axis=1).sum())
            if first_empty_row is None and is_empty.any():
                first_empty_row = frame.index[is_empty.argmax()]
            if (
                first_empty_row is not None
                and not has_time_axis
                and (any(frame.index[~is_empty] > first_empty_row) or text_row_count > _MAX_FOOTER_ROWS)
            ):
                raise UserError(
                    f"line {self._find_line_number(first_empty_row)} has no number, which may be a missing "
                    "sample: correct it, delete it if no sample is missing, or keep one continuous segment"
                )
            if not is_empty.all():
                yield from zip(channels, (block[~is_empty] for block in blocks), strict=True)

    def _find_statistics_rows(self, frame: pd.DataFrame) -> np.ndarray:
        """Return a mask of the rows such as `RMS,0.31`, whose numbers are not samples."""
        if self._layout.column_types[0] == "t" or frame[0].dtype.kind in "iuf":
            return np.zeros(len(frame), bool)
        return frame[0].astype(str).str.match(STATISTIC_PATTERN).to_numpy(bool)

    def _check_width(self, frame: pd.DataFrame) -> None:
        """A number after the last column means that an extra separator has shifted the row."""
        has_extra_cell = ~np.isnan(self._parse_column(frame, len(self._layout.column_types)))
        if has_extra_cell.any():
            line_number = self._find_line_number(frame.index[has_extra_cell.argmax()])
            raise UserError(f"line {line_number} has more cells than the others: correct it")

    def _check_missing_cells(self, frame: pd.DataFrame, channel: Channel, is_missing: np.ndarray) -> None:
        if is_missing.any():
            row = frame.index[is_missing.argmax()]
            cell = frame.loc[row, self._column_indices[channel]]
            content = "no number" if pd.isna(cell) else f"'{str(cell)[:40]}', not a number,"
            raise UserError(
                f"line {self._find_line_number(row)} has {content} for '{channel.name}', and gaps are not "
                "interpolated: correct it, or keep one continuous segment"
            )

    def _find_line_number(self, row: int) -> int:
        layout = self._layout
        with self._open_data_rows() as file:
            lines = enumerate(file, layout.header_line_count + 1)
            numbers = (number for number, line in lines if line.strip(" \n") or not layout.skip_empty_lines)
            return next(islice(numbers, row, None), row + layout.header_line_count + 1)

    def _open_data_rows(self) -> TextIOWrapper:
        file = self._path.open(encoding=self._encoding, errors="replace")
        for _ in range(self._layout.header_line_count):
            file.readline()
        return file

    def _read_frames(self, row_count: int) -> Iterator[pd.DataFrame]:
        layout = self._layout
        with (
            self._open_data_rows() as file,
            track_progress(f"Reading {self._path.name}", self._path.stat().st_size) as advance,
            pd.read_csv(
                file,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal_mark,
                header=None,
                names=range(len(layout.column_types) + 1),
                dtype=dict.fromkeys(layout.grouped_columns, str),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=layout.skip_empty_lines,
                low_memory=False,
                chunksize=row_count,
            ) as frames,
        ):
            previous_offset = 0
            for frame in frames:
                offset = os.lseek(file.fileno(), 0, os.SEEK_CUR)
                advance(offset - previous_offset)
                previous_offset = offset
                yield frame

    @cached_property
    def _head_frame(self) -> pd.DataFrame:
        return next(self._read_frames(_HEAD_ROW_COUNT))

    def _read_head(self, column: int) -> Iterator[np.ndarray]:
        yield self._parse_column(self._head_frame, column)

    def _parse_column(self, frame: pd.DataFrame, column: int) -> np.ndarray:
        """Return the column as float64, with NaN for each cell that is not a number."""
        cells = frame[column]
        if cells.dtype.kind in "iuf":
            return cells.to_numpy(float)
        text = cells.astype(str).str.strip().str.replace("−", "-")
        if self._layout.column_types[column : column + 1] == "s":
            return self._parse_timestamps(text.str.replace(",", "."), column)
        if column in self._layout.grouped_columns:
            text = text.mask(text.str.fullmatch(AMBIGUOUS_PATTERN), text.str.replace("[.,]", "", regex=True))
        text = text.mask(
            text.str.fullmatch(GROUPED_PATTERN), text.str.replace(GROUP_SEPARATOR_PATTERN, "", regex=True)
        )
        if (is_grouped_integer := text.str.fullmatch(GROUPED_INTEGER_PATTERN)).any():
            text = text.mask(is_grouped_integer, text.str.replace(r"[^-\d]", "", regex=True))
        if self._layout.decimal_mark == ",":
            text = text.str.translate(str.maketrans(",.", ".,"))
        return pd.to_numeric(text, errors="coerce").to_numpy(float)

    def _parse_timestamps(self, timestamps: pd.Series, column: int) -> np.ndarray:
        """Return seconds since the first timestamp. Only the time of day is parsed, so any date format works."""
        fields = timestamps.str.extract(r"(\d+):(\d\d):(\d\d\.?\d*)").astype(float).to_numpy()
        seconds = fields @ [3600, 60, 1]
        return (seconds - self._time_origins.setdefault(column, seconds[0])) % 86400
