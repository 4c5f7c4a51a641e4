"""The solvers on a GPU: agreement with the CPU, repeatability and speed. Needs the `cuda` extra and an idle GPU.

python benchmarks/gpu.py [agreement] [kernel] [library] [solid]

The exit status is 1 if a level differs from the CPU's by more than 0.5 dB, or a repeated run differs at all.
"""

import math
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from ballpass import fem
from ballpass.fem.kernels.backends.cuda import get_device
from ballpass.fem.kernels.state import STEPS_PER_BLOCK
from ballpass.fem.model.shaft import Shaft
from ballpass.fem.simulation import create_solver
from ballpass.fem.solvers.cuda.reduced import BLOCKS_PER_LAUNCH, integrate_batch
from ballpass.fem.solvers.system import BearingSystem
from ballpass.runtime import UserError, get_cpu_count
from ballpass.signals import Record
from scipy.signal import hilbert

MAX_LEVEL_DIFFERENCE_DB = 0.5
DEFECTS = ["none", "inner:7..21mil", "outer:7..21mil", "ball:7..21mil"]
LIBRARY_SIZE = 1024
LIBRARY_FORMATS = ((2, 48000), (30, 12000))  # seconds and sample rate of each record
AGREEMENT_SCENARIOS = [
    fem.Scenario(),
    fem.Scenario(defect="outer:14mil"),
    fem.Scenario(defect="inner:14mil"),
    fem.Scenario(defect="ball:21mil"),
    fem.Scenario(defect="outer:1mm,shape=trench", bearing="6309", rpm=1480, load=8000),
    fem.Scenario(defect="outer:1mm,shape=trench", bearing="nu205"),
    fem.Scenario(defect="inner:14mil", housing={"mounting": "pillow"}, ball_loads=True),
    fem.Scenario(defect="outer:14mil", solver="solid", seconds=0.02),
]


def measure_levels(record: Record, scenario: fem.Scenario) -> np.ndarray:
    """Return the RMS and the envelope spectrum's peak at the fault frequency, in dB."""
    signal = record.signals["acceleration"][0].astype(float)
    orders = scenario.geometry.orders
    order = getattr(orders, scenario.defects[0].part if scenario.defects else "outer")
    envelope = np.abs(hilbert(signal))
    padded_length = 8 * len(signal)
    spectrum = np.abs(np.fft.rfft((envelope - envelope.mean()) * np.hanning(len(signal)), padded_length))
    ratios = np.fft.rfftfreq(padded_length, 1 / scenario.fs) / (order * scenario.rpm / 60)
    return 20 * np.log10([signal.std(), spectrum[np.abs(ratios - 1) < 0.05].max()])


def check_agreement(failures: list[str]) -> Iterator[str]:
    for scenario in AGREEMENT_SCENARIOS:
        record, repeated = (fem.simulate(scenario, device="cuda") for _ in range(2))
        rms, peak = measure_levels(record, scenario) - measure_levels(fem.simulate(scenario), scenario)
        is_repeatable = all(
            np.array_equal(repeated.signals[name], each) for name, each in record.signals.items()
        )
        name = f"{scenario.solver} {scenario.bearing} {scenario.housing.mounting} {scenario.label}"
        if not (is_repeatable and max(abs(rms), abs(peak)) <= MAX_LEVEL_DIFFERENCE_DB):
            failures.append(name)
        yield f"{name}: RMS {rms:+.3f} dB, fault peak {peak:+.3f} dB, same samples twice: {is_repeatable}"


def measure_rate(study: fem.Study, simulate_study: Callable[[fem.Study], object]) -> float:
    """Return simulated seconds per second of wall-clock time."""
    start = time.perf_counter()
    simulate_study(study)
    return len(study) * study[0].seconds / (time.perf_counter() - start)


def benchmark_kernel(_: list[str]) -> Iterator[str]:
    """Time the launches between the first and the last, which leaves out set-up and transfers."""
    runs = []
    for scenario in fem.Study(defect=DEFECTS, records=LIBRARY_SIZE // len(DEFECTS), seconds=4, fs=48000):
        system = BearingSystem(scenario, fem.get_modal_basis(scenario.geometry, scenario.housing))
        rng = scenario.create_rng()
        runs.append((create_solver(system, rng), Shaft(scenario, rng)))
    end_times: list[float] = []
    integrate_batch(runs, lambda _: end_times.append(time.perf_counter()))
    step_seconds = np.diff(end_times[:-1]).mean() / (BLOCKS_PER_LAUNCH * STEPS_PER_BLOCK)
    rate = sum(solver.time_step for solver, _ in runs) / step_seconds
    yield f"{len(runs):,} records, the kernel alone: {step_seconds * 1e6:.2f} µs per step, {rate:.0f} simulated s per s"


def benchmark_library(_: list[str]) -> Iterator[str]:
    def discard_records(study: fem.Study, device: str = "cuda") -> None:
        deque(fem.simulate_many(study, device=device), maxlen=0)

    def write_records(study: fem.Study) -> None:
        with tempfile.TemporaryDirectory() as directory:
            fem.build_library(study, Path(directory) / "library.h5", device="cuda")

    for device in ("cpu", "cuda"):
        fem.simulate(fem.Scenario(defect="outer:14mil", seconds=0.01), device=device)  # compiles
    for seconds, fs in LIBRARY_FORMATS:
        study = fem.Study(defect=DEFECTS, records=LIBRARY_SIZE // len(DEFECTS), seconds=seconds, fs=fs)
        yield f"{len(study):,} records of {seconds} s at {fs} Hz, in simulated s per s:"
        yield f"  {measure_rate(study, discard_records):.0f} into memory"
        yield f"  {measure_rate(study, write_records):.0f} into a library on disk"
        sample = fem.Study(defect=DEFECTS, records=get_cpu_count(), seconds=seconds, fs=fs)
        rate = measure_rate(sample, lambda study: discard_records(study, "cpu"))
        yield f"  {rate:.0f} into memory on {get_cpu_count()} CPU cores ({len(sample)} records)"


def benchmark_solid(_: list[str]) -> Iterator[str]:
    block_count = 256
    for refine in (1, 5):  # 5 is above the limit of a scenario, and gives over a million elements
        scenario = fem.Scenario(defect="outer:14mil", solver="solid").model_copy(update={"refine": refine})
        system = BearingSystem(scenario, fem.get_modal_basis(scenario.geometry, scenario.housing))
        solver = create_solver(system, scenario.create_rng(), device="cuda")
        angle_per_block = scenario.rpm * math.tau / 60 * STEPS_PER_BLOCK * solver.time_step
        for trial in range(2):
            angles = angle_per_block * (trial * block_count + np.arange(block_count + 1))
            start = time.perf_counter()
            solver.run_blocks(angles, np.empty((2, block_count), np.float32), np.empty(block_count))
        step_seconds = (time.perf_counter() - start) / (block_count * STEPS_PER_BLOCK)
        element_count = int(np.count_nonzero(solver.model.elements.mass))
        yield (
            f"Solid, {element_count:,} elements, with contact: {step_seconds * 1e6:.1f} µs per step, "
            f"{step_seconds / element_count * 1e9:.3f} ns per element-step"
        )


if __name__ == "__main__":
    parts = {
        "agreement": check_agreement,
        "kernel": benchmark_kernel,
        "library": benchmark_library,
        "solid": benchmark_solid,
    }
    failed_checks: list[str] = []
    try:
        print(get_device().name)
    except UserError as error:
        sys.exit(str(error))
    for part_name in sys.argv[1:] or parts:
        for line in parts[part_name](failed_checks):
            print(line, flush=True)
    sys.exit(f"Failed: {'; '.join(failed_checks)}" if failed_checks else 0)
