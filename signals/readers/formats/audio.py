"""WAV, RF64 and FLAC. Integer samples are scaled to ±1, since these formats store no unit."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from ....runtime import UserError
from ...spool import iterate_block_slices
from ..contents import Channel, FileContents
from ..limits import TRUNCATED_MESSAGE

_STREAMING_DATA_SIZE = 0x7FFF0000  # a recorder that cannot know the size in advance states this, or more
_RF64_HEADER = struct.Struct("<20xQ")  # the ds64 chunk starts with the size of the file, less 8 bytes


@contextmanager
def open_contents(path: Path) -> Iterator[FileContents]:
    """Open an audio file, with one channel per track."""
    with soundfile.SoundFile(path) as file:
        if _is_truncated(path, file):
            raise UserError(TRUNCATED_MESSAGE)
        yield FileContents(
            [
                Channel(f"track {index}", file.frames, partial(_read_track, file, index), fs=file.samplerate)
                for index in range(file.channels)
            ]
        )


def _is_truncated(path: Path, file: soundfile.SoundFile) -> bool:
    """libsndfile reads a truncated file up to its end, without an error."""
    if file.format == "RF64":
        with path.open("rb") as header:
            (riff_size,) = _RF64_HEADER.unpack(header.read(_RF64_HEADER.size))
        return path.stat().st_size < riff_size + 7 < 2**63  # the final pad byte is often omitted
    sizes = re.search(r"data *: (\d+) \(should be (\d+)\)", file.extra_info)
    return bool(sizes and int(sizes[2]) < int(sizes[1]) < _STREAMING_DATA_SIZE)


def _read_track(file: soundfile.SoundFile, index: int) -> Iterator[np.ndarray]:
    file.seek(0)
    for span in iterate_block_slices(file.frames):
        yield file.read(span.stop - span.start, dtype="float32", always_2d=True)[:, index]
