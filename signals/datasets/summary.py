"""Summaries of a library, a set or a recording, reading as little as possible."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...runtime import UserError
from ..readers.detection import detect_format, is_library_file
from ..readers.reading import describe_file
from .discovery import list_set
from .manifest import is_manifest


def describe(
    path: str | Path, where: Mapping[str, Any] | None = None, max_records: int | None = None
) -> dict[str, Any]:
    """Summarise a library, a directory, a manifest or a recording.

    Args:
        path: The file or directory.
        where: Attribute values that select a library's records, as for `Library.select`.
        max_records: The maximum length of the list `records`; by default, all are listed.

    Returns:
        Plain values by name. `kind` is "library", "set" or "recording".

    Raises:
        UserError: `path` cannot be read, or `where` is specified and it is not a library.
    """
    path = Path(path)
    if where or is_library_file(path) or (detect_format(path) == "hdf5" and not path.exists()):
        return {"kind": "library", "path": str(path), **_describe_library(path, where or {}, max_records)}
    if path.is_dir() or is_manifest(path):
        return {"kind": "set", "path": str(path), **_describe_set(path, max_records)}
    return {"kind": "recording", "path": str(path), **describe_file(path)}


def _describe_set(path: Path, max_records: int | None) -> dict[str, Any]:
    entries = list_set(path)
    return {
        "count": len(entries),
        "labels": dict(Counter(entry.label for entry in entries if entry.label)),
        "records": [{"name": entry.name, "label": entry.label} for entry in entries[:max_records]],
    }


def _describe_library(path: Path, where: Mapping[str, Any], max_records: int | None) -> dict[str, Any]:
    from ..library import open_selection

    with open_selection(path, where) as library:
        records = []
        for index, record_id in enumerate(library.ids[:max_records]):
            attributes = library.get_attributes(index)
            shapes = library.get_shapes(index)
            if not attributes.get("fs") or not shapes.get("acceleration"):
                raise UserError(f"{path} is damaged: record {record_id} lacks fs or acceleration")
            seconds = shapes["acceleration"][-1] / attributes["fs"]
            records.append({"id": record_id, **attributes, "seconds": seconds, "signals": shapes})
        header: dict[str, Any] = {
            key: library.attrs[key] for key in ("format_version", "missing") if key in library.attrs
        }
        return {**header, "bytes": path.stat().st_size, "count": len(library), "records": records}
