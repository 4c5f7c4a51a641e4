"""Classification metrics on labelled recordings. No other module reads a target's labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...runtime import UserError, log_message, track_progress
from ...signals.labels import matches_label
from ..labels import deduplicate_labels, format_labels, normalize_label
from ..model import Model, load_model
from ..tasks import RecordingSource, open_recordings


class RecordingScore(NamedTuple):
    """The result of one recording: its most frequent `prediction`, and the `accuracy` of its windows."""

    name: str
    label: str
    prediction: str
    window_count: int
    accuracy: float


@dataclass(frozen=True, eq=False)
class Scores:
    """Window-level metrics, from 0 to 1. Per-class metrics and their means cover the true classes present.

    They equal those of `sklearn.metrics`, which takes longer to import than a small evaluation takes to run.

    Attributes:
        classes: The class names.
        confusion: `confusion[i, j]` is the number of windows of class i predicted as class j.
        recordings: The result of each recording, from `evaluate`.
    """

    classes: list[str]
    confusion: np.ndarray
    recordings: tuple[RecordingScore, ...] = ()

    @property
    def accuracy(self) -> float:
        """The fraction of windows classified correctly."""
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def recall(self) -> dict[str, float]:
        """The recall of each class."""
        return self._divide_true_positives(self.confusion.sum(axis=1))

    @property
    def f1(self) -> dict[str, float]:
        """The F1 score of each class."""
        return self._divide_true_positives((self.confusion.sum(axis=0) + self.confusion.sum(axis=1)) / 2)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall."""
        return float(np.mean(list(self.recall.values())))

    @property
    def macro_f1(self) -> float:
        """The mean F1 score."""
        return float(np.mean(list(self.f1.values())))

    def as_dict(self) -> dict[str, Any]:
        """Return all metrics, the window count and the confusion matrix as JSON-compatible values."""
        names = ("accuracy", "balanced_accuracy", "macro_f1", "recall", "f1", "classes")
        counts = {"windows": int(self.confusion.sum()), "confusion": self.confusion.tolist()}
        return {name: getattr(self, name) for name in names} | counts

    def _divide_true_positives(self, denominators: np.ndarray) -> dict[str, float]:
        return {
            self.classes[index]: float(self.confusion[index, index] / denominators[index])
            for index in np.flatnonzero(self.confusion.sum(axis=1))
        }


def evaluate(model: Model | str | Path, recordings: RecordingSource) -> Scores:
    """Classify every window of a labelled set. A label that matches no class counts as misclassified.

    Args:
        model: A model, or its directory.
        recordings: The path of a set, or a sequence of recordings.

    Raises:
        UserError: The model cannot be loaded, the set is empty, or a recording is unlabelled or unusable.
    """
    model = model if isinstance(model, Model) else load_model(model)
    recordings = open_recordings(recordings)
    if not len(recordings):
        raise UserError("the set is empty: specify at least one recording")
    with track_progress("Measuring the speeds", len(recordings)) as advance:
        model = replace(model, preprocessing=model.preprocessing.pool_speeds(recordings, advance))
    labels = []
    prediction_counts = []
    names = []
    with track_progress("Evaluating", len(recordings)) as advance:
        for recording in recordings:
            if not recording.label:
                raise UserError(
                    f"{recording.name} has no label: put each class in a subdirectory or add a label column "
                    "to the manifest; ballpass diagnose classifies unlabelled recordings with `model`"
                )
            labels.append(recording.label)
            predictions = model.probabilities(recording).argmax(axis=1)
            prediction_counts.append(np.bincount(predictions, minlength=len(model.classes)))
            names.append(recording.name)
            advance(1)
    counts = np.array(prediction_counts)
    scores = compute_scores(model, labels, counts)
    _, rows, columns = _index_confusion(model, labels)
    accuracies = (counts * np.equal.outer(rows, columns)).sum(axis=1) / counts.sum(axis=1)
    predicted_classes = [model.classes[index] for index in counts.argmax(axis=1)]
    recording_scores = map(
        RecordingScore, names, labels, predicted_classes, counts.sum(axis=1).tolist(), accuracies.tolist()
    )
    if unknown_labels := [label for label in scores.recall if not _has_class(model, label)]:
        log_message(
            f"the model has no class for {format_labels(unknown_labels)}, only {format_labels(model.classes)}"
        )
    return replace(scores, recordings=tuple(recording_scores))


def compute_scores(model: Model, labels: Sequence[str], prediction_counts: np.ndarray) -> Scores:
    """Accumulate the confusion matrix. Of a label and a class such as inner and inner:14mil, the coarser counts.

    Args:
        model: Supplies the classes.
        labels: The true label of each recording.
        prediction_counts: The windows predicted as each class, shape (recording_count, class_count).
    """
    classes, rows, columns = _index_confusion(model, labels)
    confusion = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(confusion, np.ix_(rows, columns), prediction_counts)
    return Scores(classes, confusion)


def _index_confusion(model: Model, labels: Sequence[str]) -> tuple[list[str], list[int], list[int]]:
    """Return the scored classes, the row of each label, and the column of each of the model's classes."""
    true_classes = [_find_class(model, label) for label in labels]
    extra_classes = deduplicate_labels(set(true_classes) - set(model.classes))
    predicted_classes = [
        name
        if name in true_classes
        else next((label for label in extra_classes if matches_label(label, defect_label)), name)
        for name, defect_label in model.meanings.items()
    ]
    classes = list(dict.fromkeys(predicted_classes + extra_classes))
    indices = {normalize_label(name): index for index, name in enumerate(classes)}
    rows = [indices[normalize_label(name)] for name in true_classes]
    columns = [indices[normalize_label(name)] for name in predicted_classes]
    return classes, rows, columns


def _find_class(model: Model, label: str) -> str:
    """Return the most specific class whose name matches `label`, else the only one whose defect label does."""
    if matches := [name for name in model.classes if matches_label(name, label)]:
        return max(matches, key=lambda name: (len(name), name))
    matches = [name for name, defect_label in model.meanings.items() if matches_label(defect_label, label)]
    return matches[0] if len(matches) == 1 else label


def _has_class(model: Model, label: str) -> bool:
    return label in model.meanings or any(matches_label(label, other) for other in model.meanings.values())
