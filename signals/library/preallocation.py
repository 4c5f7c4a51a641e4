"""Creation of a library file. HDF5 can crash when a write fails, so disk space is allocated before each."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np

from ..record import Record
from .layout import format_record_id, initialize_library, store_record

METADATA_MARGIN_BYTES = 2**16  # for the B-trees and heaps of the file
OBJECT_HEADER_BYTES = 1024  # upper bound for a group, a dataset or an attribute
MAX_ATTRIBUTE_BYTES = 2**16  # the limit of HDF5
MIN_FREE_BYTES = 2**20  # required beyond each write, on file systems with no preallocation


class PreallocatedLibrary:
    """An open library file whose methods raise `OSError` before writing if the disk is full."""

    def __init__(self, records: h5py.Group, allocator: "_Allocator") -> None:
        self._records = records
        self._allocator = allocator

    def store_record(self, index: int, record: Record) -> None:
        """Write `record` as record `index`."""
        values = [*record.signals.values(), *record.attrs.values()]
        self._allocator.allocate(sum(OBJECT_HEADER_BYTES + _get_max_byte_count(value) for value in values))
        store_record(self._records, index, record)

    def copy_record(self, index: int, source_path: Path) -> None:
        """Copy record `index` from the library file `source_path`."""
        record_id = format_record_id(index)
        self._allocator.allocate(OBJECT_HEADER_BYTES + source_path.stat().st_size)
        with h5py.File(source_path, "r") as source:
            self._records.copy(source["records"][record_id], record_id)


@contextmanager
def create_library_file(
    path: Path, user_block_size: int | None = None, **attributes: Any
) -> Iterator[PreallocatedLibrary]:
    """Yield a new library, which is flushed to disk when the block ends, or deleted if the block raises.

    Args:
        path: The file to create.
        user_block_size: The number of bytes at the start of the file that HDF5 leaves to the caller.
        attributes: Root attributes.
    """
    try:
        with path.open("wb") as stream:
            stream.write(_create_empty_library(user_block_size, **attributes))
            stream.flush()
            allocator = _Allocator(stream, path)
            allocator.allocate(METADATA_MARGIN_BYTES)
            with h5py.File(path, "r+") as file:
                yield PreallocatedLibrary(file["records"], allocator)
                file.flush()
                byte_count = file.id.get_filesize()
            stream.truncate(byte_count)  # releases the unused allocation
            if not user_block_size:  # otherwise the caller flushes, after filling the user block
                os.fsync(stream.fileno())
    except BaseException:
        path.unlink(missing_ok=True)
        raise


@lru_cache(maxsize=4)
def _create_empty_library(user_block_size: int | None, **attributes: Any) -> bytes:
    image = BytesIO()
    with h5py.File(image, "w", userblock_size=user_block_size) as file:
        initialize_library(file, attributes)
    return image.getvalue()


class _Allocator:
    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self._stream = stream
        self._path = path
        self._end_offset = stream.tell()

    def allocate(self, byte_count: int) -> None:
        if hasattr(os, "posix_fallocate"):
            try:
                os.posix_fallocate(self._stream.fileno(), self._end_offset, byte_count)
                self._end_offset += byte_count
                return
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.EOPNOTSUPP):
                    raise
        if shutil.disk_usage(self._path).free < byte_count + MIN_FREE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _get_max_byte_count(value: Any) -> int:
    """Return an upper bound for `value` stored as a float32 dataset or as an attribute."""
    if isinstance(value, np.ndarray):
        return 4 * value.size + min(value.nbytes, MAX_ATTRIBUTE_BYTES)
    return 4 * len(str(value))
