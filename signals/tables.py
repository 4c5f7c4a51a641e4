"""CSV output that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..runtime import write_atomically


def write_csv(path: str | Path, rows: Iterable[Mapping[str, Any]], force: bool = False) -> None:
    """Write a UTF-8 table atomically.

    Args:
        path: The output file.
        rows: One mapping per row. The columns are the union of their keys, and None is an empty cell.
        force: Whether to replace an existing file.

    Raises:
        UserError: `path` exists or cannot be written.
    """
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with (
        write_atomically(path, force) as temporary_path,
        temporary_path.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_escape_formula, columns))
        writer.writerows([_escape_formula(row.get(key)) for key in columns] for row in rows)


def _escape_formula(cell: Any) -> Any:
    """Spreadsheets evaluate text that starts like a formula, unless an apostrophe precedes it."""
    if isinstance(cell, str | Path) and str(cell).lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell
