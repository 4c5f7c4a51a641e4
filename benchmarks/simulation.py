"""Both solvers beside their peers, in one run. Needs an idle machine, `ccx`, and benchmarks/requirements.txt.

python benchmarks/simulation.py [reduced] [solid] [threads] [start]
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from ballpass import fem
from ballpass.fem.contact.defect_tables import compute_defect_table
from ballpass.fem.kernels.backends.record_lanes.layout import RECORD_LANE_COUNT
from ballpass.fem.kernels.state import STEPS_PER_BLOCK
from ballpass.fem.simulation import SimulationRequest, create_solver, simulate_batch
from ballpass.fem.solvers.system import BearingSystem
from peers import calculix, five_mass, multibody
from process import run_python

SCENARIO = fem.Scenario(defect="outer:14mil")
LIBRARY = fem.Study(defect=["none", "inner:7..21mil", "outer:7..21mil", "ball:7..21mil"], records=16)
FIRST_STEP = """
import os, sys
from ballpass.cli.main import main
from ballpass.fem.solvers.decimation import Decimator

Decimator.push = lambda *_: os._exit(0)  # the first chunk of steps has been taken
main()
"""


def measure_min_time(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """Return the minimum of five timings; the first may compile."""
    durations = []
    for _ in range(5):
        start = clock()
        work()
        durations.append(clock() - start)
    return min(durations)


def measure_library_rate(directory: Path, jobs: int, clock: Callable[[], float]) -> float:
    """Return the simulated seconds per second of `clock`, with set-up and storage."""

    # Compile the kernel for batches. A library of this size uses it if it is cached, and a larger one compiles it.
    simulate_batch([SimulationRequest(SCENARIO.but(seconds=0.01))] * RECORD_LANE_COUNT, "cpu")

    def build_library() -> None:
        compute_defect_table.cache_clear()
        fem.build_library(LIBRARY, directory / "l.h5", jobs, force=True)

    return sum(scenario.seconds for scenario in LIBRARY) / measure_min_time(build_library, clock)


def measure_solid_step(threads: int, clock: Callable[[], float]) -> tuple[float, int]:
    """Return the time in s of one step of the solid solver with contact, and the number of elements."""
    scenario = SCENARIO.but(solver="solid")
    system = BearingSystem(scenario, fem.get_modal_basis(scenario.geometry, scenario.housing))
    solver = create_solver(system, scenario.create_rng(), threads)
    block_count = solver.blocks_per_chunk
    angles = np.arange(block_count + 1) * (scenario.rpm * math.tau / 60 * STEPS_PER_BLOCK * solver.time_step)

    def advance_chunk() -> None:
        solver.advance(angles, np.empty((2, block_count), np.float32), np.empty(block_count))
        angles[:] += angles[-1] - angles[0]

    seconds = measure_min_time(advance_chunk, clock)
    return seconds / (block_count * STEPS_PER_BLOCK), solver.collect_results()[1]["elements"]


def benchmark_reduced(directory: Path) -> Iterator[str]:
    record_rate = SCENARIO.seconds / measure_min_time(lambda: fem.simulate(SCENARIO))
    step, exudyn = multibody.measure_best_rate()
    yield f"One record: {record_rate:.1f} simulated s per CPU-s"
    yield f"  {record_rate / exudyn:.0f} × Exudyn ({exudyn:.3f}, at {step * 1e6:.0f} µs)"

    per_core = measure_library_rate(directory, 1, time.process_time)
    yield f"A library of {len(LIBRARY)} records, written to disk: {per_core:.1f} simulated s per CPU-s"
    for name, rotating in (("five-mass model", False), ("five-mass model that never calls a sine", True)):
        peer = 4 / measure_min_time(lambda rotating=rotating: five_mass.simulate(4.0, rotating))
        yield f"  {per_core / peer:.2f} × the {name} ({peer:.1f})"


def benchmark_solid(_: Path) -> Iterator[str]:
    seconds, element_count = measure_solid_step(1, time.process_time)
    peer = calculix.measure_element_step_rate()
    yield f"Solid, {element_count} elements, with contact: {seconds / element_count * 1e9:.1f} ns per element-step"
    yield f"  {element_count / seconds / peer:.0f} × CalculiX ({1e9 / peer:.0f} ns)"


def benchmark_threads(directory: Path) -> Iterator[str]:
    serial_rate, parallel_rate = (measure_library_rate(directory, jobs, time.perf_counter) for jobs in (1, 2))
    gain = parallel_rate / serial_rate
    yield f"The library on two cores: {parallel_rate:.1f} simulated s per s, {gain:.2f} × one core"
    (serial, _), (parallel, _) = (measure_solid_step(threads, time.perf_counter) for threads in (1, 2))
    yield f"The solid solver on two cores: {parallel * 1e6:.0f} µs per step, {serial / parallel:.2f} × one core"


def benchmark_start(directory: Path) -> Iterator[str]:
    command = ["-c", FIRST_STEP, "simulate", "--defect", "outer:14mil", "--force", "--out", "first.h5"]
    cold, *warm = (
        run_python(command, directory, BALLPASS_CACHE=str(directory / "cache")).wall for _ in range(4)
    )
    yield f"To the first time steps: {cold:.1f} s with an empty cache, then {min(warm):.1f} s"
    for seconds in (10, 300):
        cost = run_python(f"-m ballpass simulate --seconds {seconds} --out {seconds}.h5".split(), directory)
        overhead = cost.megabytes - (directory / f"{seconds}.h5").stat().st_size / 1e6
        yield f"Peak memory beyond the output, {seconds} s record: {overhead:.0f} MB"


if __name__ == "__main__":
    parts = {
        "reduced": benchmark_reduced,
        "solid": benchmark_solid,
        "threads": benchmark_threads,
        "start": benchmark_start,
    }
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as temporary_directory:
            for line in parts[name](Path(temporary_directory)):
                print(line, flush=True)
