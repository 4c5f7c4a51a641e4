import numpy as np
import pytest
from ballpass.signals import Recording
from ballpass.signals.processing.condition_indicators import compute_condition_indicators

FS = 20000


def generate_sine(hz, amplitude, seconds=3):
    return (amplitude * np.sin(2 * np.pi * hz * np.arange(seconds * FS) / FS)).astype(np.float32)


@pytest.mark.parametrize("seconds", [1, 120])
def test_sine_indicators_match_closed_form(seconds):
    result = compute_condition_indicators(Recording(generate_sine(50, 2, seconds) + 9.81, FS, unit="m/s²"))
    assert (result.rms, result.crest_factor, result.kurtosis) == pytest.approx(
        (2**0.5, 2**0.5, 1.5), rel=1e-3
    )
    assert result.velocity_rms_mm_s == pytest.approx(1000 * 2**0.5 / (2 * np.pi * 50), rel=0.005)


def test_velocity_rms_excludes_out_of_band_tones():
    samples = generate_sine(50, 2) + generate_sine(3, 5) + generate_sine(3000, 100)
    assert compute_condition_indicators(
        Recording(samples, FS, unit="m/s²")
    ).velocity_rms_mm_s == pytest.approx(4.5, rel=0.01)


def test_undefined_indicators_are_none():
    assert compute_condition_indicators(Recording(generate_sine(50, 2), FS)).velocity_rms_mm_s is None
    constant = compute_condition_indicators(Recording(np.full(999, 0.1, np.float32), FS))
    assert (constant.rms, constant.crest_factor, constant.kurtosis) == (0, None, None)


@pytest.mark.parametrize(("rpm", "expected"), [(180, 1000 * 0.1 / 2**0.5 / (2 * np.pi * 3)), (1500, 0)])
def test_velocity_band_starts_at_2_hz_below_600_rpm(rpm, expected):
    recording = Recording(generate_sine(3, 0.1, seconds=10), FS, rpm=rpm, unit="m/s²")
    actual = compute_condition_indicators(recording).velocity_rms_mm_s
    assert actual == pytest.approx(expected, abs=0.02)
