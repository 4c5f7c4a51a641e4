"""Adaptation, reproducibility and resumption of the training loop."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from ballpass.runtime import UserError
from ballpass.transfer import METHODS, Method, Protocol, fit, prepare_task, train
from ballpass.transfer.features.preprocessing import Preprocessing
from ballpass.transfer.model import classify_features
from ballpass.transfer.protocols import PAPER_PROTOCOLS
from ballpass.transfer.tasks import Domain, Task
from ballpass.transfer.training import checkpoints
from ballpass.transfer.training.devices import resolve_device
from ballpass.transfer.training.trainer import draw_batches
from support.transfer_data import (
    MINIMAL_PROTOCOL,
    generate_recordings,
    have_equal_weights,
)


@pytest.fixture(scope="module")
def task():
    return prepare_task(
        generate_recordings(),
        generate_recordings(rpm=1500),
        generate_recordings(rpm=1500, resonance_hz=2000),
        MINIMAL_PROTOCOL,
    )


def resize_domain(domain, count):
    rows = np.linspace(0, len(domain.features) - 1, count).astype(int)
    recordings = np.unique(domain.recording_indices[rows], return_inverse=True)[1]
    return Domain(domain.features[rows], recordings, domain.class_mask[rows])


def create_shifted_domain(rng, offset, is_labelled):
    """Two classes that differ in the first 56 features. The domain's `offset` lies partly along that direction."""
    classes = np.repeat([0, 1], 100)
    features = rng.normal(0, 0.3, (200, 112))
    features[:, :56] += classes[:, None]
    features[:, :28] += offset
    class_mask = np.eye(2, dtype=bool)[classes] & is_labelled
    return Domain(features.astype(np.float32), np.arange(200) // 50, class_mask), classes


@cache
def fit_shifted_task(method):
    """Return the target accuracy, and the distance between the domains' mean embeddings."""
    rng = np.random.default_rng(0)
    source, _ = create_shifted_domain(rng, offset=0, is_labelled=True)
    target, expected = create_shifted_domain(rng, offset=2, is_labelled=False)
    task = Task(Preprocessing(views=("spectrum",), fs=12000), {"a": "a", "b": "b"}, source, target, None)
    model = fit(task, method, protocol=Protocol(batch=16, reversal=0.3))
    _, source_embedding = classify_features(model.network, source.features)
    probabilities, target_embedding = classify_features(model.network, target.features)
    distance = np.linalg.norm(source_embedding.mean(axis=0) - target_embedding.mean(axis=0))
    return np.mean(probabilities.argmax(axis=1) == expected), distance


# mada weights by predictions, so a class that it never predicts in the target is never aligned.
@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("cnn", "mada")])
def test_adaptation_corrects_shift_that_defeats_source_only_training(method):
    assert fit_shifted_task("cnn")[0] < 0.6
    assert fit_shifted_task(method)[0] > 0.95


def test_class_conditional_adversaries_reduce_domain_distance():
    assert fit_shifted_task("mada")[1] < fit_shifted_task("cnn")[1]


def test_methods_give_distinct_weights(task):
    biases = {
        fit(task, name, protocol=MINIMAL_PROTOCOL).network.classifier.bias.detach().numpy().tobytes()
        for name in METHODS
    }
    assert len(biases) == len(METHODS)


@pytest.mark.parametrize("method", ["idaidm", "mada", "mdat"])
@pytest.mark.parametrize(
    ("source", "target", "batch"), [(1044, 1044, 64), (64, 7, 64), (65, 65, 64), (3, 1, 1)]
)
def test_fit_accepts_any_window_count_and_batch_size(task, method, source, target, batch):
    uneven = replace(
        task,
        source=resize_domain(task.source, source),
        target=resize_domain(task.target, target),
        detected_faults=(),
    )
    model = fit(uneven, method, protocol=Protocol(epochs=1, steps=None, batch=batch))
    assert all(values.isfinite().all() for values in model.network.state_dict().values())


def test_draw_batches_balances_classes():
    class_mask = np.eye(2, dtype=bool)[[0] * 95 + [1] * 5]
    rows = draw_batches(
        Domain(np.zeros((100, 1)), np.arange(100), class_mask),
        10,
        20,
        np.random.default_rng(0),
    )
    assert class_mask[rows.ravel()].sum(axis=0).tolist() == [100, 100]
    assert set(rows.ravel()) == set(range(100))


def test_seed_determines_weights_across_threads_and_global_state(task):
    first = fit(task, seed=1, protocol=MINIMAL_PROTOCOL)
    other = fit(task, seed=2, protocol=MINIMAL_PROTOCOL)
    fit(task, "dann", protocol=MINIMAL_PROTOCOL)
    torch.manual_seed(99)
    assert have_equal_weights(first, fit(task, seed=1, protocol=MINIMAL_PROTOCOL))
    assert not have_equal_weights(first, other)
    with ThreadPoolExecutor(3) as pool:
        assert all(
            have_equal_weights(first, model)
            for model in pool.map(lambda _: fit(task, seed=1, protocol=MINIMAL_PROTOCOL), "abc")
        )


def test_fit_leaves_global_rng_unchanged(task):
    state = torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda method: fit(task, method, protocol=MINIMAL_PROTOCOL), ["mdat", "mada", "cnn"]))
    assert torch.get_rng_state().equal(state)


def test_default_device_is_cpu_when_gpu_is_present(task, monkeypatch):
    expected = fit(task, protocol=MINIMAL_PROTOCOL)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert resolve_device("auto").type == "cuda"
    assert have_equal_weights(fit(task, protocol=MINIMAL_PROTOCOL), expected)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("input_type", ["auto", "stft"])
def test_seed_determines_weights_on_cuda(input_type):
    protocol = Protocol(input=input_type, epochs=3)
    sets = (generate_recordings(), generate_recordings(rpm=1500))
    assert have_equal_weights(*(train(*sets, protocol=protocol, device="cuda:0") for _ in range(2)))


def test_target_labels_do_not_affect_weights():
    source = generate_recordings()
    target = generate_recordings(rpm=1500)
    first, *others = (
        train(
            source,
            [replace(recording, label=label) for recording, label in zip(target, labels, strict=True)],
            protocol=MINIMAL_PROTOCOL,
        )
        for labels in (["healthy", "inner", "outer"], ["outer", "healthy", "inner"], [None] * 3)
    )
    assert all(have_equal_weights(first, model) for model in others)


@pytest.mark.parametrize("optimiser", ["adam", "sgd"])
def test_interrupted_fit_resumes_to_equal_weights(task, tmp_path, monkeypatch, optimiser):
    def interrupt_third_epoch(model):
        epochs.append(None)
        if len(epochs) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "SAVE_INTERVAL_SECONDS", 0)
    protocol = MINIMAL_PROTOCOL.but(epochs=5, optimiser=optimiser)
    path = tmp_path / "checkpoint"
    epochs = []
    with pytest.raises(KeyboardInterrupt):
        fit(task, protocol=protocol, checkpoint=path, callback=interrupt_third_epoch)
    saved = path.read_bytes()
    resumed = fit(task, protocol=protocol, checkpoint=path, callback=interrupt_third_epoch)
    uninterrupted = fit(task, protocol=protocol)
    assert len(epochs) == 5 and not path.exists()
    assert have_equal_weights(resumed, uninterrupted) and resumed.training == uninterrupted.training
    path.write_bytes(saved)
    assert have_equal_weights(
        fit(task, seed=1, protocol=protocol, checkpoint=path), fit(task, seed=1, protocol=protocol)
    )


def test_unrelated_file_at_checkpoint_path_is_preserved(task, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(UserError, match="not a checkpoint"):
        fit(task, protocol=MINIMAL_PROTOCOL, checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_checkpoint_write_failure_names_file(task, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "SAVE_INTERVAL_SECONDS", 0)
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="cannot write .*file/checkpoint"):
        fit(task, protocol=MINIMAL_PROTOCOL, checkpoint=tmp_path / "file/checkpoint")


@pytest.mark.parametrize("paper", PAPER_PROTOCOLS)
def test_paper_protocols_train(paper):
    protocol = PAPER_PROTOCOLS[paper].but(windows=4, epochs=1, batch=4)
    model = train(
        generate_recordings(),
        generate_recordings(rpm=1500),
        generate_recordings(rpm=1500),
        paper,
        protocol=protocol,
    )
    assert model.network.input_shape == {"idaidm": (1024,), "mdat": (32, 56)}[paper]
    assert np.isfinite(model.training["losses"]).all()


def test_divergence_is_reported(task):
    with pytest.raises(UserError, match="diverged in epoch 1"):
        fit(
            task,
            Method("divergent", (lambda batch: batch.source.outputs.logits.sum() / 0,)),
            protocol=MINIMAL_PROTOCOL,
        )
