"""Check library building with killed processes, on a cluster and in a read-only install, and its scaling.

python benchmarks/resilience.py [cluster] [kills] [scale] [read-only]
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import ballpass

TIMEOUT_SECONDS = 300


@contextmanager
def start_module(*arguments: object, **options: Any) -> Iterator[subprocess.Popen]:
    """Start `python -m ARGUMENTS`, and kill it at the end of the block."""
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def start_simulation(output_path: Path, record_count: int, *arguments: object, **options: Any) -> Any:
    """Start `ballpass simulate` with `arguments`, by default on one core."""
    study = ["--defect", "outer:7..21mil", "--seconds", 0.05, "--set", f"records={record_count}"]
    return start_module(
        "ballpass", "simulate", *study, "--out", output_path, *(arguments or ("--jobs", 1)), **options
    )


def measure_simulation(output_path: Path, record_count: int) -> tuple[float, float]:
    """Simulate on one core without interruption, and return the CPU seconds and the peak memory in MB."""
    with start_simulation(output_path, record_count) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def count_parts(output_path: Path) -> int:
    return len(list(output_path.parent.glob(f"{output_path.name}.parts/*.h5")))


def check_cluster(
    directory: Path, record_count: int = 200, worker_kill_cases: tuple[bool, ...] = (False, True)
) -> str:
    measure_simulation(directory / "reference.h5", record_count)
    scheduler_file = directory / "scheduler.json"
    quiet = {"stderr": subprocess.DEVNULL}
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        stack.enter_context(
            start_module(
                "dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", scheduler_file, **quiet
            )
        )
        wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}"))
        address = json.loads(scheduler_file.read_text())["address"]
        worker = ("dask", "worker", address, *loopback, "--nthreads", 1, "--no-nanny")
        workers = [
            stack.enter_context(start_module(*worker, cwd=tempfile.mkdtemp(dir=directory), **quiet))
            for _ in range(2)
        ]
        for kills_worker in worker_kill_cases:
            output_path = directory / f"cluster-{kills_worker}.h5"
            with start_simulation(output_path, record_count, "--scheduler", address) as process:
                if kills_worker:
                    wait_until(
                        lambda output_path=output_path: (
                            count_parts(output_path) >= record_count // 3 or process.poll() is not None
                        )
                    )
                    workers[0].kill()
                    assert not output_path.exists()
                assert process.wait(TIMEOUT_SECONDS) == 0
            assert output_path.read_bytes() == (directory / "reference.h5").read_bytes()
    return f"{record_count} records on two workers, also with one killed: the same bytes as on one core"


def check_kill_recovery(directory: Path, record_count: int = 100, kill_count: int = 20) -> str:
    measure_simulation(directory / "warm-up.h5", 1)
    with start_simulation(directory / "reference.h5", record_count) as process:
        wait_until((directory / "reference.h5.parts").exists)
        start = time.monotonic()
        wait_until(lambda: not (directory / "reference.h5.parts").exists())
        seconds = time.monotonic() - start
        assert process.wait() == 0
    rng = random.Random(0)
    stages = Counter[str]()
    while stages.total() < kill_count:
        output_path = Path(tempfile.mkdtemp(dir=directory)) / "lib.h5"
        with start_simulation(output_path, record_count, stderr=subprocess.DEVNULL) as process:
            wait_until(output_path.with_suffix(".h5.parts").exists)
            time.sleep(rng.uniform(0, seconds))
            process.kill()
            process.wait()
        if output_path.with_suffix(".h5.parts").exists() or not output_path.exists():
            part_count = count_parts(output_path)
            if part_count == record_count or output_path.exists():
                stages["merging"] += 1
            else:
                stages["simulating" if part_count else "starting"] += 1
            with start_simulation(output_path, record_count, stderr=subprocess.DEVNULL) as process:
                assert process.wait() == 0
        assert output_path.read_bytes() == (directory / "reference.h5").read_bytes()
        assert list(output_path.parent.iterdir()) == [output_path]
    return f"{kill_count} kills ({dict(stages)}), each resumed: the same bytes as an uninterrupted run"


def measure_scaling(directory: Path) -> str:
    measure_simulation(directory / "warm-up.h5", 1)
    (small_seconds, small_megabytes), (large_seconds, large_megabytes) = (
        measure_simulation(directory / f"{n}.h5", n) for n in (200, 2000)
    )
    return (
        f"2,000 records against 200: {large_seconds:.1f} / {small_seconds:.1f} CPU-s "
        f"= {large_seconds / small_seconds:.1f} ×, "
        f"{large_megabytes:.0f} / {small_megabytes:.0f} MB = {large_megabytes / small_megabytes:.2f} ×"
    )


def check_read_only_install(directory: Path) -> str:
    install = directory / "site/ballpass"
    shutil.copytree(
        Path(ballpass.__file__).parent, install, ignore=shutil.ignore_patterns(".*", "__pycache__")
    )
    (directory / "tmp").mkdir()
    files = sorted(install.rglob("*"))
    environment = {"PATH": os.environ["PATH"], "HOME": f"{os.devnull}/home", "TMPDIR": str(directory / "tmp")}
    # Root ignores permissions, so the check is that no file is added.
    environment |= {"PYTHONPATH": str(install.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    commands = (
        "simulate --defect outer:21mil --jobs 1 --out lib.h5",
        "info lib.h5",
        "plot lib.h5 --out lib.png",
        "export lib.h5 --format mat --out mat",
        "diagnose mat/manifest.csv --report lib.html",
    )
    subprocess.run(["chmod", "-R", "a-w", install], check=True)
    try:
        for command in commands:
            with start_module("ballpass", *command.split(), cwd=directory, env=environment) as process:
                assert process.wait() == 0
    finally:
        subprocess.run(["chmod", "-R", "u+w", install], check=True)
    assert sorted(install.rglob("*")) == files
    return f"read-only install, no home: {', '.join(command.split()[0] for command in commands)} all ran"


if __name__ == "__main__":
    checks = {
        "cluster": check_cluster,
        "kills": check_kill_recovery,
        "scale": measure_scaling,
        "read-only": check_read_only_install,
    }
    for name in sys.argv[1:] or checks:
        with tempfile.TemporaryDirectory() as temporary_directory:
            print(checks[name](Path(temporary_directory)), flush=True)
