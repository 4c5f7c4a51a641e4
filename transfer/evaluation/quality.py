"""An estimate of a model's accuracy on its target, without the target's labels."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import special

from ..model import Model
from ..pseudo_labels.assignment import PseudoLabeller, compute_recording_means
from ..pseudo_labels.parameters import PseudoLabelParameters
from ..pseudo_labels.reference import classify_orders
from ..tasks import Task


def estimate_quality(model: Model, task: Task, probabilities: np.ndarray) -> tuple[float, dict[str, int]]:
    """Return the class-balanced mean probability that the model's prediction is correct, and the missed faults.

    The probability is that of a reference classifier, which is not trained on the target. It is zero for a
    recording in which envelope analysis detects a fault that the predicted class lacks; these are counted by fault.

    Args:
        model: The trained model.
        task: Its training data.
        probabilities: Its output for the target, shape (window_count, class_count).
    """
    predictions = np.eye(len(task.classes))[probabilities.argmax(axis=1)]
    class_fractions = compute_recording_means(task.target, predictions)
    reference = _compute_reference_probabilities(task, probabilities)
    scores = (class_fractions * reference).sum(axis=1)
    # A missed fault is a group of its own, so that a healthy majority cannot hide it.
    groups = np.array(model.classes, dtype=object)[class_fractions.argmax(axis=1)]
    missed_counts: Counter[str] = Counter()
    for index, faults in enumerate(task.detected_faults):
        if model.contradicts_faults(int(class_fractions[index].argmax()), faults):
            scores[index] = 0
            groups[index] = f"missed {faults[0]}"
            missed_counts[faults[0]] += 1
    return float(np.mean([scores[groups == group].mean() for group in sorted(set(groups))])), dict(
        missed_counts
    )


def compute_support(task: Task, probabilities: np.ndarray) -> dict[str, Any]:
    """Return the centroid of each class in source and target, and the farthest window's distance from its own."""
    centroids = []
    radius = 0.0
    for domain, class_scores in ((task.source, task.source.class_mask), (task.target, probabilities)):
        class_indices = class_scores.argmax(axis=1)
        for class_index in np.unique(class_indices):
            features = domain.features[class_indices == class_index].astype(float)
            centroids.append(features.mean(axis=0))
            radius = max(radius, float(np.linalg.norm(features - centroids[-1], axis=1).max()))
    return {"centroids": np.round(centroids, 3).tolist(), "radius": radius}


def _compute_reference_probabilities(task: Task, probabilities: np.ndarray) -> np.ndarray:
    """The papers' inputs allow no reference, so there it is the network's own `probabilities`."""
    if task.preprocessing.uses_paper_view:
        return compute_recording_means(task.target, probabilities)
    labeller = PseudoLabeller(task, PseudoLabelParameters())
    return special.softmax(labeller.compute_logits(classify_orders(task)), axis=1)
