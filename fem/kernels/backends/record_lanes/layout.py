"""Memory layout of a batch of standard models with the same number of elements and the same mode shapes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...state import MAX_ELEMENT_COUNT, RACEWAY, SYSTEM, BearingData, allocate_aligned
from ...structures import PADDING_MULTIPLE, Modes
from ..simd import HALF_WIDTH

RECORD_LANE_COUNT = HALF_WIDTH
STEPS_PER_OUTPUT = HALF_WIDTH  # the accelerations of these steps are summed and stored as one vector
FORCE_COUNT = 4  # of `stages.bearing.Forces`
_PER_ELEMENT = np.dtype((np.float32, (MAX_ELEMENT_COUNT,)))
_MODAL_FIELDS = (
    "stiffness",
    "steady_damping",
    "startup_damping",
    "damping",
    "centring_factor",
    "displacement",
    "velocity",
    "tangential_force",
)


class Batch(NamedTuple):
    """The `BearingData` and `Modes` of up to `RECORD_LANE_COUNT` records."""

    state: np.ndarray  # one item of `define_batch_state`
    modes: np.ndarray  # one item of `define_modal_state` for each record
    shapes: np.ndarray  # as in `Modes`, and shared
    output_weights: np.ndarray
    # The arrays of `BearingData`, with the record as a first axis. Shorter ones are padded.
    waviness: np.ndarray
    defects: np.ndarray
    defect_table: np.ndarray
    crossings: np.ndarray
    defect_counts: np.ndarray


def _add_record_axis(dtype: np.dtype, element_count: int) -> np.dtype:
    """Return the scalars and the per-element arrays of `dtype`, with the record as their last axis."""
    fields: list[tuple] = []
    for name in dtype.names or ():
        if dtype[name].names:
            fields.append((name, _add_record_axis(dtype[name], element_count)))
        elif dtype[name] == _PER_ELEMENT:
            fields.append((name, np.float32, (element_count, RECORD_LANE_COUNT)))
        elif not dtype[name].shape:
            fields.append((name, dtype[name], (RECORD_LANE_COUNT,)))
    return np.dtype(fields)


@cache
def define_batch_state(element_count: int, sensor_count: int) -> np.dtype:
    """Return the type that holds `SYSTEM` and both `RACEWAY` records of a batch, and work arrays."""
    raceway = _add_record_axis(RACEWAY, element_count)
    return np.dtype(
        [
            ("system", _add_record_axis(SYSTEM, element_count)),
            ("inner", raceway),
            ("outer", raceway),
            ("shaft_angle", np.float64, (RECORD_LANE_COUNT,)),  # the arguments of `begin_block`
            ("next_shaft_angle", np.float64, (RECORD_LANE_COUNT,)),
            ("forces", np.float32, (element_count, FORCE_COUNT, RECORD_LANE_COUNT)),
            ("displacement_terms", np.float32, (element_count, RECORD_LANE_COUNT, HALF_WIDTH)),
            ("sensor_terms", np.float32, (RECORD_LANE_COUNT, sensor_count, STEPS_PER_OUTPUT, HALF_WIDTH)),
        ]
    )


def define_modal_state(element_count: int) -> np.dtype:
    """Return the type that holds the arrays of one record's `Modes` that are not shared."""
    return np.dtype(
        [(name, np.float32, (PADDING_MULTIPLE,)) for name in _MODAL_FIELDS]
        + [("element_shapes", np.float32, (2, element_count, PADDING_MULTIPLE))]
    )


def _pair_fields(lanes: np.ndarray, record: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a view of each field of `lanes`, and one of the same values in `record`."""
    for name in lanes.dtype.names or ():
        if lanes[name].dtype.names:
            yield from _pair_fields(lanes[name], record[name])
        else:
            yield (
                lanes[name],
                record[name][..., : lanes[name].shape[1]] if record[name].ndim > 1 else record[name],
            )


def _pair_state(
    batch: Batch, lane: int, data: BearingData, modes: Modes
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    records = {"system": data.system, "inner": data.raceways[:1], "outer": data.raceways[1:]}
    for name, record in records.items():
        for lanes, values in _pair_fields(batch.state[name], record):
            yield lanes[..., lane], values
    for name in _MODAL_FIELDS:
        yield batch.modes[name][lane], getattr(modes, name)
    yield batch.defects[lane, : len(data.defects)], data.defects
    yield batch.crossings[lane, : len(data.crossings)], data.crossings


def _stack_padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    stack = np.zeros((len(arrays), max(map(len, arrays))), arrays[0].dtype)
    for row, array in zip(stack, arrays, strict=True):
        row[: len(array)] = array
    return stack


def pack_batch(records: Sequence[tuple[BearingData, Modes]]) -> tuple[Batch, Callable[[], None]]:
    """Return a copy of `records`, which are between two blocks, and a function that copies its state back."""
    bearings = [data for data, _ in records]
    _, modes = records[0]
    element_count = int(bearings[0].system[0]["bearing_parameters"]["element_count"])
    batch = Batch(
        state=allocate_aligned((1,), define_batch_state(element_count, len(modes.output_weights) - 1)),
        modes=allocate_aligned((len(records),), define_modal_state(element_count)),
        shapes=modes.shapes,
        output_weights=modes.output_weights,
        waviness=np.array([data.waviness[..., : 2 * element_count] for data in bearings]),
        defects=_stack_padded([data.defects for data in bearings]),
        defect_table=_stack_padded([data.defect_table for data in bearings]),
        crossings=_stack_padded([data.crossings for data in bearings]),
        defect_counts=np.array([len(data.defects) for data in bearings]),
    )
    pairs = [pair for lane, record in enumerate(records) for pair in _pair_state(batch, lane, *record)]
    for packed, original in pairs:
        packed[...] = original

    def copy_to_records() -> None:
        for packed, original in pairs:
            original[...] = packed

    return batch, copy_to_records
