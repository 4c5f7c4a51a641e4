"""HDF5 files other than libraries, including MAT v7.3."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..contents import FileContents
from ..limits import MAX_CHANNEL_COUNT
from ..metadata import explain_non_time_axis, find_axis_unit, find_rpm, find_sampling_rate, find_signal_unit
from ..scaling import resolve_integer_unit

_MAX_DEPTH = 12
_MAX_TEXT_LENGTH = 200


class _PackedArray:
    """A dataset that is packed by the CF conventions, as netCDF-4 and xarray write it. Slices are unpacked."""

    def __init__(self, dataset: h5py.Dataset, attributes: dict[str, Any]) -> None:
        self._dataset = dataset
        self._scale = float(attributes.get("scale_factor", 1))
        self._offset = float(attributes.get("add_offset", 0))
        self._fill_value = attributes.get("_FillValue", np.nan)
        self.shape = dataset.shape
        self.size = dataset.size
        self.ndim = dataset.ndim
        self.dtype = np.dtype(float)

    def __getitem__(self, key: Any) -> np.ndarray:
        values = self._dataset[key]
        return np.where(values == self._fill_value, np.nan, values * self._scale + self._offset)


@contextmanager
def open_contents(path: Path) -> Iterator[FileContents]:
    """Open an HDF5 file. Numeric datasets become channels; scalars and attributes become metadata."""
    with h5py.File(path, "r") as file:
        contents = FileContents()
        _add_node(contents, "", file, set())
        yield contents


def _add_node(contents: FileContents, name: str, node: Any, visited: set, depth: int = 0) -> None:
    if node in visited or depth > _MAX_DEPTH:
        return
    visited.add(node)
    attributes = _read_scalar_attributes(node)
    if isinstance(node, h5py.Group):
        contents.metadata |= {f"{name}.{key}".lstrip("."): value for key, value in attributes.items()}
        for key in node:
            # MATLAB stores cell elements under #refs#, and other kinds of link may lead to other files.
            if not key.startswith("#") and isinstance(node.get(key, getlink=True), h5py.HardLink):
                try:
                    _add_node(contents, f"{name}.{key}".lstrip("."), node[key], visited, depth + 1)
                except (
                    TypeError,
                    ValueError,
                ) as error:  # a type without a NumPy equivalent; a null reference
                    contents.skipped[key] = f"cannot be read ({error}): save it as a numeric array"
    elif not isinstance(node, h5py.Dataset) or not node.size or attributes.get("MATLAB_empty"):
        return
    elif "MATLAB_object_decode" in attributes:
        contents.skipped[name] = "is a MATLAB object: save it as a numeric array"
    elif h5py.check_ref_dtype(node.dtype):
        for index, reference in enumerate(np.ravel(node[()]) if node.size <= MAX_CHANNEL_COUNT else ()):
            _add_node(contents, f"{name}[{index}]", node.file[reference], visited, depth + 1)
    elif attributes.get("MATLAB_class") == "char":
        if node.size <= _MAX_TEXT_LENGTH:
            contents.metadata[name] = "".join(map(chr, node[()].ravel()))
    elif node.size == 1:
        contents.metadata[name] = _convert_scalar(node[()])
    else:
        # A dataset's attributes apply to no other dataset, so they are not added to the metadata.
        if reason := explain_non_time_axis(find_axis_unit(attributes)):
            contents.skipped[name] = reason
        else:
            unit = find_signal_unit(attributes)
            if attributes.keys() & {"scale_factor", "add_offset"}:
                node = _PackedArray(node, attributes)
            elif node.dtype.kind in "iu":
                unit = resolve_integer_unit(name, unit)
            contents.add_array(name, node, unit, find_sampling_rate(attributes))
            contents.metadata |= {f"{name}.rpm": rpm} if (rpm := find_rpm(attributes)) else {}


def _read_scalar_attributes(node: Any) -> dict[str, Any]:
    attributes = {}
    for key in node.attrs:
        with suppress(OSError, TypeError, ValueError):  # not a scalar, or a type without a NumPy equivalent
            attributes[key] = _convert_scalar(node.attrs[key])
    return attributes


def _convert_scalar(value: Any) -> Any:
    value = np.asarray(value).item()
    return value.decode(errors="replace") if isinstance(value, bytes) else value
