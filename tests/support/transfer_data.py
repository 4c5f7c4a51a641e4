"""Synthetic recordings for transfer tests: noise, and a resonance excited at a fault frequency."""

import zlib
from pathlib import Path

import numpy as np
from ballpass.signals import Recording, parse_orders
from ballpass.transfer import Protocol

MINIMAL_PROTOCOL = Protocol(epochs=2, steps=3, windows=8, batch=8)  # exercises the code; does not converge
VERSION_1_MODEL = Path(__file__).parents[1] / "transfer/model-v1"


def generate_recordings(labels=("healthy", "inner", "outer"), seed=0, **settings):
    """Return one recording per label."""
    return [_generate_recording(label, 1000 * seed + index, **settings) for index, label in enumerate(labels)]


def _generate_recording(
    label,
    seed,
    rpm=1800,
    resonance_hz=3000,
    seconds=2,
    fs=12000,
    bearing="6205",
    shaft_impacts=0,
    vane_count=1,
):
    rng = np.random.default_rng([seed, zlib.crc32(f"{label}{rpm}{resonance_hz}".encode())])
    time = np.arange(int(seconds * fs)) / fs

    def generate_impulse_train(repetition_hz, carrier_hz):
        elapsed = (time + rng.random()) % (1 / repetition_hz)
        return np.exp(-900 * elapsed) * np.sin(2 * np.pi * carrier_hz * elapsed)

    samples = 0.1 * rng.normal(size=len(time))
    samples += shaft_impacts * generate_impulse_train(vane_count * rpm / 60, 0.8 * resonance_hz)
    if label != "healthy":
        load_zone = 1 + 0.8 * (label == "inner") * np.cos(2 * np.pi * rpm / 60 * time)
        samples += load_zone * generate_impulse_train(
            parse_orders(bearing).frequencies(rpm)[label], resonance_hz
        )
    return Recording(samples, fs, f"{label}-{seed}", rpm, bearing, label)


def have_equal_weights(first_model, second_model):
    first = first_model.network.state_dict()
    second = second_model.network.state_dict()
    return first.keys() == second.keys() and all(first[name].equal(second[name]) for name in first)


def write_manifest(directory, name, recordings):
    """Save `recordings` as NPY files, and return the path of their manifest."""
    rows = ["path,label,rpm,fs,bearing"]
    for index, recording in enumerate(recordings):
        np.save(directory / f"{name}-{index}.npy", recording.samples)
        cells = (f"{name}-{index}.npy", recording.label, recording.rpm, recording.fs, recording.bearing)
        rows.append(",".join(str(cell or "") for cell in cells))
    (directory / f"{name}.csv").write_text("\n".join(rows))
    return directory / f"{name}.csv"
