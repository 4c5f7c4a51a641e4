"""The training device, and the torch settings that make a fit on it reproducible."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from ...runtime import UserError

DEFAULT_DEVICE = "cpu"  # a GPU rounds differently, and is no faster for the default network

# torch's settings are global and fits run in threads, so the first fit sets them and the last restores them.
_settings_lock = threading.Lock()
_settings_stack = ExitStack()
_active_fit_count = 0


def resolve_device(name: str) -> torch.device:
    """Return the device `name`: "cpu", "cuda", "cuda:N", "mps", or "auto" for a GPU if there is one.

    Raises:
        UserError: The name is unknown, or the device is not available.
    """
    if name == "auto":
        name = next(device_type for device_type in ("cuda", "mps", "cpu") if _count_devices(device_type))
    if not (match := re.fullmatch(r"(cpu|cuda|mps)(?::([0-9]+))?", name)):
        raise UserError(f"unknown device '{name}': use cpu, cuda, cuda:N, mps or auto")
    device_type, index = match.groups()
    device_count = _count_devices(device_type)
    if int(index or 0) >= device_count:
        raise UserError(
            f"device '{name}' is not available, as torch finds {device_count} of type {device_type}: "
            'specify `device="cpu"`'
        )
    return torch.device(device_type) if index is None else torch.device(device_type, int(index))


@contextmanager
def use_deterministic_algorithms(device: torch.device) -> Iterator[None]:
    """On a CUDA `device`, select deterministic kernels. torch warns of an operation that has none."""
    global _active_fit_count
    if device.type != "cuda":
        yield
        return
    with _settings_lock:
        if not _active_fit_count:
            _settings_stack.enter_context(_set_deterministic_flags())
        _active_fit_count += 1
    try:
        yield
    finally:
        with _settings_lock:
            _active_fit_count -= 1
            if not _active_fit_count:
                _settings_stack.close()


@contextmanager
def _set_deterministic_flags() -> Iterator[None]:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS needs a fixed workspace
    previous_mode = torch.get_deterministic_debug_mode()
    previous_benchmark = torch.backends.cudnn.benchmark
    torch.set_deterministic_debug_mode(previous_mode or "warn")
    torch.backends.cudnn.benchmark = False
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(previous_mode)
        torch.backends.cudnn.benchmark = previous_benchmark


def _count_devices(device_type: str) -> int:
    return torch.get_device_module(device_type).device_count()
