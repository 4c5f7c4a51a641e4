"""Saving and loading models."""

import json
import shutil

import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.signals import Recording
from ballpass.transfer import load_model, train
from support.transfer_data import (
    MINIMAL_PROTOCOL,
    VERSION_1_MODEL,
    generate_recordings,
)


def test_version_1_model_predictions_are_unchanged():
    model = load_model(VERSION_1_MODEL)
    assert model.classes == ["healthy", "inner", "outer"]
    actual = [
        model.probabilities(recording).mean(axis=0) for recording in generate_recordings(rpm=1650, seed=1)
    ]
    expected = [[0.89, 0.068, 0.042], [0.08, 0.736, 0.184], [0.096, 0.137, 0.767]]
    np.testing.assert_allclose(actual, expected, atol=2e-3)


def test_saved_model_includes_preprocessing(tmp_path):
    model = train(generate_recordings(), generate_recordings(rpm=1500, fs=24000), protocol=MINIMAL_PROTOCOL)
    model.save(tmp_path / "model")
    (recording,) = generate_recordings(["inner"], rpm=1500, fs=48000)
    loaded = load_model(tmp_path / "model")
    without_bearing = Recording(recording.samples, recording.fs, rpm=1500)
    np.testing.assert_array_equal(loaded.probabilities(without_bearing), model.probabilities(recording))
    with pytest.raises(UserError, match="8000 Hz and the model needs 12000"):
        loaded.probabilities(Recording(recording.samples, 8000, rpm=1500))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade Ballpass"),
        ({"kind": "scorer"}, "for ballpass diagnose"),
        ({"classes": ["one"]}, "damaged"),
        ({"network": {"shape": [10**9], "attention": True}}, "damaged"),
        ({"preprocessing": {"views": ["fft"], "fs": 12000}}, "damaged"),
        ({"preprocessing": {"views": ["spectrum", "orders"], "fs": 48000}}, "damaged"),
        (None, "damaged"),
    ],
)
def test_load_model_rejects_damaged_or_newer_model(tmp_path, change, message):
    directory = shutil.copytree(VERSION_1_MODEL, tmp_path / "model")
    if change:
        (directory / "model.json").write_text(
            json.dumps(json.loads((directory / "model.json").read_text()) | change)
        )
    else:
        (directory / "weights.safetensors").write_bytes(
            (directory / "weights.safetensors").read_bytes()[:999]
        )
    with pytest.raises(UserError, match=message):
        load_model(directory)


def test_version_1_model_round_trips(tmp_path):
    load_model(VERSION_1_MODEL).save(tmp_path / "copy")
    assert (tmp_path / "copy/weights.safetensors").read_bytes() == (
        VERSION_1_MODEL / "weights.safetensors"
    ).read_bytes()
    assert json.loads((tmp_path / "copy/model.json").read_bytes()) == json.loads(
        (VERSION_1_MODEL / "model.json").read_bytes()
    )


def test_save_failure_names_directory(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="cannot write .*file/model"):
        load_model(VERSION_1_MODEL).save(tmp_path / "file/model")
