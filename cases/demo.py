"""The complete workflow on simulated rigs: mesh, simulate, calibrate, train, diagnose and monitor."""

import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from .. import fem, signals, transfer
from ..runtime import UserError, check_output, log_message, write_atomically

DEFECTS = ["none", "inner:21mil", "outer:21mil", "ball:21mil"]
METHODS = ("cnn", "dann", "mdat")
FS = 24000
LIBRARY_SETTINGS: dict[str, Any] = {"defect": DEFECTS, "seconds": 4, "records": 2}
SHORT_RECORD_SECONDS = 2
CALIBRATION_DEFECTS = ["none", "outer:1mm,shape=trench"]
MONTHLY_DEFECTS = ["none"] * 6 + [f"inner:{length}mm,shape=spall" for length in (1, 1.5, 2)]

SOURCE_RIG: dict[str, Any] = {"bearing": "6205", "rpm": 1797, "load": 2000, "fs": FS}
TARGET_RIG: dict[str, Any] = {
    "bearing": "6203",
    "rpm": 1480,
    "load": 600,
    "fs": FS,
    "shaft_mass": 1.5,
    "slip": 0.005,
    "wander": 0.001,
    "unbalance": 0.001,
    "housing": {"size": 2.5, "material": "aluminium"},
    "disturbances": {"knocks": 20, "gear": 5, "hum": 3, "noise": 3},
}


def run_demo(folder: str | Path = "demo", force: bool = False) -> str:
    """Simulate two rigs, calibrate a twin of one, and write the libraries, a model, images and reports.

    Args:
        folder: The output directory.
        force: Replace the demo's files if the directory exists.

    Returns:
        A text summary with the twin's error, each method's accuracy and the monitored state.

    Raises:
        UserError: The directory exists and `force` is false, or it cannot be written.
    """
    if check_output(folder, force).is_file():
        raise UserError(f"{folder} is a file, and the demo writes a directory: choose another name")
    with write_atomically(folder, force) as directory:
        directory.mkdir()
        log_message("1/6 Meshing a 6205 with a 14 mil pit")
        _draw_mesh(directory)

        log_message("2/6 Simulating two rigs (a first run compiles the solver)")
        for seed, (name, rig) in enumerate(
            {"source": SOURCE_RIG, "target": TARGET_RIG, "test": TARGET_RIG}.items()
        ):
            fem.build_library(fem.Study(**rig, **LIBRARY_SETTINGS, seed=seed), directory / f"{name}.h5")
        test_recordings = [
            replace(recording, name=Path(recording.name).name)  # `directory` is temporary
            for recording in list(signals.open_set(directory / "test.h5"))[::2]
        ]
        signals.save_figure(signals.plot_contact_sheet(test_recordings), directory / "signals.png")

        log_message("3/6 Calibrating a twin of the target, and simulating its faults")
        calibration_summary = _calibrate_twin(directory)

        log_message(f"4/6 Training {', '.join(METHODS)}")
        training_summary = _train_methods(directory)

        log_message("5/6 Diagnosing the target with the built-in model")
        transfer.write_diagnosis_report(transfer.diagnose(test_recordings), directory / "report.html")

        log_message(f"6/6 Monitoring the target for {len(MONTHLY_DEFECTS)} months")
        monitoring_summary = _monitor_target(directory)
        file_names = sorted(path.name for path in directory.iterdir())
    return "\n".join(
        [
            "Source: a simulated 6205 at 1797 rpm, with labels.",
            "Target: a second, different SIMULATED rig, not a real machine: a 6203 at 1480 rpm in another",
            "housing, with shaft impacts, gear mesh, mains interference and noise.",
            calibration_summary,
            training_summary,
            monitoring_summary,
            f"In {folder}: {', '.join(file_names)}",
        ]
    )


def _draw_mesh(directory: Path) -> None:
    """VTK and the OpenGL driver keep about 0.5 GB until their process ends, so they run in a subprocess."""
    command = [sys.executable, "-P", "-m", f"{__package__}.demo_mesh", str(directory)]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        cause = process.stderr.strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        raise UserError(f"drawing the mesh failed: {cause}")
    for line in process.stdout.splitlines():
        log_message(line)


def _record_target(defects: list[str], first_seed: int) -> list[signals.Recording]:
    scenario = fem.Scenario(**TARGET_RIG, seconds=SHORT_RECORD_SECONDS)
    scenarios = [scenario.but(defect=defect, seed=seed) for seed, defect in enumerate(defects, first_seed)]
    return [
        replace(record.recording(), name=f"target recording {number}")
        for number, record in enumerate(fem.simulate_many(scenarios), 1)
    ]


def _calibrate_twin(directory: Path) -> str:
    twin = fem.calibrate(_record_target(CALIBRATION_DEFECTS, first_seed=10), search=False)
    twin.save(directory / "twin.toml")
    fem.write_calibration_report(twin, directory / "twin.html")
    study = fem.read_study(directory / "twin.toml", **LIBRARY_SETTINGS)
    fem.build_library(study, directory / "simulated.h5")
    error_db = max(comparison.band_error_db for comparison in twin.comparisons)
    return f"Calibration: a twin matches a healthy and a grooved target bearing within {error_db:.1f} dB."


def _train_methods(directory: Path) -> str:
    source, target, simulated = (
        signals.open_set(directory / f"{name}.h5") for name in ("source", "target", "simulated")
    )
    task = transfer.prepare_task(source, target, simulated)
    lines = ["Training, without the target's labels; mdat also learns from the twin:"]
    for method in METHODS:
        model = transfer.fit(task, method)
        scores = transfer.evaluate(model, directory / "test.h5")
        lines.append(f"  {method:<5}{scores.accuracy:7.1%} accuracy on held-out windows")
    model.save(directory / "model")
    figure = transfer.plot_confusion(scores, f"{METHODS[-1]} on a second, simulated rig")
    signals.save_figure(figure, directory / "confusion.png")
    return "\n".join(lines)


def _monitor_target(directory: Path) -> str:
    recordings = [
        replace(recording, date=datetime(2025, month, 1), point="target")
        for month, recording in enumerate(_record_target(MONTHLY_DEFECTS, first_seed=20), 1)
    ]
    (status,) = transfer.monitor(recordings)
    transfer.write_monitoring_report([status], directory / "monitor.html")
    spall_date = recordings[MONTHLY_DEFECTS.count("none")].date
    finding = f", {status.fault} fault since {status.onset_date:%Y-%m-%d}" if status.onset_date else ""
    return f"Monitoring: {status.state}{finding}. The inner-race spall was added on {spall_date:%Y-%m-%d}."
