"""The signal of a calibrated sensor: simulated contact loads filtered by a transfer path."""

import math
from functools import lru_cache

import numpy as np
import scipy  # loads scipy.signal, which is slow to import, only when it is used

from ..model.scenario import Scenario
from ..model.transfer_path import INPUT_COUNT, TransferPath

DECAY_TIME_CONSTANTS = 8  # the impulse response is cut where its slowest mode has fallen by 70 dB
MAX_RESPONSE_SECONDS = 2
MIN_TAP_COUNT = 512
# A response that is limited to the Nyquist frequency starts before time zero.
LEADING_TAP_COUNT = 64


def apply_transfer_path(
    scenario: Scenario, signals: dict[str, np.ndarray], rpm: float, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Return a solver's `signals` with one acceleration channel: the calibrated sensor's, at the mean speed `rpm`."""
    assert scenario.transfer_path is not None
    inputs = project_loads(signals["ball_loads"], signals["ball_angles"])
    acceleration = compute_path_response(scenario.transfer_path, inputs, scenario.fs, rpm, rng)
    omitted = () if scenario.ball_loads else ("ball_loads", "ball_angles", "support_force")
    return {name: signal for name, signal in signals.items() if name not in omitted} | {
        "acceleration": acceleration[None]
    }


def project_loads(loads: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Return the inputs of a transfer path in N, of shape (INPUT_COUNT, sample_count), without their means.

    Args:
        loads: Each rolling element's load on the outer raceway in N, of shape (element_count, sample_count).
        angles: Their positions in rad, of the same shape.
    """
    inputs = np.zeros((INPUT_COUNT, loads.shape[1]), np.float32)
    for load, angle in zip(loads, angles, strict=True):
        for harmonic, total in enumerate(inputs):
            total += load * np.cos(harmonic * angle)
    return inputs - inputs.mean(axis=1, keepdims=True)


def compute_path_response(
    path: TransferPath, inputs: np.ndarray, fs: float, rpm: float, rng: np.random.Generator
) -> np.ndarray:
    """Return the sensor's signal, of shape (sample_count,), in the unit of `path`.

    Args:
        path: The structure and the background.
        inputs: The result of `project_loads`.
        fs: The sampling rate in Hz.
        rpm: The shaft speed, which scales the background.
        rng: Draws the background.
    """
    taps = _design_filters(path, fs)
    tap_count = taps.shape[1]
    frequencies = np.fft.rfftfreq(tap_count, 1 / fs)
    noise_gain = np.sqrt(path.background.compute_density(frequencies, rpm) * fs / 2)
    noise = rng.standard_normal(inputs.shape[1] + tap_count - 1, np.float32)
    noise_taps = np.fft.fftshift(np.fft.irfft(noise_gain)).astype(np.float32)
    signal = scipy.signal.oaconvolve(noise, noise_taps, "valid")
    for load, load_taps in zip(inputs, taps, strict=True):
        # Reflected padding avoids a start-up transient at the first sample.
        padded = np.pad(
            load, (tap_count - 1 - LEADING_TAP_COUNT, LEADING_TAP_COUNT), "reflect", reflect_type="odd"
        )
        signal += scipy.signal.oaconvolve(padded, load_taps, "valid")
    return signal


@lru_cache(maxsize=8)
def _design_filters(path: TransferPath, fs: float) -> np.ndarray:
    decay_rate = min(math.tau * mode.frequency * mode.damping for mode in path.modes)
    duration = min(DECAY_TIME_CONSTANTS / decay_rate, MAX_RESPONSE_SECONDS)
    tap_count = 2 ** math.ceil(math.log2(max(duration * fs, MIN_TAP_COUNT)))
    response = path.compute_response(np.fft.rfftfreq(tap_count, 1 / fs)).T
    return np.roll(np.fft.irfft(response), LEADING_TAP_COUNT, axis=1).astype(np.float32)
