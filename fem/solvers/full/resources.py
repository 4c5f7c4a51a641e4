"""The memory and the time that a run of the full solver needs."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

from rich.filesize import decimal

from ....runtime import log_message
from ...kernels.full_model import STEPS_PER_OUTPUT
from ...model.scenario import Scenario
from ...model.shaft import Shaft
from ...structure.basis import get_modal_basis
from ..base import InstabilityError
from ..system import BearingSystem
from .parameters import estimate_memory
from .solver import FullSolver
from .time_stepping import Timeline, start_run

_TIMED_ELEMENT_STEPS = 2e7
_MAX_TIMED_OUTPUTS = 16


@dataclass(frozen=True)
class RunCost:
    """The cost of one run: its `element_count`, `time_step` in s, peak `byte_count`, and wall-clock `seconds`."""

    element_count: int
    time_step: float
    byte_count: int
    seconds: float

    def __str__(self) -> str:
        return (
            f"{self.element_count:,} elements, a time step of {self.time_step * 1e9:.3g} ns, "
            f"{decimal(self.byte_count)} of memory"
        )


def estimate_run_cost(scenario: Scenario, threads: int | None = None, device: str = "cpu") -> RunCost:
    """Build the model of `scenario` and time some of its steps.

    Raises:
        UserError: The full solver does not support `scenario`, or the memory is too small.
    """
    log_message("Meshing and timing the full solver (a first run compiles it, which takes about a minute)")
    rng = scenario.create_rng()
    start_time = time.perf_counter()
    system = BearingSystem(scenario, get_modal_basis(scenario.geometry, scenario.housing))
    solver = FullSolver(system, rng, threads, device)
    setup_seconds = time.perf_counter() - start_time
    timeline = Timeline(solver)
    start_run(solver, Shaft(scenario, rng), timeline)
    element_count = solver.layout.element_count
    output_count = min(math.ceil(_TIMED_ELEMENT_STEPS / element_count / STEPS_PER_OUTPUT), _MAX_TIMED_OUTPUTS)
    durations = []
    for _ in range(2):  # the first trial may include compilation
        start_time = time.perf_counter()
        with suppress(InstabilityError):  # the simulation itself reports divergence
            solver.advance(output_count, scenario.rpm * math.tau / 60)
        durations.append(time.perf_counter() - start_time)
    seconds = setup_seconds + min(durations) / output_count * timeline.output_count
    return RunCost(element_count, solver.time_step, estimate_memory(scenario, solver.meshes), seconds)
