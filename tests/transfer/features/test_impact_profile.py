"""The onset of the entry event, and defect sizes learnt from it."""

from dataclasses import replace

import numpy as np
import pytest
from ballpass.runtime import UserError
from ballpass.signals import Recording, parse_orders
from ballpass.transfer import Protocol, evaluate, prepare_task, train
from ballpass.transfer.features.impact_profile import PROFILE_BANDS, PROFILE_EDGES, extract_impact_profile

FS = 24000
ENTRY_ANGLES = {"outer:1mm": 6, "outer:2mm": 12, "outer:4mm": 24}


def generate_double_impacts(label, rpm, entry_level, seed=0):
    """Noise bursts at BPFO, each preceded by a weaker one at the label's entry angle."""
    rng = np.random.default_rng(seed)
    degrees = np.arange(2 * FS) * 6 * rpm / FS
    period = 360 / parse_orders("6205").outer
    envelope = sum(
        level * np.exp(-((degrees + lead) % period) / 2)
        for level, lead in ((1, 0), (entry_level, ENTRY_ANGLES[label]))
    )
    return Recording((envelope + 0.02) * rng.normal(size=len(degrees)), FS, label, rpm, "6205", label)


@pytest.mark.parametrize("label", ENTRY_ANGLES)
@pytest.mark.parametrize(("rpm", "entry_level"), [(600, 0.1), (1200, 0.4)])
def test_profile_steps_at_entry_angle(label, rpm, entry_level):
    recording = generate_double_impacts(label, rpm, entry_level)
    profile = extract_impact_profile(recording.samples[None], 2 * recording.shaft_hz)
    saturated_counts = (profile.reshape(len(PROFILE_BANDS), -1) == 1).sum(axis=1)
    np.testing.assert_allclose(PROFILE_EDGES[saturated_counts], ENTRY_ANGLES[label], rtol=0.15, atol=1.2)


def test_profile_is_finite_for_window_without_impacts():
    decaying_tone = np.sin(np.arange(8000) * 1.5) * np.exp(-np.arange(8000) / 500)
    assert np.isfinite(extract_impact_profile(decaying_tone[None], 8)).all()


def test_size_classes_transfer_to_another_speed():
    simulated = [generate_double_impacts(label, 1200, 0.4) for label in ENTRY_ANGLES]
    target, test = (
        [generate_double_impacts(label, 900, 0.2, seed) for label in ENTRY_ANGLES] for seed in (1, 2)
    )
    model = train(None, target, simulated, classes="size", protocol=Protocol(epochs=4, steps=15))
    assert evaluate(model, test).recall == dict.fromkeys(ENTRY_ANGLES, 1)


def test_source_fault_type_includes_every_size():
    recordings = [generate_double_impacts(label, 1200, 0.4) for label in ENTRY_ANGLES]
    source = [replace(recordings[0], label="outer"), recordings[1]]
    task = prepare_task(source, recordings, recordings, classes="size")
    assert task.source.class_mask[[0, -1]].tolist() == [[True, True, True], [False, True, False]]
    with pytest.raises(UserError, match="learns sizes from `simulated`"):
        prepare_task(source, recordings, classes="size")
