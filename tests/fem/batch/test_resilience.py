"""Short versions of benchmarks/resilience.py, whose functions assert that the libraries are identical."""

import os
import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends signals")
checks = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/resilience.py"))


def test_cluster_with_killed_worker_matches_single_core(tmp_path):
    pytest.importorskip("distributed")
    assert "same bytes" in checks["check_cluster"](tmp_path, record_count=45, worker_kill_cases=(True,))


def test_killed_run_resumes_to_identical_library(tmp_path):
    assert "same bytes" in checks["check_kill_recovery"](tmp_path, record_count=30, kill_count=2)
