import math
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from ballpass import fem, transfer
from ballpass.cases.defect_length import fit_length_model, simulate_examples
from ballpass.signals import Recording, parse_bearing, read_recording
from ballpass.transfer.diagnosis.defect_length.estimation import (
    MODEL,
    compute_rolling_speed,
    estimate_defect_length,
)
from scipy.signal import lfilter, resample_poly

BEARING = parse_bearing("6205")
SHAFT_HZ = 15
FAULT_HZ = BEARING.orders.outer * SHAFT_HZ


def estimate_from_impacts(impacts, fs=51200, resonances_hz=(4000,), fault_hz=FAULT_HZ, seconds=2):
    """`impacts` maps a distance along the outer raceway, in mm, to an amplitude."""
    rng = np.random.default_rng(0)
    speed = math.pi * (BEARING.pitch_diameter + BEARING.ball_diameter) * BEARING.orders.cage * SHAFT_HZ
    force = np.zeros(int(seconds * fs))
    times = np.arange(0.01, seconds - 0.03, 1 / FAULT_HZ)
    for distance_mm, amplitude in impacts.items():
        indices = np.rint((times + distance_mm / 1000 / speed) * fs).astype(int)
        force[indices] += amplitude * rng.lognormal(0, 0.2, len(times))
    samples = rng.normal(0, 0.02, len(force))
    for pole in np.exp(2 * np.pi * np.array(resonances_hz) / fs * (1j - 0.03)):
        samples += lfilter([0, pole.imag], np.poly([pole, pole.conjugate()]), force)
    return estimate_defect_length(samples, fs, "6205", "outer", fault_hz, SHAFT_HZ)


def test_rolling_speed_matches_inner_raceway_kinematics():
    circumference = math.pi * (BEARING.pitch_diameter - BEARING.ball_diameter)
    assert compute_rolling_speed(BEARING, 1) == pytest.approx(circumference * BEARING.orders.inner / 9)


@pytest.mark.parametrize("impacts", [{0: 1, 2: 0.5}, {0: 0.5, 2: 1}, {0: 1, 5: 1}])
def test_separation_is_the_distance_between_impacts(impacts):
    assert estimate_from_impacts(impacts).separation * 7.94 == pytest.approx(max(impacts), abs=0.06)


@pytest.mark.parametrize(
    "keywords",
    [
        {"impacts": {}},
        {"impacts": {0: 1}},
        {"impacts": {0: 1}, "resonances_hz": (4000, 4400)},
        {"impacts": {0: 1, 0.8: 1}},
        {"impacts": {0: 1, 2: 1, 4.5: 1}},
        {"impacts": {0: 1, 2: 1}, "fs": 3000, "resonances_hz": (900,)},
        {"impacts": {0: 1, 2: 1}, "fault_hz": 1.51 * FAULT_HZ},
        {"impacts": {0: 1, 2: 1}, "seconds": 0.2},
    ],
    ids=["noise", "single impact", "beats", "rim", "three impacts", "low rate", "other source", "short"],
)
def test_unresolved_length_is_none(keywords):
    estimate = estimate_from_impacts(**keywords)
    assert (estimate.length_mm, estimate.interval_mm) == (None, None)
    assert estimate.reason


def test_length_needs_raceway_fault_and_dimensions():
    samples = np.zeros(100)
    assert "raceway" in estimate_defect_length(samples, 1e4, "6205", "ball", 70, 15).reason
    assert "dimensions" in estimate_defect_length(samples, 1e4, "bpfo=3.58,bpfi=5.42", "outer", 54, 15).reason


@pytest.mark.parametrize(
    ("defect", "expected"), [("outer:2mm,shape=trench", 2), ("inner:3mm,shape=spall", 3)]
)
def test_diagnosis_reports_simulated_length(defect, expected, tmp_path):
    record = fem.simulate(fem.Scenario(defect=defect, rpm=1200, load=500, seconds=1.5))
    samples = record.signals["acceleration"][0]
    recording = Recording(samples, 48000, bearing="6205", tachometer=record.signals["tachometer"].ravel())
    result = transfer.diagnose_recording(recording)
    assert result.as_dict()["defect_length_mm"] == pytest.approx(expected, rel=0.1)
    assert result.as_row()["defect_length_min_mm"] < expected < result.as_row()["defect_length_max_mm"]
    (status,) = transfer.monitor([replace(recording, date=datetime(2025, 1, day)) for day in (1, 2)])
    assert status.defect_length_mm == result.defect_length_mm
    transfer.write_diagnosis_report(result, tmp_path / "report.html")
    assert 'alt="Averaged passage"' in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("factor", [1, 4])
@pytest.mark.parametrize("number", [107, 130, 209, 234])
def test_cwru_pits_have_no_length(data, number, factor):
    recording = read_recording(data / f"cwru/{number}.mat", bearing="6205", fs=12000, channel="DE")
    recording = replace(recording, samples=resample_poly(recording.samples, factor, 1), fs=12000 * factor)
    result = transfer.diagnose_recording(recording)
    assert result.faults
    assert result.defect_length_mm is None


def test_harbin_length_matches_machined_arc(data):
    (result,) = transfer.diagnose(data / "hit-spectraquest/OR5_900.mat", bearing="6205", rpm=900, fs=51200)
    assert result.defect_length_mm == pytest.approx(2.05, rel=0.15)


@pytest.mark.slow
def test_recipe_reproduces_built_in_model():
    model = fit_length_model(simulate_examples())
    assert model.unloading_factor == pytest.approx(MODEL.unloading_factor, rel=0.1)
    assert model.default_offset == pytest.approx(MODEL.default_offset, rel=0.1)
