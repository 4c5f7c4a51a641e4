"""Execution of the time loop on the CPU. `kernels.backends.full_cuda` has the same interface for a GPU."""

from typing import Protocol

from ....runtime import get_cpu_count
from ...kernels.backends.full_cpu import advance_full
from ...kernels.backends.threads import run_team
from ...kernels.full_model import FullModel
from ..thread_tuning import ThreadCountTuner
from .layout import MeshLayout

_OUTPUTS_PER_TRIAL = 2  # between choices of the thread count


class Device(Protocol):
    """Advances a copy of a `FullModel`, and exchanges the fields `names` with the original."""

    def advance(self, output_count: int) -> None:
        """Run the steps of `output_count` output intervals."""

    def upload(self, *names: str) -> None:
        """Copy fields to the device."""

    def download(self, *names: str) -> None:
        """Copy fields from the device."""


class CpuDevice:
    """Advances `model` in place, on at most `threads` threads; all cores by default."""

    def __init__(self, model: FullModel, threads: int | None = None) -> None:
        self._model = model
        self._tuner = ThreadCountTuner(min(threads or get_cpu_count(), get_cpu_count()))

    def advance(self, output_count: int) -> None:
        """See `Device.advance`."""
        for start in range(0, output_count, _OUTPUTS_PER_TRIAL):
            count = min(_OUTPUTS_PER_TRIAL, output_count - start)
            with self._tuner.measure_trial(count) as thread_count:
                run_team(advance_full, thread_count, self._model, count)

    def upload(self, *names: str) -> None:
        """Do nothing: there is no copy."""

    def download(self, *names: str) -> None:
        """Do nothing: there is no copy."""


def open_device(name: str, model: FullModel, layout: MeshLayout, threads: int | None) -> Device:
    """Return the device `name`, "cpu" or "cuda", loaded with `model`."""
    if name == "cuda":
        from ...kernels.backends.full_cuda import CudaDevice

        return CudaDevice(model._replace(**layout.build_gather_arrays()))
    return CpuDevice(model, threads)
