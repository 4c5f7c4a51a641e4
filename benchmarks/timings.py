"""Every command and its Python call, on a typical input and on one ten times the size, as a Markdown table.

python benchmarks/timings.py [COMMAND ...]

Times are CPU seconds over all threads. Kernels and built-in housings are cached, and results are not.
"""

import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import soundfile
from ballpass import cases, fem, signals, transfer
from ballpass.fem.mesh.rings import Resolution
from ballpass.fem.structure.verification import build_tetrahedral_housing
from ballpass.runtime import get_cache_directory
from process import run_python

DEFECTS = ["none", "inner:20mil", "outer:20mil", "ball:20mil"]
SCENARIO = {"bearing": "6206", "load": 1200, "fs": 25600, "seconds": 10}
OPTIONS = " ".join(
    [*(f"--{key} {value}" for key, value in SCENARIO.items()), *(f"--defect {s}" for s in DEFECTS)]
)
READER_OPTIONS = {"bearing": "6206", "rpm": 1450, "channel": 0}
DOMAINS = {"source": {"rpm": 1750}, "target": {"load": 800}, "clean": {"disturbances": {}}}
HOUSING_RESOLUTIONS = {
    1: Resolution(circumferential_count=16, flank_count=1, shoulder_count=1, wall_layer_count=1),
    10: Resolution(circumferential_count=40, flank_count=2, shoulder_count=2, wall_layer_count=4),
}
EXPERIMENT = """
methods = ["cnn", "mdat"]
seeds = 1
sets = {{ lab.path = "source{n}.h5", pump.path = "target{n}.h5", clean.path = "clean{n}.h5" }}
tasks.lab-pump = {{ source = "lab", target = "pump", simulated = "clean" }}
"""
SHARED_CACHES = ("kernels", "modes")
RESULT_CACHES = ("monitoring", "runs")
densities = itertools.count(7201 + os.getpid() / 1e7)  # a new material is never in the cache


class TimingCase(NamedTuple):
    """A command and the equivalent Python call, each timed at every one of `scales`."""

    sizes: str
    command: str  # {n} is 1 for the typical input, and 10 for the large one
    call: Callable[[int], object] | None
    create_inputs: Callable[[int], object] = lambda _: None
    scales: tuple[int, ...] = (1, 10)


def build_test_library(name: str, record_count: int, **changes: object) -> Path:
    settings = SCENARIO | {"rpm": 1450, "defect": DEFECTS, "disturbances": {"noise": 0.03}} | changes
    return fem.build_library(fem.Study(**settings, records=record_count), name, force=True)


@cache
def create_domain(name: str, scale: int) -> None:
    build_test_library(f"{name}{scale}.h5", scale, **DOMAINS[name])


def create_experiment(scale: int) -> None:
    for name in DOMAINS:
        create_domain(name, scale)
    Path(f"experiment{scale}.toml").write_text(EXPERIMENT.format(n=scale))


@cache
def create_model() -> None:
    create_experiment(1)
    transfer.train("source1.h5", "target1.h5", "clean1.h5").save("model", force=True)


@cache
def create_long_csv(scale: int) -> None:
    library = build_test_library("long.h5", 1, defect=DEFECTS[1], seconds=60 * scale)
    signals.export_library(library, f"long{scale}", "csv")
    next(Path(f"long{scale}").glob("0*.csv")).rename(f"long{scale}.csv")


def create_calibration_set(scale: int) -> None:
    defects = ["inner:1.5mm,shape=trench", "outer:1.5mm,shape=trench"]
    build_test_library(f"rig{scale}.h5", scale, defect=defects, seconds=5, rpm={"min": 1200, "max": 1800})


def create_history(scale: int) -> None:
    """Daily WAV files of one point. An outer-race spall grows during the last quarter."""
    count = 24 * scale
    base = fem.Scenario(**SCENARIO | {"seconds": 2}, rpm=1450, disturbances={"noise": 0.1, "knocks": 0.3})
    defects = [f"outer:{12 * day / count - 8:.2f}mm,shape=spall" for day in range(count * 3 // 4, count)]
    defects = ["none"] * (count - len(defects)) + defects
    Path(f"history{scale}/pump").mkdir(parents=True)
    scenarios = [base.but(defect=defect, seed=day) for day, defect in enumerate(defects)]
    for day, record in enumerate(fem.simulate_many(scenarios)):
        path = f"history{scale}/pump/{date(2025, 1, 1) + timedelta(day)}.wav"
        soundfile.write(path, record.signals["acceleration"][0], SCENARIO["fs"], "FLOAT")


def create_housing(scale: int) -> None:
    bearing = signals.parse_bearing(SCENARIO["bearing"])
    build_tetrahedral_housing(bearing, fem.Housing(), HOUSING_RESOLUTIONS[scale]).write(f"housing{scale}.inp")
    study = f'bearing = "6206"\nhousing.mesh = "housing{scale}.inp"\n'
    material = f"housing.material = {{ young = 110e9, poisson = 0.26, density = {next(densities)} }}\n"
    Path(f"housing{scale}.toml").write_text(study + material)


def simulate_new_housing(scale: int) -> None:
    material = fem.Material(young=110e9, poisson=0.26, density=next(densities))
    fem.simulate(fem.Scenario(bearing="6206", housing={"mesh": f"housing{scale}.inp", "material": material}))


def write_test_mesh(refine: int) -> None:
    fem.write_mesh(fem.bearing_mesh("6206", "inner:20mil", refine=refine), "m.inp", force=True)


def monitor_history(scale: int) -> None:
    statuses = transfer.monitor(f"history{scale}", bearing="6206", rpm=1450, unit="m/s2")
    transfer.write_monitoring_report(statuses, "m.html", force=True)


TIMING_CASES = {
    "--help": TimingCase("", "--help", None, scales=(1,)),
    "bearing": TimingCase("", "bearing 6206 --rpm 1450", lambda _: signals.parse_orders("6206"), scales=(1,)),
    "mesh": TimingCase(
        "a deck; 8 × the elements",
        "mesh --bearing 6206 --defect inner:20mil --refine {n} --out m.inp --force",
        write_test_mesh,
        scales=(1, 2),
    ),
    "simulate": TimingCase(
        "4; 40 records of 10 s",
        f"simulate {OPTIONS} --rpm 1450 --set records={{n}} --out new.h5 --force",
        lambda n: build_test_library("new.h5", n, disturbances={}),
    ),
    "simulate (new housing)": TimingCase(
        "6,200; 63,000 degrees of freedom",
        "simulate --study housing{n}.toml --out new.h5 --force",
        simulate_new_housing,
        create_housing,
    ),
    "calibrate": TimingCase(
        "2; 20 recordings of 5 s",
        "calibrate rig{n}.h5 --out twin.toml --force",
        lambda n: fem.calibrate(f"rig{n}.h5").save("twin.toml", force=True),
        create_calibration_set,
    ),
    "info": TimingCase(
        "200; 2,000 records",
        "info many{n}.h5",
        lambda n: signals.describe(f"many{n}.h5", max_records=40),
        lambda n: build_test_library(f"many{n}.h5", 50 * n, seconds=0.01),
    ),
    "plot": TimingCase(
        "a CSV of 60; 600 s",
        "plot long{n}.csv --bearing 6206 --rpm 1450 --channel 0 --out p.png --force",
        lambda n: signals.save_figure(signals.plot(f"long{n}.csv", **READER_OPTIONS), "p.png", force=True),
        create_long_csv,
    ),
    "export (CSV)": TimingCase(
        "4; 40 records of 10 s",
        "export target{n}.h5 --format csv --out csv{n} --force",
        lambda n: signals.export_library(f"target{n}.h5", f"csv{n}", "csv", force=True),
        lambda n: create_domain("target", n),
    ),
    "train": TimingCase(
        "4; 40 records of 10 s per domain",
        "train --source source{n}.h5 --target target{n}.h5 --simulated clean{n}.h5 --out trained --force",
        lambda n: transfer.train(f"source{n}.h5", f"target{n}.h5", f"clean{n}.h5"),
        create_experiment,
    ),
    "case": TimingCase(
        "The same, with 2 methods",
        "case experiment{n}.toml --force",
        lambda n: cases.run_case(f"experiment{n}.toml"),
        create_experiment,
    ),
    "evaluate": TimingCase(
        "4; 40 records of 10 s",
        "evaluate model target{n}.h5",
        lambda n: transfer.evaluate("model", f"target{n}.h5"),
        lambda n: (create_model(), create_domain("target", n)),
    ),
    "export (ONNX)": TimingCase(
        "",
        "export model --out m.onnx --force",
        lambda _: transfer.export_onnx("model", "m.onnx", True),
        lambda _: create_model(),
        scales=(1,),
    ),
    "diagnose (file)": TimingCase(
        "a CSV of 60; 600 s",
        "diagnose long{n}.csv --bearing 6206 --rpm 1450 --channel 0",
        lambda n: transfer.diagnose(f"long{n}.csv", **READER_OPTIONS),
        create_long_csv,
    ),
    "diagnose (set)": TimingCase(
        "4; 40 records of 10 s",
        "diagnose target{n}.h5",
        lambda n: transfer.diagnose(f"target{n}.h5"),
        lambda n: create_domain("target", n),
    ),
    "monitor": TimingCase(
        "24; 240 recordings of 2 s, with a report",
        "monitor history{n} --bearing 6206 --rpm 1450 --unit m/s2 --report m.html --force",
        monitor_history,
        create_history,
    ),
    "pretrain": TimingCase(
        "1; 10 rigs",
        "pretrain --rigs {n} --out scorer --force",
        lambda n: cases.pretrain("scorer", rigs=n, force=True),
    ),
    "demo": TimingCase("", "demo --force", lambda _: cases.run_demo(force=True), scales=(1,)),
}


def use_private_cache(directory: Path) -> None:
    """Keep the results apart from the user's, so that they can be deleted."""
    directory.mkdir()
    for name in SHARED_CACHES:
        (directory / name).symlink_to(get_cache_directory(name).absolute())
    os.environ["BALLPASS_CACHE"] = str(directory)


def clear_result_caches() -> None:
    for name in RESULT_CACHES:
        shutil.rmtree(get_cache_directory(name))


def measure_call(call: Callable[[int], object], scale: int) -> float:
    clear_result_caches()
    start = time.process_time()
    call(scale)
    return time.process_time() - start


def measure_table_row(name: str, case: TimingCase) -> str:
    for scale in case.scales:
        case.create_inputs(scale)
    call_times = ["–"]
    if case.call:
        case.call(1)  # warm-up: imports and caches
        call_times = [f"{measure_call(case.call, scale):.2f}" for scale in case.scales]
    costs = []
    for scale in case.scales:
        clear_result_caches()
        costs.append(run_python(f"-m ballpass {case.command}".format(n=scale).split(), Path()))
    columns = [f"{cost.cpu:.1f}" for cost in costs], call_times, [f"{cost.megabytes:.0f}" for cost in costs]
    return f"| `{name}` | {case.sizes} | {' | '.join('; '.join(column) for column in columns)} |"


if __name__ == "__main__":
    print("| Command | Usual; large | Command, s | Python call, s | Peak memory, MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary_directory, chdir(temporary_directory):
        use_private_cache(Path(temporary_directory) / "cache")
        for name, case in TIMING_CASES.items():
            if name.split()[0] in sys.argv[1:] or not sys.argv[1:]:
                print(measure_table_row(name, case), flush=True)
