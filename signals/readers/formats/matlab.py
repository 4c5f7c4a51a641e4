"""MAT files, v4 to v7.3, with nested structs and cells."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.io

from ..contents import FileContents, MappedArray
from ..limits import MAX_CHANNEL_COUNT
from .matlab_large import ReducedMatFile

_HDF5_MAJOR_VERSION = 2


@contextmanager
def open_contents(path: Path) -> Iterator[FileContents]:
    """Open a MAT file. Numeric arrays become channels; scalars and strings become metadata."""
    if scipy.io.matlab.matfile_version(path)[0] == _HDF5_MAJOR_VERSION:
        from . import hdf5

        with hdf5.open_contents(path) as contents:
            yield contents
        return
    with ExitStack() as stack:
        contents = FileContents()
        reduced = ReducedMatFile(path, stack)
        variables = _load_variables(reduced.file, contents.skipped)
        for name in _filter_cwru_variables(path, [name for name in variables if not name.startswith("__")]):
            _add_variable(contents, name, variables[name], reduced.large_arrays)
        yield contents


def _load_variables(file: IO[bytes], skipped: dict[str, str]) -> dict[str, Any]:
    """Load the variables that SciPy supports, and add the others to `skipped`."""
    try:
        return scipy.io.loadmat(file, simplify_cells=True)
    except (TypeError, ValueError, NotImplementedError):
        variables: dict[str, Any] = {}
        for name, variable_file in scipy.io.matlab.varmats_from_mat(file):
            try:
                variables |= scipy.io.loadmat(variable_file, simplify_cells=True)
            except (TypeError, ValueError, NotImplementedError) as error:
                skipped[name] = f"cannot be read ({error}): save it as a numeric array"
        return variables


def _filter_cwru_variables(path: Path, names: list[str]) -> list[str]:
    """Drop variables such as `X098_DE_time` from `99.mat`, if it also has variables with its own number."""
    numbers = {name: int(match[1]) for name in names if (match := re.match(r"X(\d+)(_\w\w_time|RPM)$", name))}
    own_numbers = {int(digits) for digits in re.findall(r"\d+", path.stem)} & set(numbers.values())
    return [name for name in names if not own_numbers or name not in numbers or numbers[name] in own_numbers]


def _add_variable(
    contents: FileContents, name: str, value: Any, large_arrays: dict[str, MappedArray]
) -> None:
    def get_array(value: Any) -> Any:
        return large_arrays[value] if isinstance(value, str) and value in large_arrays else np.asarray(value)

    if isinstance(value, scipy.io.matlab.mat_struct):
        value = {key: getattr(value, key) for key in value._fieldnames}
    if isinstance(value, scipy.io.matlab.MatlabOpaque | scipy.io.matlab.MatlabFunction):
        contents.skipped[name] = "is a MATLAB object, such as a table: save it as a numeric array"
    elif isinstance(value, dict):
        # dSPACE and Simulink store each signal as a struct that includes its name.
        if isinstance(signal_name := value.get("Name"), str) and "Data" in value:
            unit = value.get("Unit")
            contents.add_array(signal_name, get_array(value["Data"]), unit if isinstance(unit, str) else None)
            value = {key: field for key, field in value.items() if key not in ("Data", "Unit")}
        for key, field in value.items():
            _add_variable(contents, f"{name}.{key}", field, large_arrays)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for index, element in enumerate(value[:MAX_CHANNEL_COUNT] if np.iterable(value) else ()):
            _add_variable(contents, f"{name}[{index}]", element, large_arrays)
    elif isinstance(value, np.ndarray | int | float | str):
        contents.add_array(name, get_array(value))
