"""A directory of unlabelled CSV exports from one pump: verdicts, then a model adapted to it, then ONNX.

    python examples/pump_folder.py OUT

The exports are simulated, so the true states are known and the script can check itself.
For a real pump, remove `write_exports` and point `exports` at your own directory. It needs the `onnx` extra.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
from ballpass import fem, signals, transfer

BEARING = "6205"
NAMEPLATE_RPM = 1480
FS = 25600
WEEKLY_DEFECTS = ["none"] * 5 + [f"outer:{size}mm,shape=spall" for size in (1, 1.5, 2, 3, 4)]


def write_exports(directory: Path) -> None:
    """One export a week from a five-vane pump, whose outer race starts to spall in the sixth."""
    pump = fem.Scenario(
        bearing=BEARING,
        fs=FS,
        seconds=2,
        load=1200,
        housing={"size": 3, "material": "iron"},
        disturbances={"knocks": 0.1, "knocks_per_turn": 5, "hum": 0.05, "noise": 0.02},
    )
    weeks = [
        pump.but(defect=defect, rpm=1455 + 3 * week, seed=week) for week, defect in enumerate(WEEKLY_DEFECTS)
    ]
    directory.mkdir(parents=True)
    for week, record in enumerate(fem.simulate_many(weeks), start=1):
        vertical = record.signals["acceleration"][0]
        table = np.column_stack([np.arange(len(vertical)) / FS, vertical / 9.80665])
        header = "Time (s),Acceleration (g)"
        np.savetxt(directory / f"week-{week}.csv", table, "%.8f", ",", header=header, comments="")


def main(output_directory: Path) -> None:
    exports = output_directory / "exports"
    pump = {"bearing": BEARING, "rpm": NAMEPLATE_RPM}
    write_exports(exports)
    expected = ["healthy" if defect == "none" else "outer" for defect in WEEKLY_DEFECTS]

    # 1. Verdicts from the built-in model, which needs only the bearing and an approximate speed.
    results = transfer.diagnose(exports, **pump)
    transfer.write_diagnosis_report(results, output_directory / "pump.html")
    for result in results:
        print(f"{Path(result.file).name:<12} {result.verdict:<8} {result.rpm:.0f} rpm")
    assert [result.verdict for result in results] == expected

    # 2. A model for this pump: simulated faults give the labels, and the exports stay unlabelled.
    faults = fem.Study(
        bearing=BEARING,
        rpm=NAMEPLATE_RPM,
        fs=FS,
        defect=["none", "inner:14..40mil", "outer:14..40mil", "ball:14..40mil"],
        load={"min": 500, "max": 2500},
        records=3,
    )
    library = fem.build_library(faults, output_directory / "faults.h5")
    recordings = signals.open_set(exports, **pump)
    model = transfer.train(None, recordings, library)
    model.save(output_directory / "model")
    assert [
        result.verdict for result in transfer.diagnose(exports, model=output_directory / "model", **pump)
    ] == expected

    # 3. The same model as ONNX. Its input is specified in pump.preprocessing.json.
    transfer.export_onnx(model, output_directory / "pump.onnx")
    session = onnxruntime.InferenceSession(output_directory / "pump.onnx")
    (probabilities,) = session.run(None, {"features": model.preprocessing.features(recordings[-1])})
    assert np.allclose(probabilities, model.probabilities(recordings[-1]), atol=1e-4)
    print(f"ONNX prediction for the last week: {model.classes[probabilities.mean(axis=0).argmax()]}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "pump"))
