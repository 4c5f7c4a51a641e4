"""Universal File Format: the time responses among datasets 58 and 58b."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyuff

from ....runtime import UserError
from ..contents import Channel, FileContents
from ..limits import check_size
from ..metadata import explain_non_time_axis, get_time_scale
from ..time_axis import TimeAxisValidator, convert_step_to_rate

MAX_BYTES = 2**29  # pyuff holds several copies of the file in memory

# Codes of the format.
_FUNCTION_DATASET = 58
_UNITS_DATASET = 164
_TIME_FUNCTION_TYPES = (0, 1)  # general, time response
_REAL_DATA_TYPES = (2, 4)
_TIME_ABSCISSA_TYPES = (0, 1, 17)  # unknown, general, time
_DIRECTIONS = {1: "X", 2: "Y", 3: "Z", 4: "RX", 5: "RY", 6: "RZ"}
_QUANTITIES = {
    2: "stress",
    3: "strain",
    5: "temperature",
    6: "heat flux",
    8: "displacement",
    9: "force",
    11: "velocity",
    12: "acceleration",
    13: "force",
    15: "pressure",
    16: "mass",
    19: "rpm",
    21: "sound pressure",
}
# Dataset 164 states the file's length units per metre.
_LENGTH_UNITS = {1.0: "m", 100.0: "cm", 1000.0: "mm", 39.37: "in", 3.28: "ft"}
_TIME_DENOMINATORS = {"displacement": "", "velocity": "/s", "acceleration": "/s²"}


@contextmanager
def open_contents(path: Path) -> Iterator[FileContents]:
    """Open a UFF file. A channel is named by its title, node and direction, as in "Pump DE node 1 +Z"."""
    check_size(path.stat().st_size, MAX_BYTES, "the UFF file")
    file = pyuff.UFF(str(path))
    contents = FileContents()
    length_unit = None
    for index, dataset_type in enumerate(file.get_dataset_types()):
        if dataset_type == _UNITS_DATASET:
            length_unit = _LENGTH_UNITS.get(round(file.read_datasets(index)["length"], 2))
        elif dataset_type == _FUNCTION_DATASET:
            header = file.read_datasets(index, header_only=True)
            name = _format_name(header)
            if reason := _explain_rejection(header):
                contents.skipped[name] = reason
                continue
            quantity = _QUANTITIES.get(header["ordinate_spec_data_type"])
            # pyuff decodes labels as UTF-8, so the Latin-1 superscript of m/s² is lost.
            unit = _get_label(header, "ordinate_axis_units_lab").replace("/s\ufffd", "/s²")
            if not unit and length_unit and quantity in _TIME_DENOMINATORS:
                unit = length_unit + _TIME_DENOMINATORS[quantity]
            read_blocks = partial(_read_samples, file, index)
            fs = _find_rate(file, index, header)
            contents.channels.append(
                Channel(name, header["num_pts"], read_blocks, unit or None, fs, quantity)
            )
    if not contents.channels and not contents.skipped:
        raise UserError("the file has no complete time response (dataset 58 or 58b): export the time signal")
    yield contents


def _get_label(header: dict[str, Any], key: str) -> str:
    label = (header.get(key) or "").strip()
    return "" if label.upper() == "NONE" else label


def _format_name(header: dict[str, Any]) -> str:
    parts = [_get_label(header, "id1") or _get_label(header, "rsp_ent_name"), f"node {header['rsp_node']}"]
    if direction := _DIRECTIONS.get(abs(header["rsp_dir"])):
        parts.append(("-" if header["rsp_dir"] < 0 else "+") + direction)
    return " ".join(parts).strip()


def _explain_rejection(header: dict[str, Any]) -> str | None:
    """Return why the dataset is not a time response, or None if it is one."""
    if (
        header["func_type"] not in _TIME_FUNCTION_TYPES
        or header["ord_data_type"] not in _REAL_DATA_TYPES
        or header["abscissa_spec_data_type"] not in _TIME_ABSCISSA_TYPES
    ):
        return "is a spectrum or another function, not a time response: export the signal against time"
    return explain_non_time_axis(header.get("abscissa_axis_units_lab"), header.get("abscissa_axis_lab"))


def _find_rate(file: pyuff.UFF, index: int, header: dict[str, Any]) -> float | None:
    scale = get_time_scale(header.get("abscissa_axis_units_lab"))
    if header["abscissa_spacing"]:
        return convert_step_to_rate(header["abscissa_inc"] * scale) if header["abscissa_inc"] > 0 else None
    validator = TimeAxisValidator("time", scale)
    validator.add_block(file.read_datasets(index)["x"][: header["num_pts"]])
    return validator.measure_rate()


def _read_samples(file: pyuff.UFF, index: int) -> Iterator[np.ndarray]:
    dataset = file.read_datasets(index)
    # pyuff reads the line ending after a binary block as one more sample.
    yield dataset["data"][: dataset["num_pts"]]
