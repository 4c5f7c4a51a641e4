import numpy as np
from ballpass.signals.processing.octave_bands import (
    compute_band_error,
    compute_band_levels,
    list_band_centres,
)
from pytest import approx


def test_bands_end_in_the_pass_band():
    assert list_band_centres(51200)[[0, -1]] == approx([250, 12699], abs=1)
    assert list_band_centres(12000)[[0, -1]] == approx([250, 4000])


def test_band_level_of_a_sine_is_its_mean_square():
    samples = 2 * np.sin(2 * np.pi * 1000 * np.arange(24000) / 12000)
    assert compute_band_levels(samples, 12000, np.array([1000])) == approx(10 * np.log10(2), abs=0.01)


def test_band_error_of_a_gain_is_that_gain():
    samples = np.random.default_rng(0).normal(size=24000)
    assert compute_band_error(10 * samples, samples, 12000) == approx(20)
