"""One fit and its scores, cached under a digest of everything that it depends on."""

import json
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...runtime import compute_digest, compute_source_digest, get_cache_directory, write_atomically
from ...signals.recording import Recording
from ...transfer.evaluation.scoring import Scores, compute_scores
from ...transfer.model import Model, classify_features
from ...transfer.protocols import Protocol
from ...transfer.pseudo_labels.assignment import PseudoLabeller
from ...transfer.pseudo_labels.parameters import PseudoLabelParameters
from ...transfer.tasks import Domain, Task
from ...transfer.training.pipeline import fit
from ...transfer.training.trainer import use_single_thread
from .design import VARIANTS, Variant

RunResult = dict[str, Any]
EMBEDDED_WINDOW_COUNT = 120  # per domain, for t-SNE


@dataclass(frozen=True)
class TestSet:
    """The held-out windows of a target.

    Attributes:
        features: Shape (window_count, *feature_shape).
        recording_indices: The recording of each window.
        labels: The true label of each recording, which training never reads.
        window_seconds: The shortest and the longest window duration.
    """

    features: np.ndarray
    recording_indices: np.ndarray
    labels: list[str]
    window_seconds: list[float]

    @classmethod
    def from_recordings(cls, recordings: list[Recording], task: Task, protocol: Protocol) -> "TestSet":
        """Extract the features of labelled `recordings` with the preprocessing of `task`, as `evaluate` does."""
        preprocessing = task.preprocessing.pool_speeds(recordings)
        recordings = [preprocessing.resolve_metadata(recording) for recording in recordings]
        features = [
            preprocessing.extract_features(recording, protocol.test_windows, protocol.hop)
            for recording in recordings
        ]
        durations = [
            min(preprocessing.compute_window_seconds(recording), recording.seconds)
            for recording in recordings
        ]
        return cls(
            features=np.concatenate(features),
            recording_indices=np.repeat(np.arange(len(features)), list(map(len, features))),
            labels=[str(recording.label) for recording in recordings],
            window_seconds=[min(durations), max(durations)],
        )

    def score_model(self, model: Model) -> Scores:
        """Return the metrics of `model` on these windows."""
        probabilities, _ = classify_features(model.network, self.features)
        return self._score_predictions(model, probabilities.argmax(axis=1))

    def score_pseudo_labels(self, model: Model, task: Task, parameters: PseudoLabelParameters) -> Scores:
        """Return the metrics of the pseudo-labels that these recordings would have as the target of `task`."""
        class_mask = np.zeros((len(self.features), len(task.classes)), dtype=bool)
        task = replace(task, target=Domain(self.features, self.recording_indices, class_mask))
        posterior = PseudoLabeller(task, parameters).classify_target(model.network)
        return self._score_predictions(model, posterior.argmax(axis=1)[self.recording_indices])

    def _score_predictions(self, model: Model, class_indices: np.ndarray) -> Scores:
        prediction_counts = np.zeros((len(self.labels), len(model.classes)), dtype=int)
        np.add.at(prediction_counts, (self.recording_indices, class_indices), 1)
        return compute_scores(model, self.labels, prediction_counts)


@dataclass(frozen=True)
class Run:
    """All inputs of one fit of a case: one variant on one task with one seed."""

    task_name: str
    variant: Variant
    seed: int
    task: Task
    test_set: TestSet
    protocol: Protocol
    device: str

    @cached_property
    def cache_path(self) -> Path | None:
        """The result's file; None for a user's losses, whose code the digest does not cover."""
        built_in = VARIANTS.get(self.variant.name)
        if built_in is None or self.variant.method.losses != built_in.method.losses:
            return None
        key = compute_digest(
            repr((self.variant, self.seed, self.protocol, self.device, torch.__version__)),
            self.task.digest,
            repr(self.test_set.labels),
            self.test_set.features.tobytes(),
            compute_source_digest("transfer", "cases/experiments", "signals/labels.py"),
        )
        return get_cache_directory("runs") / f"{key[:32]}.json"

    def load_cached_result(self) -> RunResult | None:
        """Return the result of an identical earlier run, if there is one."""
        path = self.cache_path
        return json.loads(path.read_bytes()) if path and path.exists() else None

    def cache_result(self, result: RunResult) -> None:
        """Store `result` for `load_cached_result`."""
        if self.cache_path:
            with write_atomically(self.cache_path, force=True) as temporary_path:
                temporary_path.write_text(json.dumps(result), "utf-8")


@use_single_thread()  # runs execute in parallel, one per core
def execute_run(run: Run) -> RunResult:
    """Train and score the last epoch. The accuracy of earlier epochs is used only for the learning curve."""
    accuracies = []
    start_time = time.perf_counter()
    model = fit(
        run.task,
        run.variant.method,
        run.seed,
        protocol=run.protocol,
        device=run.device,
        callback=lambda model: accuracies.append(run.test_set.score_model(model).accuracy),
    )
    scores = run.test_set.score_model(model)
    if run.variant.scores_pseudo_labels and (parameters := run.variant.method.self_training):
        scores = run.test_set.score_pseudo_labels(model, run.task, parameters)
    return scores.as_dict() | {
        "quality": model.training["quality"],
        "views": model.preprocessing.views,
        "window_seconds": run.test_set.window_seconds,
        "losses": model.training["losses"],
        "accuracies": accuracies,
        "seconds": time.perf_counter() - start_time,
        "embedding": _compute_embedding(model, run) if run.seed == 0 else None,
    }


def _compute_embedding(model: Model, run: Run) -> dict[str, list]:
    source = run.task.source
    test_set = run.test_set
    class_names = list(run.task.classes)
    source_indices, test_indices = (
        np.unique(np.linspace(0, len(features) - 1, EMBEDDED_WINDOW_COUNT).astype(int))
        for features in (source.features, test_set.features)
    )
    inputs = np.concatenate([source.features[source_indices], test_set.features[test_indices]])
    _, embedding = classify_features(model.network, inputs)
    return {
        "features": embedding.astype(float).round(2).tolist(),
        "labels": [class_names[mask.argmax()] for mask in source.class_mask[source_indices]]
        + [test_set.labels[index] for index in test_set.recording_indices[test_indices]],
        "domains": ["source"] * len(source_indices) + ["target"] * len(test_indices),
    }
