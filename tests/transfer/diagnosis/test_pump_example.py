import runpy
from pathlib import Path

import pytest


@pytest.mark.slow
def test_pump_example_writes_report_model_and_onnx(tmp_path):
    runpy.run_path(Path(__file__).parents[3] / "examples/pump_folder.py")["main"](tmp_path)
    assert {"pump.html", "model", "pump.onnx"} <= {path.name for path in tmp_path.iterdir()}
