import numpy as np
import pytest
from ballpass.signals.processing import spectra
from ballpass.signals.processing.resampling import resample


def generate_tone(hz, fs, seconds=2.0):
    return np.sin(2 * np.pi * hz * np.arange(round(fs * seconds)) / fs)


@pytest.mark.parametrize(
    ("fs", "new_fs"), [(48000, 12000), (51200, 12000), (12000, 48000), (97656.25, 12000)]
)
def test_resample_preserves_amplitude_and_phase(fs, new_fs):
    result = resample(3 + generate_tone(1000, fs), fs, new_fs)
    assert abs(len(result) - 2 * new_fs) <= 1
    assert result[500:5000] == pytest.approx(3 + generate_tone(1000, new_fs)[500:5000], abs=2e-3)


def test_resample_attenuates_aliases():
    assert resample(generate_tone(6100, 48000), 48000, 12000)[500:-500].std() < 2e-4


def test_power_spectrum_integrates_to_variance(monkeypatch):
    monkeypatch.setattr(spectra, "BLOCK_SIZE", 20_000)
    frequencies, density = spectra.power_spectrum(2 * generate_tone(700, 48000), 48000)
    assert density.sum() * frequencies[1] == pytest.approx(2, rel=1e-3)


def test_envelope_spectrum_recovers_modulation():
    samples = 5 * (1 + 0.4 * generate_tone(107, 12000)) * generate_tone(3000, 12000) + 20 * generate_tone(
        30, 12000
    )
    frequencies, amplitude = spectra.envelope_spectrum(samples, 12000)
    assert frequencies[amplitude.argmax()] == pytest.approx(107)
    assert amplitude.max() == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize(("fs", "shaft_hz", "scale"), [(12000, 30, 1e-3), (51200, 11, 1e3)])
def test_envelope_order_spectrum_is_invariant_to_speed_rate_and_scale(fs, shaft_hz, scale):
    samples = scale * (1 + 0.4 * generate_tone(3.58 * shaft_hz, fs)) * generate_tone(fs / 4, fs)
    depth = spectra.envelope_order_spectrum(np.stack([samples] * 2), fs, shaft_hz, np.array([3.58, 5.42]))
    assert depth == pytest.approx(np.array([[0.4, 0]] * 2), abs=0.005)
