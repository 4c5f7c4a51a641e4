"""Text files with one signal per row, as MATLAB and NumPy save a row vector."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from ....runtime import UserError, get_cache_directory
from ..limits import MAX_CHANNEL_COUNT, check_size
from ..number_formats import NUMBER_PATTERN
from .text_lines import SEPARATORS, split_cells

MAX_BYTES = 2**26  # every cell is held in memory


def has_signals_in_rows(path: Path, encoding: str, head_length: int) -> bool:
    """Return whether the first `head_length` characters end in rows of more numbers than a table may have."""
    with path.open(encoding=encoding, errors="replace") as file:
        lines = file.read(head_length).rstrip().rsplit("\n", 2)
    return any(map(_split_signal_row, lines[-2:]))  # the last line may be cut short


@contextmanager
def write_transposed_table(path: Path, encoding: str) -> Iterator[Path]:
    """Yield a temporary UTF-8 file with the title lines of `path`, and a column for each of its signals.

    Raises:
        UserError: The file is larger than `MAX_BYTES`, or has more than `MAX_CHANNEL_COUNT` signals.
    """
    check_size(path.stat().st_size, MAX_BYTES, "a text file with one signal per row")
    titles = []
    rows = []
    for line in path.read_text(encoding, "replace").removeprefix("\ufeff").split("\n"):
        if row := _split_signal_row(line):
            rows.append(row)
        elif line.strip():
            titles.append(line)
    if len(rows) > MAX_CHANNEL_COUNT:
        raise UserError(
            f"the table has more than {MAX_CHANNEL_COUNT} rows and columns: save one sample per row"
        )
    lines = map(";".join, zip_longest(*rows, fillvalue=""))
    with TemporaryDirectory(dir=get_cache_directory("spool")) as directory:
        transposed_path = Path(directory) / path.name
        transposed_path.write_text("\n".join([*titles, *lines]), "utf-8")
        try:
            yield transposed_path
        except UserError as error:
            raise UserError(f"with its rows read as columns, {error}") from None


def _find_separator(line: str) -> str:
    if separator := next((each for each in SEPARATORS[:-1] if each in line), None):
        return separator
    return " " if re.search(r"\d +[-+.\d]", line) else ","


def _split_signal_row(line: str) -> list[str]:
    """Return the cells of `line` if there are more than `MAX_CHANNEL_COUNT` and most are numbers, or else []."""
    if len(line) <= 2 * MAX_CHANNEL_COUNT or not re.search(r"[\s,;|]", line):
        return []
    cells = split_cells(line, _find_separator(line))
    while cells and not cells[-1]:
        cells.pop()
    number_count = sum(bool(re.fullmatch(NUMBER_PATTERN, cell)) for cell in cells[:MAX_CHANNEL_COUNT])
    return cells if len(cells) > MAX_CHANNEL_COUNT and number_count > MAX_CHANNEL_COUNT / 2 else []
