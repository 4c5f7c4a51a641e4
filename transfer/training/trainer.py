"""The training loop of all methods. It receives no target labels, and leaves global random state unchanged."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ConstantLR, CosineAnnealingLR, LRScheduler

from ...runtime import UserError
from ..adaptation.losses import Batch, DomainBatch, compute_cross_entropy
from ..adaptation.methods import Method
from ..adaptation.networks import Network, NetworkOutputs, initialize_weights
from ..protocols import Protocol
from ..pseudo_labels.assignment import PseudoLabeller
from ..tasks import Domain, Task
from .checkpoints import Checkpoint

ADAM_BETAS = (0.5, 0.99)  # with more momentum, adversarial training oscillates
# With a slower adversary, the feature extractor swaps the two domains instead of aligning them.
ADVERSARY_LEARNING_RATE_FACTOR = 10
RAMP_STEEPNESS = 10  # γ of Ganin et al. 2016
MIN_INPUT_SCALE = 1e-3
SPECTRUM_DROPOUT = 0.5  # the probability that a labelled window of a self-training method has no spectrum

_global_rng_lock = threading.Lock()


class Trainer(nn.Module):
    """A network and the adversaries of a method, with the loop that trains them.

    Args:
        task: The domains.
        method: The losses, and the constants of self-training.
        protocol: The hyperparameters.
        seed: Determines the initial weights, the batches and the input noise.
        device: Where the network is trained.
    """

    def __init__(
        self, task: Task, method: Method, protocol: Protocol, seed: int, device: torch.device
    ) -> None:
        super().__init__()
        self.protocol = protocol
        self.seed = seed
        self.device = device
        self.task = task
        self.domains = task.domains
        self.steps_per_epoch = protocol.steps or math.ceil(len(task.source.features) / protocol.batch)
        # Layer constructors draw from the global generator, which is seeded for them and then restored.
        with _global_rng_lock, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            input_shape = task.source.features.shape[1:]
            self.network = Network(input_shape, len(task.classes), protocol.architecture, method.attention)
            self.losses = [loss(self.network) if isinstance(loss, type) else loss for loss in method.losses]
        self.adversaries = nn.ModuleList(loss for loss in self.losses if isinstance(loss, nn.Module))
        initialize_weights(self, torch.Generator().manual_seed(seed))
        if not task.preprocessing.uses_paper_view:
            self._fit_input_scaling(task)
        self.to(device)

        self.labeller = None
        if method.self_training and not (protocol.literal or task.preprocessing.uses_paper_view):
            self.labeller = PseudoLabeller(task, method.self_training)
        self.is_shared_class = np.zeros(len(task.classes), dtype=bool)
        self.target_weight = 0.0 if self.labeller else 1.0

    def run_epochs(self, checkpoint: Checkpoint | None, callback: Callable[[], None]) -> list[float]:
        """Train to the last epoch, call `callback` after each, and return the mean loss of each.

        Raises:
            UserError: The loss is not finite.
        """
        scheduler = self._create_scheduler()
        loss_history = checkpoint.restore_state(self, scheduler) if checkpoint else []
        for epoch in range(len(loss_history), self.protocol.epochs):
            loss_history.append(self._run_epoch(epoch, scheduler))
            if not math.isfinite(loss_history[-1]):
                raise UserError(
                    f"training diverged in epoch {epoch + 1}, with a loss of {loss_history[-1]}: "
                    f"reduce the protocol's learning rate ({self.protocol.rate:g}) or loss weights"
                )
            if checkpoint:
                checkpoint.save_state(self, scheduler, loss_history)
            callback()
        return loss_history

    def _create_scheduler(self) -> LRScheduler:
        learning_rate = self.protocol.rate
        network_group: dict[str, Any] = {"params": list(self.network.parameters())}
        adversary_group: dict[str, Any] = {"params": list(self.adversaries.parameters())}
        if self.protocol.optimiser == "sgd":
            groups = [network_group, adversary_group]
            sgd = torch.optim.SGD(groups, learning_rate, self.protocol.momentum, fused=True)
            return ConstantLR(sgd, factor=1)
        groups = [network_group, adversary_group | {"lr": ADVERSARY_LEARNING_RATE_FACTOR * learning_rate}]
        adam = torch.optim.Adam(groups, learning_rate, ADAM_BETAS, fused=True)
        return CosineAnnealingLR(adam, self.protocol.epochs * self.steps_per_epoch)

    def _run_epoch(self, epoch: int, scheduler: LRScheduler) -> float:
        protocol = self.protocol
        rng = np.random.default_rng([self.seed, epoch])
        if self.labeller and epoch >= self.labeller.parameters.warmup_fraction * protocol.epochs:
            self._update_pseudo_labels(self.labeller)
        batches = [draw_batches(domain, self.steps_per_epoch, protocol.batch, rng) for domain in self.domains]
        loss_sum = torch.zeros((), device=self.device)
        for step, indices in enumerate(zip(*batches, strict=True), epoch * self.steps_per_epoch):
            progress = step / (protocol.epochs * self.steps_per_epoch)
            ramp = 2 / (1 + math.exp(-RAMP_STEEPNESS * progress)) - 1 if protocol.ramp else 1.0
            loss = self._compute_loss(self._forward_batch(indices, ramp, rng))
            scheduler.optimizer.zero_grad()
            loss.backward()
            scheduler.optimizer.step()
            scheduler.step()
            loss_sum += loss.detach()
        return float(loss_sum) / self.steps_per_epoch

    def _update_pseudo_labels(self, labeller: PseudoLabeller) -> None:
        """They depend only on the current weights, so a resumed fit needs no other state."""
        target = self.task.target
        class_mask = labeller.create_class_mask(labeller.classify_target(self.network))
        rows = class_mask.any(axis=1) if class_mask.any() else slice(None)
        self.domains[1] = Domain(target.features[rows], target.recording_indices[rows], class_mask[rows])
        is_target_class = class_mask.any(axis=0)
        # Aligning a class that the target lacks would map target windows onto it.
        self.is_shared_class = is_target_class & self.task.source.class_mask.any(axis=0)
        # Batches are class-balanced, so this gives a class the same weight in every domain.
        self.target_weight = float(is_target_class.mean())

    def _compute_loss(self, batch: Batch) -> Tensor:
        terms = [compute_cross_entropy(batch.source), *(loss(batch) for loss in self.losses)]
        if self.labeller and self.target_weight:
            terms.append(self.target_weight * compute_cross_entropy(batch.target))
        if batch.simulated and not self.protocol.literal:
            terms.append(compute_cross_entropy(batch.simulated))
        return torch.stack(terms).sum()

    def _forward_batch(
        self, window_indices: tuple[np.ndarray, ...], ramp: float, rng: np.random.Generator
    ) -> Batch:
        """Run one forward pass on the windows of all domains, and split its outputs by domain."""
        selections = list(zip(self.domains, window_indices, strict=True))
        blocks = [domain.features[indices] for domain, indices in selections]
        class_masks = [domain.class_mask[indices] for domain, indices in selections]
        if self.labeller and self.task.preprocessing.uses_speed:
            self._randomize_spectra(blocks, class_masks, rng)
        inputs = self._to_tensor(np.concatenate(blocks))
        if self.protocol.jitter:
            noise = self._to_tensor(rng.standard_normal(inputs.shape, dtype=np.float32))
            inputs = inputs + self.protocol.jitter * self.network.scale * noise
        outputs = self.network(inputs).split_batch(self.protocol.batch)
        source, target, *simulated = map(self._create_domain_batch, outputs, class_masks)
        return Batch(source, target, simulated[0] if simulated else None, ramp, self.protocol)

    def _randomize_spectra(
        self, blocks: list[np.ndarray], class_masks: list[np.ndarray], rng: np.random.Generator
    ) -> None:
        """Make the network rely on the orders of the labelled domains, whose batches are `blocks`.

        A spectrum from another machine is replaced by a random one of the target. Some are then dropped,
        which trains the prediction from the orders alone that `PseudoLabeller` uses. If the source's spectra
        are kept, a simulated window must not contradict them, and takes a spectrum of its own class.
        """
        spectrum_size = self.task.preprocessing.spectrum_size
        target_spectra = self.task.target.features[:, :spectrum_size]
        source, target, *simulated = blocks
        for block in (source, *simulated):
            if not self.task.has_comparable_spectra:
                block[:, :spectrum_size] = rng.choice(target_spectra, len(block))
            elif block is not source:
                is_same_class = class_masks[2] @ class_masks[1].T
                donors = (is_same_class + rng.random(is_same_class.shape)).argmax(
                    axis=1
                )  # any, if none matches
                block[:, :spectrum_size] = target[donors, :spectrum_size]
            is_dropped = rng.random(len(block)) < SPECTRUM_DROPOUT
            block[is_dropped, :spectrum_size] = self.network.centre[:spectrum_size].numpy(force=True)

    def _create_domain_batch(self, outputs: NetworkOutputs, class_mask: np.ndarray) -> DomainBatch:
        is_aligned = class_mask @ self.is_shared_class if self.labeller else np.ones(len(class_mask))
        weights = (self.target_weight * is_aligned / max(is_aligned.sum(), 1)).astype(np.float32)
        return DomainBatch(outputs, self._to_tensor(class_mask), self._to_tensor(weights))

    def _to_tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _fit_input_scaling(self, task: Task) -> None:
        """Centre each feature on its source mean, and scale each view to unit variance."""
        features = torch.from_numpy(task.source.features)
        self.network.centre.copy_(features.mean(dim=0))
        view_sizes = task.preprocessing.view_sizes
        variances = features.var(dim=0, correction=0).split(view_sizes)
        for scale, view_variances in zip(self.network.scale.split(view_sizes), variances, strict=True):
            scale.fill_(view_variances.mean().sqrt().clamp_min(MIN_INPUT_SCALE))


def draw_batches(domain: Domain, step_count: int, batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """Return class-balanced window indices (step_count, batch_size). Windows repeat if there are too few."""
    group_indices = np.unique(domain.class_mask, axis=0, return_inverse=True)[1].ravel()
    groups = [np.flatnonzero(group_indices == index) for index in range(group_indices.max() + 1)]
    draws_per_group = math.ceil(step_count * batch_size / len(groups))
    indices = np.concatenate([np.resize(rng.permutation(group), draws_per_group) for group in groups])
    return rng.permutation(indices)[: step_count * batch_size].reshape(step_count, batch_size)


@contextmanager
def use_single_thread() -> Iterator[None]:
    """Limit torch to one thread: rounding depends on the thread count, and small networks are fastest on one."""
    previous_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)
