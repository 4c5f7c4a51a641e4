"""Values and gradients against the formulas, implemented naively."""

from dataclasses import replace

import pytest
import torch
from ballpass.transfer import Batch, Protocol, compute_mmd
from ballpass.transfer.adaptation import losses
from ballpass.transfer.adaptation.networks import (
    DomainClassifiers,
    Network,
    NetworkOutputs,
    initialize_weights,
)
from ballpass.transfer.protocols import PAPER_PROTOCOLS, Architecture
from torch.nn.functional import binary_cross_entropy_with_logits as bce

BANDWIDTHS = (1.0, 2.0, 4.0)


def draw_tensor(*shape, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(*shape, generator=generator, dtype=torch.float64).requires_grad_()


def compute_naive_mmd(first, second, bandwidths):
    def compute_kernel(a, b):
        squares = ((a[:, None] - b[None]) ** 2).sum(dim=2)
        return sum((-squares / (2 * width**2)).exp() for width in bandwidths).mean() / len(bandwidths)

    return compute_kernel(first, first) + compute_kernel(second, second) - 2 * compute_kernel(first, second)


def compute_median_distance(first, second):
    return torch.pdist(torch.cat([first, second]).detach()).median()


def assert_value_and_gradients_close(actual, naive, inputs, gain=1):
    torch.testing.assert_close(actual, naive)
    for actual_gradient, expected_gradient in zip(
        *(torch.autograd.grad(tensor, inputs, retain_graph=True) for tensor in (actual, naive)), strict=True
    ):
        assert expected_gradient.any()
        torch.testing.assert_close(actual_gradient, gain * expected_gradient)


def create_domain_batch(count, seed):
    layers = [draw_tensor(count, 16, seed=10 * seed + layer) for layer in range(5)]
    class_mask = torch.eye(3, dtype=torch.bool)[(torch.arange(count) + seed) % 3]
    weights = torch.full((count,), 1 / count, dtype=torch.float64)
    outputs = NetworkOutputs(layers[:3], *layers[3:], draw_tensor(count, 3, seed=seed))
    return losses.DomainBatch(outputs, class_mask, weights)


@pytest.fixture
def batch():
    return Batch(
        create_domain_batch(9, 1),
        create_domain_batch(6, 2),
        create_domain_batch(7, 3),
        0.5,
        Protocol(reversal=3, subdomain_reversal=0.2),
    )


def create_network(attention):
    return Network((32,), 3, Architecture(dense=(16, 16)), attention)


def create_adversary(loss, attention):
    module = loss(create_network(attention))
    initialize_weights(module, torch.Generator().manual_seed(0))
    return module.double()


@pytest.mark.parametrize("sizes", [(8, 8), (64, 7), (5, 1), (1, 1)])
def test_mmd_matches_biased_estimate(sizes):
    first, second = draw_tensor(sizes[0], 6), draw_tensor(sizes[1], 6, seed=1)
    assert_value_and_gradients_close(
        compute_mmd(first, second, BANDWIDTHS, relative=False),
        compute_naive_mmd(first, second, BANDWIDTHS),
        (first, second),
    )
    scaled = [width * compute_median_distance(first, second) for width in BANDWIDTHS]
    assert_value_and_gradients_close(
        compute_mmd(first, second, BANDWIDTHS), compute_naive_mmd(first, second, scaled), (first, second)
    )


def test_mmd_weights_equal_repeated_samples():
    first, second = draw_tensor(3, 4), draw_tensor(2, 4, seed=1)
    weights = torch.tensor([0.5, 0.5, 0, 0.25, 0.75], dtype=torch.float64)
    repeated = compute_naive_mmd(first[:2], second[[0, 1, 1, 1]], BANDWIDTHS)
    assert_value_and_gradients_close(
        compute_mmd(first, second, BANDWIDTHS, False, weights), repeated, (first, second)
    )


@pytest.mark.parametrize("relative", [True, False])
@pytest.mark.parametrize("features", [draw_tensor(16, 64), torch.ones(16, 64), torch.zeros(1, 64)])
def test_mmd_of_identical_features_is_zero_with_finite_gradients(features, relative):
    features = features.detach().float().requires_grad_()
    value = compute_mmd(features, features.clone(), BANDWIDTHS, relative)
    assert value.item() == pytest.approx(0, abs=1e-7)
    assert torch.autograd.grad(value, features)[0].isfinite().all()


@pytest.mark.parametrize(("scale", "offset"), [(1e6, 0), (1e-6, 0), (1, 1e3)])
def test_relative_mmd_is_invariant_to_scale_and_offset(scale, offset):
    first, second = draw_tensor(16, 64).float(), draw_tensor(12, 64, seed=1).float() + 0.5
    transformed = compute_mmd(scale * first + offset, scale * second + offset, BANDWIDTHS)
    assert transformed.item() == pytest.approx(compute_mmd(first, second, BANDWIDTHS).item(), rel=1e-3)
    literal = compute_mmd(scale * first, scale * second, BANDWIDTHS, relative=False)
    assert all(torch.autograd.grad(tensor, first)[0].isfinite().all() for tensor in (transformed, literal))


def test_cross_entropy_matches_torch_and_sums_multiple_classes(batch):
    logits = batch.source.outputs.logits
    class_mask = batch.source.class_mask
    expected = torch.nn.functional.cross_entropy(logits, class_mask.int().argmax(dim=1))
    assert_value_and_gradients_close(losses.compute_cross_entropy(batch.source), expected, logits)
    multi_class = losses.DomainBatch(
        batch.source.outputs, torch.tensor([[True, True, False]] * 9), batch.source.weights
    )
    assert_value_and_gradients_close(
        losses.compute_cross_entropy(multi_class),
        -logits.softmax(dim=1)[:, :2].sum(dim=1).log().mean(),
        logits,
    )


@pytest.mark.parametrize("layers", [1, 2, 5])
def test_paper_mmd_loss_sums_final_layers(batch, layers):
    literal = Batch(batch.source, batch.target, None, 0.5, PAPER_PROTOCOLS["idaidm"])
    pairs = list(zip(batch.source.outputs.layers, batch.target.outputs.layers, strict=True))[-layers:]
    naive = 0.5 * sum(compute_naive_mmd(*pair, (1, 2, 4, 8, 16)) for pair in pairs)
    inputs = [
        tensor
        for outputs in (batch.source.outputs, batch.target.outputs)
        for tensor in [*outputs.feature_maps, outputs.hidden, outputs.features][-layers:]
    ]
    assert_value_and_gradients_close(losses.MMDLoss(layers)(literal), naive, inputs)


@pytest.mark.parametrize("attention", [False, True])
@pytest.mark.parametrize(
    ("loss", "other", "get_weights", "coefficient"),
    [
        (losses.GlobalAdversary, "target", lambda domain: 1, 3),
        (
            losses.ClassConditionalAdversaries,
            "target",
            lambda domain: domain.outputs.logits.detach().softmax(dim=1),
            3,
        ),
        (losses.SubdomainAdversaries, "simulated", lambda domain: domain.class_mask, 0.2),
    ],
)
def test_adversary_opposes_only_feature_gradients(batch, loss, other, get_weights, coefficient, attention):
    adversary = create_adversary(loss, attention)
    domains = (batch.source, getattr(batch, other))

    def compute_naive_loss(domain_labels):
        total = 0
        for domain_label, domain in zip(domain_labels, domains, strict=True):
            logits = adversary.classifiers(domain.outputs.features)
            errors = bce(logits, torch.full_like(logits, domain_label), reduction="none")
            total += (get_weights(domain) * errors).mean(dim=0).sum()
        return total

    naive = compute_naive_loss((0, 1))
    features = [domain.outputs.features for domain in domains]
    torch.testing.assert_close(
        torch.autograd.grad(adversary(batch), features),
        torch.autograd.grad(0.5 * coefficient * compute_naive_loss((1, 0)), features),
    )
    if loss is not losses.ClassConditionalAdversaries:
        literal = replace(batch, protocol=batch.protocol.but(literal=True))
        assert_value_and_gradients_close(adversary(literal), naive, features, gain=-0.5 * coefficient)
    assert_value_and_gradients_close(
        adversary(batch),
        naive,
        [adversary.classifiers.input_layer.weight, adversary.classifiers.output_layer.weight],
    )


@pytest.mark.parametrize("attention", [False, True])
def test_domain_classifiers_are_independent(attention):
    classifiers = DomainClassifiers(create_network(attention), 3).double()
    features = draw_tensor(5, 16)
    weights, rows = torch.autograd.grad(
        classifiers(features)[2, 1], (classifiers.input_layer.weight, features)
    )
    assert weights.view(3, -1).any(dim=1).tolist() == [False, True, False]
    assert rows.any(dim=1).tolist() == [False, False, True, False, False]


def test_idaidm_network_matches_published_sizes():
    with torch.device("meta"):
        model = Network((1024,), 4, PAPER_PROTOCOLS["idaidm"].architecture, attention=False)
        layers = model(torch.zeros(2, 1024)).layers
    assert [layer.shape[1] for layer in layers] == [16 * 1025, 32 * 512, 64 * 256, 1024, 512]
    assert model.dense[0].in_features == 8192
