"""File format detection, by signature and then by suffix."""

import re
from pathlib import Path

# Values are module names in `formats`.
FORMAT_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".asc", ".prn", ".lvm"), "text"),
    **dict.fromkeys((".wav", ".flac"), "audio"),
    **dict.fromkeys((".npy", ".npz"), "numpy_arrays"),
    **dict.fromkeys((".h5", ".hdf5"), "hdf5"),
    **dict.fromkeys((".uff", ".unv", ".uff58"), "uff"),
    ".mat": "matlab",
    ".tdms": "tdms",
}
_SIGNATURES = {
    "audio": rb"(RIFF|RIFX|RF64)....WAVE|fLaC",
    "numpy_arrays": rb"\x93NUMPY|PK\x03\x04.{26}[^\0]*\.npy",
    "hdf5": rb"\x89HDF\r\n",
    "matlab": rb"MATLAB \d\.\d MAT-file",
    "tdms": rb"TDSm",
    "uff": rb"\s*-1 *\r?\n +(15|58b?|82|151|164|18|1858|2411|2420)\b[^\n]*\n(?![-+.\deE, \r]*\n[-+.\deE, \r]*\n)",
    "labview": rb"(\xef\xbb\xbf)?LabVIEW Measurement",
}
_SIGNATURE_BYTES = 512


def detect_format(path: Path) -> str:
    """Return the name of the module in `formats` that reads `path`. The default is "text"."""
    try:
        if path.is_file():  # reading a pipe would block
            with path.open("rb") as file:
                head = file.read(_SIGNATURE_BYTES)
            for name, signature in _SIGNATURES.items():
                if re.match(signature, head, re.DOTALL):
                    return name
    except OSError:
        pass  # the reader reports it
    return FORMAT_BY_SUFFIX.get(path.suffix.lower(), "text")


def is_library_file(path: Path) -> bool:
    """Return whether `path` is a Ballpass library. h5py is imported only for an HDF5 file."""
    if detect_format(path) != "hdf5":
        return False
    from ..library.layout import is_library

    return is_library(path)
