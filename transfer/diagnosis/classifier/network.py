"""The fault classifier: an ensemble of small networks, shared by all faults.

It runs in NumPy, because importing torch would take longer than the rest of a diagnosis.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ....signals.labels import CAGE, DEFECT_PARTS, FAULT_TYPES
from ...storage import SCORER_KIND, read_metadata, read_weights, report_damaged_model, write_model
from .feature_names import FEATURE_NAMES

BUILT_IN_DIRECTORY = Path(__file__).with_name("built-in")
LAYER_COUNT = 3
CAGE_ODDS_FACTOR = 3  # corrects the prior: even when repeated, cage rows are about a third of those of a race
MAX_STANDARD_SCORE = 4  # features are clipped here, so that the networks do not extrapolate


@dataclass(frozen=True, eq=False)
class FaultClassifier:
    """Maps the features of one fault to the probability that it is present.

    Attributes:
        weights: `mean` and `scale` of shape (feature_count,), and for each layer i `weight<i>` of shape
            (ensemble_size, input_count, output_count) and `bias<i>`.
        metadata: The content of `model.json`, which describes the training.
    """

    weights: dict[str, np.ndarray]
    metadata: dict[str, Any]

    def predict_probabilities(self, features: np.ndarray) -> np.ndarray:
        """Return the sigmoid of the ensemble's mean logit, of shape (n,), for `features` (n, feature_count)."""
        mean = self.weights["mean"]  # an earlier classifier reads only the leading features
        values = standardize_features(features[:, : len(mean)], mean, self.weights["scale"])
        for layer in range(LAYER_COUNT):
            values = np.maximum(values, 0) if layer else values
            values = values @ self.weights[f"weight{layer}"] + self.weights[f"bias{layer}"]
        return 0.5 + 0.5 * np.tanh(values.mean(axis=0, dtype=float)[:, 0] / 2)

    def predict_fault_probabilities(self, features: np.ndarray) -> np.ndarray:
        """Return the probabilities (4,) of one segment's fits. A model not trained on cage faults gives it 0."""
        probabilities = self.predict_probabilities(features)
        odds_factors = np.where(np.equal(DEFECT_PARTS, CAGE), CAGE_ODDS_FACTOR, 1)
        probabilities *= odds_factors / (1 + (odds_factors - 1) * probabilities)
        return probabilities * np.isin(DEFECT_PARTS, self.metadata.get("faults", FAULT_TYPES))

    def save(self, directory: str | Path, force: bool = False) -> None:
        """Write the model to `directory`. Raises `UserError` if that exists and `force` is false."""
        write_model(directory, SCORER_KIND, self.metadata, self.weights, force)


def standardize_features(features: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the clipped standard scores of `features` (n, feature_count)."""
    return np.clip((features - mean) / scale, -MAX_STANDARD_SCORE, MAX_STANDARD_SCORE)


def load_classifier(directory: str | Path) -> FaultClassifier:
    """Read a model that `pretrain` wrote. Raises `UserError` if it is damaged or of a newer format."""
    metadata = read_metadata(directory)
    classifier = FaultClassifier(read_weights(directory), metadata)
    with report_damaged_model(directory):
        if not np.isfinite(classifier.predict_probabilities(np.zeros((1, len(FEATURE_NAMES))))).all():
            raise ValueError("its output is not finite")
    return classifier


@cache
def load_built_in_classifier() -> FaultClassifier:
    """Return the classifier that ships with Ballpass."""
    return load_classifier(BUILT_IN_DIRECTORY)
