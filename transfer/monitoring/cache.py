"""One cached `Measurement` per recording, so that a new recording costs only its own analysis."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ...runtime import UserError, compute_digest, compute_source_digest, get_cache_directory, write_atomically
from ...signals.processing.condition_indicators import ConditionIndicators
from ..diagnosis.classifier.network import BUILT_IN_DIRECTORY
from .measurement import FaultPeak, Measurement, Spectrum

SOURCE_PATHS = (
    "signals",
    "transfer/diagnosis",
    "transfer/monitoring/measurement.py",
    "transfer/monitoring/cache.py",
)
SPECTRUM_NAMES = ("velocity_spectrum", "acceleration_spectrum")


class MeasurementCache:
    """JSON files in a directory of the cache that is specific to the analysis code and the built-in model."""

    def __init__(self) -> None:
        model = [path.read_bytes() for path in sorted(BUILT_IN_DIRECTORY.iterdir())]
        version = compute_digest(compute_source_digest(*SOURCE_PATHS), *model)
        self._directory = get_cache_directory("monitoring") / version[:16]

    def get_or_compute(
        self, source: Path, parameters: object, compute: Callable[[], Measurement]
    ) -> Measurement:
        """Return the stored result of `compute`, or call it and store the result.

        Args:
            source: The file that `compute` reads. Any write to it invalidates the entry.
            parameters: Everything else that the result depends on, compared by its `repr`.
            compute: Reads and analyses the recording.
        """
        if not source.is_file():
            return compute()  # raises the reader's error
        status = source.stat()
        identity = (str(source.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        key = compute_digest(repr(identity), repr(parameters))
        path = self._directory / key[:2] / f"{key}.json"
        with suppress(OSError, ValueError, KeyError, TypeError):  # absent or damaged
            return _decode_measurement(path.read_text())
        measurement = compute()
        with (
            suppress(UserError),
            write_atomically(path, force=True) as temporary_path,
        ):  # a full disk loses no result
            temporary_path.write_text(json.dumps(asdict(measurement), default=np.ndarray.tolist))
        return measurement


def _decode_measurement(text: str) -> Measurement:
    values = json.loads(text)
    values["levels"] = ConditionIndicators(**values["levels"])
    values["fault_peaks"] = tuple(FaultPeak(**peak) for peak in values["fault_peaks"])
    for name in SPECTRUM_NAMES:
        if spectrum := values[name]:
            values[name] = Spectrum(spectrum["max_hz"], np.array(spectrum["levels_db"], np.float16))
    return Measurement(**values)
