"""Low-pass filtering and downsampling within a GPU kernel. The CPU has `simd.decimate_tiles`."""

import numpy as np

from ..structures import Recording
from .primitives import LANE_COUNT, broadcast, is_leader, load, reduce_four, store, synchronize_lanes


def decimate_stream(
    stream: np.ndarray, offset: int, taps: np.ndarray, factor: int, output: np.ndarray, first: int, count: int
) -> None:
    """Filter `stream` (channels, steps) at every `factor`-th step from `offset`.

    The results fill `count` columns of `output` from `first`. The length of `taps` is a multiple of
    `PADDING_MULTIPLE`.
    """
    last = count - 1
    for channel in range(len(output)):
        start = channel * stream.shape[1] + offset
        # Four samples share each load of the taps. At the end, the last sample replaces missing ones.
        for index in range(0, count, 4):
            i, j, k, m = index, min(index + 1, last), min(index + 2, last), min(index + 3, last)
            a = b = c = d = broadcast(0.0)
            for tap in range(0, len(taps), LANE_COUNT):
                weights = load(taps, tap)
                a += weights * load(stream, start + i * factor + tap)
                b += weights * load(stream, start + j * factor + tap)
                c += weights * load(stream, start + k * factor + tap)
                d += weights * load(stream, start + m * factor + tap)
            samples = output[channel, first:]
            samples[i], samples[j], samples[k], samples[m] = reduce_four(a, b, c, d)


def consume_columns(recording: Recording, column_count: int) -> None:
    """Accept `column_count` new columns of the stream, and write every sample that they complete.

    The columns that later samples need are moved to the start of the stream.
    """
    progress = recording.progress[0]
    stream = recording.stream
    factor = recording.decimation_factor
    end = progress.column_count + column_count
    offset = progress.next_sample_column
    first = progress.sample_count
    count = max((end - offset - len(recording.taps)) // factor + 1, 0)
    count = min(count, recording.samples.shape[1] - first)
    synchronize_lanes()
    decimate_stream(stream, offset, recording.taps, factor, recording.samples, first, count)
    offset += count * factor
    shift = min(offset, end)
    for channel in range(len(stream)):
        for target in range(channel * stream.shape[1], channel * stream.shape[1] + end - shift, LANE_COUNT):
            values = load(stream, target + shift)
            synchronize_lanes()
            store(stream, target, values)
    synchronize_lanes()
    if is_leader():
        progress.column_count = end - shift
        progress.next_sample_column = offset - shift
        progress.sample_count = first + count
    synchronize_lanes()
