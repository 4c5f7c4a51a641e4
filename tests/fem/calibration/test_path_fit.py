from types import SimpleNamespace

import numpy as np
import pytest
from ballpass.fem.calibration.path_fit import PathPriors, SpectrumPair, fit_path_modes
from ballpass.fem.calibration.search import SearchAxis, search_parameters
from ballpass.fem.calibration.spectra import build_frequency_grid
from ballpass.fem.model.transfer_path import INPUT_COUNT, TransferPath
from ballpass.fem.solvers.path_response import compute_path_response
from pytest import approx


def build_path(modes, density=0):
    background = {"frequencies": [1000], "density": [density], "rpm": 1000, "speed_exponent": 1}
    return TransferPath(unit=None, modes=modes, background=background)


SINGLE_MODE = [{"frequency": 2000, "damping": 0.03, "gains": [5, 0, 0, 0, 0]}]


@pytest.mark.parametrize("fs", [12000, 51200])
@pytest.mark.parametrize("frequency", [500, 2000, 4000])
def test_path_has_the_accelerance_of_an_oscillator(fs, frequency):
    inputs = np.zeros((INPUT_COUNT, fs), np.float32)
    inputs[0] = np.sin(2 * np.pi * frequency * np.arange(fs) / fs)
    output = compute_path_response(build_path(SINGLE_MODE), inputs, fs, 1000, np.random.default_rng(0))
    ratio = frequency / 2000
    assert output.std() * 2**0.5 == approx(
        5 * 0.06 * ratio**2 / np.hypot(1 - ratio**2, 0.06 * ratio), rel=0.01
    )


def test_background_has_its_density_and_speed_law():
    inputs = np.zeros((INPUT_COUNT, 100_000), np.float32)
    output = compute_path_response(
        build_path(SINGLE_MODE, 1e-4), inputs, 12000, 2000, np.random.default_rng(0)
    )
    assert output.var() == approx(4 * 1e-4 * 6000, rel=0.02)


def test_fit_recovers_a_resonance():
    grid = build_frequency_grid(12000, 50)
    expected = np.abs(build_path(SINGLE_MODE).compute_response(grid.bins)[:, 0]) ** 2
    excitation = np.zeros((len(grid.bins), INPUT_COUNT, INPUT_COUNT))
    excitation[:, 0, 0] = 1
    pair = SpectrumPair(grid.averaging @ expected, 0 * grid.centres, excitation)
    modes, _ = fit_path_modes(grid, [pair], PathPriors(), np.random.default_rng(0))
    actual = np.abs(build_path(modes).compute_response(grid.bins)[:, 0]) ** 2
    assert grid.bins[actual.argmax()] == approx(2000, rel=0.02)
    assert actual[grid.bins < 5000].sum() == approx(expected[grid.bins < 5000].sum(), rel=0.2)


def test_search_tells_identified_from_unidentified_parameters():
    def evaluate(parameters):
        return SimpleNamespace(cost=np.exp(np.log2(parameters["load"] / 200) ** 2))

    axes = [SearchAxis(key, key, "N", [25, 50, 100, 200, 400]) for key in ("load", "preload")]
    parameters, estimates = search_parameters(
        SimpleNamespace(evaluate=evaluate),
        {"load": 100, "preload": 100},
        axes,
        lambda *each: list(map(*each)),
    )
    assert parameters == {"load": 200, "preload": 100}
    assert [each.status for each in estimates] == ["identified", "not identified"]
