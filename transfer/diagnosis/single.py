"""The diagnosis of a single recording with any model: the built-in one, a stored one, or one in memory."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...signals.recording import Recording
from ..storage import SCORER_KIND, read_metadata
from .classifier.network import FaultClassifier, load_built_in_classifier, load_classifier
from .pipeline import run_pipeline
from .result import Diagnosis

if TYPE_CHECKING:
    from ..model import Model

type ModelSource = str | Path | FaultClassifier | Model | None


def diagnose_recording(
    recording: Recording,
    *,
    bearings: Sequence[str] = (),
    model: ModelSource = None,
    baseline: Recording | None = None,
    advance: Callable[[float], None] = lambda fraction: None,
) -> Diagnosis:
    """Diagnose one recording.

    Args:
        recording: One channel. The built-in model needs its bearing, and its speed or a tachometer.
        bearings: All bearings on the shaft near the sensor, in place of the recording's one.
        model: A model of `train` or `pretrain`, or its directory; by default the built-in one.
        baseline: A healthy recording of the same machine, with which its levels and peaks are compared.
        advance: Called with each completed fraction of the work.

    Returns:
        The verdict and its evidence. A recording that cannot support one is `inconclusive`.

    Raises:
        UserError: The recording is invalid or lacks required metadata, or the model or baseline is unusable.
    """
    return run_pipeline(recording, resolve_model(model), bearings, baseline, advance)


def resolve_model(model: ModelSource) -> "FaultClassifier | Model":
    """Return the built-in model for None, the stored model for a path, and any other `model` itself."""
    if not isinstance(model, str | Path):
        return model or load_built_in_classifier()
    if read_metadata(model)["kind"] == SCORER_KIND:
        return load_classifier(model)
    from ..model import load_model

    return load_model(model)
