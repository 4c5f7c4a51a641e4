"""Atomic and resumable writing of libraries.

An open HDF5 file is corrupted if its process is killed. `LibraryWriter` therefore stores each record in
a part file, and merges the parts at the end.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import h5py

from ...runtime import (
    UserError,
    check_output,
    log_message,
    name_write_failure,
    protect_inputs,
    track_progress,
    write_atomically,
)
from ..record import Record
from .layout import HDF5_ERRORS, check_library_name, get_parts_directory
from .parts import get_part_path, is_valid_part, list_parts, write_part
from .preallocation import create_library_file


@protect_inputs()
def write_library(path: str | Path, records: Iterable[Record], force: bool = False) -> Path:
    """Write a library atomically, and return its path.

    Args:
        path: The output file, with suffix .h5 or .hdf5.
        records: Consumed one at a time, and stored in order.
        force: Whether to replace an existing file.

    Raises:
        UserError: `path` exists, is the source of `records` or cannot be written, or a record is invalid.
    """
    with (
        write_atomically(check_library_name(path), force) as temporary_path,
        create_library_file(temporary_path) as library,
    ):
        for index, record in enumerate(records):
            library.store_record(index, record)
    return Path(path)


class LibraryWriter:
    """A context manager that locks a library and writes its records in any order, resumably.

    >>> with LibraryWriter("lib.h5", fingerprint, record_count) as writer:
    ...     for index in writer.missing_indices:
    ...         writer.add_record(index, simulate(scenarios[index]))
    ...     writer.merge_parts()

    Args:
        path: The output file, with suffix .h5 or .hdf5.
        fingerprint: Identifies the job. Parts written with another fingerprint are never merged.
        record_count: The number of records in the complete library.
        force: Whether to replace an existing file and discard the parts of another job.

    Attributes:
        completed_indices: The records that are stored, including intact ones from an interrupted run.
        partial_path: The output of `merge_parts` when records are missing.

    Raises:
        UserError: `path` exists, is locked by another writer, has parts of another job, or cannot be written.
    """

    def __init__(self, path: str | Path, fingerprint: str, record_count: int, force: bool = False) -> None:
        from filelock import FileLock

        self.path = check_library_name(path)
        self.fingerprint = fingerprint
        self.record_count = record_count
        self.force = force
        self.partial_path = self.path.with_suffix(f".partial{self.path.suffix}")
        self.completed_indices: set[int] = set()
        self._parts_directory = get_parts_directory(self.path)
        self._fingerprint_path = self._parts_directory / "job"
        self._lock = FileLock(self._parts_directory / "lock", timeout=0, thread_local=False)
        self._is_merged = False

    def __enter__(self) -> Self:
        from filelock import Timeout

        # A run killed during cleanup leaves both the complete library and its parts directory.
        self._is_merged = (
            not self.force and self._parts_directory.is_dir() and self._matches_fingerprint(self.path)
        )
        if self.path.is_dir():
            raise UserError(f"{self.path} is a directory: specify a file, as in {self.path / 'lib.h5'}")
        if not self._is_merged:
            check_output(self.path, self.force)
        with name_write_failure(self.path):
            self._parts_directory.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise UserError(
                    f"another run is writing {self.path}: wait for it, or choose another name"
                ) from None
            try:
                self._recover_parts()
            except BaseException:
                self._lock.release()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        parts = list_parts(self._parts_directory)
        if parts and not self._is_merged:
            self._lock.release()
            return
        with suppress(OSError):  # the next run repeats a cleanup that fails
            for path in [*parts, *self._parts_directory.glob("*.tmp"), self._fingerprint_path]:
                path.unlink(missing_ok=True)
        self._lock.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink(missing_ok=True)
            self._parts_directory.rmdir()

    @property
    def missing_indices(self) -> list[int]:
        """The indices of the records that are not stored yet, in ascending order."""
        return [index for index in range(self.record_count) if index not in self.completed_indices]

    def add_record(self, index: int, record: Record) -> None:
        """Store `record` as record `index`. Once this returns, the record survives a crash.

        Raises:
            IndexError: `index` is out of range.
            UserError: The record is invalid, or its part file cannot be written.
        """
        if not 0 <= index < self.record_count:
            raise IndexError(f"record index {index} is outside 0 to {self.record_count - 1}")
        with name_write_failure(get_part_path(self._parts_directory, index)):
            write_part(self._parts_directory, index, record, self.fingerprint)
        self.completed_indices.add(index)

    def merge_parts(self) -> Path:
        """Merge the stored records in index order, and return the path of the file.

        If records are missing, the file is `partial_path`, and the parts are kept for a later run.

        Raises:
            UserError: The file cannot be written. The parts are kept.
        """
        if self._is_merged:
            return self.path
        has_own_partial = self._matches_fingerprint(self.partial_path)
        if missing_count := len(self.missing_indices):
            self._write_merged_file(self.partial_path, self.force or has_own_partial, missing=missing_count)
            return self.partial_path
        self._write_merged_file(self.path, self.force)
        self._is_merged = True
        if has_own_partial:
            self.partial_path.unlink()
        return self.path

    def _write_merged_file(self, path: Path, force: bool, **attributes: Any) -> None:
        temporary_path = self._parts_directory / "merged.tmp"
        with name_write_failure(path):
            with (
                create_library_file(temporary_path, fingerprint=self.fingerprint, **attributes) as library,
                track_progress("Merging records", len(self.completed_indices)) as advance,
            ):
                for index in sorted(self.completed_indices):
                    library.copy_record(index, get_part_path(self._parts_directory, index))
                    advance(1)
            temporary_path.replace(check_output(path, force))

    def _recover_parts(self) -> None:
        """Keep the valid parts of this job and delete the others, so that their records are regenerated."""
        if self._is_merged:
            self.completed_indices = set(range(self.record_count))
            return
        parts = list_parts(self._parts_directory)
        valid_parts = {path for path in parts if is_valid_part(path, self.fingerprint)}
        fingerprint = self.fingerprint.encode()
        is_marked = self._fingerprint_path.exists() and self._fingerprint_path.read_bytes() == fingerprint
        # A checksum covers the fingerprint, so one valid part identifies the job if its marker is corrupt.
        is_same_job = is_marked or bool(valid_parts)
        if parts and not is_same_job and not self.force:
            raise UserError(
                f"{self._parts_directory} holds records of a different, unfinished run: "
                "resume it with its own command, or pass `force=True` to discard it"
            )
        for path in sorted(set(parts) - valid_parts):
            if is_same_job:
                log_message(f"{path} is truncated or corrupt: regenerating its record")
            path.unlink()
        if not is_marked:
            self._fingerprint_path.write_bytes(fingerprint)
        self.completed_indices = {int(path.stem) for path in valid_parts}

    def _matches_fingerprint(self, path: Path) -> bool:
        with suppress(*HDF5_ERRORS), h5py.File(path, "r") as file:
            return file.attrs.get("fingerprint") == self.fingerprint
        return False
