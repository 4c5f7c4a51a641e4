"""Estimates of the size of a library and of the time to simulate it."""

import math
import shutil
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import accumulate
from pathlib import Path

import numpy as np
from rich.filesize import decimal

from ...runtime import UserError, get_cpu_count
from ..kernels.state import STEPS_PER_BLOCK
from ..mesh.sensor_sets import list_sensors
from ..model.housing import SUPPORT_KEYS
from ..model.scenario import Scenario
from ..simulation import create_solver
from ..solvers.base import InstabilityError
from ..solvers.decimation import HALF_SPAN
from ..solvers.system import BearingSystem
from ..structure.basis import get_modal_basis

TIMED_SCENARIO_COUNTS = {"reduced": 3, "solid": 1, "full": 1}
RECORD_OVERHEAD_BYTES = 6000  # HDF5 groups and attributes
RECORD_OVERHEAD_SECONDS = 0.005  # set-up and storage
MODAL_BASIS_SECONDS = 2.0
TIMED_CHUNK_DIVISOR = 4  # solver chunk length / timed length


@dataclass(frozen=True)
class CostEstimate:
    """The expected cost of a library.

    Attributes:
        record_count: The number of records.
        byte_count: The size of the file.
        seconds: The wall-clock time of the simulation.
        model_summary: The mesh, time step and memory of the full solver's last record, or "".
    """

    record_count: int
    byte_count: int
    seconds: float
    model_summary: str = ""

    def __str__(self) -> str:
        noun = "record" if self.record_count == 1 else "records"
        duration = timedelta(seconds=math.ceil(self.seconds))
        totals = f"{self.record_count:,} {noun}, {decimal(self.byte_count)}, about {duration} (h:mm:ss)"
        return "; ".join(filter(None, (totals, self.model_summary)))


def estimate_cost(
    scenarios: Sequence[Scenario], jobs: int | None = None, device: str = "cpu"
) -> CostEstimate:
    """Estimate the cost of a library by timing some steps of a few scenarios on this machine.

    Args:
        scenarios: A `Study`, or any sequence of scenarios.
        jobs: The number of cores; by default all.
        device: On which the full solver is timed. The other solvers are always timed on the CPU.
    """
    simulated_seconds: dict[str, float] = defaultdict(float)
    # The last scenarios are timed: studies list the healthy state first, and its mesh is the coarsest.
    timed_scenarios = {name: deque[Scenario](maxlen=count) for name, count in TIMED_SCENARIO_COUNTS.items()}
    structures = set()
    for scenario in scenarios:
        simulated_seconds[scenario.solver] += scenario.seconds
        timed_scenarios[scenario.solver].append(scenario)
        structures.add((scenario.geometry, scenario.housing.model_dump_json(exclude=set(SUPPORT_KEYS))))
        if scenario.solver == "full":
            from ..solvers.full.parameters import plan_mesh

            plan_mesh(scenario)  # rejects what is unsupported or too large, before any record runs
    model_summary = ""
    seconds = len(scenarios) * RECORD_OVERHEAD_SECONDS + max(len(structures) - 1, 0) * MODAL_BASIS_SECONDS
    for solver_name, total_seconds in simulated_seconds.items():
        sample = timed_scenarios[solver_name]
        if solver_name == "full":
            from ..solvers.full.resources import estimate_run_cost

            cost = estimate_run_cost(sample[-1], jobs, device)
            sample_run_time = cost.seconds
            model_summary = str(cost)
        else:
            sample_run_time = sum(_estimate_run_time(scenario, jobs) for scenario in sample)
        sample_seconds = sum(scenario.seconds for scenario in sample)
        concurrency = min(jobs or get_cpu_count(), len(scenarios)) if solver_name == "reduced" else 1
        seconds += sample_run_time / sample_seconds * total_seconds / concurrency
    return CostEstimate(len(scenarios), sum(map(estimate_byte_count, scenarios)), seconds, model_summary)


def check_disk_capacity(scenarios: Sequence[Scenario], path: Path) -> None:
    """Raise `UserError` if the library of `scenarios` exceeds the total capacity of the disk of `path`."""
    directory = next((parent for parent in path.absolute().parents if parent.exists()), path)
    capacity = shutil.disk_usage(directory).total
    if any(byte_count > capacity for byte_count in accumulate(map(estimate_byte_count, scenarios))):
        raise UserError(
            f"{path} would need more than its disk's {decimal(capacity)}: simulate fewer or shorter records"
        )


def estimate_byte_count(scenario: Scenario) -> int:
    """Return the size of the record of `scenario` in a library."""
    channel_count = scenario.count_channels(len(list_sensors(scenario.housing)))
    return np.dtype(np.float32).itemsize * channel_count * scenario.sample_count + RECORD_OVERHEAD_BYTES


def _estimate_run_time(scenario: Scenario, thread_count: int | None) -> float:
    system = BearingSystem(scenario, get_modal_basis(scenario.geometry, scenario.housing))
    solver = create_solver(system, scenario.create_rng(), thread_count)
    block_count = max(solver.blocks_per_chunk // TIMED_CHUNK_DIVISOR // scenario.refine**3, 1)
    sensor_output = np.empty((solver.sensor_count, block_count * solver.outputs_per_block), np.float32)
    angle_per_block = scenario.rpm * math.tau / 60 * STEPS_PER_BLOCK * solver.time_step
    for trial in range(2):  # the first trial may include compilation
        shaft_angles = angle_per_block * (trial * block_count + np.arange(block_count + 1))
        start_time = time.perf_counter()
        with suppress(InstabilityError):  # the simulation itself reports divergence
            solver.advance(shaft_angles, sensor_output, np.empty(block_count))
    seconds_per_step = (time.perf_counter() - start_time) / (block_count * STEPS_PER_BLOCK)
    step_count = (
        scenario.seconds + system.parameters.settling_time + 2 * HALF_SPAN / scenario.fs
    ) / solver.time_step
    return seconds_per_step * step_count
