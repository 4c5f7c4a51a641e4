"""Listing the recordings in a directory tree."""

import re
from pathlib import Path

from ...runtime import UserError, log_message
from ..labels import normalize_label
from ..readers.detection import FORMAT_BY_SUFFIX, detect_format
from ..readers.formats.text_lines import read_lines
from ..readers.limits import MIN_SAMPLE_COUNT
from .manifest import ManifestRow, is_manifest

_IGNORED_NAME_PATTERN = re.compile(r"\.|~\$|__macosx$|(readme|licen[cs]e|notes)(\.txt|\.md)?$", re.IGNORECASE)
# Any other suffix, such as that of `2003.10.22.12.06.24`, says nothing about the format.
_FORMAT_SUFFIX_PATTERN = re.compile(r"\.[a-z][a-z0-9]*", re.IGNORECASE)
_HEAD_BYTES = 2**15


def list_directory(directory: Path) -> list[ManifestRow]:
    """List the recordings under `directory`, each labelled with the name of its top-level subdirectory.

    Raises:
        UserError: There is no recording.
    """
    rows = []
    spellings: dict[str, str] = {}
    skipped_paths = []
    for path in sorted(_find_files(directory, {directory.resolve()}), key=_get_natural_sort_key):
        if not _is_recording(path):
            skipped_paths.append(path)
        elif is_manifest(path):
            log_message(
                f"skipping {path}, a list of files: to use it as a manifest, specify it instead of {directory}"
            )
        else:
            subdirectories = path.relative_to(directory).parts[:-1]
            rows.append(
                ManifestRow(path, normalize_label(subdirectories[0], spellings) if subdirectories else None)
            )
    if not rows:
        raise UserError(f"{directory} has no recordings: the known suffixes are {' '.join(FORMAT_BY_SUFFIX)}")
    if skipped_paths:
        log_message(f"skipping {len(skipped_paths)} file(s) of other formats, such as {skipped_paths[0]}")
    return rows


def _find_files(directory: Path, ancestors: set[Path]) -> list[Path]:
    """`ancestors` are the resolved directories above, to which a symbolic link may lead back."""
    files = []
    for path in directory.iterdir():
        if _IGNORED_NAME_PATTERN.match(path.name):
            continue
        if not path.is_dir():
            files.append(path)
        elif path.resolve() not in ancestors:
            files += _find_files(path, ancestors | {path.resolve()})
    return files


def _is_recording(path: Path) -> bool:
    if path.suffix.lower() in FORMAT_BY_SUFFIX:
        return True
    if _FORMAT_SUFFIX_PATTERN.fullmatch(path.suffix) or not path.is_file():
        return False
    if detect_format(path) != "text":
        return True
    try:
        lines = [line for line in read_lines(path, _HEAD_BYTES)[0] if line.strip()]
    except (UserError, OSError):
        return False
    numeric_count = sum(bool(re.match(r"[\s\"]*[-+−.]*\d", line)) for line in lines)
    return numeric_count >= max(MIN_SAMPLE_COUNT, len(lines) / 2)


def _get_natural_sort_key(path: Path) -> list[int | str]:
    """`2.csv` sorts before `10.csv`."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]
