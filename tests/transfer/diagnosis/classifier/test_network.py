from pathlib import Path

import pytest
from ballpass.transfer import diagnose_recording
from support.impact_trains import synthesize_recording

RELEASED_MODEL = Path(__file__).with_name("scorer-v1")  # written by the first release's `pretrain`


@pytest.mark.parametrize("fault", ["healthy", "inner", "outer", "ball"])
def test_model_without_cage_class_still_diagnoses(fault):
    recording = synthesize_recording({} if fault == "healthy" else {fault: 15})
    result = diagnose_recording(recording, model=RELEASED_MODEL)
    assert (result.verdict, result.model, result.evidence["cage"].probability) == (fault, "pretrained", 0)
