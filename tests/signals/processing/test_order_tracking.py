import numpy as np
import pytest
from ballpass.signals.processing.order_tracking import (
    count_pulses,
    detect_pulse_times,
    estimate_relative_speed,
    resample_by_angle,
)

FS = 10000
TIME = np.arange(4 * FS) / FS
REVOLUTIONS = 20 * TIME + 2 * TIME**2


@pytest.mark.parametrize(
    "shape",
    [
        lambda phase: 5.0 * (phase < 0.05),
        lambda phase: -8.0 * (phase < 0.05) - 2,
        lambda phase: np.sin(2 * np.pi * phase),
    ],
)
def test_noisy_pulses_give_shaft_angle(shape):
    tachometer = shape(REVOLUTIONS % 1) + np.random.default_rng(0).normal(0, 0.05, len(TIME))
    error = count_pulses(detect_pulse_times(tachometer, FS), TIME) - REVOLUTIONS
    assert np.ptp(error) < 0.08


def test_count_pulses_corrects_missing_and_duplicate_pulses():
    pulses = np.interp(np.arange(1, 110), REVOLUTIONS, TIME)
    corrupted = np.sort(np.r_[np.delete(pulses, 40), pulses[70] + 0.003])
    assert count_pulses(corrupted, pulses) == pytest.approx(np.arange(109), abs=0.02)


def test_count_pulses_rejects_irregular_pulses():
    assert count_pulses(np.sort(np.random.default_rng(0).uniform(0, 4, 100)), TIME) is None
    assert count_pulses(detect_pulse_times(np.ones(100), FS), TIME) is None


def test_tacholess_tracking_removes_speed_drift():
    time = np.linspace(-1, 1, 12800)
    speed = 1 + 0.04 * time + 0.01 * np.sin(4 * time)
    revolutions = np.cumsum(speed) / 128
    harmonics = sum(np.cos(2 * np.pi * 3.58 * k * revolutions) for k in (1, 2, 3, 4))
    signal = (harmonics + np.random.default_rng(0).normal(size=len(time)))[None]
    assert estimate_relative_speed(signal, 128) == pytest.approx(speed, abs=0.008)
    assert np.abs(np.fft.rfft(resample_by_angle(signal, revolutions)))[0, 4 * 358] == pytest.approx(
        len(time) / 2, rel=0.1
    )
