"""The weight of each training row: zero where its features cannot decide its label, and more for rare faults."""

from dataclasses import dataclass

import numpy as np

from ...signals.labels import FAULT_TYPES
from ...transfer.diagnosis.classifier.feature_names import FEATURE_NAMES


@dataclass(frozen=True)
class WeightingParameters:
    """Scores are those of `FaultFit`."""

    # Healthy machines modulate their noise weakly at BPFI and 2×BSF, so a weak comb is not labelled as a fault.
    min_comb_score: float = 6
    min_second_comb_score: float = 4.5  # beside another fault, whose impacts raise the noise floor
    max_benign_ball_score: float = 4  # below it, a comb at 2×BSF is labelled as no fault
    min_ball_contrast: float = 0.08  # at one period; a tumbling ball gives pairs of impacts and no comb

    # These faults are masked most often.
    ball_repeat_count: int = 3  # of a row with pairs of impacts
    cage_repeat_count: int = 4


WEIGHTING = WeightingParameters()


def weight_rows(features: np.ndarray, labels: np.ndarray, faults: set[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return `features` (n, feature_count) and `labels` (n,) of a run with `faults`, repeated by weight."""
    columns = dict(zip(FEATURE_NAMES, features.T, strict=True))
    is_inner, is_outer, is_ball = (columns[f"is_{fault}"] == 1 for fault in FAULT_TYPES)
    scores = np.sinh(columns["fit_score"])
    has_impact_pairs = columns["wide_band_contrast_at_period_1"] >= np.sqrt(WEIGHTING.min_ball_contrast)
    min_score = WEIGHTING.min_second_comb_score if len(faults) > 1 else WEIGHTING.min_comb_score
    is_marginal = (scores < min_score) & (is_inner | (is_ball & ~has_impact_pairs))
    labels = labels & ~(is_ball & ~has_impact_pairs & (scores < WEIGHTING.max_benign_ball_score))
    counts = np.select(
        [~labels, is_marginal, is_ball & has_impact_pairs, is_inner | is_outer | is_ball],
        [1, 0, WEIGHTING.ball_repeat_count, 1],
        WEIGHTING.cage_repeat_count,
    )
    return features.repeat(counts, axis=0), labels.repeat(counts)
