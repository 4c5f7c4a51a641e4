import json

import numpy as np
import pytest
from ballpass.cases.pretraining import recipe
from ballpass.cases.pretraining.examples import generate_examples
from ballpass.cases.pretraining.variants import draw_machine_variant
from ballpass.fem import Scenario, simulate
from ballpass.signals.labels import FAULT_TYPES
from ballpass.transfer import diagnose_recording
from ballpass.transfer.diagnosis.classifier.feature_names import FEATURE_NAMES
from ballpass.transfer.diagnosis.classifier.network import (
    FaultClassifier,
    load_built_in_classifier,
    load_classifier,
)


def test_built_in_weights_fit_examples_of_default_recipe():
    """If the features, the recipe or the simulator diverge from the weights, run `ballpass pretrain`."""
    classifier = load_built_in_classifier()
    runs = recipe.draw_scenarios(recipe.RECIPE.rig_count, seed=0)
    assert (classifier.metadata["seed"], classifier.metadata["runs"]) == (0, len(runs))

    # One healthy run and one of each fault, on the first rig.
    groups = [group for run in runs[5:9] for group in recipe.simulate_examples(*run)]
    features = np.concatenate([group.features for group in groups])
    labels = np.concatenate([group.labels for group in groups])
    assert labels.sum() >= 20

    def compute_balanced_accuracy(weights):
        predictions = FaultClassifier(weights, {}).predict_probabilities(features) > 0.5
        return (predictions[labels].mean() + 1 - predictions[~labels].mean()) / 2

    assert compute_balanced_accuracy(classifier.weights) > 0.85
    shuffled = np.random.default_rng(0).permutation(classifier.weights["weight0"], axis=1)
    assert compute_balanced_accuracy(classifier.weights | {"weight0": shuffled}) < 0.8


def test_examples_are_reproducible_and_match_built_in_classifier():
    record = simulate(Scenario(defect="outer:1mm,shape=trench", seconds=1.5))
    first, second = (
        generate_examples([record], 8, np.random.default_rng(0), draw_machine_variant) for _ in range(2)
    )
    assert np.array_equal(first.features, second.features)
    assert first.labels.sum() >= 5
    assert (
        np.mean((load_built_in_classifier().predict_probabilities(first.features) > 0.5) == first.labels)
        > 0.9
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rpm": 1480, "fs": 12000},
        {"bearing": "6203", "rpm": 1480},
        {"bearing": "6203", "load": 500, "fs": 25600},
        {"disturbances": {"knocks": 1, "gear": 0.3, "hum": 0.3}},
    ],
    ids=str,
)
@pytest.mark.parametrize("defect", ["none", "outer:7mil", "outer:14mil", "inner:14mil"])
def test_noise_free_simulation_is_diagnosed_correctly(settings, defect):
    recording = simulate(Scenario(defect=defect, **settings)).recording(0)
    assert diagnose_recording(recording).verdict == recording.label.partition(":")[0]


def test_trained_classifier_learns_monotonic_feature_and_round_trips(cli):
    from ballpass.transfer.diagnosis.classifier.training import train_weights

    features = np.random.default_rng(0).standard_normal((3000, len(FEATURE_NAMES)), dtype=np.float32)
    labels = features[:, 0] > 0
    FaultClassifier(train_weights(features[:2500], labels[:2500]), {}).save("model")
    assert (
        np.mean((load_classifier("model").predict_probabilities(features[2500:]) > 0.5) == labels[2500:])
        > 0.85
    )
    assert "--force" in cli("pretrain", "--out", "model").stderr


@pytest.mark.slow
def test_pretrain_command_with_two_rigs_detects_fault(cli):
    assert cli("pretrain", "--out", "model", "--rigs", 2).returncode == 0
    cli("simulate", "--defect", "outer:1mm,shape=trench", "--bearing", "6205", "--out", "worn.h5")
    (result,) = json.loads(cli("diagnose", "worn.h5", "--model", "model", "--json").stdout)
    assert max(FAULT_TYPES, key=lambda fault: result["evidence"][fault]["probability"]) == "outer"
