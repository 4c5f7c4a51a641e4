"""Concatenating blocks of samples into one float32 array, which is memory-mapped if it is large."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np

from ..runtime import get_cache_directory

BLOCK_SIZE = 2**20  # samples per block
MAX_BYTES_IN_MEMORY = 2**26


class _FileBackedArray(np.ndarray):
    """A memory-mapped array. Slicing releases the pages read so far, so iterating over it needs little memory."""

    mapping: mmap.mmap | None = None

    def __getitem__(self, key: Any) -> Any:
        if self.mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
            self.mapping.madvise(mmap.MADV_DONTNEED)
        return self.view(np.ndarray)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)


class Spool:
    """Collects blocks in memory, and in a temporary file once they exceed `MAX_BYTES_IN_MEMORY`."""

    def __init__(self) -> None:
        self.length = 0
        self._blocks: list[np.ndarray] = []
        self._file: IO[bytes] | None = None

    def add_block(self, block: np.ndarray) -> None:
        """Append samples of shape (n,)."""
        self._blocks.append(np.ascontiguousarray(block, np.float32))
        self.length += len(block)
        if self.length * np.dtype(np.float32).itemsize > MAX_BYTES_IN_MEMORY:
            # Not the system's temporary directory, which is often in memory.
            self._file = self._file or tempfile.TemporaryFile(dir=get_cache_directory("spool"))  # noqa: SIM115
            self._file.writelines(block.data for block in self._blocks)
            self._blocks.clear()

    def to_array(self) -> np.ndarray:
        """Return all samples, of shape (length,). Call this once, after the last block."""
        if self._file is None:
            return np.concatenate([np.empty(0, np.float32), *self._blocks])
        with self._file:
            self._file.flush()
            mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        samples = np.frombuffer(mapping, np.float32).view(_FileBackedArray)
        samples.mapping = mapping
        return samples


def concatenate_blocks(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Concatenate one-dimensional `blocks` through a `Spool`."""
    spool = Spool()
    for block in blocks:
        spool.add_block(block)
    return spool.to_array()


def iterate_block_slices(length: int) -> Iterator[slice]:
    """Return consecutive slices of at most `BLOCK_SIZE` samples that cover `length` samples."""
    return (slice(start, min(start + BLOCK_SIZE, length)) for start in range(0, length, BLOCK_SIZE))
