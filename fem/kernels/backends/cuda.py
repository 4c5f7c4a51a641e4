"""The CUDA driver: device checks, memory, kernel launches and graphs. It needs the `cuda` extra and a GPU."""

import ctypes
import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, Self

import numba
import numpy as np
from rich.filesize import decimal

from ....runtime import UserError, import_extra
from .arguments import flatten_arguments, pack_arguments
from .ptx import ENTRY_NAME, Kernel, get_ptx

MIN_COMPUTE_CAPABILITY = (7, 0)
_ALIGNMENT_BYTES = 256
_USABLE_MEMORY_FRACTION = 0.8  # the rest is for code and fragmentation
_MAX_STAGED_BYTES = 2**16  # smaller arrays are joined on the host, and copied in one transfer
_OUT_OF_MEMORY_STATUS = 2
_PARAMETER_TYPES = (ctypes.c_int64,) * 3
_USE_CPU = 'or specify `device="cpu"`'


class Device:
    """The first visible GPU; `CUDA_VISIBLE_DEVICES` selects it. Use `get_device`.

    Attributes:
        name: The model, such as "NVIDIA H100 80GB HBM3".
        architecture: The instruction set, such as "sm_90".
        multiprocessor_count: The number of streaming multiprocessors.
        memory_budget: The bytes that concurrent batches may use in all.
    """

    def __init__(self) -> None:
        self.driver = import_extra("cuda.bindings.driver", "cuda")
        try:
            self.call("cuInit", 0)
            handle = self.call("cuDeviceGet", 0)
        except (RuntimeError, OSError, UserError) as error:
            raise UserError(
                f"no NVIDIA GPU with a working driver was found: install one, {_USE_CPU}"
            ) from error
        major, minor, self.multiprocessor_count = (
            self.call(
                "cuDeviceGetAttribute",
                getattr(self.driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}"),
                handle,
            )
            for name in ("COMPUTE_CAPABILITY_MAJOR", "COMPUTE_CAPABILITY_MINOR", "MULTIPROCESSOR_COUNT")
        )
        self.name = self.call("cuDeviceGetName", 128, handle).partition(b"\0")[0].decode()
        self.architecture = f"sm_{major}{minor}"
        if (major, minor) < MIN_COMPUTE_CAPABILITY:
            raise UserError(
                f"{self.name} has compute capability {major}.{minor}: use a GPU with "
                f"{MIN_COMPUTE_CAPABILITY[0]}.0 or higher, {_USE_CPU}"
            )
        self._context = self.call("cuDevicePrimaryCtxRetain", handle)
        self._functions: dict[tuple[Kernel, Any], Any] = {}
        self._lock = threading.Lock()
        self._initialize_budget()

    def call(self, name: str, *arguments: Any) -> Any:
        """Call the driver function `name`, and return its first result, if any.

        Raises:
            UserError: The call failed.
        """
        status, *results = getattr(self.driver, name)(*arguments)
        if status == _OUT_OF_MEMORY_STATUS:
            raise UserError(f"the GPU has too little free memory: stop the programs that use it, {_USE_CPU}")
        if status:
            raise UserError(f"{name} failed with {status.name}: update the NVIDIA driver, {_USE_CPU}")
        return results[0] if results else None

    def activate(self) -> None:
        """Direct this thread's driver calls to the device."""
        self.call("cuCtxSetCurrent", self._context)

    def get_free_memory(self) -> int:
        """Return the number of bytes that can be allocated."""
        self.activate()
        return self.call("cuMemGetInfo")

    def _initialize_budget(self) -> None:
        self.memory_budget = int(_USABLE_MEMORY_FRACTION * self.get_free_memory())
        self._reserved_bytes = 0
        self._memory_released = threading.Condition()

    @contextmanager
    def reserve_memory(self, byte_count: int) -> Iterator[None]:
        """Wait until `byte_count` fits in `memory_budget` beside the reservations of other threads, or is alone."""
        with self._memory_released:
            self._memory_released.wait_for(
                lambda: not self._reserved_bytes or self._reserved_bytes + byte_count <= self.memory_budget
            )
            self._reserved_bytes += byte_count
        try:
            yield
        finally:
            with self._memory_released:
                self._reserved_bytes -= byte_count
                self._memory_released.notify_all()

    def get_function(self, kernel: Kernel, arguments: tuple[Any, ...]) -> Any:
        """Return the driver's handle of `kernel`, compiled for the types of `arguments`."""
        key = kernel, numba.typeof(arguments)
        with self._lock:
            if key not in self._functions:
                module = self.call("cuModuleLoadData", get_ptx(*key).encode() + b"\0")
                self._functions[key] = self.call("cuModuleGetFunction", module, ENTRY_NAME.encode())
            return self._functions[key]


@cache
def get_device() -> Device:
    """Return the GPU.

    Raises:
        UserError: The `cuda` extra, the driver or a supported GPU is missing.
    """
    return Device()


def count_device_bytes(leaves: Iterable[Any]) -> int:
    """Return the memory that the device copies of the distinct arrays in `leaves` take."""
    return sum(
        {id(leaf): _count_aligned_bytes(leaf) for leaf in leaves if isinstance(leaf, np.ndarray)}.values()
    )


def _count_aligned_bytes(array: np.ndarray) -> int:
    return array.nbytes + -array.nbytes % _ALIGNMENT_BYTES


class Launch(NamedTuple):
    """A kernel whose arguments are in device memory, from `Stream.prepare_launch` or `Stream.prepare_batch`."""

    function: Any
    grid_size: int
    block_size: int
    shared_byte_count: int
    parameters: tuple[int, int, int]  # address and stride of the arguments, and the number of indices


type Step = Launch | Sequence[Sequence[Step]]


class Stream:
    """A queue of GPU work, with a device copy of each host array that the work uses.

    A host array identifies its copy, by object identity: two views of one buffer get separate
    copies. `close`, or the end of a `with` block, frees them. Different streams run concurrently.

    Raises:
        UserError: As for `get_device`, or the GPU has too little memory.
    """

    def __init__(self) -> None:
        self.device = get_device()
        self.device.activate()
        flags = self.device.driver.CUstream_flags.CU_STREAM_NON_BLOCKING
        self._handle = self.device.call("cuStreamCreate", int(flags))
        self._copies: dict[int, tuple[np.ndarray, int]] = {}  # holding the array keeps its identity unique
        self._allocations: list[Any] = []
        self._graphs: list[Any] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for the queued work, and free the device memory."""
        # Statuses are ignored: after a failure, they would only replace its message.
        driver = self.device.driver
        self.device.activate()  # a finalizer may run on any thread
        for allocation in self._allocations:
            driver.cuMemFreeAsync(allocation, self._handle)
        driver.cuStreamSynchronize(self._handle)
        for graph in self._graphs:
            driver.cuGraphExecDestroy(graph)
        driver.cuStreamDestroy(self._handle)

    def _enqueue(self, name: str, *arguments: Any) -> Any:
        return self.device.call(name, *arguments, self._handle)

    def _get_address(self, array: np.ndarray) -> int:
        return self._copies[id(array)][1]

    def allocate(self, *arrays: np.ndarray) -> None:
        """Give each of `arrays` a device copy of zeros, without a transfer."""
        if not all(array.flags.c_contiguous for array in arrays):
            raise ValueError("kernel arguments must be C-contiguous arrays")
        sizes = list(map(_count_aligned_bytes, arrays))
        byte_count = max(sum(sizes), _ALIGNMENT_BYTES)
        status, allocation = self.device.driver.cuMemAllocAsync(byte_count, self._handle)
        if status:
            raise UserError(
                f"{decimal(byte_count)} could not be allocated on {self.device.name}, which has "
                f"{decimal(self.device.get_free_memory())} free: reduce `seconds` or the mesh, {_USE_CPU}"
            )
        self._allocations.append(allocation)
        self._enqueue("cuMemsetD8Async", allocation, 0, byte_count)
        address = int(allocation)
        for array, size in zip(arrays, sizes, strict=True):
            self._copies[id(array)] = array, address
            address += size

    def upload(self, *arrays: np.ndarray) -> None:
        """Overwrite the existing device copies of `arrays`, after the queued work."""
        for array in arrays:
            self._enqueue("cuMemcpyHtoDAsync", self._get_address(array), array.ctypes.data, array.nbytes)

    def download(self, *arrays: np.ndarray) -> None:
        """Wait for the queued work, and overwrite `arrays` with their device copies."""
        self.synchronize()
        for array in arrays:
            self._enqueue("cuMemcpyDtoHAsync", array.ctypes.data, self._get_address(array), array.nbytes)
        self.synchronize()

    def synchronize(self) -> None:
        """Wait for the queued work."""
        self._enqueue("cuStreamSynchronize")

    def _copy_new_arrays(self, leaves: Iterable[Any]) -> None:
        arrays = {id(leaf): leaf for leaf in leaves if isinstance(leaf, np.ndarray)}
        new_arrays = [array for key, array in arrays.items() if key not in self._copies]
        small = [array for array in new_arrays if array.nbytes <= _MAX_STAGED_BYTES]
        large = [array for array in new_arrays if array.nbytes > _MAX_STAGED_BYTES]
        if new_arrays:
            self.allocate(*small, *large)
            self.upload(*large)
        if small:
            staged = b"".join(array.tobytes() + bytes(-array.nbytes % _ALIGNMENT_BYTES) for array in small)
            source = np.frombuffer(staged, np.uint8)
            self._enqueue("cuMemcpyHtoDAsync", self._get_address(small[0]), source.ctypes.data, len(staged))

    def prepare_launch(self, kernel: Kernel, index_count: int, *arguments: Any) -> Launch:
        """Prepare `kernel.function(index, *arguments)` for each index below `index_count`.

        Arguments are arrays, numbers, and tuples or named tuples of these. An array that has no device copy
        is uploaded now.
        """
        launch = self.prepare_batch(kernel, [arguments])
        return launch._replace(
            grid_size=math.ceil(index_count / kernel.indices_per_block),
            parameters=(launch.parameters[0], 0, index_count),
        )

    def prepare_batch(
        self, kernel: Kernel, batch: Sequence[tuple[Any, ...]], shared_byte_count: int = 0
    ) -> Launch:
        """Prepare `kernel.function(index, *batch[index])` for each index, as `prepare_launch` does.

        The items of `batch` have equal types. Each thread block gets `shared_byte_count` of shared memory.
        """
        function = self.device.get_function(kernel, batch[0])
        leaves = flatten_arguments(tuple(batch))
        self._copy_new_arrays(leaves)
        words = np.array(pack_arguments(leaves, self._get_address), np.int64)
        self._copy_new_arrays([words])
        parameters = self._get_address(words), words.nbytes // len(batch), len(batch)
        grid_size = math.ceil(len(batch) / kernel.indices_per_block)
        return Launch(function, grid_size, kernel.block_size, shared_byte_count, parameters)

    def launch_kernels(self, *launches: Launch) -> None:
        """Queue `launches`; each starts when the one before it has finished."""
        for function, grid_size, block_size, shared_byte_count, parameters in launches:
            if grid_size:
                dimensions = grid_size, 1, 1, block_size, 1, 1, shared_byte_count
                self.device.call(
                    "cuLaunchKernel", function, *dimensions, self._handle, (parameters, _PARAMETER_TYPES), 0
                )

    def create_graph(self, *steps: Step) -> Any:
        """Return a CUDA graph of `steps` in sequence, which `launch_graph` queues at the cost of one launch.

        A step is a launch, or a list of branches that run concurrently; a branch is a list of steps.
        """
        template = self.device.call("cuGraphCreate", 0)
        self._add_nodes(template, steps, [])
        self._graphs.append(self.device.call("cuGraphInstantiate", template, 0))
        self.device.call("cuGraphDestroy", template)
        return self._graphs[-1]

    def _add_nodes(self, graph: Any, steps: Sequence[Step], nodes: list[Any]) -> list[Any]:
        """Add `steps` after `nodes`, and return the last nodes."""
        for step in steps:
            if not isinstance(step, Launch):
                branch_ends = (node for branch in step for node in self._add_nodes(graph, branch, nodes))
                nodes = list({int(node): node for node in branch_ends}.values())
            elif step.grid_size:
                settings = self.device.driver.CUDA_KERNEL_NODE_PARAMS()
                settings.func = step.function
                settings.gridDimX = step.grid_size
                settings.blockDimX = step.block_size
                settings.gridDimY = settings.gridDimZ = settings.blockDimY = settings.blockDimZ = 1
                settings.sharedMemBytes = step.shared_byte_count
                settings.kernelParams = step.parameters, _PARAMETER_TYPES
                nodes = [self.device.call("cuGraphAddKernelNode", graph, nodes or None, len(nodes), settings)]
        return nodes

    def launch_graph(self, graph: Any, repeat_count: int = 1) -> None:
        """Queue `graph`, from `create_graph`, `repeat_count` times."""
        for _ in range(repeat_count):
            self._enqueue("cuGraphLaunch", graph)
