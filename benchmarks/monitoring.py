"""Monitoring of run-to-failure tests, beside a 3-sigma RMS rule: python benchmarks/monitoring.py DATA

DATA holds ims-2/manifest.csv and femto/RUN/manifest.csv. The cache starts empty.
"""

import os
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from ballpass.transfer import PointStatus, monitor

IMS_ONSET = datetime(2004, 2, 16, 3, 12, 39)  # file 532
RULE_BASELINE_COUNT = 20
EARLY_LIFE_FRACTION = 0.5


def apply_three_sigma_rule(status: PointStatus, run_length: int) -> np.ndarray:
    """Flag `run_length` consecutive RMS values above the mean plus 3 sigma of the first 20."""
    rms = np.array([each.measurement.levels.rms if each.measurement else 0 for each in status.history])
    baseline = rms[:RULE_BASELINE_COUNT]
    exceeds = rms > baseline.mean() + 3 * baseline.std(ddof=1)
    exceeds[:RULE_BASELINE_COUNT] = False
    return np.convolve(exceeds, np.ones(run_length))[: len(rms)] == run_length


def compute_flags(statuses: list[PointStatus]) -> dict[str, np.ndarray]:
    """Return, for each method, whether any point is flagged on each date."""
    states = [[each.state in ("alert", "alarm") for each in status.history] for status in statuses]
    return {
        "monitor": np.any(states, axis=0),
        "3-sigma": np.any([apply_three_sigma_rule(status, 1) for status in statuses], axis=0),
        "3-sigma, twice": np.any([apply_three_sigma_rule(status, 2) for status in statuses], axis=0),
    }


def find_alert_starts(flags: np.ndarray) -> np.ndarray:
    """Return the index at which each run of flags starts."""
    return np.flatnonzero(flags & ~np.r_[False, flags[:-1]])


def report_ims(manifest: Path) -> None:
    """Print the run times, each point's status, and each method's alerts around file 532."""
    for cache_state in ("empty", "full"):
        wall_start = time.perf_counter()
        cpu_start = time.process_time()
        statuses = monitor(manifest)
        wall_seconds = time.perf_counter() - wall_start
        print(
            f"IMS, cache {cache_state}: {wall_seconds:.1f} s, {time.process_time() - cpu_start:.1f} s of CPU"
        )
    for status in statuses:
        onset = (
            f"{(status.onset_date - IMS_ONSET) / timedelta(hours=1):+.1f} h" if status.onset_date else None
        )
        print(
            f"  {status.point}: {status.state}, fault {status.fault}, onset {onset}, source {status.source_point}"
        )
    hours = np.array([(each.date - IMS_ONSET) / timedelta(hours=1) for each in statuses[0].history])
    for method, flags in compute_flags(statuses).items():
        early_count = np.sum(hours[find_alert_starts(flags)] < 0)
        delay = hours[flags & (hours >= 0)].min(initial=np.inf)
        print(f"  {method}: {early_count} alerts before file 532, and the next after {delay:.1f} h")


def report_femto(manifest: Path) -> None:
    """Print the final state, and each method's warning time and early alerts."""
    statuses = monitor(manifest)
    dates = [each.date for each in statuses[0].history]
    minutes = np.array([(date - dates[0]) / timedelta(minutes=1) for date in dates])
    print(f"{manifest.parent.name}, {minutes[-1]:.0f} min: {', '.join(str(each.state) for each in statuses)}")
    for method, flags in compute_flags(statuses).items():
        starts = find_alert_starts(flags)
        warning = f"{minutes[-1] - minutes[starts[-1]]:.0f} min" if flags[-1] else "none"
        early_count = np.sum(minutes[starts] < EARLY_LIFE_FRACTION * minutes[-1])
        cleared_count = len(starts) - flags[-1]
        print(
            f"  {method}: warning {warning}, {cleared_count} alerts cleared, {early_count} in the first half"
        )


if __name__ == "__main__":
    data_directory = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as os.environ["BALLPASS_CACHE"]:
        report_ims(data_directory / "ims-2/manifest.csv")
        for path in sorted(data_directory.glob("femto/*/manifest.csv")):
            report_femto(path)
