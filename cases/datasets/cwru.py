"""Case Western Reserve University's Bearing Data Center: EDM pits in a motor's 6205 and 6203 bearings."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ...runtime import UserError
from ...signals.readers import read_recording
from ...signals.recording import Recording
from ...signals.units import GRAVITY
from .sources import locate_file, read_table

URL = "https://engineering.case.edu/sites/default/files/{name}"
BEARINGS = {"DE": "6205", "FE": "6203"}


@dataclass(frozen=True)
class CwruFile:
    """The metadata of one published file.

    Attributes:
        number: The stem of the file name.
        label: `healthy`, or a defect such as `inner:7mil`.
        fs: The sampling rate in Hz.
        end: The location of the faulty bearing: the drive end (DE) or the fan end (FE).
        clock: The position of an outer-race defect; 6:00 is the centre of the load zone.
        load: The motor load in hp.
        rpm: The nominal speed.
        diagnosable: According to Smith and Randall (2015): yes, partly, no, or empty if not assessed.
        sha256: The digest of the file.
    """

    number: int
    label: str
    fs: float
    end: str
    clock: str
    load: int
    rpm: float
    diagnosable: str
    sha256: str

    def read(self, data: str | Path | None = None) -> Recording:
        """Read the sensor at `end` of the motor, in m/s².

        Args:
            data: A directory with the files, or its parent. With None, files are downloaded and cached.

        Raises:
            UserError: A file is missing, corrupt or cannot be downloaded.
        """
        name = f"{self.number}.mat"
        path = locate_file(data, "cwru", name, URL, self.sha256)
        recording = read_recording(
            path, fs=self.fs, bearing=BEARINGS[self.end], channel=self.end, label=self.label
        )
        return replace(
            recording,
            samples=recording.samples * GRAVITY,
            unit="m/s²",
            name=name,
            rpm=recording.rpm or self.rpm,
        )


@cache
def list_files() -> dict[int, CwruFile]:
    """Return the metadata of all 161 published files, by number."""
    return {
        int(row["number"]): CwruFile(
            **row | {key: int(row[key]) for key in ("number", "load", "fs", "rpm")}  # type: ignore[arg-type]
        )
        for row in read_table("cwru.csv")
    }


def list_standard_files(load: int | None = None) -> list[CwruFile]:
    """Return the files of the standard ten-class benchmark: healthy, and 7, 14 and 21 mil on the 6205 at 12 kHz.

    Args:
        load: The motor load in hp, from 0 to 3; by default all four.

    Raises:
        UserError: `load` is out of range.
    """
    if load not in (None, 0, 1, 2, 3):
        raise UserError(f"CWRU has no load of {load} hp: use 0, 1, 2 or 3")
    return [
        file
        for file in list_files().values()
        if load in (None, file.load)
        and (file.label == "healthy" or (file.end, file.fs) == ("DE", 12000))
        and file.clock in ("", "6:00")
        and not file.label.endswith("28mil")
    ]


def read(number: int, data: str | Path | None = None) -> Recording:
    """Read one file, in m/s².

    Args:
        number: The stem of the file name, such as 105.
        data: A directory with the files, or its parent. With None, files are downloaded and cached.

    Raises:
        UserError: A file is missing, corrupt or cannot be downloaded.
    """
    if number not in list_files():
        raise UserError(f"CWRU has no file {number}")
    return list_files()[number].read(data)


def recordings(load: int | None = None, data: str | Path | None = None) -> list[Recording]:
    """Read the standard ten-class benchmark, in m/s². Healthy recordings are at 48 kHz, the rest at 12 kHz.

    Args:
        load: The motor load in hp, from 0 to 3; by default all four.
        data: A directory with the files, or its parent. With None, files are downloaded and cached.

    Raises:
        UserError: A file is missing, corrupt or cannot be downloaded.
    """
    return [file.read(data) for file in list_standard_files(load)]
