"""Classifying a file's channels by their names and their first samples."""

import re
from collections import defaultdict
from itertools import takewhile

import numpy as np

from ..units import TIME_UNITS, normalize_unit
from .contents import Channel
from .limits import MIN_SAMPLE_COUNT
from .names import PROCESS_QUANTITIES, Role, has_process_unit, infer_role, split_name

_HEAD_SAMPLE_COUNT = 4096
_VIBRATION_QUANTITIES = (None, "acceleration", "velocity", "displacement")
_MIN_MEAN_CROSSING_FRACTION = 0.02  # of the steps of an oscillating signal
_MAX_MEAN_TO_STD_RATIO = 3  # of an oscillating signal
_MAX_CONSTANT_VARIATION = 0.01  # standard deviation of a steady quantity, relative to its mean
_MIN_RISE_TO_FALL_RATIO = 20  # of an axis, which may wrap or contain a defect
_MAX_CLOCK_FIELD_VALUE = 2100  # a year
_MAX_CLOCK_FIELD_CHANGE_FRACTION = 0.02  # the seconds field changes every 100 samples at most
_MAX_ANGLE_DEVIATION = 0.5  # steps from a uniform grid; speed fluctuation gives a measured angle more
_DEFAULT_NAME_PATTERN = re.compile(r"column \d+|.*\[\d+\]|h|hh|hr|m|mm|ss")


def group_by_role(channels: list[Channel]) -> dict[Role, list[Channel]]:
    """Group `channels` by role, in file order. If there is no vibration signal, process variables are signals."""
    roles = {channel: _classify_channel(channel, len(channels) > 1) for channel in channels}
    roles |= dict.fromkeys(_find_clock_fields(roles), Role.CLOCK_FIELD)
    groups = defaultdict(list)
    for channel, role in roles.items():
        groups[role].append(channel)
    if not groups[Role.SIGNAL]:
        groups[Role.SIGNAL] = groups.pop(Role.PROCESS_VARIABLE, [])
    return groups


def get_channel_unit(channel: Channel) -> str:
    """Return the normalised unit that the channel or its name states, or ""."""
    return normalize_unit(channel.unit) or split_name(channel.name)[1]


def read_head(channel: Channel) -> np.ndarray:
    """Return the finite values among the first samples of `channel`."""
    head = np.asarray(next(channel.read_blocks(), [])[:_HEAD_SAMPLE_COUNT], float)
    return head[np.isfinite(head)]


def is_angle_axis(channel: Channel) -> bool:
    """Return whether `channel` is an angle in equal steps, as in angle-domain data. It may wrap."""
    if "angle" not in split_name(channel.name)[0] and get_channel_unit(channel) not in ("deg", "°"):
        return False
    head = read_head(channel)
    if not _is_increasing(head):
        return False
    steps = np.diff(head)
    steps = steps[steps >= 0]
    return bool(np.ptp(np.cumsum(steps - steps.mean())) < _MAX_ANGLE_DEVIATION * steps.mean())


def _classify_channel(channel: Channel, has_siblings: bool) -> Role:
    role = infer_role(channel.name, channel.unit)
    if channel.quantity == "rpm":
        return Role.RPM
    if role == Role.TACHOMETER:
        return role
    if channel.quantity not in _VIBRATION_QUANTITIES or has_process_unit(channel.name, channel.unit):
        return Role.PROCESS_VARIABLE
    if channel.quantity:
        return Role.SIGNAL
    words = split_name(channel.name)[0]
    could_be_axis = role == Role.SIGNAL or words == "frequency"
    if could_be_axis and has_siblings and channel.fs is None and _is_increasing(read_head(channel)):
        return Role.INDEX
    if role == Role.SIGNAL or re.fullmatch(rf"({PROCESS_QUANTITIES}) ?\d*", words):
        return role
    if role == Role.TIME and get_channel_unit(channel) in TIME_UNITS:
        return role
    # A word in a name is not enough to exclude a channel, as in "Pressure pump DE", or "T" for tangential.
    head = read_head(channel)
    if role == Role.PROCESS_VARIABLE and not re.search(rf"\b({PROCESS_QUANTITIES}) ?\d*$", words):
        is_constant = not len(head) or head.std() <= _MAX_CONSTANT_VARIATION * abs(head.mean())
        return role if is_constant else Role.SIGNAL
    return Role.SIGNAL if _is_oscillating(head) else role


def _find_clock_fields(roles: dict[Channel, Role]) -> list[Channel]:
    """Return the columns of a timestamp that is split into fields, such as hour, minute, second, microsecond."""
    named = [channel for channel in roles if split_name(channel.name)[0] in TIME_UNITS]
    if len({TIME_UNITS[split_name(channel.name)[0]] for channel in named}) < 2:
        named = []

    def is_coarse_field(channel: Channel) -> bool:
        is_candidate = channel in named or _DEFAULT_NAME_PATTERN.fullmatch(channel.name.lower())
        return bool(is_candidate) and _is_stepwise_integer(read_head(channel))

    channels = list(roles)
    leading = list(takewhile(is_coarse_field, channels))
    following = channels[len(leading) : len(leading) + 1]
    finest = [channel for channel in following if roles[channel] in (Role.INDEX, Role.TIME)]
    # Fewer than three such columns, or zeros only, may be disconnected sensors.
    is_timestamp = (
        len(leading) >= 2
        and len(leading + finest) >= 3
        and bool(finest or any(read_head(channel).any() for channel in leading))
    )
    return named + (leading + finest if is_timestamp else [])


def _is_increasing(head: np.ndarray) -> bool:
    steps = np.diff(head)
    rise_count = int(np.sum(steps > 0))
    fall_count = int(np.sum(steps < 0))
    return rise_count > max(MIN_SAMPLE_COUNT - 2, len(steps) // 100, _MIN_RISE_TO_FALL_RATIO * fall_count)


def _is_oscillating(head: np.ndarray) -> bool:
    if len(head) < MIN_SAMPLE_COUNT or abs(head.mean()) >= _MAX_MEAN_TO_STD_RATIO * head.std():
        return False
    crossing_fraction = np.mean(np.diff(head > head.mean()))
    return bool(crossing_fraction > _MIN_MEAN_CROSSING_FRACTION and head.min() < 0)


def _is_stepwise_integer(head: np.ndarray) -> bool:
    return bool(
        len(head) >= MIN_SAMPLE_COUNT
        and np.all((head == head.round()) & (head >= 0) & (head <= _MAX_CLOCK_FIELD_VALUE))
        and np.mean(np.diff(head) != 0) <= _MAX_CLOCK_FIELD_CHANGE_FRACTION
    )
