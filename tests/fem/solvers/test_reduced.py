"""The reduced solver with other bases, parameters, seeds and back ends."""

import json
import math
from dataclasses import replace

import numba
import numpy as np
import pytest
from ballpass.fem import Scenario, get_modal_basis, simulate
from ballpass.fem.kernels.backends import time_loops
from ballpass.fem.kernels.backends.cpu import SCALAR
from ballpass.fem.solvers.base import compute_stable_time_step
from ballpass.fem.solvers.parameters import ModelParameters, derive_model_parameters
from ballpass.runtime import UserError
from pytest import approx
from scipy.signal import welch

SCENARIO = Scenario(defect="outer:21mil", seconds=0.05, ball_loads=True)


@pytest.fixture(scope="module")
def basis():
    return get_modal_basis(SCENARIO.geometry, SCENARIO.housing)


@pytest.fixture(scope="module")
def expected():
    return simulate(SCENARIO).signals


def compute_relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("sensors", [[1], [1, 0, 0, 1, 0]])
def test_reduced_solver_accepts_any_sensor_count(basis, expected, sensors):
    signals = simulate(
        SCENARIO, basis=replace(basis, sensor_output=basis.sensor_output[[*sensors, -1]])
    ).signals
    assert np.array_equal(signals["acceleration"], expected["acceleration"][sensors])
    assert np.array_equal(signals["support_force"], expected["support_force"])
    assert np.array_equal(signals["ball_loads"], expected["ball_loads"])


@pytest.mark.parametrize("copies", [2, 5])
def test_reduced_solver_accepts_any_mode_count(basis, expected, copies):
    # n copies of a mode, each scaled by 1 / sqrt(n), have the transfer function of that mode.
    first_copied = len(basis.resonances_hz)
    repeats = np.where(np.arange(len(basis.angular_frequencies)) < first_copied, 1, copies)
    shapes = {
        name: np.repeat(getattr(basis, name) / np.sqrt(repeats), repeats, axis=-1)
        for name in ("radial", "tangential", "sensor_output")
    }
    extended = replace(basis, angular_frequencies=np.repeat(basis.angular_frequencies, repeats), **shapes)
    signals = simulate(SCENARIO, basis=extended).signals
    assert compute_relative_error(signals["acceleration"], expected["acceleration"]) < 0.01
    assert compute_relative_error(signals["support_force"], expected["support_force"]) < 1e-5


def test_derived_parameters_reproduce_the_default_record(basis, expected):
    parameters = derive_model_parameters(SCENARIO, basis)
    record = simulate(SCENARIO, parameters=parameters)
    assert np.array_equal(record.signals["acceleration"], expected["acceleration"])
    assert ModelParameters(**json.loads(record.attrs["parameters"])) == parameters


def test_coupling_force_parameter_reaches_the_support(basis):
    scenario = Scenario(rpm=1800, seconds=0.2, ball_loads=True)
    parameters = replace(derive_model_parameters(scenario, basis), coupling_force=50.0)
    support_force = simulate(scenario, parameters=parameters).signals["support_force"]
    assert support_force.std() * math.sqrt(2) == approx(50, rel=0.05)


@pytest.mark.parametrize("values", [{"shaft_mass": 0}, {"cage_drag": -1}, {"film_thickness": math.nan}])
def test_model_parameters_reject_invalid_values(basis, values):
    with pytest.raises(UserError, match=next(iter(values))):
        replace(derive_model_parameters(SCENARIO, basis), **values)


def test_common_seed_gives_the_same_noise_at_another_load():
    def correlate_loads(**options):
        records = [simulate(Scenario(load=load, seconds=0.05), **options) for load in (2000, 2001)]
        return np.corrcoef([record.signals["acceleration"][0] for record in records])[0, 1]

    assert correlate_loads(common_seed=1) > 0.95
    assert correlate_loads() < 0.5


def test_reduced_solver_shortens_an_unstable_time_step(monkeypatch):
    default = simulate(Scenario(load=6000, seconds=0.1))
    step_factors = iter([2, 1])  # only the first attempt exceeds the stability limit
    monkeypatch.setattr(
        "ballpass.fem.solvers.reduced.compute_stable_time_step",
        lambda *arguments: next(step_factors) * compute_stable_time_step(*arguments),
    )
    restarted = simulate(Scenario(load=6000, seconds=0.1))
    assert restarted.attrs["time_step"] < default.attrs["time_step"]
    assert restarted.signals["acceleration"].std() == approx(default.signals["acceleration"].std(), rel=0.1)


def test_light_load_has_a_longer_time_step_with_the_same_band_levels():
    scenario = Scenario(defect="outer:14mil", load=500, seconds=0.1)
    default, converged = simulate(scenario), simulate(scenario.but(step_scale=0.25))
    assert default.attrs["time_step"] > simulate(scenario.but(load=6000)).attrs["time_step"]
    edges = np.round(scenario.seconds * 1000 * 2 ** (np.arange(13) / 3 + 1 / 6)).astype(int)  # 1.1 to 18 kHz
    actual, expected = (
        np.add.reduceat(np.abs(np.fft.rfft(record.signals["acceleration"])) ** 2, edges, axis=1)[:, :-1]
        for record in (default, converged)
    )
    assert np.abs(10 * np.log10(actual / expected)).max() < 1


def test_smooth_bearing_has_no_numerical_tone():
    # Sliding balls would chatter in their pockets at 4.8 kHz if the integration fed energy to that spring, and
    # linear interpolation of 4096 points of the mode shapes would add a tone at 16.3 kHz. Both reach 0.001 m/s².
    scenario = Scenario(load=500, rpm=600, seconds=0.2, roughness=0, friction=0.3)
    frequencies, density = welch(simulate(scenario).signals["acceleration"], scenario.fs, nperseg=1024)
    assert 10 * np.log10(density[:, frequencies > 3500].max()) < -87


def test_time_step_allows_for_stiff_traction(basis):
    scenario = Scenario(seconds=0.02)
    parameters = derive_model_parameters(scenario, basis)
    stiff = replace(parameters, traction_coefficient=5 * parameters.traction_coefficient)
    actual, expected = (
        simulate(scenario, parameters=each).signals["acceleration"] for each in (stiff, parameters)
    )
    assert actual.std() == approx(expected.std(), rel=0.05)


@pytest.mark.slow
def test_scalar_backend_agrees_with_simd(expected, monkeypatch):
    kernel = SCALAR.compile_function(time_loops.advance_reduced, numba.njit)
    monkeypatch.setattr("ballpass.fem.solvers.reduced.advance_reduced", kernel)
    signals = simulate(SCENARIO).signals
    assert compute_relative_error(signals["acceleration"], expected["acceleration"]) < 0.01
    assert compute_relative_error(signals["ball_loads"], expected["ball_loads"]) < 1e-5


def test_standard_kernel_agrees_with_general_kernel(monkeypatch):
    scenario = Scenario(defect="inner:14mil", seconds=0.05, ball_loads=True)
    is_standard_by_run = []

    def record_kernel(solver, _):
        is_standard_by_run.append(solver.is_standard)

    standard = simulate(scenario, callback=record_kernel)
    monkeypatch.setattr("ballpass.fem.solvers.reduced.is_standard", lambda *_: False)
    general = simulate(scenario, callback=record_kernel)
    assert is_standard_by_run == [True, False]
    for name, expected in general.signals.items():
        assert np.linalg.norm(standard.signals[name] - expected) < 0.005 * np.linalg.norm(expected)
