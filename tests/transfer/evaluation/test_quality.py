"""The quality estimate falls when the model fails, and a model reports a fault that it has no class for."""

from dataclasses import replace

import pytest
from ballpass.transfer import Protocol, diagnose_recording, evaluate, train
from support.transfer_data import generate_recordings

SHORT_PROTOCOL = Protocol(epochs=4, steps=10)


def test_quality_is_high_for_accurate_model():
    model = train(generate_recordings(), generate_recordings(rpm=1650), protocol=SHORT_PROTOCOL)
    assert evaluate(model, generate_recordings(rpm=1650, seed=1)).accuracy == 1
    assert model.training["quality"] > 0.85


@pytest.mark.parametrize("healthy_count", [1, 20])
def test_missing_class_lowers_quality_and_makes_diagnosis_inconclusive(monkeypatch, healthy_count):
    messages = []
    monkeypatch.setattr("ballpass.transfer.training.pipeline.log_message", messages.append)
    target = generate_recordings(["healthy"] * healthy_count + ["outer"], rpm=1650)
    model = train(generate_recordings(["healthy", "inner"]), target, protocol=SHORT_PROTOCOL)
    assert evaluate(model, target).balanced_accuracy == 0.5
    assert model.training["quality"] <= 0.5
    assert model.training["missed_faults"] == {"outer": 1}
    assert "does not fit 1 of the target recordings" in messages[0]
    diagnosis = diagnose_recording(target[-1], model=model)
    assert diagnosis.verdict == "inconclusive" and "does not fit" in diagnosis.reason
    assert diagnose_recording(target[0], model=model).verdict == "healthy"


def test_quality_is_low_for_spectrum_of_another_machine():
    source, target = (
        [replace(item, rpm=None) for item in generate_recordings(["inner", "outer"], resonance_hz=frequency)]
        for frequency in (1500, 4500)
    )
    assert train(source, target, method="cnn", protocol=SHORT_PROTOCOL).training["quality"] < 0.7


def test_spectrum_model_rejects_recording_outside_training_data():
    source, target, test, foreign = (
        [
            replace(item, rpm=None)
            for item in generate_recordings(["healthy", "outer"], seed, resonance_hz=frequency)
        ]
        for seed, frequency in enumerate((3000, 3000, 3000, 1000))
    )
    model = train(source, target, protocol=SHORT_PROTOCOL)
    assert [diagnose_recording(item, model=model).verdict for item in test] == ["healthy", "outer"]
    assert "far from all of the training data" in diagnose_recording(foreign[1], model=model).reason
