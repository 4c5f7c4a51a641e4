"""The hardware that a simulation runs on."""

from functools import cache

from ..runtime import UserError, suggest_alternative

DEVICES = ("cpu", "cuda")


def get_backend_name(device: str) -> str:
    """Return `device` and the instruction set that the kernels are compiled for, such as "cuda:sm_90".

    Equal scenarios give equal samples on equal back ends.

    Raises:
        UserError: `device` is not one of `DEVICES`, or the `cuda` extra, the driver or the GPU is missing.
    """
    check_device_name(device)
    if device == "cpu":
        return f"cpu:{_get_processor_name()}"
    from .kernels.backends import cuda

    return f"cuda:{cuda.get_device().architecture}"


def check_device_name(device: str) -> None:
    """Raise `UserError` if `device` is not one of `DEVICES`."""
    if device not in DEVICES:
        raise UserError(f"unknown `device` '{device}': {suggest_alternative(device, DEVICES)}")


@cache
def _get_processor_name() -> str:
    import llvmlite.binding as llvm
    import numba

    return numba.config.CPU_NAME or llvm.get_host_cpu_name()
