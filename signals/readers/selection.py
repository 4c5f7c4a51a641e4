"""Selecting the vibration channel of a file, and the channels that give its time and speed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...runtime import UserError
from ..units import TIME_UNITS
from .contents import Channel, FileContents
from .limits import MIN_SAMPLE_COUNT
from .names import Role, normalize_words, split_name
from .roles import get_channel_unit, read_head

_MAX_LISTED_CHANNELS = 12


@dataclass(frozen=True)
class ChannelSelection:
    """A signal and its companion channels. `time_period` is the value at which `time` wraps to zero."""

    signal: Channel
    time: Channel | None
    tachometer: Channel | None
    rpm: Channel | None
    time_period: float | None = None


def select_signal(contents: FileContents, signals: list[Channel], request: str | int | None) -> Channel:
    """Return the channel that `request` names or indexes; without a request, the only one of `signals`.

    Raises:
        UserError: No channel or several channels match. The message lists the candidates.
    """
    if request is not None and str(request) in contents.skipped:
        raise UserError(f"'{request}' {contents.skipped[str(request)]}")
    if not signals and contents.skipped and request is None:
        raise UserError("'{}' {}".format(*next(iter(contents.skipped.items()))))
    if not contents.channels:
        raise UserError(f"the file has no signal, which requires at least {MIN_SAMPLE_COUNT} real numbers")
    if request is not None:
        return _find_channel(str(request).strip(), signals, contents.channels)
    if not signals:
        raise UserError(
            f"no channel is a vibration signal: specify `channel` ({_join_names(contents.channels)})"
        )
    if len(signals) > 1:
        raise UserError(
            f"the file has {len(signals)} channels: specify `channel` ({_format_choices(signals)})"
        )
    return signals[0]


def select_companions(signal: Channel, groups: dict[Role, list[Channel]]) -> ChannelSelection:
    """Select the time, tachometer and speed channels of `signal` from the result of `group_by_role`."""

    def get_aligned(role: Role) -> list[Channel]:
        aligned = (other for other in groups[role] if (other.length, other.fs) == (signal.length, signal.fs))
        return [other for other in aligned if other is not signal]

    # A plain counter is the least informative axis.
    axes = get_aligned(Role.TIME) + sorted(get_aligned(Role.INDEX), key=_is_counter)
    tachometer = next(iter(get_aligned(Role.TACHOMETER)), None)
    rpm = next((channel for channel in groups[Role.RPM] if channel is not signal), None)
    fields = {TIME_UNITS.get(get_channel_unit(field)): field for field in get_aligned(Role.CLOCK_FIELD)}
    scales = sorted(filter(None, fields))
    if not axes and len(scales) > 1:  # the finest field of a timestamp wraps at one unit of the next
        return ChannelSelection(signal, fields[scales[0]], tachometer, rpm, round(scales[1] / scales[0]))
    axis = next(iter(axes), None)
    return ChannelSelection(signal, axis, tachometer, rpm, _find_counter_period(axis) if axis else None)


def _find_counter_period(axis: Channel) -> float | None:
    """Return the value at which a sample counter wraps: where it is seen to, or else that of 16 bits."""
    head = read_head(axis)
    steps = np.diff(head)
    if len(steps) == 0 or np.median(steps) != 1:
        return None
    return 1 - steps.min() if np.sum(steps == steps.min()) > 1 and steps.min() < 0 else 2**16


def _is_counter(channel: Channel) -> bool:
    return bool(np.all(np.diff(read_head(channel)[:4]) == 1))


def _find_channel(request: str, signals: list[Channel], channels: list[Channel]) -> Channel:
    predicates: list[Callable[[str], bool]] = [
        lambda name: name == request,
        lambda name: name.lower() == request.lower(),
    ]
    if request.isdecimal():
        channels = signals
    else:
        words = split_name(request)[0]
        predicates += [
            lambda name: split_name(name)[0] == words,
            lambda name: f" {words} " in f" {normalize_words(name)} ",
            lambda name: f" {normalize_words(request.lower())} " in f" {normalize_words(name.lower())} ",
        ]
    for predicate in predicates:
        matches = [channel for channel in channels if predicate(channel.name)]
        matches = [channel for channel in matches if channel in signals] or matches
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UserError(
                f"channel '{request}' matches {_join_names(matches)}: specify one ({_format_choices(signals)})"
            )
    if request.isdecimal() and int(request) < len(signals):
        return signals[int(request)]
    raise UserError(
        f"the file has no channel '{request}': specify a name or index ({_format_choices(signals)})"
    )


def _join_names(channels: list[Channel]) -> str:
    return ", ".join(channel.name for channel in channels[:_MAX_LISTED_CHANNELS])


def _format_choices(signals: list[Channel]) -> str:
    choices = [f"{index}: {channel.name}" for index, channel in enumerate(signals[:_MAX_LISTED_CHANNELS])]
    return ", ".join(choices) + (", …" if len(signals) > _MAX_LISTED_CHANNELS else "")
