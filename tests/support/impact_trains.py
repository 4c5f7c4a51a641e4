"""Textbook recordings that are independent of the simulator: impact trains that excite one resonance."""

import numpy as np
from ballpass.signals import Disturbances, Recording, parse_orders
from scipy.signal import lfilter


def synthesize_recording(
    trains=(),
    bearing="6205",
    rpm=1480,
    fs=24000,
    seconds=3,
    speed=None,
    seed=0,
    pulse_count=0,
    **disturbances,
):
    """Return impacts plus unbalance, noise of RMS 1 and `disturbances`.

    `trains` maps a fault type, or any order, to an amplitude. `speed` maps a fraction of the duration to rpm.
    `pulse_count` is the tachometer's pulses per revolution.
    """
    rng = np.random.default_rng(seed)
    orders = parse_orders(bearing)
    fractions = np.linspace(0, 1, round(seconds * fs))
    revolutions = np.cumsum(speed(fractions) if speed else np.full(len(fractions), rpm)) / 60 / fs
    force = np.zeros(len(revolutions))
    for source, amplitude in dict(trains).items():
        order = getattr(orders, str(source), source)
        angles = np.cumsum(rng.normal(1, 0.003, int(revolutions[-1] * order) - 2)) / order
        load_order = {"inner": 1, "ball": orders.cage}.get(source, 0)
        amplitudes = amplitude * (1 + 0.8 * np.cos(2 * np.pi * load_order * angles)) / 1.8
        force[np.searchsorted(revolutions, angles)] += amplitudes * rng.lognormal(0, 0.15, len(angles))
    resonance_hz = min(3700, 0.3 * fs)
    pole = np.exp(2 * np.pi * resonance_hz / fs * (1j - 0.04))
    samples = lfilter([0, pole.imag], np.poly([pole, pole.conjugate()]), force)
    samples += np.sin(2 * np.pi * revolutions)
    samples += Disturbances(**{"noise": 1} | disturbances).synthesize(revolutions, fs, [2100, 5200], rng)[0]
    tachometer = (pulse_count * revolutions % 1 < 0.2).astype(np.float32) if pulse_count else None
    return Recording(samples.astype(np.float32), fs, rpm=rpm, bearing=bearing, tachometer=tachometer)
