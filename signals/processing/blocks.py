"""Blockwise access to long signals, so that memory does not grow with their length."""

import math
from collections.abc import Iterator

import numpy as np

BLOCK_SIZE = 2**20  # samples


def split_evenly(sample_count: int, max_length: int) -> list[slice]:
    """Return the fewest equal slices that cover `sample_count` samples with at most `max_length` each."""
    count = max(math.ceil(sample_count / max_length), 1)
    return [
        slice(sample_count * index // count, sample_count * (index + 1) // count) for index in range(count)
    ]


def iterate_blocks(samples: np.ndarray, max_length: int = BLOCK_SIZE) -> Iterator[np.ndarray]:
    """Yield `samples` (n,) in equal blocks of at most `max_length` samples."""
    return (samples[span] for span in split_evenly(len(samples), max_length))
