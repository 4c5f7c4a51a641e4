"""The simulated domain of each case: the target's bearing and speed, with randomised operating conditions."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from filelock import FileLock

from ...fem.batch.builder import build_library
from ...fem.model.scenario import Scenario
from ...runtime import compute_digest, compute_source_digest, get_cache_directory
from ...signals.datasets.discovery import open_set
from ...signals.labels import FAULT_TYPES
from ...signals.recording import Recording
from ..datasets import harbin, ims

RECORD_REVOLUTIONS = 40
MAX_UNBALANCE = 2e-3  # kg m
PRELOAD_RANGE = (0.3, 3)  # multiples of the default
TUMBLE_RANGE = (10, 70)  # degrees
FAULTY_RECORDS_PER_HEALTHY = 3
HARBIN_RACEWAY_RADII = {"inner": 15.55, "outer": 23.49}  # mm
HARBIN_DEFECT_ARCS = (2, 5, 8)  # degrees
HARBIN_DEFECTS = {
    f"{part}:{arc}deg": f"{part}:{radius * math.radians(arc):.2f}mm,shape=trench"
    for part, radius in HARBIN_RACEWAY_RADII.items()
    for arc in HARBIN_DEFECT_ARCS
}


def create_cwru_scenarios(
    rpm: float, fault_types: Sequence[str] = FAULT_TYPES, repeat_count: int = 2, bearing: str = "6205"
) -> list[Scenario]:
    """Return scenarios with `repeat_count` round pits of each type and size. CWRU's load is not published."""
    defects = [f"{part}:{size}mil" for part in FAULT_TYPES if part in fault_types for size in (7, 14, 21)]
    return _create_scenarios(bearing, defects * repeat_count, [rpm], load_range=(300, 2000), fs=12_000)


def create_harbin_scenarios(*speeds: float) -> list[Scenario]:
    """Return scenarios with trenches of the Harbin rig's arcs, at each of `speeds` in rpm."""
    return _create_scenarios("6205", list(HARBIN_DEFECTS.values()), speeds, load_range=(100, 600), fs=51_200)


def create_harbin_size_scenarios() -> list[Scenario]:
    """Return two scenarios for each of the Harbin rig's defects and speeds, and none that is healthy."""
    defects = list(HARBIN_DEFECTS.values()) * 2
    scenarios = _create_scenarios("6205", defects, harbin.SPEEDS, load_range=(30, 300), fs=51_200)
    return [scenario for scenario in scenarios if scenario.defects]


def create_ims_scenarios() -> list[Scenario]:
    """Return scenarios with spalls of three lengths on each part of the IMS rig's bearing."""
    defects = [f"{part}:{size}mm,shape=spall" for part in FAULT_TYPES for size in (0.5, 1, 2)]
    return _create_scenarios(ims.BEARING, defects * 2, [ims.RPM], load_range=(2000, 8000), fs=ims.FS)


def create_paderborn_scenarios(rpm: float, load: float) -> list[Scenario]:
    """Return scenarios at `load` in N, with the artificial trench, a drilled pit, and a fatigue spall."""
    shapes = ("0.25mm,shape=trench,depth=1mm", "1mm", "2mm,shape=spall")
    defects = [f"{part}:{shape}" for part in ("inner", "outer") for shape in shapes]
    return _create_scenarios("6203,ball=6.75,pitch=29.05", defects, [rpm], load_range=(load, load), fs=64_000)


def simulate_domain(
    scenarios: list[Scenario], jobs: int | None, scheduler: str | None
) -> Sequence[Recording]:
    """Return the recordings of `scenarios`, from a library that is cached until they or the simulator change."""
    key = compute_digest(repr(scenarios), compute_source_digest("fem", "signals"))
    path = get_cache_directory("libraries") / f"{key[:32]}.h5"
    with FileLock(path.with_suffix(".wait")):  # another process may be building the same library
        if not path.exists():
            build_library(scenarios, path, jobs, scheduler)
    return open_set(path)


def _create_scenarios(
    bearing: str, defects: list[str], speeds: Iterable[float], load_range: tuple[float, float], fs: float
) -> list[Scenario]:
    rng = np.random.default_rng(0)
    return [
        Scenario(
            bearing=bearing,
            defect=defect,
            rpm=rpm,
            load=round(math.exp(rng.uniform(*np.log(load_range)))),
            seconds=round(RECORD_REVOLUTIONS * 60 / rpm, 2),
            fs=fs,
            seed=seed,
            preload=round(rng.uniform(*PRELOAD_RANGE) * Scenario(bearing=bearing).preload_force),
            tumble=round(rng.uniform(*TUMBLE_RANGE)),
            unbalance=rng.uniform(0, MAX_UNBALANCE),
        )
        for rpm in speeds
        for seed, defect in enumerate(["none"] * (len(defects) // FAULTY_RECORDS_PER_HEALTHY) + defects)
    ]
