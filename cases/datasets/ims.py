"""Test 2 of the IMS run-to-failure set (Lee, Qiu, Yu, Lin and Rexnord 2007; NASA Prognostics Data Repository)."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from ...runtime import UserError
from ...signals.labels import HEALTHY
from ...signals.readers import read_recording
from ...signals.recording import Recording
from .sources import find_dataset_directory

DATASET_NAME = "ims-2"
BEARING = "ZA-2115"
RPM = 2000
FS = 20_480  # Hz; documented as 20 kHz, which does not fit the fault frequency
BEARING_COUNT = 4
START_DATE = datetime(2004, 2, 12, 10, 32, 39)
FILE_INTERVAL = timedelta(minutes=10)
FILE_COUNT = 982  # the rig is at rest in the last two of the 984 files
ONSET_INDEX = 532  # bearing 1's RMS steps up here, and its BPFO peak appears


def recordings(step: int = 12, data: str | Path | None = None) -> list[Recording]:
    """Read all four bearings as healthy before `ONSET_INDEX`, and bearing 1 as `outer` from there on.

    The authors document only that bearing 1 failed at its outer race, so these labels are model-labelled.
    The other sensors also measure its vibration, and are omitted after the onset.

    Args:
        step: Every `step`-th file is read.
        data: A directory with the files, or its parent. A file has its published name, such as
            2004.02.12.10.32.39, or is an NPZ file named by its index, such as 012.npz.

    Raises:
        UserError: `data` is None, or a file is missing or corrupt.
    """
    if data is None:
        raise UserError(
            "the IMS set is not downloaded: specify `data`, with the files of its test 2 in ims-2"
        )
    directory = find_dataset_directory(data, DATASET_NAME)
    result = []
    for index in range(0, FILE_COUNT, step):
        date = START_DATE + index * FILE_INTERVAL
        candidates = [directory / f"{index:03}.npz", directory / f"{date:%Y.%m.%d.%H.%M.%S}"]
        path = next((path for path in candidates if path.is_file()), None)
        if path is None:
            raise UserError(f"{candidates[-1]} is missing: add the files of IMS test 2")
        labels = [HEALTHY] * BEARING_COUNT if index < ONSET_INDEX else ["outer"]
        for channel, label in enumerate(labels):
            recording = read_recording(path, fs=FS, rpm=RPM, bearing=BEARING, channel=channel, label=label)
            result.append(replace(recording, name=f"{path.name}, bearing {channel + 1}", date=date))
    return result
