"""Part files: single-record libraries with a checksum in the HDF5 user block.

HDF5 does not detect corrupt samples and can crash on corrupt metadata, so a part is verified without it.
"""

import hashlib
import os
from io import BufferedIOBase
from pathlib import Path

from ...runtime import compute_digest
from ..record import Record
from .layout import format_record_id
from .preallocation import create_library_file

USER_BLOCK_BYTES = 512  # the minimum that HDF5 allows


def get_part_path(directory: Path, index: int) -> Path:
    """Return the path of the part file of record `index`."""
    return directory / f"{format_record_id(index)}.h5"


def list_parts(directory: Path) -> list[Path]:
    """Return the part files in `directory`, valid or not."""
    return [path for path in directory.glob("*.h5") if path.stem.isdecimal()]


def write_part(directory: Path, index: int, record: Record, fingerprint: str) -> None:
    """Write `record` atomically and durably as part `index` of the job `fingerprint`."""
    path = get_part_path(directory, index)
    temporary_path = path.with_suffix(".tmp")
    with create_library_file(temporary_path, USER_BLOCK_BYTES) as library:
        library.store_record(index, record)
    with temporary_path.open("r+b") as stream:
        checksum = _compute_checksum(stream, path.name, fingerprint)
        stream.seek(0)
        stream.write(checksum)
        stream.flush()
        os.fsync(stream.fileno())
    temporary_path.replace(path)


def is_valid_part(path: Path, fingerprint: str) -> bool:
    """Return whether `path` is readable and unchanged since the job `fingerprint` wrote it under that name."""
    try:
        with path.open("rb") as stream:
            return stream.read(USER_BLOCK_BYTES) == _compute_checksum(stream, path.name, fingerprint)
    except OSError:
        return False


def _compute_checksum(stream: BufferedIOBase, name: str, fingerprint: str) -> bytes:
    stream.seek(USER_BLOCK_BYTES)
    content_digest = hashlib.file_digest(stream, "sha256").digest()
    return compute_digest(fingerprint, name, content_digest).encode().ljust(USER_BLOCK_BYTES, b"\0")
