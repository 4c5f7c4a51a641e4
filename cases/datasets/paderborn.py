"""Paderborn University's KAt data set (Lessmeier et al. 2016, CC BY-NC 4.0): 32 bearings of type 6203."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import scipy.io

from ...runtime import (
    UserError,
    compute_digest,
    get_cache_directory,
    import_extra,
    log_message,
    register_input,
    suggest_alternative,
    write_atomically,
)
from ...signals.recording import Recording
from .sources import download_file, find_dataset_directory, read_table

URLS = (
    "https://groups.uni-paderborn.de/kat/BearingDataCenter/{name}",
    "https://zenodo.org/records/15845309/files/{name}?download=1",
)
# N is rpm / 100, M the torque in 0.1 Nm, and F the radial load / 100 N.
CONDITIONS = ("N15_M07_F10", "N09_M07_F10", "N15_M01_F10", "N15_M07_F04")
FS = 64000
RUN_COUNT = 20


@dataclass(frozen=True)
class Specimen:
    """One physical bearing.

    Attributes:
        code: Its name in the data set, such as KA01.
        label: healthy, inner, outer or inner+outer.
        origin: The origin of the damage: none, artificial or real.
        severity: The published damage level; 0 for a healthy bearing.
        damage: The damage mechanism or machining method.
        pitch: The pitch diameter in mm.
        sha256: The digest of its archive.
    """

    code: str
    label: str
    origin: str
    severity: int
    damage: str
    pitch: float
    sha256: str

    @property
    def bearing(self) -> str:
        """The specification of its geometry, for `parse_bearing`."""
        return f"6203,ball=6.75,pitch={self.pitch:g}"


def list_specimens() -> dict[str, Specimen]:
    """Return all 32 specimens, by code."""
    return {
        row["code"]: Specimen(**row | {"severity": int(row["severity"]), "pitch": float(row["pitch"])})  # type: ignore[arg-type]
        for row in read_table("paderborn.csv")
    }


def parse_condition(condition: str) -> tuple[float, float]:
    """Return the speed in rpm and the radial load in N of an operating condition.

    Raises:
        UserError: `condition` is not one of `CONDITIONS`.
    """
    if condition not in CONDITIONS:
        raise UserError(f"unknown Paderborn condition '{condition}': use one of {', '.join(CONDITIONS)}")
    return 100.0 * int(condition[1:3]), 100.0 * int(condition[-2:])


def recordings(
    codes: Iterable[str], condition: str, data: str | Path | None = None, runs: int = RUN_COUNT
) -> list[Recording]:
    """Read the vibration of each bearing. Corrupt and duplicate runs are skipped with a log message.

    Args:
        codes: The bearings, such as "KA01".
        condition: One of `CONDITIONS`.
        data: A directory with a subdirectory or a `.rar` archive for each code. With None, the archives are
            downloaded and cached.
        runs: The number of runs to read for each bearing, starting from the first.

    Raises:
        UserError: A code or the condition is unknown, or a bearing has no readable run.
    """
    rpm, _ = parse_condition(condition)
    specimens = list_specimens()
    result = []
    for code in codes:
        if code not in specimens:
            raise UserError(
                f"unknown Paderborn bearing '{code}': {suggest_alternative(code, map(str.lower, specimens))}"
            )
        specimen = specimens[code]
        directory = _locate_specimen_directory(specimen, data)
        paths = [directory / f"{condition}_{code}_{run}.mat" for run in range(1, runs + 1)]
        signals = _read_distinct_signals([path for path in paths if path.is_file()])
        if not signals:
            raise UserError(
                f"{directory} holds no readable run such as {paths[0].name}: unpack {code}.rar again"
            )
        result += [
            Recording(samples, FS, name, rpm, specimen.bearing, specimen.label)
            for name, samples in signals.items()
        ]
    return result


def read_vibration(path: Path) -> np.ndarray:
    """Return the `vibration_1` signal of one run as float32, or raise `UserError` if the file is corrupt."""
    try:
        variables = scipy.io.loadmat(path, simplify_cells=True)
        (run,) = (value for name, value in variables.items() if not name.startswith("__"))
        (samples,) = (signal["Data"] for signal in run["Y"] if str(signal["Name"]) == "vibration_1")
        return np.asarray_chkfinite(samples, np.float32)
    except Exception as error:  # SciPy raises many exception types for a corrupt file
        raise UserError(f"{path.name} is corrupt") from error


def _read_distinct_signals(paths: list[Path]) -> dict[str, np.ndarray]:
    signals = {}
    names_by_digest: dict[str, str] = {}
    for path in paths:
        register_input(path)
        try:
            samples = read_vibration(path)
        except UserError as error:
            log_message(f"{error}: skipping it")
            continue
        first_name = names_by_digest.setdefault(compute_digest(samples.tobytes()), path.name)
        if first_name == path.name:
            signals[path.name] = samples
        else:
            log_message(f"{path.name} duplicates {first_name}: skipping it")
    return signals


def _locate_specimen_directory(specimen: Specimen, data: str | Path | None) -> Path:
    code = specimen.code
    name = f"{code}.rar"
    if data is None:
        directory = get_cache_directory("paderborn") / code
        if not directory.is_dir():
            _import_libarchive()  # fail before the 170 MB download
            _extract_archive(download_file("paderborn", name, URLS, specimen.sha256), directory)
        return directory
    root = find_dataset_directory(data, "paderborn")
    for directory in (Path(data) / code, root / code / code, root / code, root):
        if any(directory.glob(f"*_{code}_*.mat")):
            return directory
    if not (root / name).is_file():
        raise UserError(f"{root} has neither {code}/ nor {name}: add one, or omit `data` to download it")
    register_input(root / name)
    with (root / name).open("rb") as archive:
        directory = get_cache_directory("paderborn") / hashlib.file_digest(archive, "sha256").hexdigest()[:16]
    if not directory.is_dir():
        _extract_archive(root / name, directory)
    return directory


def _import_libarchive() -> ModuleType:
    try:
        return import_extra("libarchive", "paderborn")
    except (OSError, TypeError, AttributeError) as error:
        raise UserError("unpacking .rar needs libarchive: install it (libarchive13 on Debian)") from error


def _extract_archive(archive: Path, directory: Path) -> None:
    """Extract the MAT files by base name only, so that no entry is written outside `directory`."""
    libarchive = _import_libarchive()
    with write_atomically(directory, force=True) as temporary_directory:
        temporary_directory.mkdir()
        try:
            with libarchive.file_reader(str(archive)) as entries:
                for entry in entries:
                    if entry.isfile and entry.pathname.endswith(".mat"):
                        with (temporary_directory / Path(entry.pathname).name).open("wb") as file:
                            file.writelines(entry.get_blocks())
        except libarchive.ArchiveError as error:
            raise UserError(
                f"{archive} cannot be unpacked ({error.msg}): "
                "unpack it with unrar, and specify its directory as `data`"
            ) from error
