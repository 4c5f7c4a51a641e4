"""The reference classifier: a logistic regression on the envelope orders of the labelled domains.

Its loss is convex, so its prediction depends on no seed, and it is never trained on the target.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ..tasks import Task

L2_PENALTY = 0.1  # each class of each domain has a total weight of 1
MAX_SOLVER_ITERATIONS = 1000
PROBABILITY_EPSILON = 1e-9


def classify_orders(task: Task) -> np.ndarray:
    """Return the target's log probabilities (window_count, class_count); all equal if `task` has no orders."""
    probabilities = np.zeros(task.target.class_mask.shape)
    if task.preprocessing.uses_speed:
        columns = slice(task.preprocessing.spectrum_size, None)
        features = []
        labels = []
        for domain in filter(None, (task.source, task.simulated)):
            window_indices, class_indices = np.nonzero(domain.class_mask)
            features.append(domain.features[window_indices, columns].astype(float))
            labels.append(class_indices)
        weights = np.concatenate([1 / np.bincount(block)[block] for block in labels])
        classifier = LogisticRegression(alpha=L2_PENALTY, max_iter=MAX_SOLVER_ITERATIONS)
        classifier.fit(np.concatenate(features), np.concatenate(labels), sample_weight=weights)
        probabilities[:, classifier.classes_] = classifier.predict_proba(task.target.features[:, columns])
    return np.log(probabilities + PROBABILITY_EPSILON)
