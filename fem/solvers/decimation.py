"""From the solver's output rate to the record's sample rate, without aliasing and in constant memory."""

from functools import lru_cache

import numpy as np

from ..kernels.backends.cpu import decimate_tiles
from ..kernels.backends.simd import SAMPLES_PER_TILE
from ..kernels.state import allocate_aligned, copy_aligned
from ..kernels.structures import PADDING_MULTIPLE, ROW_MULTIPLE

# A Kaiser-windowed sinc that is flat to 0.4 of the sample rate and 100 dB down from 0.5. It is written out
# because importing scipy.signal would slow every start.
HALF_SPAN = 32  # in samples of the record
_CUTOFF = 0.45
_KAISER_BETA = 10.06


@lru_cache(maxsize=16)
def design_filter(factor: int) -> np.ndarray:
    """Return the float32 taps for decimation by `factor`, padded with zeros to `PADDING_MULTIPLE`."""
    offsets = np.arange(-HALF_SPAN * factor, HALF_SPAN * factor + 1) / factor
    taps = np.sinc(2 * _CUTOFF * offsets) * np.kaiser(len(offsets), _KAISER_BETA)
    return copy_aligned(np.pad(taps / taps.sum(), (0, -len(taps) % PADDING_MULTIPLE)))


def count_stream_columns(sample_count: int, factor: int) -> int:
    """Return the columns that `sample_count` samples require, starting `HALF_SPAN` samples before the first."""
    return (sample_count - 1) * factor + len(design_filter(factor))


@lru_cache(maxsize=16)
def _shift_taps(factor: int) -> np.ndarray:
    """Return the taps of `ROW_MULTIPLE` consecutive samples as the rows of a matrix."""
    taps = np.trim_zeros(design_filter(factor), "b")
    length = len(taps) + (ROW_MULTIPLE - 1) * factor
    matrix = allocate_aligned((ROW_MULTIPLE, length + -length % SAMPLES_PER_TILE))
    for index, row in enumerate(matrix):
        row[index * factor :][: len(taps)] = taps
    return matrix


class Decimator:
    """Fills `output` (channels, samples) from a stream whose rate is `factor` times higher."""

    def __init__(self, output: np.ndarray, factor: int) -> None:
        self._remaining_output = output
        self._factor = factor
        self._taps = _shift_taps(factor)
        self._buffer = np.zeros((len(output), 0), np.float32)

    def push(self, stream: np.ndarray) -> None:
        """Append the float32 `stream` (channels, columns), and write the tiles of samples that it completes."""
        channel_count, remaining_count = self._remaining_output.shape
        column_count = self._buffer.shape[1] + stream.shape[1]
        tile_stride = SAMPLES_PER_TILE * self._factor
        tile_span = self._taps.shape[1] + tile_stride // 2
        if column_count >= count_stream_columns(remaining_count, self._factor):
            tile_count = -(-remaining_count // SAMPLES_PER_TILE)
        else:
            tile_count = max((column_count - tile_span) // tile_stride + 1, 0)
        padding = np.zeros(
            (channel_count, tile_span), np.float32
        )  # the last tile may extend beyond the stream
        buffer = np.concatenate([self._buffer, stream, padding], axis=1)
        samples = np.empty((channel_count, tile_count * SAMPLES_PER_TILE), np.float32)
        decimate_tiles(buffer, self._taps, self._factor, samples)
        self._remaining_output[:, : samples.shape[1]] = samples[:, :remaining_count]
        self._remaining_output = self._remaining_output[:, samples.shape[1] :]
        self._buffer = buffer[:, tile_count * tile_stride : column_count].copy()
