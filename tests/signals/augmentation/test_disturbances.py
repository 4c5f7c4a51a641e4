import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.signals.augmentation.disturbances import Disturbances
from ballpass.signals.processing.spectra import amplitude_spectrum, envelope_spectrum

FS = 24000
SHAFT_HZ = 25


def synthesize_disturbances(sample_count=2 * FS, **settings):
    revolutions = np.arange(sample_count) * SHAFT_HZ / FS
    return Disturbances(**settings).synthesize(revolutions, FS, [3000, 5200, 40000], np.random.default_rng(0))


def test_disturbances_default_to_zero():
    assert synthesize_disturbances().shape == (2, 2 * FS)
    assert not synthesize_disturbances().any()


@pytest.mark.parametrize(
    ("settings", "hz"), [({"gear": 2, "gear_teeth": 31}, 31 * SHAFT_HZ), ({"hum": 2}, 100)]
)
def test_tones_have_specified_frequency_and_amplitude(settings, hz):
    frequencies, amplitude = amplitude_spectrum(synthesize_disturbances(**settings)[0], FS)
    assert amplitude[frequencies == hz] == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize("impact_count", [1, 5])
def test_synchronous_impacts_repeat_at_shaft_harmonics(impact_count):
    samples = synthesize_disturbances(knocks=4, knocks_per_turn=impact_count)
    frequencies, amplitude = envelope_spectrum(samples[0], FS)
    assert frequencies[amplitude.argmax()] % (impact_count * SHAFT_HZ) == pytest.approx(0)
    assert 3 < np.abs(samples).max() < 8


def test_noise_is_absolute_and_independent_of_other_sources():
    assert (
        synthesize_disturbances(impacts=50, noise=0.3) - synthesize_disturbances(impacts=50)
    ) == pytest.approx(synthesize_disturbances(noise=0.3), abs=1e-4)
    assert synthesize_disturbances(noise=0.3).std() == pytest.approx(0.3, rel=0.02)


@pytest.mark.parametrize("sample_count", [1, 2, 50])
def test_short_record_is_finite(sample_count):
    assert np.isfinite(
        synthesize_disturbances(sample_count, knocks=1, gear=1, hum=1, impacts=1, noise=1)
    ).all()


@pytest.mark.parametrize("settings", [{"nocks": 1}, {"gear": -1}, {"hum": float("nan")}, {"noise": 1e30}])
def test_invalid_settings_raise_user_error(settings):
    with pytest.raises(UserError):
        Disturbances(**settings)


def test_output_is_independent_of_chunk_size(monkeypatch):
    settings = {"knocks": 1, "knocks_per_turn": 3, "gear": 1, "hum": 1, "drive": 1}
    expected = synthesize_disturbances(**settings)
    monkeypatch.setattr("ballpass.signals.augmentation.disturbances.CHUNK_SIZE", 5000)
    assert synthesize_disturbances(**settings) == pytest.approx(expected, abs=1e-4)
