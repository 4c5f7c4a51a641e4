"""Domain-adaptation losses. A loss maps a `Batch` to a scalar; one with trainable weights is a module."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import softplus

from ..protocols import Protocol
from .networks import DomainClassifiers, Network, NetworkOutputs

PAPER_BANDWIDTHS = (1.0, 2.0, 4.0, 8.0, 16.0)
RELATIVE_BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)  # multiples of the batch's median pairwise distance


@dataclass(frozen=True)
class DomainBatch:
    """The windows of one domain in a training step.

    Attributes:
        outputs: The network's activations and logits.
        class_mask: Boolean, shape (batch_size, class_count). In the target it is all False, or else holds
            the pseudo-labels.
        weights: The weight of each window in the alignment losses, shape (batch_size,). They sum to at most 1.
    """

    outputs: NetworkOutputs
    class_mask: Tensor
    weights: Tensor


@dataclass(frozen=True)
class Batch:
    """The argument of a loss.

    Attributes:
        source: The labelled windows; `source.outputs.features` has shape (batch_size, feature_count).
        target: The unlabelled windows.
        simulated: The simulated windows, if the method uses them and there is also a source.
        ramp: The weight of the adaptation losses, which rises from 0 to 1 during training.
        protocol: The hyperparameters.
    """

    source: DomainBatch
    target: DomainBatch
    simulated: DomainBatch | None
    ramp: float
    protocol: Protocol


def compute_cross_entropy(domain: DomainBatch) -> Tensor:
    """Return the mean negative log probability of each window's class, or of the union of its classes."""
    logits = domain.outputs.logits
    return (logits.logsumexp(1) - logits.masked_fill(~domain.class_mask, -torch.inf).logsumexp(1)).mean()


def compute_mmd(
    first: Tensor,
    second: Tensor,
    bandwidths: Sequence[float],
    relative: bool = True,
    weights: Tensor | None = None,
) -> Tensor:
    """Return the biased estimate of the squared maximum mean discrepancy (Che et al., Eq. 2).

    Memory is proportional to (n + m)², not to (n + m)² d.

    Args:
        first: Samples of shape (n, d).
        second: Samples of shape (m, d).
        bandwidths: The kernel is the mean of exp(-|x - y|² / 2σ²) over these σ.
        relative: The bandwidths are multiples of the median pairwise distance.
        weights: Sample weights of shape (n + m,), with equal sums for both sets; by default, uniform.
    """
    points = torch.cat([first, second])
    points = points - points.detach().mean(dim=0)  # a common offset would cause cancellation below
    gram = points @ points.T
    squared_distances = (gram.diagonal()[:, None] + gram.diagonal() - 2 * gram).clamp_min(0)
    if relative:
        nonzero_distances = squared_distances.detach()[squared_distances > 0]
        if len(nonzero_distances):
            squared_distances = squared_distances / nonzero_distances.median()
    kernel = (squared_distances[..., None] / (-2 * points.new_tensor(bandwidths) ** 2)).exp().mean(dim=2)
    if weights is None:
        weights = torch.cat([points.new_full((count,), 1 / count) for count in (len(first), len(second))])
    signed_weights = torch.cat([weights[: len(first)], -weights[len(first) :]])
    return (signed_weights @ kernel @ signed_weights).clamp_min(0)


def reverse_gradient(features: Tensor, coefficient: float) -> Tensor:
    """Return `features` unchanged, with their gradient multiplied by `-coefficient`."""
    detached = features.detach()
    return detached - coefficient * (features - detached)


@dataclass(frozen=True)
class MMDLoss:
    """The MMD between source and target.

    Attributes:
        layer_count: It is summed over this many final layers of the network's five.
        multi_kernel: Use five bandwidths in place of one.
    """

    layer_count: int
    multi_kernel: bool = True

    def __call__(self, batch: Batch) -> Tensor:
        relative = not batch.protocol.literal
        bandwidths = (RELATIVE_BANDWIDTHS if relative else PAPER_BANDWIDTHS) if self.multi_kernel else (1.0,)
        weights = torch.cat([batch.source.weights, batch.target.weights])
        layers = (each.outputs.compute_last_layers(self.layer_count) for each in (batch.source, batch.target))
        terms = [
            compute_mmd(source, target, bandwidths, relative, weights)
            for source, target in zip(*layers, strict=True)
        ]
        return batch.ramp * batch.protocol.discrepancy * torch.stack(terms).sum()


class _Adversary(nn.Module):
    def __init__(self, network: Network, classifier_count: int) -> None:
        super().__init__()
        self.classifiers = DomainClassifiers(network, classifier_count)

    def compute_adversarial_loss(
        self, batch: Batch, other: DomainBatch, weights: Sequence[Tensor], coefficient: float
    ) -> Tensor:
        """Return the binary cross-entropy of the source (0) and `other` (1) (Che et al., Eq. 13).

        The papers reverse its gradient in the features, which vanishes once the classifiers separate the
        domains. By default the features therefore descend the loss with swapped labels (Tzeng et al. 2017).
        `weights` has one tensor of shape (batch_size, classifier_count) per domain.
        """
        features = torch.cat([batch.source.outputs.features, other.outputs.features])
        source_count = len(batch.source.class_mask)

        def compute_domain_loss(logits: Tensor) -> Tensor:
            source_loss = (weights[0] * softplus(logits[:source_count])).sum()
            return source_loss + (weights[1] * softplus(-logits[source_count:])).sum()

        coefficient *= batch.ramp
        if batch.protocol.literal:
            return compute_domain_loss(self.classifiers(reverse_gradient(features, coefficient)))
        frozen_weights = {name: weight.detach() for name, weight in self.classifiers.named_parameters()}
        confusion_loss = compute_domain_loss(-functional_call(self.classifiers, frozen_weights, features))
        domain_loss = compute_domain_loss(self.classifiers(features.detach()))
        return domain_loss + coefficient * (confusion_loss - confusion_loss.detach())


class GlobalAdversary(_Adversary):
    """One classifier that discriminates source from target (Ganin et al. 2016)."""

    def __init__(self, network: Network) -> None:
        super().__init__(network, 1)

    def forward(self, batch: Batch) -> Tensor:
        weights = [domain.weights[:, None] for domain in (batch.source, batch.target)]
        return self.compute_adversarial_loss(batch, batch.target, weights, batch.protocol.reversal)


class ClassConditionalAdversaries(_Adversary):
    """One classifier per class that discriminates source from target, weighted by predictions (Pei et al. 2018)."""

    def __init__(self, network: Network) -> None:
        super().__init__(network, network.class_count)

    def forward(self, batch: Batch) -> Tensor:
        weights = [
            domain.outputs.logits.detach().softmax(dim=1) * domain.weights[:, None]
            for domain in (batch.source, batch.target)
        ]
        protocol = batch.protocol
        coefficient = protocol.subdomain_reversal if protocol.literal else protocol.reversal
        return self.compute_adversarial_loss(batch, batch.target, weights, coefficient)


class SubdomainAdversaries(_Adversary):
    """One classifier per class that discriminates source from simulation, by true labels (mdat paper, Eq. 7)."""

    def __init__(self, network: Network) -> None:
        super().__init__(network, network.class_count)

    def forward(self, batch: Batch) -> Tensor:
        if batch.simulated is None:
            return batch.source.weights.new_zeros(())
        weights = [domain.class_mask / len(domain.class_mask) for domain in (batch.source, batch.simulated)]
        return self.compute_adversarial_loss(
            batch, batch.simulated, weights, batch.protocol.subdomain_reversal
        )
