import numpy as np
import pytest
from ballpass.signals.processing.noise_floor import estimate_amplitude_floor, estimate_noise_floor
from hypothesis import given
from hypothesis import strategies as st


@given(bin_count=st.integers(1, 200), width=st.integers(1, 60), centre_shift=st.sampled_from([0, 0.5, 1]))
def test_noise_floor_interpolates_block_means(bin_count, width, centre_shift):
    spectrum = np.random.default_rng(bin_count).random(bin_count)
    actual = estimate_noise_floor(spectrum, width, None, centre_shift)
    width = min(width, bin_count)
    blocks = np.arange(bin_count // width * width).reshape(-1, width)
    expected = np.interp(
        np.arange(bin_count), blocks.mean(axis=1) + centre_shift, spectrum[blocks].mean(axis=1)
    )
    assert actual == pytest.approx(expected, abs=1e-6)


def test_amplitude_floor_is_rayleigh_median_despite_peaks():
    amplitude = np.random.default_rng(0).rayleigh(1, (2, 40_000))
    amplitude[:, ::50] = 1000
    assert estimate_amplitude_floor(amplitude, 10_000) == pytest.approx(np.sqrt(2 * np.log(2)), rel=0.05)
