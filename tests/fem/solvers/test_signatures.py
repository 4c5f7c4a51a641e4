"""Fault signatures that must result from the motion: the solver is given none of these frequencies."""

import math

import numpy as np
import pytest
from ballpass.fem import Scenario, simulate
from ballpass.signals import parse_orders
from ballpass.signals.processing.resampling import resample
from pytest import approx
from scipy import optimize, signal

SHAFT_HZ = 1796 / 60
RIGID = {"support_stiffness": "rigid"}  # no support resonance filters the contact force


def run_scenario(**values):
    return simulate(Scenario(**{"rpm": 1796} | values))


def simulate_vertical(**values):
    return run_scenario(**values).signals["acceleration"][0].astype(float)


def compute_spectrum(samples, fs=48000):
    window = np.hanning(len(samples))
    amplitude = np.abs(np.fft.rfft((samples - samples.mean()) * window, 8 * len(samples))) * 2 / window.sum()
    return np.fft.rfftfreq(8 * len(samples), 1 / fs), amplitude


def compute_envelope_spectrum(samples):
    return compute_spectrum(np.abs(signal.hilbert(samples)))


def find_peak(frequencies, amplitude, frequency, tolerance):
    band = np.abs(frequencies / frequency - 1) < tolerance
    return frequencies[band][amplitude[band].argmax()], amplitude[band].max()


def measure_fault_frequency(bearing, part):
    expected = getattr(parse_orders(bearing), part) * SHAFT_HZ
    actual, _ = find_peak(
        *compute_envelope_spectrum(simulate_vertical(bearing=bearing, defect=f"{part}:14mil")), expected, 0.4
    )
    return actual, expected


@pytest.mark.parametrize("bearing", ["6205", "6203"])
@pytest.mark.parametrize(("part", "tolerance"), [("outer", 0.01), ("inner", 0.01), ("ball", 0.02)])
def test_envelope_peaks_at_the_fault_frequency(bearing, part, tolerance):
    actual, expected = measure_fault_frequency(bearing, part)
    assert actual == approx(expected, rel=tolerance)


def measure_sidebands(bearing):
    envelope_spectrum = compute_envelope_spectrum(simulate_vertical(bearing=bearing, defect="inner:14mil"))
    centre, height = find_peak(*envelope_spectrum, parse_orders(bearing).inner * SHAFT_HZ, 0.02)
    return [find_peak(*envelope_spectrum, centre + side * SHAFT_HZ, 0.002)[1] / height for side in (-1, 1)]


@pytest.mark.parametrize("bearing", ["6205", "6203"])
def test_inner_faults_have_shaft_sidebands(bearing):
    sidebands = measure_sidebands(bearing)
    assert min(sidebands) > 0.3


def measure_rms_by_size(bearing, part, fs):
    defects = ["none", *(f"{part}:{size}mil,rim=0" for size in (7, 14, 21))]
    return [
        simulate_vertical(bearing=bearing, defect=defect, fs=fs, housing=RIGID, preload=0, tumble=12).std()
        for defect in defects
    ]


@pytest.mark.parametrize("bearing", ["6205", "6203"])
@pytest.mark.parametrize("part", ["outer", "inner", "ball"])
@pytest.mark.parametrize("fs", [12000, 48000])
def test_rms_increases_with_the_size_of_a_pit_without_a_rim(bearing, part, fs):
    levels = measure_rms_by_size(bearing, part, fs)
    assert np.all(np.diff(levels) > 0)


def measure_cage_orders(bearing):
    ratios = []

    def record_ratio(solver, time):
        state = solver.state
        if not ratios:
            state["cage"]["angular_speed"] = 0
            state["elements"]["orbital_speed"] = state["elements"]["spin_speed"] = 0
        ratios.append(state["cage"]["angular_speed"] / state["shaft"]["angular_speed"])

    simulate(Scenario(bearing=bearing, seconds=0.5), callback=record_ratio, callback_times=[0])
    return ratios


@pytest.mark.parametrize("bearing", ["6205", "6203"])
def test_traction_accelerates_the_cage_to_rolling_speed(bearing):
    ratios = measure_cage_orders(bearing)
    assert ratios[0] == 0
    assert ratios[-1] == approx(parse_orders(bearing).cage, rel=0.005)


def test_slip_slows_the_cage():
    assert run_scenario(slip=0.02, seconds=4).attrs["cage_order"] == approx(0.98 * 0.39828, rel=0.003)


def measure_spall_lengths():
    spacings, high_pass = [], signal.butter(4, 5000, "high", fs=48000, output="sos")
    for length in (2, 3, 4):
        defect = f"outer:{length}mm,shape=spall,depth=0.3mm"
        signals = run_scenario(defect=defect, rpm=600, seconds=0.2, ball_loads=True, housing=RIGID).signals
        middle = 1000 + np.cos(signals["ball_angles"][:, 1000:-1000]).max(axis=0).argmax()
        passage = signals["acceleration"][0, middle - 300 : middle + 300]
        # The entry is a low-frequency step as the ball unloads; the exit is an impact that excites resonances.
        entry_index = np.argmax(np.abs(passage) > 20 * passage[:50].std())
        exit_index = 290 + np.abs(signal.sosfiltfilt(high_pass, passage))[290:].argmax()
        assert passage[entry_index] < 0
        spacings.append((exit_index - entry_index) / 48000 * 10 * math.tau * 0.39828 * 23.49)
    return spacings


def test_spall_length_sets_entry_to_exit_time():
    spacings = measure_spall_lengths()
    assert spacings == approx([2, 3, 4], abs=0.6)
    assert np.diff(spacings) == approx(1, abs=0.3)


def test_compound_fault_has_both_spectral_peaks():
    envelope_spectrum = compute_envelope_spectrum(simulate_vertical(defect="inner:14mil+outer:21mil"))
    floor = np.median(envelope_spectrum[1][envelope_spectrum[0] < 500])
    assert (
        min(find_peak(*envelope_spectrum, order * SHAFT_HZ, 0.005)[1] for order in (3.5848, 5.4152))
        > 20 * floor
    )


def test_defect_outside_the_load_zone_needs_axial_load():
    def compute_rms(**values):
        return simulate_vertical(**values, fs=6000, seconds=0.3, waviness=0).std()

    top = "outer:21mil,at=180"
    assert compute_rms(defect=top) < compute_rms(defect="outer:21mil") / 5
    assert compute_rms(defect=top, axial_load=1500) > 3 * compute_rms(defect=top)


def test_axial_load_gives_the_theoretical_contact_angle():
    record = run_scenario(load=1, axial_load=900, preload=100, seconds=0.2, slip=0, ball_loads=True)
    load, gap = record.signals["ball_loads"].mean(), 0.05 * 7.94e-3
    approach = load ** (2 / 3) * (2.582e10 ** (-2 / 3) + 2.390e10 ** (-2 / 3))
    angle = math.acos((gap - 5e-6) / (gap + approach))
    assert 9 * load * math.sin(angle) == approx(1000, rel=0.03)
    assert record.attrs["cage_order"] == approx((1 - 7.94 / 39.04 * math.cos(angle)) / 2, rel=0.002)


@pytest.mark.parametrize(
    ("values", "order", "force"),
    [({"unbalance": 0.002}, 1, 0.002 * (math.tau * SHAFT_HZ) ** 2), ({"misalignment": 0.05}, 2, 100)],
)
def test_shaft_faults_reach_the_support(values, order, force):
    support = run_scenario(**values, ball_loads=True, seconds=1).signals["support_force"]
    assert find_peak(*compute_spectrum(support), order * SHAFT_HZ, 0.01)[1] == approx(force, rel=0.02)


def test_tachometer_and_cage_follow_a_speed_ramp():
    record = run_scenario(defect="outer:21mil", rpm=900, end_rpm=1800, ball_loads=True)
    pulses = np.flatnonzero(np.diff((record.signals["tachometer"] > 0.5).astype(int)) > 0) / 48000
    assert 60 / np.diff(pulses) == approx(900 + 450 * (pulses[1:] + pulses[:-1]) / 2, rel=0.002)
    assert record.attrs["rpm"] == 1350
    cage_revolutions = np.ptp(np.unwrap(record.signals["ball_angles"][0])) / math.tau
    assert cage_revolutions == approx(45 * 0.39828, rel=0.005)


def test_speed_fluctuation_has_the_requested_rms():
    tachometer = run_scenario(wander=0.02, seconds=10, fs=12000).signals["tachometer"]
    periods = np.diff(np.flatnonzero(np.diff((tachometer > 0.5).astype(int)) > 0))
    assert periods.std() / periods.mean() == approx(0.02, rel=0.2)


def test_spin_axis_deviation_makes_a_ball_fault_intermittent():
    def compute_min_to_max_rms(tumble):
        rms_by_revolution = (
            simulate_vertical(defect="ball:14mil", tumble=tumble, seconds=4, housing=RIGID)[: 47 * 4026]
            .reshape(47, -1)
            .std(axis=1)
        )
        return rms_by_revolution.min() / rms_by_revolution.max()

    assert compute_min_to_max_rms(30) < 0.1 < 0.3 < compute_min_to_max_rms(0)


@pytest.mark.parametrize("key", ["waviness", "roughness"])
def test_response_is_proportional_to_surface_error(key):
    size = {"waviness": 1, "roughness": 0.01}[key]
    smooth = {"waviness": 0, "roughness": 0, "preload": 2000, "seconds": 0.5}
    # The response is linear only while every ball stays loaded.
    single, double = (simulate_vertical(**smooth | {key: n * size}).std() for n in (1, 2))
    assert double == approx(2 * single, rel=0.15)


def test_low_sample_rate_has_no_aliasing():
    # Nearly all of this signal lies above 3 kHz, so any aliasing would dominate the result.
    fast, slow = (
        simulate_vertical(defect="inner:7mil,shape=trench", fs=fs, seconds=1) for fs in (48000, 6000)
    )
    levels = [
        signal.welch(samples, 6000, nperseg=128)[1][2:50] for samples in (resample(fast, 48000, 6000), slow)
    ]
    assert slow.std() < fast.std() / 10
    assert levels[1] == approx(levels[0], rel=0.25)


def measure_convergence_order():
    def measure_resonance(step_scale):
        # Light damping and a smooth surface make the spectral peak that of one mode.
        settings = {"step_scale": step_scale, "housing": RIGID, "damping": 0.005, "roughness": 0}
        record = run_scenario(defect="outer:14mil", seconds=0.0093, **settings)
        frequencies, amplitude = compute_spectrum(np.pad(record.signals["acceleration"][1], 20000))
        return record.attrs["time_step"], find_peak(frequencies, amplitude, 19000, 0.05)[0]

    steps, frequencies = np.transpose([measure_resonance(scale) for scale in (1, 0.5, 0.25)])
    # A step divides the sampling interval, so the steps are not exactly halved.
    ratio = np.divide(*np.diff(frequencies))
    return optimize.brentq(lambda order: np.divide(*np.diff((steps / steps[0]) ** order)) - ratio, 0.1, 6)


def test_resonance_converges_at_second_order():
    order = measure_convergence_order()
    assert order == approx(2, abs=0.2)


def test_disturbances_add_to_the_same_motion():
    clean, noisy = (simulate_vertical(seconds=0.2, disturbances=added) for added in ({}, {"noise": 0.5}))
    assert (noisy - clean).std() == approx(0.5, rel=0.03)


@pytest.mark.parametrize("defect", ["outer:14mil", "outer:2mm,shape=trench"])
def test_defect_under_an_unloaded_ball_is_15_db_quieter(defect):
    loaded, unloaded = (simulate_vertical(defect=f"{defect},at={at}", seconds=0.3).std() for at in (0, 180))
    assert 20 * math.log10(loaded / unloaded) > 15


@pytest.mark.parametrize("part", ["inner", "outer"])
def test_trench_level_follows_the_hertz_speed_law(part):
    # A load that vanishes as overlap^1.5 gives 9 dB per doubling of speed, and the impact rate adds 3 dB.
    slow, fast = (
        simulate_vertical(defect=f"{part}:1.5mm,shape=trench", load=50, rpm=rpm, seconds=0.6).std()
        for rpm in (600, 1200)
    )
    assert 20 * math.log10(fast / slow) == approx(12, abs=2)
