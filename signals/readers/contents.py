"""The result of every format's reader: unread channels, and scalar metadata."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..spool import iterate_block_slices
from .limits import MAX_CHANNEL_COUNT, MIN_SAMPLE_COUNT


@dataclass(eq=False)
class Channel:
    """A column or array that has not been read yet. None stands for a value that the file does not state.

    Attributes:
        name: The name, with the enclosing structs or groups as a prefix.
        length: The number of samples.
        read_blocks: Returns an iterator over consecutive one-dimensional blocks.
        unit: The unit of the samples.
        fs: The sampling rate in Hz.
        quantity: The physical quantity in lower case, such as "acceleration" or "force".
    """

    name: str
    length: int | None
    read_blocks: Callable[[], Iterator[np.ndarray]]
    unit: str | None = None
    fs: float | None = None
    quantity: str | None = None


@dataclass
class FileContents:
    """The contents of an open file.

    Attributes:
        channels: Signals, time axes and other numeric series.
        metadata: Scalars by name, such as `setup.fs` or `X105RPM`.
        skipped: By name, the reason why a variable is not a channel. It blocks no other variable.
    """

    channels: list[Channel] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def stream(self, channels: list[Channel], has_time_axis: bool) -> Iterable[tuple[Channel, np.ndarray]]:
        """Yield each channel's blocks in order. With `has_time_axis`, the second channel reveals missing rows."""
        return ((channel, block) for channel in channels for block in channel.read_blocks())

    def add_array(self, name: str, array: Any, unit: str | None = None, fs: float | None = None) -> None:
        """Add an array-like object: a scalar as metadata, and each series along its longest axis as a channel."""
        if array.size == 1:
            self.metadata[name] = array[...].item()
        elif array.dtype.names and array.ndim == 1:
            for column in array.dtype.names:
                if array.dtype[column].kind in "iuf" and not array.dtype[column].shape:
                    self.channels.append(Channel(column, array.shape[0], partial(_read_field, array, column)))
        elif array.dtype.kind == "c":
            self.skipped[name] = "is complex, as a spectrum is: export the signal against time"
        elif array.dtype.kind in "iuf" and array.size:
            self._add_real_array(name, array, unit, fs)

    def _add_real_array(self, name: str, array: Any, unit: str | None, fs: float | None) -> None:
        length = max(array.shape)
        if length < MIN_SAMPLE_COUNT:
            # A setting that is repeated for each channel.
            if array.size == length and len(values := np.unique(array[...])) == 1:
                self.metadata[name] = values.item()
        elif array.size // length > MAX_CHANNEL_COUNT:
            self.skipped[name] = (
                f"has shape {array.shape}, which is more than {MAX_CHANNEL_COUNT} channels: "
                "save one continuous signal per column"
            )
        else:
            axis = array.shape.index(length)
            for number, index in enumerate(np.ndindex(array.shape[:axis] + array.shape[axis + 1 :])):
                series_name = name if array.size == length else f"{name}[{number}]"
                self.channels.append(
                    Channel(series_name, length, partial(_read_series, array, index, axis), unit, fs)
                )


class MappedArray:
    """An array that is memory-mapped again for each slice, so that pages do not accumulate in memory."""

    def __init__(self, create_mapping: Callable[[], np.ndarray]) -> None:
        self._create_mapping = create_mapping
        array = create_mapping()
        self.shape = array.shape
        self.size = array.size
        self.ndim = array.ndim
        self.dtype = array.dtype

    def __getitem__(self, key: Any) -> np.ndarray:
        return np.array(self._create_mapping()[key])


def _read_series(array: Any, index: tuple[int, ...], axis: int) -> Iterator[np.ndarray]:
    return (array[(*index[:axis], span, *index[axis:])] for span in iterate_block_slices(array.shape[axis]))


def _read_field(array: Any, column: str) -> Iterator[np.ndarray]:
    return (array[span][column] for span in iterate_block_slices(array.shape[0]))
