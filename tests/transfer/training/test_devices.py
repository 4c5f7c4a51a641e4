"""Device names, and the settings of reproducible CUDA training."""

import pytest
import torch
from ballpass.runtime import UserError
from ballpass.transfer.training.devices import resolve_device, use_deterministic_algorithms


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)


@pytest.mark.parametrize(
    ("name", "expected"), [("cuda:1", "cuda:1"), ("cuda", "cuda"), ("auto", "cuda"), ("cpu", "cpu")]
)
def test_resolve_device_accepts_available_device(two_gpus, name, expected):
    assert resolve_device(name) == torch.device(expected)


@pytest.mark.parametrize(
    ("name", "message"),
    [("cuda:2", "finds 2 of type cuda"), ("cuda:-1", "unknown device"), ("gpu", "unknown device")],
)
def test_resolve_device_rejects_unavailable_device(two_gpus, name, message):
    with pytest.raises(UserError, match=message):
        resolve_device(name)


def test_determinism_lasts_until_last_overlapping_fit_ends(monkeypatch):
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    first, second = (use_deterministic_algorithms(torch.device("cuda")) for _ in range(2))
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert torch.are_deterministic_algorithms_enabled()
    assert not torch.are_deterministic_algorithms_enabled()
