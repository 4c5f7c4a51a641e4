"""Wall time, CPU time and peak memory of a Python subprocess."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """Wall time and CPU time in seconds, and peak resident memory in MB."""

    wall: float
    cpu: float
    megabytes: float


def run_python(arguments: list[str], directory: Path, **variables: str) -> Cost:
    """Run `python ARGUMENTS` in `directory` with extra environment `variables`, and return its cost."""
    # A child inherits its parent's peak memory, so a minimal interpreter starts and measures it.
    command = [sys.executable, "-I", "-S", __file__, *arguments]
    report = subprocess.check_output(command, cwd=directory, env=os.environ | variables, text=True)
    return Cost(*map(float, report.split()))


if __name__ == "__main__":
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)
