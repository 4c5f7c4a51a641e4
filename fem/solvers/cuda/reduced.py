"""The reduced solver on a GPU: one warp integrates and decimates each record of a batch."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...kernels.backends import cuda
from ...kernels.backends.arguments import flatten_arguments
from ...kernels.backends.cuda_kernels import (
    ADVANCE_LARGE_RECORDING,
    ADVANCE_RECORDING,
    ADVANCE_STANDARD_RECORDING,
)
from ...kernels.backends.shared_memory import MAX_SHARED_BYTES, count_shared_bytes
from ...kernels.structures import RECORDING_PROGRESS, Recording
from ...model.shaft import Shaft
from ..base import InstabilityError, Solver
from ..decimation import design_filter
from ..reduced import ReducedSolver
from ..time_stepping import IntegrationResult, RecordPlan, StepCallback

BLOCKS_PER_LAUNCH = 2**14  # less than a second, since the driver of a display stops a longer kernel
_MIN_NEW_COLUMNS = 1024  # of the stream, between two passes of the filter


class _DeviceRecord:
    """The arrays of one record that the kernel uses."""

    def __init__(self, solver: Solver, shaft: Shaft) -> None:
        assert isinstance(solver, ReducedSolver)
        self.solver = solver
        self.plan = plan = RecordPlan(solver, shaft)
        taps = design_filter(solver.decimation_factor)
        progress = np.zeros(1, RECORDING_PROGRESS)
        progress["next_sample_column"] = plan.settling_columns
        self.recording = Recording(
            progress=progress,
            shaft_angles=plan.compute_shaft_angles(0, plan.block_count),
            cage_angles=np.empty(plan.block_count + 1),
            stream=np.empty((len(plan.samples), len(taps) + max(len(taps), _MIN_NEW_COLUMNS)), np.float32),
            taps=taps,
            decimation_factor=solver.decimation_factor,
            samples=plan.samples,
        )
        self.arguments = solver.data, solver.modes, self.recording
        self.shared_byte_count = count_shared_bytes(solver.data, solver.modes)
        self.kernel = ADVANCE_STANDARD_RECORDING if solver.is_standard else ADVANCE_RECORDING
        if self.shared_byte_count > MAX_SHARED_BYTES:
            self.kernel = ADVANCE_LARGE_RECORDING
            self.shared_byte_count = 0

    def download_state(self, stream: cuda.Stream) -> None:
        data, modes, _ = self.arguments
        stream.download(data.system, data.raceways, modes.displacement, modes.velocity)

    def download_result(self, stream: cuda.Stream) -> IntegrationResult:
        self.download_state(stream)
        self.solver.check_stability()
        stream.download(self.plan.samples)
        if self.solver.system.scenario.needs_element_loads:
            stream.download(self.recording.cage_angles)
            self.plan.write_ball_angles(0, self.recording.cage_angles)
        return self.plan.build_result()


def _prepare_kernels(stream: cuda.Stream, records: Sequence[_DeviceRecord]) -> Callable[[int], None]:
    """Upload `records`, and return a function that queues their integration up to a block."""
    stop = np.zeros(1, np.int64)
    recordings = [record.recording for record in records]
    stream.allocate(
        *(array for each in recordings for array in (each.cage_angles, each.stream, each.samples))
    )
    launches = []
    for kernel in dict.fromkeys(record.kernel for record in records):
        group = [record for record in records if record.kernel == kernel]
        shared_byte_count = max(record.shared_byte_count for record in group)
        launches.append(
            stream.prepare_batch(kernel, [(*each.arguments, stop) for each in group], shared_byte_count)
        )

    def queue_blocks(stop_block: int) -> None:
        stop[0] = stop_block
        stream.upload(stop)
        stream.launch_kernels(*launches)

    return queue_blocks


def integrate_record(
    solver: Solver, shaft: Shaft, callback: StepCallback | None = None, callback_times: Sequence[float] = ()
) -> IntegrationResult:
    """Do as `time_stepping.integrate_record`, on the GPU. `callback` may read the state, but not change it."""
    record = _DeviceRecord(solver, shaft)
    with cuda.Stream() as stream:
        queue_blocks = _prepare_kernels(stream, [record])
        for stop in record.plan.list_chunk_ends(BLOCKS_PER_LAUNCH, callback_times):
            queue_blocks(stop)
            record.download_state(stream)
            record.solver.check_stability()
            if callback:
                callback(solver, record.plan.get_time(stop))
        return record.download_result(stream)


def integrate_batch(
    runs: Sequence[tuple[Solver, Shaft]], report_progress: Callable[[float], None]
) -> list[IntegrationResult | InstabilityError]:
    """Integrate many records at once, in as many parts as the memory of the GPU requires.

    Args:
        runs: Reduced solvers in their initial state, each with its prescribed rotation.
        report_progress: Called with each increment of the progress, in records.

    Returns:
        For each run, its result, or the error that says why its time step was too long.

    Raises:
        UserError: There is no usable GPU, or one record exceeds its memory.
    """
    return _integrate_in_parts([_DeviceRecord(*run) for run in runs], report_progress)


def _integrate_in_parts(
    records: Sequence[_DeviceRecord], report_progress: Callable[[float], None]
) -> list[IntegrationResult | InstabilityError]:
    device = cuda.get_device()
    byte_count = cuda.count_device_bytes(flatten_arguments(tuple(record.arguments for record in records)))
    if byte_count > device.memory_budget and (half := len(records) // 2):
        parts = records[:half], records[half:]
        return [result for part in parts for result in _integrate_in_parts(part, report_progress)]
    with device.reserve_memory(byte_count), cuda.Stream() as stream:
        queue_blocks = _prepare_kernels(stream, records)
        launch_count = math.ceil(max(record.plan.block_count for record in records) / BLOCKS_PER_LAUNCH)
        for launch in range(launch_count):
            queue_blocks((launch + 1) * BLOCKS_PER_LAUNCH)
            for record in records[launch::launch_count]:  # the host would otherwise be idle
                record.plan.get_tachometer()
            stream.synchronize()
            report_progress(len(records) / launch_count)
        results: list[IntegrationResult | InstabilityError] = []
        for record in records:
            try:
                results.append(record.download_result(stream))
            except InstabilityError as error:
                results.append(error)
        return results
