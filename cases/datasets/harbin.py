"""Harbin Institute of Technology's SpectraQuest rig (Wang et al. 2022, doi:10.1088/1361-6501/ac7941)."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from ...runtime import UserError
from ...signals.readers import read_recording
from ...signals.recording import Recording
from .sources import locate_file, read_table

URL = "https://raw.githubusercontent.com/hitwzc/Bearing-datasets/HEAD/SpectraQuest%20MFS%20dataset/{name}"
DATASET_NAME = "hit-spectraquest"
FS = 51200
SPEEDS = (600, 900, 1200)
LOAD = 50  # N; a disc of 5 kg
RACEWAY_RADII = {"inner": 15.55, "outer": 23.49}  # mm


@dataclass(frozen=True)
class HarbinFile:
    """The metadata of one recording of a 6205 bearing.

    Attributes:
        name: The file name.
        fault_type: healthy, inner or outer.
        arc: The length of the defect in degrees.
        rpm: The nominal speed.
        sha256: The digest of the file.
    """

    name: str
    fault_type: str
    arc: int
    rpm: int
    sha256: str

    @property
    def label(self) -> str:
        """`healthy`, or a defect such as `inner:5deg`."""
        return f"{self.fault_type}:{self.arc}deg" if self.arc else self.fault_type

    def read(self, data: str | Path | None = None) -> Recording:
        """Read the recording, whose unit is not published.

        Args:
            data: A directory with the files, or its parent. With None, files are downloaded and cached.

        Raises:
            UserError: A file is missing, corrupt or cannot be downloaded.
        """
        path = locate_file(data, DATASET_NAME, self.name, URL, self.sha256)
        return replace(
            read_recording(path, fs=FS, rpm=self.rpm, bearing="6205", label=self.label), name=self.name
        )

    def read_with_defect(self, data: str | Path | None = None) -> Recording:
        """Read the recording with its load, and with a label that the simulator accepts as a defect."""
        recording = replace(self.read(data), load=LOAD)
        if not self.arc:
            return recording
        length = math.radians(self.arc) * RACEWAY_RADII[self.fault_type]
        return replace(recording, label=f"{self.fault_type}:{length:.2f}mm,shape=trench")


def list_files(rpm: int | None = None) -> list[HarbinFile]:
    """Return the files of the seven classes at `rpm`, by default at all three speeds.

    Raises:
        UserError: `rpm` is not one of `SPEEDS`.
    """
    if rpm not in (None, *SPEEDS):
        raise UserError(f"the Harbin rig did not run at {rpm} rpm: use 600, 900 or 1200")
    rows = [row for row in read_table("harbin.csv") if rpm in (None, int(row["rpm"]))]
    return [
        HarbinFile(row["name"], row["kind"], int(row["arc"]), int(row["rpm"]), row["sha256"]) for row in rows
    ]


def recordings(rpm: int | None = None, data: str | Path | None = None) -> list[Recording]:
    """Read the seven classes. Healthy amplitudes are about 100 times lower, so normalize before comparing.

    Args:
        rpm: 600, 900 or 1200; by default all three.
        data: A directory with the files, or its parent. With None, files are downloaded and cached.

    Raises:
        UserError: A file is missing, corrupt or cannot be downloaded.
    """
    return [file.read(data) for file in list_files(rpm)]
