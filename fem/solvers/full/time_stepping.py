"""Integration of a whole record by the full solver, with checkpoints."""

import math
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ....runtime import (
    UserError,
    compute_digest,
    compute_source_digest,
    get_cache_directory,
    log_message,
    write_atomically,
)
from ...kernels.full_model import CAGE, SUPPORT_PROBE
from ...model.shaft import Shaft
from ..base import InstabilityError
from ..decimation import HALF_SPAN, Decimator, count_stream_columns
from .parameters import PARAMETERS
from .solver import OUTPUTS_PER_CHUNK, STATE_FIELDS, FullSolver

CHECKPOINT_INTERVAL_SECONDS = 60
MAX_PASSAGE_TIME = 1e-3  # s; in a shorter record, the passage is in the middle
_ENERGY_SAMPLE_COUNTS = (4, 16)  # the least and the most; each costs a pass over the mesh in NumPy
_OUTPUTS_PER_ENERGY_SAMPLE = 1500
_CAGE_ANGLE = 0  # the row of the stream before the outputs of `FullSolver.advance`


class Timeline:
    """The outputs of a run: dynamic relaxation, settling, and the span of the decimation filter.

    Attributes:
        settling_start: The index of the first output with the true masses.
        stream_start: The index of the first output that the record needs.
        record_start: The index of the output at the first sample of the record.
        output_count: Of the whole run.
        passage_time: When a ball is on the first defect, or at 6 o'clock, in s.
    """

    def __init__(self, solver: FullSolver) -> None:
        scenario = solver.system.scenario
        self._interval = solver.output_interval
        self.settling_start = solver.relaxation_output_count
        settling_time = PARAMETERS.settling_fraction * solver.system.parameters.settling_time
        self.stream_start = self.settling_start + math.ceil(settling_time / self._interval)
        self.record_start = self.stream_start + HALF_SPAN * solver.decimation_factor
        stream_length = count_stream_columns(scenario.sample_count, solver.decimation_factor)
        self.output_count = self.stream_start + stream_length
        self.passage_time = min(scenario.seconds / 2, MAX_PASSAGE_TIME)

    def compute_time(self, index: int | np.ndarray) -> np.ndarray:
        """Return the time in s at which output `index` starts. It is 0 at the first sample of the record."""
        return (np.asarray(index) - self.record_start) * self._interval

    def find_index(self, seconds: float) -> int:
        """Return the first output that starts at or after the time `seconds`."""
        return self.record_start + math.ceil(seconds / self._interval)


class _Checkpoint:
    """The state of one run in the cache directory. Its name identifies everything that determines the run."""

    def __init__(self, solver: FullSolver) -> None:
        system = solver.system
        digest = compute_digest(
            compute_source_digest("fem"),
            system.scenario.model_dump_json(),
            repr(system.parameters),
            str(zlib.crc32(solver.model.column_tables)),
        )
        self.path: Path = get_cache_directory("checkpoints") / f"{digest}.npz"
        self._solver = solver
        self._saved_at = time.monotonic()

    def save_if_due(self, stream: np.ndarray) -> None:
        if time.monotonic() - self._saved_at < CHECKPOINT_INTERVAL_SECONDS:
            return
        solver = self._solver
        solver.device.download(*STATE_FIELDS)
        arrays = {name: getattr(solver.model, name) for name in STATE_FIELDS}
        with write_atomically(self.path, force=True) as temporary_path:
            np.savez(
                temporary_path,
                stream=stream,
                energy_history=solver.energy_history,
                mesh_damped_energy=solver.mesh_damped_energy,
                **arrays,
            )
        self._saved_at = time.monotonic()

    def restore(self, stream: np.ndarray) -> int:
        """Load the state and the start of `stream`, and return the count of outputs that are complete."""
        solver = self._solver
        with np.load(self.path) as stored:
            for name in STATE_FIELDS:
                getattr(solver.model, name)[...] = stored[name]
            solver.energy_history = stored["energy_history"].tolist()
            solver.mesh_damped_energy = float(stored["mesh_damped_energy"])
            completed = stored["stream"]
        solver.device.upload(*STATE_FIELDS)
        stream[:, : completed.shape[1]] = completed
        log_message(f"Resuming the full solver at {completed.shape[1] / stream.shape[1]:.0%} of its steps.")
        return completed.shape[1]


def integrate_full_record(
    solver: FullSolver,
    shaft: Shaft,
    callback: Callable[[FullSolver, float], None] | None = None,
    callback_times: Sequence[float] = (),
) -> tuple[dict[str, np.ndarray], float]:
    """As `time_stepping.integrate_record`. It sets the phase of `shaft`, so that the passage is in the record.

    A run without `callback_times` resumes from its checkpoint, if an interrupted one left it.
    """
    scenario = solver.system.scenario
    timeline = Timeline(solver)
    start_run(solver, shaft, timeline)
    row_count = 1 + (
        SUPPORT_PROBE + 1 + 2 * scenario.geometry.balls if scenario.ball_loads else SUPPORT_PROBE
    )
    stream = np.zeros((row_count, timeline.output_count))
    checkpoint = _Checkpoint(solver)
    start = checkpoint.restore(stream) if checkpoint.path.exists() and not callback_times else 0

    stream_length = timeline.output_count - timeline.stream_start
    energy_count = np.clip(stream_length // _OUTPUTS_PER_ENERGY_SAMPLE, *_ENERGY_SAMPLE_COUNTS)
    energy_ends = set(np.linspace(timeline.stream_start, timeline.output_count, energy_count, dtype=int))
    chunk_ends = {
        *range(OUTPUTS_PER_CHUNK, timeline.output_count, OUTPUTS_PER_CHUNK),
        timeline.settling_start,
    }
    chunk_ends.update(energy_ends, map(timeline.find_index, callback_times))
    is_relaxing = True
    for stop in sorted(end for end in chunk_ends if end > start):
        if start >= timeline.settling_start:
            if is_relaxing:
                solver.select_true_masses()
                is_relaxing = False
            remaining = (timeline.stream_start - start) / (timeline.stream_start - timeline.settling_start)
            solver.set_damping(max(remaining, 0) ** 2)
        try:
            outputs = solver.advance(stop - start, _compute_shaft_speed(shaft, timeline, start, stop))
            stream[_CAGE_ANGLE + 1 :, start:stop] = outputs[: row_count - 1]
            cage_axis = solver.model.frames[CAGE]["rotation"]
            stream[_CAGE_ANGLE, start:stop] = math.atan2(cage_axis[1], cage_axis[0])
            if stop in energy_ends:
                solver.record_energies(float(timeline.compute_time(stop)))
        except InstabilityError as error:
            checkpoint.path.unlink(missing_ok=True)
            raise UserError(
                f"the full solver diverged before t={timeline.compute_time(stop):.3g} s: {error}; reduce "
                f"step_scale ({scenario.step_scale:g}), the speed, the load or the defect size"
            ) from error
        if callback:
            callback(solver, float(timeline.compute_time(stop)))
        checkpoint.save_if_due(stream[:, :stop])
        start = stop
    checkpoint.path.unlink(missing_ok=True)
    return _resample_stream(stream, solver, shaft, timeline)


def start_run(solver: FullSolver, shaft: Shaft, timeline: Timeline) -> None:
    """Set the phase of `shaft`, and the initial state of `solver` for dynamic relaxation."""
    passage_revolutions = shaft.compute_revolutions(np.array(timeline.passage_time))
    shaft_rotation = math.tau * float(
        passage_revolutions - shaft.compute_revolutions(timeline.compute_time(0))
    )
    shaft.initial_revolutions += solver.meshes.passage.shaft_angle / math.tau - float(passage_revolutions)
    solver.start(shaft_rotation, _compute_shaft_speed(shaft, timeline, 0, 1))
    solver.select_relaxation()


def _compute_shaft_speed(shaft: Shaft, timeline: Timeline, start: int, stop: int) -> float:
    times = timeline.compute_time(np.array([start, stop]))
    return math.tau * (np.diff(shaft.compute_revolutions(times)) / np.diff(times)).item()


def _resample_stream(
    stream: np.ndarray, solver: FullSolver, shaft: Shaft, timeline: Timeline
) -> tuple[dict[str, np.ndarray], float]:
    scenario = solver.system.scenario
    ball_count = scenario.geometry.balls
    cage_angles = np.unwrap(stream[_CAGE_ANGLE, timeline.stream_start - 1 :])
    revolutions = shaft.compute_revolutions(
        timeline.compute_time(np.array([timeline.stream_start, timeline.output_count]))
    )
    cage_order = (cage_angles[-1] - cage_angles[0]) / math.tau / np.diff(revolutions).item()

    outputs = stream[_CAGE_ANGLE + 1 :, timeline.stream_start - 1 :]
    filtered = outputs[: SUPPORT_PROBE + 1 + ball_count, 1:].astype(np.float32)
    filtered[:SUPPORT_PROBE] = np.diff(outputs[:SUPPORT_PROBE]) / solver.output_interval
    samples = np.empty((len(filtered), scenario.sample_count), np.float32)
    Decimator(samples, solver.decimation_factor).push(filtered)
    signals = {"acceleration": samples[:SUPPORT_PROBE], "tachometer": shaft.generate_tachometer()}
    if scenario.ball_loads:
        angles = stream[-ball_count:, timeline.record_start - 1 :: solver.decimation_factor][
            :, : scenario.sample_count
        ]
        signals["support_force"] = samples[SUPPORT_PROBE]
        signals["ball_loads"] = samples[SUPPORT_PROBE + 1 :]
        signals["ball_angles"] = (angles % math.tau).astype(np.float32)
    return signals, float(cage_order)
