"""A CUDA driver that runs on the host, so that tests cover everything but the GPU's own instructions."""

import ctypes
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from unittest import mock

import numba
import numpy as np
from ballpass.fem.kernels.backends import cuda
from ballpass.fem.kernels.backends.arguments import define_unpacking
from ballpass.fem.kernels.backends.binding import COMPILE_OPTIONS
from ballpass.fem.kernels.backends.cpu import SCALAR
from numba.core import cgutils

SUCCESS = (0,)


def define_host_unpacking(argument_types):
    return define_unpacking(
        argument_types, lambda builder, address: builder.inttoptr(address, cgutils.voidptr_t)
    )


@cache
def compile_for_host(kernel, argument_types):
    function = SCALAR.compile_function(kernel.function)
    unpack = define_host_unpacking(argument_types)

    @numba.njit(_nrt=False, **COMPILE_OPTIONS)
    def run_indices(address, stride, count):
        for index in range(count - 1, -1, -1):  # no kernel may depend on the order
            function(index, *unpack(address + index * stride))

    return run_indices


class EmulatedDevice(cuda.Device):
    """Has `memory_bytes` of memory, and runs each kernel with the scalar back end."""

    name = "the emulated GPU"
    architecture = "emulated"
    multiprocessor_count = 1

    def __init__(self, memory_bytes):
        self.memory_bytes = memory_bytes
        self.allocations = {}
        self.driver = SimpleNamespace(
            CUstream_flags=SimpleNamespace(CU_STREAM_NON_BLOCKING=1),
            cuStreamCreate=lambda flags: (0, object()),
            cuStreamSynchronize=lambda stream: SUCCESS,
            cuStreamDestroy=lambda stream: SUCCESS,
            cuMemAllocAsync=self._allocate_memory,
            cuMemFreeAsync=lambda address, stream: self.allocations.pop(address),
            cuMemsetD8Async=lambda *arguments: (0, ctypes.memset(*arguments[:-1])),
            cuMemcpyHtoDAsync=lambda *arguments: (0, ctypes.memmove(*arguments[:-1])),
            cuMemcpyDtoHAsync=lambda *arguments: (0, ctypes.memmove(*arguments[:-1])),
            cuLaunchKernel=self._launch_kernel,
            CUDA_KERNEL_NODE_PARAMS=SimpleNamespace,
            cuGraphCreate=lambda flags: (0, []),
            cuGraphAddKernelNode=lambda graph, *arguments: (0, len(graph), graph.append(arguments[-1])),
            cuGraphInstantiate=lambda graph, flags: (0, graph),
            cuGraphLaunch=lambda graph, stream: (0, [node.func(*node.kernelParams[0]) for node in graph]),
            cuGraphDestroy=lambda graph: SUCCESS,
            cuGraphExecDestroy=lambda graph: SUCCESS,
        )
        self._initialize_budget()

    def activate(self):
        pass

    def get_free_memory(self):
        return self.memory_bytes - sum(buffer.nbytes for buffer in list(self.allocations.values()))

    def get_function(self, kernel, arguments):
        return compile_for_host(kernel, numba.typeof(arguments))

    def _allocate_memory(self, byte_count, stream):
        if byte_count > self.get_free_memory():
            return 2, 0
        buffer = np.full(byte_count, 0xFF, np.uint8)
        self.allocations[buffer.ctypes.data] = buffer
        return 0, buffer.ctypes.data

    def _launch_kernel(self, function, *arguments):
        *_, (values, _), _ = arguments
        function(*values)
        return SUCCESS


@contextmanager
def emulate_cuda(memory_bytes=2**31, device_class=EmulatedDevice):
    """Make `cuda.get_device` return a `device_class`, and yield it."""
    device = device_class(memory_bytes)
    with mock.patch.object(cuda, "get_device", return_value=device):
        yield device


def is_cuda_available():
    try:
        cuda.get_device()
    except cuda.UserError:
        return False
    return True
