"""The simulated domain of a case: its twin, and the impulse-train baseline."""

from dataclasses import replace

import numpy as np
import pytest
from ballpass.cases.datasets import ims
from ballpass.cases.experiments.impulse_trains import replace_by_impulse_trains
from ballpass.cases.experiments.twins import calibrate_scenarios
from ballpass.fem import Scenario
from ballpass.transfer.features.measurement import detect_faults
from support.transfer_data import generate_recordings


def test_impulse_trains_have_their_labels_faults():
    recordings = replace_by_impulse_trains(generate_recordings(["healthy", "inner", "outer", "ball"]))
    rng = np.random.default_rng(0)
    noisy = [
        replace(item, samples=item.samples + rng.normal(0, item.samples.std() / 2, len(item.samples)))
        for item in recordings
    ]
    assert [detect_faults(item)[:1] for item in noisy] == [(), ("inner",), ("outer",), ("ball",)]


def test_twin_has_resonance_of_unlabelled_target():
    target = [replace(item, label=None) for item in generate_recordings(resonance_hz=4200)]
    scenarios = [Scenario(defect="outer:14mil", fs=12000, seed=seed) for seed in range(2)]
    frequencies = np.arange(500, 5500, 10.0)
    paths = [scenario.transfer_path for scenario in calibrate_scenarios(scenarios, target, jobs=1)]
    for path in paths:
        gains = np.linalg.norm(path.compute_response(frequencies), axis=1)
        assert frequencies[gains.argmax()] == pytest.approx(4200, rel=0.15)
    assert paths[0] != paths[1]


def test_target_too_short_to_calibrate_keeps_scenarios():
    scenarios = [Scenario(defect="outer:14mil", fs=12000)]
    assert calibrate_scenarios(scenarios, generate_recordings(seconds=0.3), jobs=1) == scenarios


def test_ims_labels_follow_onset(data):
    recordings = ims.recordings(300, data)
    assert [item.label for item in recordings] == ["healthy"] * 8 + ["outer"] * 2
    assert detect_faults(recordings[-2]) == ("outer",)
