"""Integration of a whole record in chunks, so that working memory does not grow with its length."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..model.shaft import Shaft
from .base import Solver
from .decimation import HALF_SPAN, Decimator, count_stream_columns

type StepCallback = Callable[[Solver, float], None]
# The signals at the record's sample rate, and the cage's revolutions per shaft revolution.
type IntegrationResult = tuple[dict[str, np.ndarray], float]


def create_progress_callback(seconds: float, advance: Callable[[float], None]) -> StepCallback:
    """Return a callback that passes each increment of a run's progress to `advance`. They sum to at most 1.

    It counts the settling period, which can be longer than the `seconds` of a record.
    """
    start_time = reported_fraction = 0.0

    def report_progress(_: Solver, time: float) -> None:
        nonlocal start_time, reported_fraction
        start_time = min(start_time, time)
        fraction = min(max((time - start_time) / (seconds - start_time), reported_fraction), 1)
        advance(fraction - reported_fraction)
        reported_fraction = fraction

    return report_progress


class RecordPlan:
    """The blocks that `solver`, in its initial state, runs under the rotation `shaft`, and their results.

    Attributes:
        samples: (channels, samples) float32, with the rows of the output of `Solver.advance`; to be filled.
        settling_columns: The number of output columns that are discarded.
        block_count: Of the settling period and the record.
    """

    def __init__(self, solver: Solver, shaft: Shaft) -> None:
        scenario = solver.system.scenario
        factor = solver.decimation_factor
        ball_count = scenario.geometry.element_count if scenario.needs_element_loads else 0
        channel_count = solver.sensor_count + (1 + ball_count if scenario.needs_element_loads else 0)
        self.samples = np.empty((channel_count, scenario.sample_count), np.float32)
        # The settling period is a whole number of samples, so that its start does not depend on the time step.
        self.settling_columns = math.ceil(solver.system.parameters.settling_time * scenario.fs) * factor
        column_count = self.settling_columns + count_stream_columns(scenario.sample_count, factor)
        self.block_count = math.ceil(column_count / solver.outputs_per_block)
        self._solver = solver
        self._shaft = shaft
        self._ball_angles = np.empty((ball_count, scenario.sample_count), np.float32)
        self._start_time = -(self.settling_columns + HALF_SPAN * factor) * solver.output_interval
        self._block_duration = solver.outputs_per_block * solver.output_interval
        self._initial_cage_angle = solver.state["cage"]["angle"]
        self._tachometer: np.ndarray | None = None

    def get_time(self, block: Any) -> Any:
        """Return the time in s at the start of `block`, an index or an array of indices."""
        return self._start_time + block * self._block_duration

    def list_chunk_ends(self, blocks_per_chunk: int, times: Sequence[float]) -> list[int]:
        """Return the ascending ends of chunks of at most `blocks_per_chunk`, one just after each of `times` in s."""
        ends = {*range(blocks_per_chunk, self.block_count, blocks_per_chunk), self.block_count}
        ends.update(math.ceil((time - self._start_time) / self._block_duration) for time in times)
        return sorted(end for end in ends if 0 < end <= self.block_count)

    def compute_shaft_angles(self, start: int, stop: int) -> np.ndarray:
        """Return the shaft angle in rad at the start of each block from `start` to `stop`, both included."""
        return math.tau * self._shaft.compute_revolutions(self.get_time(np.arange(start, stop + 1)))

    def write_ball_angles(self, start: int, cage_angles: np.ndarray) -> None:
        """Interpolate `cage_angles` in rad, one for each block from `start`; the last is set from the state."""
        cage_angles[-1] = self._solver.state["cage"]["angle"]
        times = self.get_time(start + np.arange(len(cage_angles)))
        _write_ball_angles(self._ball_angles, times * self._shaft.scenario.fs, cage_angles)

    def get_tachometer(self) -> np.ndarray:
        """Return the tachometer signal, which the first call generates."""
        if self._tachometer is None:
            self._tachometer = self._shaft.generate_tachometer()
        return self._tachometer

    def build_result(self) -> IntegrationResult:
        """Return the result, once the solver has run every block."""
        sensor_count = self._solver.sensor_count
        signals = {"acceleration": self.samples[:sensor_count], "tachometer": self.get_tachometer()}
        if self._shaft.scenario.needs_element_loads:
            signals["support_force"] = self.samples[sensor_count]
            signals["ball_loads"] = self.samples[sensor_count + 1 :]
            signals["ball_angles"] = self._ball_angles
        first, last = self._shaft.compute_revolutions(self.get_time(np.array([0, self.block_count])))
        cage_rotation = self._solver.state["cage"]["angle"] - self._initial_cage_angle
        return signals, float(cage_rotation / math.tau / (last - first))


class RecordIntegrator:
    """The integration of one record by `solver`, in its initial state, under the rotation `shaft`.

    Attributes:
        block: The number of blocks whose output has been written.
    """

    def __init__(self, solver: Solver, shaft: Shaft) -> None:
        self.solver = solver
        self.plan = RecordPlan(solver, shaft)
        self.block = 0
        self._decimator = Decimator(self.plan.samples, solver.decimation_factor)

    def write_output(self, output: np.ndarray) -> None:
        """Decimate the solver's `output` for the next blocks, less the settling period."""
        columns_per_block = self.solver.outputs_per_block
        self._decimator.push(output[:, max(self.plan.settling_columns - self.block * columns_per_block, 0) :])
        self.block += output.shape[1] // columns_per_block

    def finish(
        self, callback: StepCallback | None, callback_times: Sequence[float] = ()
    ) -> IntegrationResult:
        """Run the remaining blocks, as `integrate_record` does."""
        solver, plan = self.solver, self.plan
        for stop in plan.list_chunk_ends(solver.blocks_per_chunk, callback_times):
            start = self.block
            if stop <= start:
                continue
            output = np.empty((len(plan.samples), (stop - start) * solver.outputs_per_block), np.float32)
            cage_angles = np.empty(stop - start + 1)
            solver.advance(plan.compute_shaft_angles(start, stop), output, cage_angles)
            self.write_output(output)
            if solver.system.scenario.needs_element_loads:
                plan.write_ball_angles(start, cage_angles)
            if callback:
                callback(solver, plan.get_time(stop))
        return plan.build_result()


def integrate_record(
    solver: Solver, shaft: Shaft, callback: StepCallback | None = None, callback_times: Sequence[float] = ()
) -> IntegrationResult:
    """Run `solver` through the settling period and the record.

    Args:
        solver: A solver in its initial state.
        shaft: The prescribed rotation.
        callback: Called with the solver and the time in s after each chunk.
        callback_times: Times in s just after which a chunk must end.

    Raises:
        InstabilityError: The time step was too long for the motion.
    """
    return RecordIntegrator(solver, shaft).finish(callback, callback_times)


def _write_ball_angles(ball_angles: np.ndarray, positions: np.ndarray, cage_angles: np.ndarray) -> None:
    """Write the pocket angles for the samples between the first and the last of `positions`."""
    ball_count, sample_count = ball_angles.shape
    indices = np.arange(max(math.ceil(positions[0]), 0), min(math.ceil(positions[-1]), sample_count))
    pocket_angles = np.arange(ball_count)[:, None] * math.tau / ball_count
    ball_angles[:, indices] = (np.interp(indices, positions, cage_angles) + pocket_angles) % math.tau
