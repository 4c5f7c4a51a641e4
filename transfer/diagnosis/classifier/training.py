"""Training of the fault classifier."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from ....runtime import track_progress
from ...training.trainer import use_single_thread
from .feature_names import MONOTONIC_FEATURE_COUNT
from .network import standardize_features

Layer = tuple[Tensor, Tensor]  # weight and bias


@dataclass(frozen=True)
class TrainingParameters:
    """The ensemble, its loss and its optimiser."""

    ensemble_size: int = 8
    hidden_sizes: tuple[int, int] = (48, 24)
    batch_size: int = 256
    epoch_count: int = 30
    min_step_count: int = 300
    learning_rate: float = 6e-3  # the peak of a one-cycle schedule
    weight_decay: float = 0.1
    min_scale: float = 1e-3  # added to each feature's standard deviation
    input_noise_std: float = 0.35  # measured features never match simulated ones closely
    monotonicity_weight: float = 0.05


TRAINING = TrainingParameters()


def train_weights(features: np.ndarray, labels: np.ndarray, seed: int = 0) -> dict[str, np.ndarray]:
    """Return the weights of a `FaultClassifier`.

    Args:
        features: float32 rows of shape (n, feature_count).
        labels: Whether each row's fault is present, of shape (n,).
        seed: Of the initial weights, the batches and the input noise.
    """
    mean = features.mean(axis=0)
    scale = features.std(axis=0) + TRAINING.min_scale
    inputs = torch.from_numpy(standardize_features(features, mean, scale))
    targets = torch.from_numpy(labels.astype(np.float32))
    generator = torch.Generator().manual_seed(seed)
    layer_sizes = pairwise((features.shape[1], *TRAINING.hidden_sizes, 1))
    layers = [_initialize_layer(*sizes, generator) for sizes in layer_sizes]
    step_count = max(TRAINING.epoch_count * len(inputs) // TRAINING.batch_size, TRAINING.min_step_count)
    optimizer = torch.optim.AdamW(
        [values for layer in layers for values in layer], weight_decay=TRAINING.weight_decay
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, TRAINING.learning_rate, total_steps=step_count)
    with use_single_thread(), track_progress("Training", step_count) as advance:
        for _ in range(step_count):
            rows = torch.randint(
                len(inputs), (TRAINING.ensemble_size, TRAINING.batch_size), generator=generator
            )
            optimizer.zero_grad()
            _compute_loss(layers, inputs[rows], targets[rows], generator).backward()
            optimizer.step()
            schedule.step()
            advance(1)
    weights = {"mean": mean, "scale": scale}
    for index, (weight, bias) in enumerate(layers):
        weights |= {f"weight{index}": weight.detach().numpy(), f"bias{index}": bias.detach().numpy()}
    return weights


def _compute_loss(layers: list[Layer], inputs: Tensor, targets: Tensor, generator: torch.Generator) -> Tensor:
    """Cross-entropy, plus a penalty on negative gradients with respect to the monotonic features.

    Without it the networks learn simulation artefacts, such as that a very clean comb is not a fault.
    """
    inputs = inputs + TRAINING.input_noise_std * torch.randn(inputs.shape[1:], generator=generator)
    values = inputs.requires_grad_()
    for index, (weight, bias) in enumerate(layers):
        values = (values.relu() if index else values) @ weight + bias
    cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits(values[..., 0], targets)
    (gradients,) = torch.autograd.grad(values.sum(), inputs, create_graph=True)
    violation = (-gradients[..., :MONOTONIC_FEATURE_COUNT]).relu().sum(dim=-1).mean()
    return cross_entropy + TRAINING.monotonicity_weight * violation


def _initialize_layer(input_count: int, output_count: int, generator: torch.Generator) -> Layer:
    weight = torch.randn(TRAINING.ensemble_size, input_count, output_count, generator=generator)
    bias = torch.zeros(TRAINING.ensemble_size, 1, output_count, requires_grad=True)
    return (weight / math.sqrt(input_count)).requires_grad_(), bias
