"""Pseudo-labels of imbalanced, shifted and disturbed targets."""

from dataclasses import replace

import numpy as np
import pytest
from ballpass.cases.datasets import harbin
from ballpass.cases.experiments.design import split_by_time
from ballpass.signals.labels import get_fault_type
from ballpass.transfer import METHODS, Protocol, PseudoLabelParameters, fit, prepare_task
from ballpass.transfer.features.preprocessing import Preprocessing
from ballpass.transfer.pseudo_labels.assignment import PseudoLabeller
from ballpass.transfer.tasks import Domain, Task
from support.transfer_data import (
    generate_recordings,
)

MOSTLY_HEALTHY = ["healthy"] * 38 + ["inner", "outer"]


def get_pseudo_labels(source, target, simulated=None):
    task = prepare_task(source, target, simulated)
    warmup = replace(METHODS["mdat"], losses=(), self_training=PseudoLabelParameters(warmup_fraction=1))
    network = fit(task, warmup, protocol=Protocol(epochs=3)).network
    posterior = PseudoLabeller(task, PseudoLabelParameters()).classify_target(network)
    return [list(task.classes)[index] for index in posterior.argmax(axis=1)]


def compute_posterior(classes, probabilities, spectrum_indices, source_classes=None):
    """Give each recording one of several uncorrelated spectra, and `probabilities` from the network.

    The source is comparable only if `source_classes` is specified; they have the first spectra, with noise.
    """
    rng = np.random.default_rng(0)
    spectra = rng.normal(size=(len(classes) + max(spectrum_indices), 112))
    target = Domain(
        spectra[spectrum_indices],
        np.arange(len(probabilities)),
        np.zeros(np.shape(probabilities), dtype=bool),
    )
    class_mask = np.equal.outer(source_classes or classes, classes)
    source_spectra = spectra[: len(class_mask)] + rng.normal(0, 0.5, (len(class_mask), 112))
    source = Domain(source_spectra, np.arange(len(class_mask)), class_mask)
    preprocessing = Preprocessing(views=("spectrum",), fs=12000)
    meanings = dict(zip(classes, classes, strict=True))
    task = Task(preprocessing, meanings, source, target, None, source_classes is not None)
    labeller = PseudoLabeller(task, PseudoLabelParameters())
    return labeller.compute_posterior(labeller.compute_logits(np.log(probabilities)))


@pytest.mark.parametrize("labels", [MOSTLY_HEALTHY, ["healthy", "inner"], ["outer"], ["healthy"]])
@pytest.mark.parametrize("rig", [{"rpm": 1650}, {"rpm": 1300, "resonance_hz": 4200, "bearing": "6203"}])
def test_pseudo_labels_preserve_class_imbalance(labels, rig):
    assert get_pseudo_labels(generate_recordings(), generate_recordings(labels, seconds=1, **rig)) == labels


@pytest.mark.parametrize("bearing", ["6203", "6204", "6205"])
def test_shaft_impacts_are_healthy_at_near_integer_fault_orders(bearing):
    target = generate_recordings(rpm=1480, resonance_hz=4200, bearing=bearing, shaft_impacts=1)
    assert get_pseudo_labels(generate_recordings(), target) == ["healthy", "inner", "outer"]


def test_vane_pass_is_not_a_ball_fault_below_stated_speed():
    pump = [
        replace(recording, rpm=1480)
        for recording in generate_recordings(["healthy", "outer"], rpm=1460, shaft_impacts=0.3, vane_count=5)
    ]
    simulated = generate_recordings(["healthy", "inner", "outer", "ball"], rpm=1480, resonance_hz=1800)
    assert get_pseudo_labels(None, pump, simulated) == ["healthy", "outer"]


@pytest.mark.parametrize("error", [0.92, 1.08])
def test_pseudo_labels_tolerate_speed_error(error):
    target = [
        replace(recording, rpm=error * recording.rpm)
        for recording in generate_recordings(rpm=1300, resonance_hz=4200, bearing="6206", shaft_impacts=0.3)
    ]
    assert get_pseudo_labels(generate_recordings(), target) == ["healthy", "inner", "outer"]


def test_pseudo_labels_are_invariant_to_recording_order():
    labels = ["outer", "healthy", "outer", "inner", "outer"]
    target = generate_recordings(labels, rpm=1650)
    assert (
        get_pseudo_labels(generate_recordings()[::-1], target)
        == get_pseudo_labels(generate_recordings(), target[::-1])[::-1]
        == labels
    )


def test_source_spectra_count_only_on_same_bearing_type_and_rig():
    def get_source_weight(**rig):
        task = prepare_task(
            generate_recordings(["inner", "outer"]), generate_recordings(["inner", "outer"], 1, **rig)
        )
        return PseudoLabeller(task, PseudoLabelParameters()).source_weight

    assert get_source_weight(bearing="balls=9,ball=7.94,pitch=39.04") > 0.8
    assert get_source_weight(bearing="6203") == 0
    assert get_source_weight(resonance_hz=1200) < 0.1


def test_similar_recordings_share_evidence():
    probabilities = [[0.1, 0.9], [0.1, 0.9], [0.6, 0.4]]
    assert compute_posterior(["inner", "ball"], probabilities, [0, 0, 0]).argmax(axis=1).tolist() == [1, 1, 1]
    assert compute_posterior(["inner", "ball"], probabilities, [0, 0, 1]).argmax(axis=1).tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("spectrum_indices", "expected"),
    [
        ([0, 1, 1, 1, 1], "ball"),
        ([0, 0, 1, 1, 1], "healthy"),
        ([0, 2, 1, 1, 1], "healthy"),
        ([1] * 5, "healthy"),
    ],
)
def test_weak_fault_needs_spectrum_of_clear_faults_and_distinct_healthy_one(spectrum_indices, expected):
    classes = ["healthy", "ball", "inner"]
    probabilities = [[0.95, 0.05, 1e-4], [0.6, 0.4, 1e-4], *[[1e-4, 1e-4, 1]] * 3]
    posterior = compute_posterior(classes, probabilities, spectrum_indices)
    assert [classes[index] for index in posterior.argmax(axis=1)] == ["healthy", expected, *["inner"] * 3]


@pytest.mark.parametrize(
    ("probabilities", "spectrum_index", "expected"),
    [([1e-4, 0.9, 0.1], 2, "outer"), ([1e-4, 0.9, 0.1], 1, "ball"), ([0.8, 0.1, 0.1], 2, "healthy")],
)
def test_only_fault_unlike_source_is_assigned_to_absent_class(probabilities, spectrum_index, expected):
    classes = ["healthy", "ball", "outer"]
    known = [[0.9, 0.05, 0.05], [0.05, 0.9, 0.05]]
    posterior = compute_posterior(classes, [*known, probabilities], [0, 1, spectrum_index], classes[:2])
    assert [classes[index] for index in posterior.argmax(axis=1)] == ["healthy", "ball", expected]


@pytest.mark.parametrize(
    ("classes", "spectrum_indices", "expected"),
    [
        (["inner:1mm", "inner:2mm"], [0, 1], [0, 1]),
        (["inner:1mm", "inner:2mm"], [0, 0], [0, 0]),
        (["healthy", "inner"], [0, 1], [0, 0]),
    ],
)
def test_only_sizes_of_distinct_recordings_are_balanced(classes, spectrum_indices, expected):
    posterior = compute_posterior(classes, [[0.95, 0.05], [0.6, 0.4]], spectrum_indices)
    assert posterior.argmax(axis=1).tolist() == expected
    np.testing.assert_allclose(posterior.sum(axis=1), 1)


def test_healthy_speed_change_is_not_a_simulation_only_class(data):
    source, target = (
        [
            replace(recording, label=get_fault_type(recording.label))
            for recording in split_by_time(harbin.recordings(rpm, data))[0]
        ]
        for rpm in (600, 1200)
    )
    simulated = generate_recordings(["healthy", "inner", "outer", "ball"], rpm=1200)
    assert get_pseudo_labels(source, target, simulated) == [recording.label for recording in target]
