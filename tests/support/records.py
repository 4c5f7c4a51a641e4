"""Synthetic library records with a known envelope spectrum and load zone."""

import numpy as np
from ballpass.signals import Record

FS = 12000
CAGE_SPEED = 75  # rad/s
ORDERS_6205 = {"outer": 3.5848, "inner": 5.4152, "ball": 4.7135}  # as CWRU publishes them


def create_modulated_record(label="outer", fault_type="outer", rpm=1800):
    """Return 1 s of a 3 kHz carrier, modulated by 50% at a fault frequency; the amplitudes are 20 and 1."""
    time = np.arange(FS) / FS
    modulation = 1 + 0.5 * np.cos(2 * np.pi * rpm / 60 * ORDERS_6205[fault_type] * time)
    signal = modulation * np.sin(2 * np.pi * 3000 * time)
    angles = (CAGE_SPEED * time + np.arange(9)[:, None] * 2 * np.pi / 9) % (2 * np.pi)
    signals = {
        "acceleration": np.array([20 * signal, signal]),
        "ball_loads": 900 * np.maximum(np.cos(angles), 0),
        "ball_angles": angles,
    }
    return Record(signals, {"fs": FS, "rpm": rpm, "label": label, "bearing": "6205,clearance=0.02"})
