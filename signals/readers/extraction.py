"""Extracting one validated signal from a file's contents, in m/s² if its unit is known."""

import math
from typing import Any

import numpy as np

from ...runtime import UserError, log_message
from ..recording import Recording
from ..spool import Spool
from ..units import ACCELERATION_UNITS, TIME_UNITS, normalize_unit
from .contents import Channel, FileContents
from .limits import (
    MAX_ABSOLUTE_SAMPLE,
    MAX_SAMPLE_COUNT,
    MIN_SAMPLE_COUNT,
    RPM_RANGE,
    TRUNCATED_MESSAGE,
    check_recording_values,
)
from .metadata import (
    explain_non_time_axis,
    find_axis_unit,
    find_nearest,
    find_rpm,
    find_sampling_rate,
    find_signal_unit,
)
from .names import Role, is_signal_unit, split_name
from .options import ReadOptions
from .roles import get_channel_unit, group_by_role, is_angle_axis
from .scaling import compute_scale
from .selection import ChannelSelection, select_companions, select_signal
from .time_axis import TimeAxisValidator

# Relative differences between a stated rate and that of the time column.
_MAX_RATE_MISMATCH = 0.03  # more is an error
_MAX_RATE_ROUNDING_ERROR = 1e-4  # more means that the stated rate is rounded, so the column's is used
_SPEED_SAMPLES_PER_BLOCK = 1000


def extract_recording(contents: FileContents, name: str, options: ReadOptions) -> Recording:
    """Read the selected channel, and resolve its sampling rate, speed, bearing and unit.

    Raises:
        UserError: The channel is ambiguous, has a gap, is not a time signal, or has no sampling rate.
    """
    groups = group_by_role(contents.channels)
    selection = select_companions(select_signal(contents, groups[Role.SIGNAL], options.channel), groups)
    validator = _create_time_validator(contents, selection)
    try:
        stated_fs = _find_stated_rate(contents, selection.signal)
    except UserError:
        if options.resolve("fs")[0] is None:
            raise
        stated_fs = None
    if stated_fs is None and validator is None and options.resolve("fs")[0] is None:
        raise UserError("the file states no sampling rate: specify `fs`, or add an fs column to the manifest")
    if stated_fs is None and not groups[Role.TIME] and not groups[Role.CLOCK_FIELD]:
        _check_angle_domain(selection.signal, groups[Role.PROCESS_VARIABLE])
    scale, unit_origins = _resolve_scale(_find_stated_unit(contents, selection.signal), name, options)
    samples, tachometer, measured_rpm = _read_channels(contents, selection, validator, scale or 1)
    values, origins = options.resolve_all(
        name,
        fs=_reconcile_rates(stated_fs, validator, allow_mismatch=options.overrides("fs")),
        rpm=find_nearest(find_rpm, contents.metadata, selection.signal.name) or measured_rpm,
        bearing=None,
    )
    if values["fs"] is None:
        raise UserError(
            f"'{validator and validator.name}' has no known unit, or too few digits to give the sampling rate: "
            "specify `fs`, or add the unit to the column name, as in 'time (ms)'"
        )
    check_recording_values(values["fs"], None, None)
    return Recording(
        samples=samples,
        fs=float(values["fs"]),
        name=name,
        rpm=values["rpm"] and float(values["rpm"]),
        bearing=values["bearing"] and str(values["bearing"]),
        unit="m/s²" if scale else None,
        tachometer=tachometer,
        origins=origins | unit_origins,
    )


def describe_signals(contents: FileContents) -> dict[str, Any]:
    """Return the speed, and each signal's length, sampling rate and unit. Unstated values are None."""
    groups = group_by_role(contents.channels)
    signals = groups[Role.SIGNAL]
    first = select_companions(signals[0] if signals else select_signal(contents, signals, None), groups)
    scans: dict[Channel | None, tuple[int, TimeAxisValidator | None]] = {}
    rows = []
    for index, signal in enumerate(signals):
        selection = select_companions(signal, groups)
        validator = _create_time_validator(contents, selection)
        if selection.time not in scans and (validator or signal.length is None):
            scans[selection.time] = _count_samples(contents, selection, validator), validator
        length, validator = scans.get(selection.time, (signal.length or 0, None))
        fs = _reconcile_rates(_find_stated_rate(contents, signal), validator, allow_mismatch=False)
        row = {
            "channel": index,
            "name": signal.name,
            "samples": length,
            "fs": fs,
            "seconds": fs and length / fs,
        }
        row["unit"] = _find_stated_unit(contents, signal)
        rows.append(row | ({"quantity": signal.quantity} if signal.quantity else {}))
    other_names = [channel.name for channel in contents.channels if channel not in signals]
    return {
        "rpm": find_rpm(contents.metadata),
        "tachometer": first.tachometer and first.tachometer.name,
        "other_channels": [*other_names, *contents.skipped] or None,
        "channels": rows,
    }


def _read_channels(
    contents: FileContents, selection: ChannelSelection, validator: TimeAxisValidator | None, scale: float
) -> tuple[np.ndarray, np.ndarray | None, float | None]:
    """Return the scaled samples, the tachometer signal, and the median of the speed channel in rpm."""
    signal = selection.signal
    _check_length(signal.length or 0)
    samples = Spool()
    pulses = Spool()
    speeds = [np.empty(0)]
    channels = list(filter(None, (signal, selection.time, selection.tachometer, selection.rpm)))
    for channel, block in contents.stream(channels, has_time_axis=validator is not None):
        if channel is signal:
            samples.add_block(_validate_block(block, channel, samples.length) * scale)
        elif channel is selection.tachometer:
            pulses.add_block(_validate_block(block, channel, pulses.length))
        elif channel is selection.time and validator:
            validator.add_block(block)
        else:
            speeds.append(block[np.isfinite(block)][:: 1 + len(block) // _SPEED_SAMPLES_PER_BLOCK].copy())
    if samples.length < (signal.length or 0):
        raise UserError(TRUNCATED_MESSAGE)
    if samples.length < MIN_SAMPLE_COUNT:
        raise UserError(
            f"the file has only {samples.length} samples: at least {MIN_SAMPLE_COUNT} are required"
        )
    all_speeds = np.concatenate(speeds)
    rpm = float(np.median(all_speeds)) if len(all_speeds) else 0
    return (
        samples.to_array(),
        pulses.to_array() if selection.tachometer else None,
        rpm if RPM_RANGE[0] <= rpm <= RPM_RANGE[1] else None,
    )


def _count_samples(
    contents: FileContents, selection: ChannelSelection, validator: TimeAxisValidator | None
) -> int:
    sample_count = 0
    channels = list(filter(None, (selection.signal, selection.time)))
    for channel, block in contents.stream(channels, has_time_axis=validator is not None):
        if channel is selection.signal:
            sample_count += len(block)
        elif validator:
            validator.add_block(block)
    return sample_count


def _resolve_scale(
    stated_unit: str | None, name: str, options: ReadOptions
) -> tuple[float | None, dict[str, str]]:
    """Return m/s² per unit of the samples, and the origin of the unit."""
    values, origins = options.resolve_all(name, unit=stated_unit, sensitivity=None)
    is_acceleration = normalize_unit(values["unit"]) in ACCELERATION_UNITS
    if is_acceleration and values["sensitivity"] and not options.overrides("sensitivity"):
        log_message(f"{name} is already in {values['unit']}: `sensitivity` is not applied to it")
        values["sensitivity"] = None
        del origins["sensitivity"]
    return compute_scale(**values), origins


def _find_stated_rate(contents: FileContents, signal: Channel) -> float | None:
    return signal.fs or find_nearest(find_sampling_rate, contents.metadata, signal.name)


def _get_own_metadata(contents: FileContents, signal: Channel) -> dict[str, Any]:
    """Return the metadata, except that in the structs of other channels."""
    other_structs = {channel.name.rpartition(".")[0] + "." for channel in contents.channels}
    prefixes = tuple(prefix for prefix in other_structs if not signal.name.startswith(prefix))
    return {key: value for key, value in contents.metadata.items() if not key.startswith(prefixes)}


def _find_stated_unit(contents: FileContents, signal: Channel) -> str | None:
    name_unit = split_name(signal.name)[1]
    # Brackets in a name often hold a position or an axis, as in "Accel (DE)".
    if signal.unit or is_signal_unit(name_unit):
        return signal.unit or name_unit
    return find_nearest(find_signal_unit, _get_own_metadata(contents, signal), signal.name)


def _create_time_validator(contents: FileContents, selection: ChannelSelection) -> TimeAxisValidator | None:
    """Return a validator if there is a time channel. Raises `UserError` if the abscissa is not time."""
    signal = selection.signal
    axis_unit = find_nearest(find_axis_unit, _get_own_metadata(contents, signal), signal.name)
    time = selection.time
    words, unit = (split_name(time.name)[0], get_channel_unit(time)) if time else ("", "")
    axis_name = "frequency" if words == "f" else words
    if unit not in TIME_UNITS and (reason := explain_non_time_axis(axis_unit, unit, axis_name)):
        raise UserError(f"'{signal.name}' {reason}")
    if time is None:
        return None
    seconds_per_unit = TIME_UNITS.get(unit, math.nan) if unit else None
    return TimeAxisValidator(time.name, seconds_per_unit, selection.time_period)


def _check_angle_domain(signal: Channel, process_variables: list[Channel]) -> None:
    for channel in process_variables:
        if channel.length == signal.length and is_angle_axis(channel):
            raise UserError(
                f"'{signal.name}' is sampled in equal steps of '{channel.name}': export the signal against time"
            )


def _reconcile_rates(
    stated_fs: float | None, validator: TimeAxisValidator | None, allow_mismatch: bool
) -> float | None:
    measured_fs = validator.measure_rate(stated_fs) if validator else None
    if not (validator and stated_fs and measured_fs):
        return stated_fs or measured_fs
    if not allow_mismatch and not math.isclose(stated_fs, measured_fs, rel_tol=_MAX_RATE_MISMATCH):
        raise UserError(
            f"the file states {stated_fs:g} Hz, but '{validator.name}' gives {measured_fs:g} Hz: correct one of them"
        )
    return (
        stated_fs if math.isclose(stated_fs, measured_fs, rel_tol=_MAX_RATE_ROUNDING_ERROR) else measured_fs
    )


def _check_length(sample_count: int) -> None:
    if sample_count > MAX_SAMPLE_COUNT:
        raise UserError(f"the channel exceeds the limit of {MAX_SAMPLE_COUNT:,} samples: split the file")


def _validate_block(block: np.ndarray, channel: Channel, offset: int) -> np.ndarray:
    """Return `block` as floating point, or raise `UserError` if a sample is not finite or too large."""
    _check_length(offset + len(block))
    block = block if block.dtype.kind == "f" and block.itemsize >= 4 else block.astype(float)
    if len(block) and not -MAX_ABSOLUTE_SAMPLE < block.min() <= block.max() < MAX_ABSOLUTE_SAMPLE:
        index = int(np.argmin(np.abs(block) < MAX_ABSOLUTE_SAMPLE))
        raise UserError(
            f"sample {offset + index + 1} of '{channel.name}' is {block[index]:g}, and gaps are not interpolated: "
            "keep one continuous segment"
        )
    return block
