import numpy as np
import pytest
from ballpass.signals.processing.harmonics import find_peaks, sample_spectra, score_harmonic_combs

STEP = 0.01
ORDERS = np.arange(0, 20, STEP)


def generate_peaks(*orders):
    return sum(np.exp(-(((ORDERS - order) / 0.02) ** 2)) for order in orders)


def test_comb_search_finds_each_fundamental():
    spectra = np.stack([generate_peaks(*(order * np.arange(1, 4))) for order in (3.58, 5.42)])
    candidates = np.arange(3, 6, STEP)
    scores = score_harmonic_combs(spectra, STEP, candidates, np.array([1, 0.5, 0.25]))
    assert candidates[scores.argmax(axis=1)] == pytest.approx([3.58, 5.42])
    assert scores.max(axis=1) == pytest.approx(1.75)


def test_find_peaks_interpolates_between_bins():
    orders, heights = find_peaks(5 * generate_peaks(3.5837), STEP)
    assert orders[heights.argmax()] == pytest.approx(3.5837, abs=1e-5)


def test_sample_spectra_folds_negative_orders_and_clips():
    assert sample_spectra(ORDERS, np.array([-2, 99]), STEP) == pytest.approx([2, ORDERS[-1]])
