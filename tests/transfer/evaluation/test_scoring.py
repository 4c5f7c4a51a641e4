"""Classification metrics."""

import numpy as np
import pytest
from ballpass.signals import Recording
from ballpass.transfer import Scores, evaluate
from sklearn import metrics
from support.transfer_data import (
    VERSION_1_MODEL,
    generate_recordings,
)


def test_scores_match_scikit_learn():
    truth, predicted = np.random.default_rng(0).choice(4, (2, 300), p=[0.6, 0.2, 0.1, 0.1])
    scores = Scores(list("abcd"), metrics.confusion_matrix(truth, predicted))
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))


def test_finer_label_matches_class_and_unknown_label_is_an_error():
    inner, outer = (recording.samples for recording in generate_recordings(["inner", "outer"], rpm=1650))
    test = [
        Recording(inner, 12000, rpm=1650, label="Inner:7mil"),
        Recording(outer, 12000, rpm=1650, label="cage"),
    ]
    assert evaluate(VERSION_1_MODEL, test).recall == {"inner": 1, "cage": 0}
