"""ONNX export."""

import json

import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.transfer import export_onnx, train
from support.transfer_data import (
    MINIMAL_PROTOCOL,
    generate_recordings,
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("input", ["auto", "stft"])
def test_onnx_matches_torch(tmp_path, input):
    onnxruntime = pytest.importorskip("onnxruntime")
    model = train(
        generate_recordings(), generate_recordings(rpm=1650), protocol=MINIMAL_PROTOCOL.but(input=input)
    )
    specification = json.loads(export_onnx(model, tmp_path / "m.onnx").read_text("utf-8"))
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (recording,) = generate_recordings(["outer"], seed=1)
    for rows in (slice(1), slice(None)):
        (actual,) = session.run(None, {"features": model.preprocessing.features(recording)[rows]})
        np.testing.assert_allclose(actual, model.probabilities(recording)[rows], atol=1e-5)
    assert specification["classes"] == model.classes
    assert len(specification["steps"]) == 1 + len(model.preprocessing.views)
    with pytest.raises(UserError, match="force=True"):
        export_onnx(model, tmp_path / "m.onnx")
    content = (tmp_path / "m.onnx").read_bytes()
    assert b".py" not in content and str(tmp_path).encode() not in content
    opsets = pytest.importorskip("onnx").load_from_string(content).opset_import
    assert [(opset.domain, opset.version) for opset in opsets] == [("", 18)]
