"""How well the simulator predicts measured recordings, with and without calibration."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import fem
from ..fem.calibration.comparison import Comparison, compare_recordings
from ..fem.roller_verification import PUBLISHED_BPFO_HZ, compare_load_distribution, measure_za2115_bpfo
from ..runtime import map_jobs
from ..signals.labels import get_fault_type
from ..signals.processing.octave_bands import compute_band_error
from ..signals.recording import Recording
from .datasets import cwru, harbin

HARBIN_CALIBRATION = ("IR5_900.mat", "OR5_900.mat")
CWRU_CALIBRATION = ("97.mat", "105.mat", "130.mat")
CWRU_LOAD = 500  # N; not published, so this is an assumption for the uncalibrated check alone
SIMULATED_SECONDS = 3

type Row = dict[str, Any]


def run_calibration_case(data: str | Path | None = None, jobs: int | None = None) -> list[Row]:
    """Run the case.

    Args:
        data: The directory of the CWRU and Harbin files; by default they are downloaded to the cache.
        jobs: The number of threads; by default one per core.

    Returns:
        One row per check, with the keys `check`, `result`, `reference` and `target`.
    """
    harbin_recordings = [file.read_with_defect(data) for file in harbin.list_files() if file.arc]
    cwru_recordings = [
        file.read(data)
        for file in cwru.list_standard_files()
        if file.diagnosable == "yes" or file.number == 97
    ]
    race_faults = [
        file.read(data) for file in cwru.list_standard_files(0) if file.label.startswith(("inner", "outer"))
    ]
    return [
        *evaluate_twin("Harbin", harbin_recordings, HARBIN_CALIBRATION, "3.6 dB", jobs),
        *evaluate_twin("CWRU", cwru_recordings, CWRU_CALIBRATION, "less than a copy", jobs),
        *evaluate_uncalibrated(harbin_recordings, race_faults, jobs),
        *verify_rollers_and_housing(),
    ]


def evaluate_twin(
    rig: str,
    recordings: Sequence[Recording],
    calibration_names: Sequence[str],
    target: str,
    jobs: int | None = None,
) -> list[Row]:
    """Calibrate on the named `recordings`, and predict the other faulty ones at their nominal speeds.

    The reference predicts each by a copy of the calibration recording with the same fault type, or else
    of the last one.
    """
    calibration = [each for each in recordings if each.name in calibration_names]
    held_out = [each for each in recordings if each.name not in calibration_names and each.label != "healthy"]
    twin = fem.calibrate(calibration, jobs=jobs)
    comparisons = _compare_simulations(twin.scenario, held_out, jobs)
    copies = {get_fault_type(str(each.label)): each for each in calibration}
    copy_errors = [
        compute_band_error(
            copies.get(get_fault_type(str(each.label)), calibration[-1]).samples, each.samples, each.fs
        )
        for each in held_out
    ]
    errors = [each.band_error_db for each in comparisons]
    factors = [math.exp(abs(math.log(each.kurtosis_ratio))) for each in comparisons]
    subject = f"{rig} twin, {len(held_out)} other records"
    return [
        _create_row(
            f"{subject}: median band error",
            f"{np.median(errors):.2f} dB",
            f"copy: {np.median(copy_errors):.2f} dB",
            target,
        ),
        _create_row(
            f"{subject}: largest band error", f"{max(errors):.2f} dB", f"copy: {max(copy_errors):.2f} dB"
        ),
        _create_row(f"{subject}: median kurtosis factor", f"{np.median(factors):.2f}", target="2"),
        _create_row(
            f"{subject}: kurtosis within a factor of 2",
            f"{sum(factor <= 2 for factor in factors)} of {len(factors)}",
        ),
    ]


def evaluate_uncalibrated(
    harbin_recordings: Sequence[Recording], cwru_recordings: Sequence[Recording], jobs: int | None = None
) -> list[Row]:
    """Compare the default rig with Harbin's rise in level from 600 to 1200 rpm, and with CWRU's levels."""
    comparisons = _compare_simulations(
        fem.Scenario(), [each for each in harbin_recordings if each.rpm != 900], jobs
    )
    by_state = {(each.measured.label, each.measured.rpm): each for each in comparisons}
    pairs = [(slow, by_state[label, 1200]) for (label, rpm), slow in by_state.items() if rpm == 600]
    measured_rises = [
        20 * math.log10(fast.measured.samples.std() / slow.measured.samples.std()) for slow, fast in pairs
    ]
    rises = [
        rise + fast.rms_error_db - slow.rms_error_db
        for rise, (slow, fast) in zip(measured_rises, pairs, strict=True)
    ]
    errors = [
        each.rms_error_db
        for each in _compare_simulations(fem.Scenario(load=CWRU_LOAD), cwru_recordings, jobs)
    ]
    return [
        _create_row(
            f"Uncalibrated, {len(rises)} Harbin defects: RMS rise from 600 to 1200 rpm",
            f"{min(rises):.1f} to {max(rises):.1f} dB",
            f"measured: {min(measured_rises):.1f} to {max(measured_rises):.1f} dB",
            "8 to 14 dB",
        ),
        _create_row(
            f"Uncalibrated, {len(errors)} CWRU race faults: RMS error",
            f"{min(errors):+.1f} to {max(errors):+.1f} dB",
            target="within 15 dB",
        ),
    ]


def verify_rollers_and_housing() -> list[Row]:
    """Compare roller bearings with closed forms, and an imported housing with CalculiX if it is installed."""
    mode_error = fem.compare_housing_modes().max_relative_error
    return [
        _create_row(
            "NU210: largest error of the roller loads",
            f"{compare_load_distribution().error:.2%}",
            "Sjövall",
            "3%",
        ),
        _create_row(
            "ZA-2115: simulated BPFO",
            f"{measure_za2115_bpfo():.1f} Hz",
            f"{PUBLISHED_BPFO_HZ} Hz",
            "1%",
        ),
        _create_row(
            "Imported housing: largest error of ten modes",
            "ccx is not installed" if mode_error is None else f"{mode_error:.2%}",
            "CalculiX",
            "3%",
        ),
    ]


def _compare_simulations(
    rig: fem.Scenario, recordings: Sequence[Recording], jobs: int | None
) -> list[Comparison]:
    def compare_simulation(recording: Recording) -> Comparison:
        state = {"defect": recording.label, "rpm": recording.rpm, "load": recording.load or rig.load}
        record = fem.simulate(rig.but(**state, fs=recording.fs, seconds=SIMULATED_SECONDS))
        return compare_recordings(recording, replace(recording, samples=record.signals["acceleration"][0]))

    return map_jobs(compare_simulation, recordings, "Predicting", jobs=jobs)


def _create_row(check: str, result: str, reference: str = "", target: str = "") -> Row:
    return {"check": check, "result": result, "reference": reference, "target": target}
