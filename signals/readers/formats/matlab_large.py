"""Memory-mapping the large arrays of a MAT v5 file, which SciPy would load whole.

The file is a tree of data elements, each with a type, a size, and that many bytes.
"""

import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ....runtime import UserError, get_cache_directory
from ... import spool
from ..contents import MappedArray
from ..limits import MAX_DECOMPRESSED_BYTES, TRUNCATED_MESSAGE, check_size

_HEADER_BYTES = 128
_TAG_BYTES = 8
_COMPRESSED_CHUNK_BYTES = 2**14
# Data types and array classes of the MAT-file format.
_INT32 = 5
_UINT32 = 6
_MATRIX = 14
_COMPRESSED = 15
_UTF8 = 16
_DTYPES = {1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8", 12: "<i8", 13: "<u8"}
_CHAR_CLASS = 4
_NUMERIC_CLASSES = range(6, 16)
_CLASS_AND_COMPLEX_MASK = 0x8FF


class _Element(NamedTuple):
    data_type: int
    offset: int  # of the data
    size: int

    def read_data(self, file: IO[bytes]) -> bytes:
        return _read_bytes(file, self.offset, self.size)


class ReducedMatFile:
    """A MAT file in which each large array is replaced by a string.

    Attributes:
        file: The reduced file, for `scipy.io.loadmat`.
        large_arrays: The replaced arrays, by the string that stands for each.
    """

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.large_arrays: dict[str, MappedArray] = {}
        self._stack = stack
        self._decompressed_bytes = 0
        self.file: IO[bytes] = stack.enter_context(path.open("rb"))  # noqa: SIM115
        header = self.file.read(_HEADER_BYTES)
        if header.endswith(b"\x00\x01IM"):  # version 5, little-endian
            self.file = BytesIO(header + self._reduce_elements(self.file, _HEADER_BYTES, path.stat().st_size))

    def _reduce_elements(self, file: IO[bytes], start: int, end: int) -> bytes:
        encoded = []
        for element in _iterate_elements(file, start, end):
            if element.data_type == _COMPRESSED:
                decompressed = self._decompress_element(file, element)
                encoded.append(self._reduce_elements(decompressed, 0, decompressed.tell()))
            elif element.data_type == _MATRIX and element.size > spool.MAX_BYTES_IN_MEMORY:
                bounds = (element.offset, element.offset + element.size)
                data = self._create_placeholder(file, *bounds) or self._reduce_elements(file, *bounds)
                encoded.append(_encode_element(_MATRIX, data))
            else:
                encoded.append(_encode_element(element.data_type, element.read_data(file)))
        return b"".join(encoded)

    def _create_placeholder(self, file: IO[bytes], start: int, end: int) -> bytes | None:
        """Return the string that replaces an array of real numbers, or None for any other array."""
        elements = _iterate_elements(file, start, end)
        flags, _ = struct.unpack("<II", next(elements).read_data(file))
        if flags & _CLASS_AND_COMPLEX_MASK not in _NUMERIC_CLASSES:
            return None
        dimensions, name, values = elements
        shape = tuple(np.frombuffer(dimensions.read_data(file), "<i4").tolist())
        key = f"large array {len(self.large_arrays)}"
        self.large_arrays[key] = MappedArray(
            lambda: np.memmap(file, _DTYPES[values.data_type], "r", values.offset, shape, "F")
        )
        return (
            _encode_element(_UINT32, struct.pack("<II", _CHAR_CLASS, 0))
            + _encode_element(_INT32, struct.pack("<ii", 1, len(key)))
            + _encode_element(name.data_type, name.read_data(file))
            + _encode_element(_UTF8, key.encode())
        )

    def _decompress_element(self, file: IO[bytes], element: _Element) -> IO[bytes]:
        output = self._stack.enter_context(
            tempfile.SpooledTemporaryFile(spool.MAX_BYTES_IN_MEMORY, dir=str(get_cache_directory("spool")))  # noqa: SIM115
        )
        decompressor = zlib.decompressobj()
        end = element.offset + element.size
        for offset in range(element.offset, end, _COMPRESSED_CHUNK_BYTES):
            chunk = _read_bytes(file, offset, min(_COMPRESSED_CHUNK_BYTES, end - offset))
            self._decompressed_bytes += output.write(decompressor.decompress(chunk))
            check_size(self._decompressed_bytes, MAX_DECOMPRESSED_BYTES, "the decompressed file")
        return output


def _iterate_elements(file: IO[bytes], offset: int, end: int) -> Iterator[_Element]:
    while offset < end:
        data_type, size = struct.unpack("<II", _read_bytes(file, offset, _TAG_BYTES))
        if data_type >> 16:  # the small element format stores up to four bytes within the tag
            yield _Element(data_type & 0xFFFF, offset + 4, data_type >> 16)
            offset += _TAG_BYTES
        elif offset + _TAG_BYTES + size > end:
            raise UserError(TRUNCATED_MESSAGE)
        else:
            yield _Element(data_type, offset + _TAG_BYTES, size)
            offset += _TAG_BYTES + size + (0 if data_type == _COMPRESSED else -size % 8)


def _encode_element(data_type: int, data: bytes) -> bytes:
    return struct.pack("<II", data_type, len(data)) + data + bytes(-len(data) % 8)


def _read_bytes(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)
