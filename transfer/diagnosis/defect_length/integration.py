"""The defect length of a `Diagnosis`."""

from dataclasses import replace

import numpy as np

from ..result import Diagnosis
from .estimation import estimate_defect_length


def add_defect_length(diagnosis: Diagnosis, samples: np.ndarray) -> Diagnosis:
    """Return `diagnosis` with the length of its strongest fault, from the `samples` of that fault's best segment."""
    if not diagnosis.faults or not diagnosis.bearing or diagnosis.faults[0] not in diagnosis.evidence:
        return diagnosis
    fault = diagnosis.faults[0]
    detection = diagnosis.evidence[fault]
    estimate = estimate_defect_length(
        samples, diagnosis.fs, diagnosis.bearing, fault, detection.hz, detection.hz / detection.order
    )
    return replace(
        diagnosis,
        defect_length_mm=estimate.length_mm,
        defect_length_interval_mm=estimate.interval_mm,
        defect_length_reason=estimate.reason,
        plot_data=replace(diagnosis.plot_data, passage=estimate.plot_data),
    )
