"""The `info` command."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...runtime import UserError
from ..formatting import print_table
from ..options import Json
from ..selection import Where, parse_where

MAX_LISTED_RECORDS = 40
_MAX_LISTED_VALUES = 12
_RECORD_COLUMNS = ("id", "name", "label", "bearing", "rpm", "load", "fs", "seconds")


def info(
    path: Annotated[
        Path, Argument(metavar="FILE", help="A library, model, recording, directory or manifest.")
    ],
    where: Where = None,
    list_all: Annotated[
        bool, Option("--all", help=f"List every record, not the first {MAX_LISTED_RECORDS}.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Describe a library, a model, a set or a recording."""
    from ...transfer.storage import is_model_directory

    if is_model_directory(path):
        if where:
            raise UserError(f"{path} is a model, and --where selects the records of a library: omit it")
        summary = _describe_model(path)
    else:
        from ...signals.datasets.summary import describe

        summary = describe(path, parse_where(where), None if list_all or as_json else MAX_LISTED_RECORDS)
    if as_json:
        print(json.dumps(summary, indent=2, default=str))
        return
    records = summary.pop("records", [])
    rows = summary.pop("channels", []) or [
        {key: row[key] for key in _RECORD_COLUMNS if key in row} for row in records
    ]
    print_table([f"{name}:", value] for name, value in _flatten_summary(summary).items())
    if rows:
        columns = list(dict.fromkeys(key for row in rows for key in row))
        print()
        print_table([columns, *([_format_value(row.get(key)) for key in columns] for row in rows)])
    if len(records) < summary.get("count", 0):
        print(f"… and {summary['count'] - len(records)} more: pass --all, or select with --where")


def _describe_model(directory: Path) -> dict[str, Any]:
    """Read only the metadata, since loading the model would import torch."""
    from ...transfer.storage import WEIGHTS_FILE, read_metadata, report_damaged_model

    metadata = read_metadata(directory)
    with report_damaged_model(directory):
        byte_count = (directory / WEIGHTS_FILE).stat().st_size
    return {"path": str(directory), "bytes": byte_count, **metadata, "kind": f"{metadata['kind']} model"}


def _flatten_summary(summary: dict[str, Any], prefix: str = "") -> dict[str, str]:
    lines: dict[str, str] = {}
    for name, value in summary.items():
        if isinstance(value, dict):
            lines |= _flatten_summary(value, f"{prefix}{name}.")
        elif value is not None:
            lines[prefix + name] = _format_value(value)
    return lines


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return (
            ", ".join(map(_format_value, value))
            if len(value) <= _MAX_LISTED_VALUES
            else f"{len(value)} values"
        )
    if value is None:
        return "-"
    return f"{value:g}" if isinstance(value, float) else str(value)
