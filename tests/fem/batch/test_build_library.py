"""Simulation of many scenarios, and its memory use."""

import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from ballpass.fem import Scenario, Study, build_library, simulate, simulate_many
from ballpass.runtime import UserError
from ballpass.signals.library import Library


def test_samples_do_not_depend_on_cores_or_chunks():
    study = Study(defect=["inner:14mil", "ball:14mil"], seconds=0.3, records=2)
    batch_records = list(simulate_many(study, jobs=2))
    for scenario, record in zip(study, batch_records, strict=True):
        single_record = simulate(scenario, callback_times=[0.01, 0.1])
        assert np.array_equal(single_record.signals["acceleration"], record.signals["acceleration"])


def test_build_library_continues_after_failed_record(tmp_path):
    study = Study(load=[1000, 1e6, 2000], seconds=0.02)
    with pytest.raises(UserError, match="1 of 3 records failed.*Record 1.*crush"):
        build_library(study, tmp_path / "lib.h5")
    assert not (tmp_path / "lib.h5").exists()
    assert len(Library(tmp_path / "lib.partial.h5")) == 2


@pytest.mark.parametrize("disturbances", [{}, {"knocks": 1, "gear": 1, "hum": 1, "impacts": 1, "noise": 1}])
def test_memory_overhead_is_independent_of_duration(disturbances):
    def measure_memory_overhead(seconds):
        tracemalloc.start()
        record = simulate(Scenario(seconds=seconds, disturbances=disturbances))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - sum(values.nbytes for values in record.signals.values())

    measure_memory_overhead(0.01)
    assert measure_memory_overhead(40) < 1.3 * measure_memory_overhead(10)


def test_new_bearing_example(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["new_bearing.py", str(tmp_path)])
    runpy.run_path(Path(__file__).parents[3] / "examples/new_bearing.py")
    assert "peaks at 80.5 Hz" in capsys.readouterr().out
