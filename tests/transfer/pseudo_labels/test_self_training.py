"""The default method on imbalanced targets, and with a simulated domain."""

from dataclasses import replace

import numpy as np
import pytest
from ballpass.cases.datasets import cwru
from ballpass.cases.experiments.design import split_by_time
from ballpass.transfer import Protocol, evaluate, fit, prepare_task, train
from support.transfer_data import (
    generate_recordings,
)

SHORT_PROTOCOL = Protocol(epochs=4, steps=15)


@pytest.mark.parametrize("subset", ["95% healthy", "no outer", "healthy"])
def test_imbalanced_measured_target_has_no_negative_transfer(data, subset):
    (source, _), (target, test) = (split_by_time(cwru.recordings(load, data)) for load in (3, 0))
    healthy, *faults = target
    # Each of 19 excerpts occurs once per fault, so that it is diagnosed only once.
    starts = np.linspace(0, len(healthy.samples) - 48000, 19).astype(int).repeat(len(faults))
    target = {
        "95% healthy": [replace(healthy, samples=healthy.samples[start : start + 48000]) for start in starts]
        + faults,
        "no outer": [recording for recording in target if "outer" not in recording.label],
        "healthy": [healthy],
    }[subset]
    test = [recording for recording in test if recording.label in {other.label for other in target}]
    task = prepare_task(source, target)
    source_only, adapted = (evaluate(fit(task, method), test) for method in ("cnn", "mdat"))
    assert adapted.balanced_accuracy >= max(source_only.balanced_accuracy - 0.01, 0.99)


def test_simulation_supplies_class_missing_from_source():
    task = prepare_task(
        generate_recordings(["healthy", "inner"]),
        generate_recordings(rpm=1650),
        generate_recordings(rpm=1650, resonance_hz=1800),
    )
    test = generate_recordings(rpm=1650, seed=1)
    assert evaluate(fit(task, protocol=SHORT_PROTOCOL), test).recall == {"healthy": 1, "inner": 1, "outer": 1}
    assert evaluate(fit(task.drop_simulation(), protocol=SHORT_PROTOCOL), test).recall["outer"] == 0


def test_simulation_is_sufficient_without_source():
    model = train(
        None,
        generate_recordings(["healthy"], resonance_hz=4200),
        generate_recordings(resonance_hz=1800),
        protocol=SHORT_PROTOCOL,
    )
    assert evaluate(model, generate_recordings(resonance_hz=4200, seed=1)).accuracy == 1
