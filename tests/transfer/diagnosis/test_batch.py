from dataclasses import replace

import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.transfer import diagnose, write_diagnosis_report
from support.impact_trains import synthesize_recording


@pytest.fixture(scope="module")
def recording():
    return synthesize_recording({"outer": 15}, seconds=1)


def test_options_override_single_recording(recording):
    (result,) = diagnose(replace(recording, rpm=900), rpm=1480)
    assert (result.verdict, result.stated_rpm, result.origins) == ("outer", 1480, {"rpm": "option"})


def test_options_only_complete_several_recordings(recording):
    results = diagnose((replace(recording, rpm=rpm) for rpm in (1470, None)), rpm=1490)
    assert [result.stated_rpm for result in results] == [1470, 1490]


def test_options_do_not_override_baseline(recording, tmp_path):
    baseline = synthesize_recording({"outer": 15}, rpm=1200, fs=32000, seed=1)
    np.savez(tmp_path / "baseline.npz", signal=baseline.samples, fs=32000, rpm=1200)
    (result,) = diagnose(recording, rpm=1480, fs=24000, baseline=tmp_path / "baseline.npz")
    assert "the baseline itself has impacts at BPFO" in " ".join(result.notes)


def test_file_options_are_rejected_for_recording_objects(recording):
    with pytest.raises(UserError, match="`unit` applies to files"):
        diagnose(recording, unit="g")


def test_report_does_not_replace_diagnosed_file(recording, tmp_path):
    path = tmp_path / "worn.npy"
    np.save(path, recording.samples)
    results = diagnose(path, bearing="6205", rpm=1480, fs=24000)
    with pytest.raises(UserError, match="both an input and an output"):
        write_diagnosis_report(results, path, force=True)
    assert np.array_equal(np.load(path), recording.samples)
