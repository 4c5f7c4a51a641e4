"""NumPy's NPY and NPZ. Nothing is unpickled, and large arrays are read in blocks."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ....runtime import get_cache_directory
from ... import spool
from ..contents import FileContents, MappedArray
from ..limits import MAX_DECOMPRESSED_BYTES, check_size


@contextmanager
def open_contents(path: Path) -> Iterator[FileContents]:
    """Open an array or an archive of arrays."""
    contents = FileContents()
    with ExitStack() as stack:
        with path.open("rb") as file:
            is_archive = file.read(2) == b"PK"
        if not is_archive:
            contents.add_array("column", _map_array(path))
        else:
            archive = stack.enter_context(zipfile.ZipFile(path))
            byte_count = sum(member.file_size for member in archive.infolist())
            check_size(byte_count, MAX_DECOMPRESSED_BYTES, "the decompressed archive")
            for member in archive.infolist():
                name = member.filename.removesuffix(".npy")
                try:
                    contents.add_array(name, _extract_array(archive, member, stack))
                except ValueError as error:
                    if not any(cause in str(error).lower() for cause in ("object", "magic")):
                        raise
                    contents.skipped[name] = (
                        "is not a plain array, and is never unpickled: save it as numbers"
                    )
        yield contents


def _map_array(path: Path) -> MappedArray:
    return MappedArray(partial(np.lib.format.open_memmap, path, mode="r"))


def _extract_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, stack: ExitStack) -> Any:
    with archive.open(member) as source:
        if member.file_size <= spool.MAX_BYTES_IN_MEMORY:
            return np.lib.format.read_array(source, allow_pickle=False)
        directory = stack.enter_context(tempfile.TemporaryDirectory(dir=get_cache_directory("spool")))
        temporary_path = Path(directory) / "array.npy"
        with temporary_path.open("wb") as destination:
            shutil.copyfileobj(source, destination)
        return _map_array(temporary_path)
