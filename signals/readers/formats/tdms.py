"""National Instruments' TDMS."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import nptdms
import numpy as np
from nptdms.scaling import get_scaling

from ....runtime import UserError
from ...spool import iterate_block_slices
from ..contents import Channel, FileContents
from ..limits import MIN_SAMPLE_COUNT, TRUNCATED_MESSAGE
from ..metadata import explain_non_time_axis, find_rpm, find_sampling_rate, find_signal_unit, get_time_scale
from ..scaling import resolve_integer_unit
from ..time_axis import convert_step_to_rate

nptdms.log.log_manager.set_level(logging.ERROR)


@contextmanager
def open_contents(path: Path) -> Iterator[FileContents]:
    """Open a TDMS file. Channel names start with their group's if there are several groups."""
    with nptdms.TdmsFile.open(path) as file:
        if file.file_status.incomplete_final_segment:
            raise UserError(TRUNCATED_MESSAGE)
        contents = FileContents(metadata=dict(file.properties))
        for group in file.groups():
            prefix = f"{group.name}/" if len(file.groups()) > 1 else ""
            contents.metadata |= {
                f"{prefix}.{key}".lstrip("."): value for key, value in group.properties.items()
            }
            for channel in group.channels():
                properties = channel.properties
                name = prefix + channel.name
                if len(channel) == 1:
                    contents.add_array(channel.name, channel[:])
                elif reason := explain_non_time_axis(
                    properties.get("wf_xunit_string"), properties.get("wf_xname")
                ):
                    contents.skipped[name] = reason
                elif len(channel) >= MIN_SAMPLE_COUNT and channel.dtype.kind in "iufM":
                    is_scaled = get_scaling(properties, group.properties, file.properties) is not None
                    contents.channels.append(_create_channel(name, channel, is_scaled))
                    if rpm := find_rpm(properties):
                        contents.metadata[f"{name}.rpm"] = rpm
        yield contents


def _create_channel(name: str, channel: nptdms.TdmsChannel, is_scaled: bool) -> Channel:
    properties = channel.properties
    unit = "s" if channel.dtype.kind == "M" else find_signal_unit(properties)
    fs = _find_rate(properties)
    is_integer = channel.dtype.kind in "iu"
    scale_types = [str(value) for key, value in properties.items() if key.endswith("_Scale_Type")]
    status = properties.get("NI_Scaling_Status", "unscaled" if scale_types else None)
    if status == "unscaled" and not is_scaled and (scale_types or is_integer):
        # npTDMS returns the raw values in this case. Only reading this channel is an error.
        message = (
            f"'{name}' holds raw values whose scaling ({', '.join(scale_types) or 'missing'}) "
            "cannot be applied: export it with scaled data"
        )
        return Channel(name, len(channel), partial(_reject_channel, message), unit, fs, "acceleration")
    if is_integer:
        unit = resolve_integer_unit(name, unit)
    return Channel(name, len(channel), partial(_read_blocks, channel), unit, fs)


def _reject_channel(message: str) -> Iterator[np.ndarray]:
    raise UserError(message)


def _find_rate(properties: dict[str, Any]) -> float | None:
    increment = properties.get("wf_increment")
    if isinstance(increment, int | float):
        step = increment * get_time_scale(properties.get("wf_xunit_string"))
        if 0 < step != 1:  # LabVIEW writes 1 for an unknown step
            return convert_step_to_rate(step)
    return find_sampling_rate(properties)


def _read_blocks(channel: nptdms.TdmsChannel) -> Iterator[np.ndarray]:
    # npTDMS always reads a whole stored chunk, so slicing the channel would read each chunk repeatedly.
    for chunk in channel.data_chunks():
        values = chunk[:]
        if values.dtype.kind == "M":
            values = (values - channel[0]) / np.timedelta64(1, "s")
        yield from (values[span] for span in iterate_block_slices(len(values)))
