"""Training from sets of recordings: feature extraction, pseudo-labels, the fit and its quality estimate."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ...runtime import UserError, compute_digest, log_message, protect_inputs, track_progress
from ..adaptation.methods import METHODS, Method, resolve_method
from ..evaluation.quality import compute_support, estimate_quality
from ..labels import ClassMode
from ..model import Model, classify_features
from ..protocols import QUICK_PROTOCOL, Protocol, resolve_protocol
from ..tasks import RecordingSource, Task, open_recordings, prepare_task
from .checkpoints import Checkpoint
from .devices import DEFAULT_DEVICE, resolve_device, use_deterministic_algorithms
from .trainer import Trainer, use_single_thread

MAX_SEED = 2**63 - 1

EpochCallback = Callable[[Model], None]


@protect_inputs()
def train(
    source: RecordingSource | None,
    target: RecordingSource,
    simulated: RecordingSource | None = None,
    method: str | Method = "mdat",
    seed: int = 0,
    *,
    protocol: str | Protocol = "quick",
    aliases: Mapping[str, str] | None = None,
    classes: ClassMode = "type",
    device: str = DEFAULT_DEVICE,
    checkpoint: str | Path | None = None,
) -> Model:
    """Train a classifier for an unlabelled target machine. Each set is a path or a sequence of recordings.

    Args:
        source: Labelled measurements, or None to learn from `simulated` alone.
        target: Recordings of the target machine. Their labels are not read.
        simulated: A simulated library of the target's bearing.
        method: A key of `METHODS`, or a `Method`.
        seed: From 0 to 2^63 - 1. On one machine and device, equal seeds give equal weights.
        protocol: "quick", "paper" for the method's published settings, or a `Protocol`.
        aliases: The defect label of each source class that has another name, as in {"normal": "healthy"}.
        classes: "type" merges the simulated sizes of a fault type; "size" makes each simulated defect a class.
        device: "cpu", "cuda", "cuda:N", "mps", or "auto" for a GPU if there is one.
        checkpoint: A file from which an interrupted fit resumes. It is deleted on completion.

    Returns:
        The model after the last epoch, on the CPU.

    Raises:
        UserError: An argument is invalid, a recording is unusable, or training diverges.
    """
    method = resolve_method(method)
    protocol = resolve_protocol(protocol, method.paper)
    # Reject invalid arguments before the recordings are read.
    resolve_device(device)
    _check_seed(seed)
    if source is not None and simulated is not None and not method.uses_simulation:
        alternatives = " and ".join(name for name, other in METHODS.items() if other.uses_simulation)
        log_message(f"{method.name} does not use the simulated set; {alternatives} do")
        simulated = None
    task = prepare_task(
        None if source is None else open_recordings(source),
        open_recordings(target),
        None if simulated is None else open_recordings(simulated),
        protocol,
        aliases,
        classes,
    )
    with track_progress("Training", protocol.epochs) as advance:
        model = fit(
            task,
            method,
            seed,
            protocol=protocol,
            device=device,
            checkpoint=checkpoint,
            callback=lambda _: advance(1),
        )
    for fault, count in model.training["missed_faults"].items():
        log_message(
            f"the model does not fit {count} of the target recordings: envelope analysis detects the fault "
            f"'{fault}', and the model predicts another; include that fault in `source` or `simulated`"
        )
    return model


def fit(
    task: Task,
    method: str | Method = "mdat",
    seed: int = 0,
    *,
    protocol: Protocol = QUICK_PROTOCOL,
    device: str = DEFAULT_DEVICE,
    checkpoint: str | Path | None = None,
    callback: EpochCallback = lambda _: None,
) -> Model:
    """Train on a prepared task, which many fits can share.

    Args:
        task: The result of `prepare_task`. It is not modified.
        method, seed, protocol, device, checkpoint: As for `train`.
        callback: Called with the model after each epoch.

    Raises:
        UserError: An argument is invalid, or training diverges.
    """
    method = resolve_method(method)
    torch_device = resolve_device(device)
    _check_seed(seed)
    if not method.uses_simulation:
        task = task.drop_simulation()
    settings = {"method": method.name, "seed": seed, "protocol": protocol.model_dump()}
    with (
        threadpool_limits(1, "blas"),
        nullcontext() if protocol.literal else use_single_thread(),
        use_deterministic_algorithms(torch_device),
    ):
        trainer = Trainer(task, method, protocol, seed, torch_device)
        model = Model(trainer.network, task.preprocessing, task.classes, settings)
        checkpoint_file = None
        if checkpoint:
            checkpoint_file = Checkpoint(Path(checkpoint), compute_digest(task.digest, repr(settings)))
        model.training["losses"] = trainer.run_epochs(checkpoint_file, lambda: callback(model))
        probabilities, _ = classify_features(model.network.cpu(), task.target.features)
        model.training["quality"], model.training["missed_faults"] = estimate_quality(
            model, task, probabilities
        )
    if task.preprocessing.views == ("spectrum",):
        model.training["support"] = compute_support(task, probabilities)
    if checkpoint_file:
        checkpoint_file.path.unlink(missing_ok=True)
    predictions = probabilities.argmax(axis=1)
    class_fractions = np.bincount(predictions, minlength=len(task.classes)) / len(predictions)
    model.training["target_shares"] = dict(zip(task.classes, class_fractions.tolist(), strict=True))
    return model


def _check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise UserError(f"`seed` must be from 0 to 2^63 - 1, not {seed}")
