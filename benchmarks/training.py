"""Time until 99% of held-out target windows are classified correctly: CWRU's ten classes, 0 to 3 hp, against skada.

python benchmarks/training.py DATA

Everything runs on one thread. The clock starts with the recordings in memory, so it includes feature
extraction, and it stops while a model is scored. skada provides neither features nor a network, so it is run twice:
on the FFT windows that the papers use, and on Ballpass's own features. Both use Ballpass's network.
"""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
import torch
from ballpass import transfer
from ballpass.cases.datasets import cwru
from ballpass.cases.experiments.design import split_by_time
from ballpass.cases.experiments.runs import TestSet
from ballpass.transfer.adaptation.networks import Network, initialize_weights
from ballpass.transfer.features import measurement
from ballpass.transfer.tasks import Task
from skada.deep import DAN, DANN
from skada.deep.modules import DomainClassifier
from skorch.callbacks import Callback
from threadpoolctl import threadpool_limits
from torch import nn

TARGET_ACCURACY = 0.99
TIMEOUT_SECONDS = 10  # CPU seconds
SEEDS = range(3)
DEFAULT_PROTOCOL = transfer.Protocol()
FFT_PROTOCOL = transfer.Protocol(input="fft")


class AccuracyTimer:
    """Accumulates wall and CPU time, and raises StopIteration at the target accuracy or the timeout."""

    def __init__(self, test_set: TestSet) -> None:
        self.test_set = test_set
        self.best_accuracy = 0.0
        self.elapsed = np.zeros(2)
        self.start_times = self.read_clocks()

    @staticmethod
    def read_clocks() -> np.ndarray:
        return np.array([time.perf_counter(), time.process_time()])

    def check_accuracy(self, model: transfer.Model) -> None:
        self.elapsed += self.read_clocks() - self.start_times
        self.best_accuracy = max(self.best_accuracy, self.test_set.score_model(model).accuracy)
        if self.best_accuracy >= TARGET_ACCURACY or self.elapsed[1] > TIMEOUT_SECONDS:
            raise StopIteration
        self.start_times = self.read_clocks()


class PeriodicCallback(Callback):
    """Calls `action` after as many steps as a Ballpass epoch has."""

    def __init__(self, action: Callable[[], None]) -> None:
        self.action = action
        self.step_count = 0

    def on_batch_end(self, *_: object, **__: object) -> None:
        self.step_count += 1
        if self.step_count % DEFAULT_PROTOCOL.steps == 0:
            self.action()


class SkadaAdapter(nn.Module):
    """Ballpass's network with skada's interface: it returns logits, and has a named layer whose output is aligned."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.features = nn.Identity()

    def forward(self, inputs: torch.Tensor, sample_weight: None = None) -> torch.Tensor:
        outputs = self.network(inputs)
        self.features(outputs.features)
        return outputs.logits


def train_ballpass(task: Task, seed: int, timer: AccuracyTimer) -> None:
    transfer.fit(task, seed=seed, device="cpu", callback=timer.check_accuracy)


def train_skada(method: str, task: Task, seed: int, timer: AccuracyTimer) -> None:
    torch.manual_seed(seed)
    source = task.source
    target = task.target
    network = Network(
        source.features.shape[1:], len(task.classes), DEFAULT_PROTOCOL.architecture, attention=False
    )
    initialize_weights(network, torch.Generator().manual_seed(seed))
    network.centre.copy_(torch.from_numpy(source.features.mean(axis=0)))
    model = transfer.Model(network, task.preprocessing, task.classes)
    adversary = DomainClassifier(network.feature_count)
    adversary.classifier[-1] = nn.Sigmoid()  # as shipped, a softmax over one output, which learns nothing
    build = (
        DAN if method == "DAN" else partial(DANN, domain_classifier=adversary, reg=DEFAULT_PROTOCOL.reversal)
    )
    net = build(
        SkadaAdapter(network),
        "features",
        optimizer=torch.optim.Adam,
        lr=DEFAULT_PROTOCOL.rate,
        batch_size=DEFAULT_PROTOCOL.batch,
        max_epochs=10_000,
        train_split=None,
        verbose=0,
        callbacks=[PeriodicCallback(lambda: timer.check_accuracy(model))],
    )
    domains = np.repeat([1, -2], [len(source.features), len(target.features)])
    labels = np.concatenate([source.class_mask.argmax(axis=1), np.full(len(target.features), -1)])
    net.fit(np.concatenate([source.features, target.features]), labels, sample_domain=domains)


def main(data: str) -> None:
    source, _ = split_by_time(cwru.recordings(0, data))
    target, test = split_by_time(cwru.recordings(3, data))
    trainers = {"Ballpass mdat": (DEFAULT_PROTOCOL, train_ballpass)} | {
        f"skada {method}, {inputs}": (protocol, partial(train_skada, method))
        for inputs, protocol in (("FFT", FFT_PROTOCOL), ("Ballpass features", DEFAULT_PROTOCOL))
        for method in ("DANN", "DAN")
    }
    torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # its first use imports many torch modules
    print(f"{'':<28}{'wall s':>8}{'CPU s':>8}{'reached':>9}{'max %':>8}{'time ratio':>13}")
    reference_seconds = None
    for name, (protocol, train) in trainers.items():
        # FFT windows need no speed. Without one, skada is not charged for the diagnosis of the target.
        unlabelled = [replace(item, rpm=None) for item in target] if protocol.input == "fft" else target
        prepare_task = partial(transfer.prepare_task, source, unlabelled, protocol=protocol)
        test_set = TestSet.from_recordings(test, prepare_task(), protocol)
        timers = []
        for seed in SEEDS:
            measurement._get_cache_entry.cache_clear()  # each run measures the speeds itself
            timers.append(AccuracyTimer(test_set))
            with suppress(StopIteration):
                train(prepare_task(), seed, timers[-1])
        wall_seconds, cpu_seconds = np.median([timer.elapsed for timer in timers], axis=0)
        success_count = sum(timer.best_accuracy >= TARGET_ACCURACY for timer in timers)
        best_accuracy = median(timer.best_accuracy for timer in timers)
        reference_seconds = reference_seconds or wall_seconds
        print(
            f"{name:<28}{wall_seconds:8.2f}{cpu_seconds:8.2f}"
            f"{success_count:7}/{len(SEEDS)}{100 * best_accuracy:8.1f}{reference_seconds / wall_seconds:13.2f}"
        )
    print(f"Medians over seeds. A run below {TARGET_ACCURACY:.0%} stops after {TIMEOUT_SECONDS} CPU seconds.")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main(*sys.argv[1:])
