"""Recordings and metadata that must give neither a wrong fault nor a false `healthy`."""

from dataclasses import replace

import numpy as np
import pytest
from ballpass.fem import Scenario, simulate
from ballpass.signals import Disturbances, Recording
from ballpass.signals.processing.resampling import resample
from ballpass.transfer import diagnose_recording
from scipy.signal import butter, lfilter, sosfilt
from support.impact_trains import synthesize_recording


def test_low_pass_filter_with_noise_is_inconclusive():
    recording = synthesize_recording({"outer": 6})
    filtered = sosfilt(butter(8, 1000, fs=recording.fs, output="sos"), recording.samples)
    noise = 0.02 * recording.samples.std() * np.random.default_rng(0).standard_normal(len(filtered))
    result = diagnose_recording(replace(recording, samples=(filtered + noise).astype(np.float32)))
    assert result.verdict == "inconclusive"
    assert "bandwidth is too low" in result.reason


def test_upsampled_recording_is_inconclusive():
    recording = synthesize_recording({"outer": 6})
    samples = resample(resample(recording.samples, recording.fs, 2560), 2560, recording.fs)
    assert "bandwidth is too low" in diagnose_recording(replace(recording, samples=samples)).reason


@pytest.mark.parametrize("rpm", [1480, 1500, 2990])
@pytest.mark.parametrize("pole", [0, 0.95], ids=["white", "red"])
@pytest.mark.parametrize("hum", [0, 10])
def test_noise_and_mains_hum_are_inconclusive(rpm, pole, hum):
    rng = np.random.default_rng(rpm)
    samples = lfilter([1], [1, -pole], rng.standard_normal(60_000))
    samples += Disturbances(hum=hum).synthesize(np.arange(60_000.0), 20_000, [], rng)[0]
    result = diagnose_recording(Recording(samples, 20_000, rpm=rpm, bearing="6205"))
    assert (result.verdict, result.speed_from) == ("inconclusive", "stated")


@pytest.mark.parametrize("seed", range(8))
def test_hum_at_another_speed_is_no_running_machine(seed):
    hum = Disturbances(hum=1, noise=0.1)
    samples = hum.synthesize(np.arange(100_000.0), 48_000, [], np.random.default_rng(seed))[0]
    assert diagnose_recording(Recording(samples, 48_000, rpm=1772, bearing="6205")).verdict == "inconclusive"


def test_sensor_noise_with_resonance_is_inconclusive():
    samples = lfilter([1], [1, 0, 0.9], 1e-3 * np.random.default_rng(0).standard_normal(60_000))
    result = diagnose_recording(Recording(samples, 20_000, rpm=1480, bearing="6205", unit="m/s²"))
    assert "no sign of a running machine" in result.reason


@pytest.mark.parametrize("factor", [0.5, 1.2, 1.5])
@pytest.mark.parametrize("fault", ["inner", "outer", "ball"])
def test_gross_speed_error_is_corrected(fault, factor):
    result = diagnose_recording(replace(synthesize_recording({fault: 15}), rpm=1480 * factor))
    assert (result.faults, result.rpm) == ([fault], pytest.approx(1480, rel=0.005))


@pytest.mark.parametrize("factor", [0.5, 1.2, 1.5])
def test_gross_speed_error_is_not_confirmed_when_healthy(factor):
    result = diagnose_recording(replace(synthesize_recording(knocks=10), rpm=1480 * factor))
    assert (result.faults, result.speed_from) == ([], "stated")
    assert "1,480 rpm" in result.notes[0]


@pytest.mark.parametrize("ratio", [0.3, 0.95, 1.5])
def test_tachometer_on_another_shaft_is_overruled(ratio):
    result = diagnose_recording(synthesize_recording({"inner": 15}, pulse_count=ratio))
    assert (result.faults, result.rpm) == (["inner"], pytest.approx(1480, rel=0.005))
    assert result.speed_from != "tachometer"


def test_ball_pass_tones_do_not_determine_speed():
    recording = replace(simulate(Scenario()).recording(0), tachometer=None)
    result = diagnose_recording(recording)
    assert (result.verdict, result.rpm) == ("healthy", pytest.approx(1797, rel=0.005))


def test_fault_in_last_segment_is_detected():
    early = synthesize_recording(rpm=1797, fs=12000, seconds=24)
    late = synthesize_recording({"outer": 15}, rpm=1797, fs=12000, seconds=12)
    assert diagnose_recording(replace(early, samples=np.r_[early.samples, late.samples])).verdict == "outer"


@pytest.mark.parametrize("order", [3.5, 11 / 3, 3, 4, 5, 7])
def test_impacts_locked_to_shaft_are_no_fault(order):
    recording = synthesize_recording()
    revolutions = np.arange(len(recording.samples)) * recording.shaft_hz / recording.fs
    impacts = Disturbances(knocks=15).synthesize(
        order * revolutions, recording.fs, [3700], np.random.default_rng(0)
    )
    assert diagnose_recording(replace(recording, samples=recording.samples + impacts[0])).faults == []


def test_fault_near_integer_order_does_not_confirm_its_own_lock():
    """BPFO is 3.067 orders. At a speed 2% higher it is harmonic 3, and a weak tone is harmonic 5."""
    recording = synthesize_recording({"outer": 15}, bearing="6309", rpm=1470, seconds=2)
    angles = 2 * np.pi * np.arange(len(recording.samples)) * recording.shaft_hz / recording.fs
    samples = recording.samples - np.sin(angles) + 0.08 * np.sin(5 * 3.067 / 3 * angles)
    assert diagnose_recording(replace(recording, samples=samples.astype(np.float32))).verdict == "outer"


def test_healthy_bearing_at_high_speed_and_load_is_healthy():
    recording = simulate(
        Scenario(bearing="6203", rpm=6000, load=5000, seconds=1, allow_overload=True)
    ).recording(0)
    assert diagnose_recording(recording).verdict == "healthy"


@pytest.mark.parametrize("unit", ["m/s²", None])
@pytest.mark.parametrize("gain", [0.1, 1000])
def test_load_zone_entry_of_healthy_rollers_is_healthy_at_any_level(unit, gain):
    recording = simulate(Scenario(bearing="NU205", seconds=1)).recording(0)
    result = diagnose_recording(replace(recording, samples=gain * recording.samples, unit=unit))
    assert result.evidence["outer"].harmonics[0] > 10
    assert result.verdict == "healthy"


def test_trench_at_light_load_is_detected_without_tachometer():
    recording = simulate(Scenario(defect="outer:2mm,shape=trench", rpm=1200, load=500)).recording(0)
    assert diagnose_recording(replace(recording, tachometer=None)).faults == ["outer"]


@pytest.mark.parametrize("fault", ["inner", "outer", "ball"])
def test_growing_fault_stays_detected(fault):
    results = [
        diagnose_recording(synthesize_recording({fault: amplitude}, seconds=1))
        for amplitude in (0, 10, 30, 100, 1000, 10_000)
    ]
    assert [result.verdict for result in results] == ["healthy"] + 5 * [fault]


@pytest.mark.parametrize("size_mm", [0.5, 2, 6, 11])
def test_spall_of_any_length_is_detected(size_mm):
    record = simulate(Scenario(defect=f"outer:{size_mm}mm,shape=spall", seconds=1))
    assert diagnose_recording(record.recording(0)).faults == ["outer"]
