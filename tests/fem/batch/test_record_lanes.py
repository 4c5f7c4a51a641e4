"""Batches of records on one CPU core: their samples, and the division of a library into them."""

from dataclasses import replace

import numpy as np
import pytest
from ballpass import fem
from ballpass.fem.batch import grouping
from ballpass.fem.kernels.backends.record_lanes import kernel
from ballpass.fem.simulation import SimulationRequest, simulate_batch
from ballpass.fem.solvers.lanes import reduced
from ballpass.runtime import UserError
from ballpass.signals.library import Library

SHORT = fem.Scenario(seconds=0.03)


@pytest.fixture(autouse=True)
def isolate_marker(monkeypatch, tmp_path):
    """Keep the compiled kernel from changing how other tests' libraries are divided."""
    monkeypatch.setattr(kernel, "get_kernel_cache_directory", lambda: tmp_path)


@pytest.fixture
def batch_sizes(monkeypatch):
    sizes = []

    def record_size(batch, *arguments):
        sizes.append(len(batch.modes))
        kernel.advance_batch(batch, *arguments)

    monkeypatch.setattr(reduced, "advance_batch", record_size)
    monkeypatch.setattr(reduced.ReducedSolver, "blocks_per_chunk", 300)
    return sizes


def assert_records_equal(actual, expected):
    assert actual.attrs["time_step"] == expected.attrs["time_step"]
    assert actual.attrs["cage_order"] == expected.attrs["cage_order"]
    assert actual.signals.keys() == expected.signals.keys()
    for name, values in expected.signals.items():
        assert np.array_equal(actual.signals[name], values)


def test_batch_of_unlike_records_equals_single_records_in_every_bit(batch_sizes):
    basis = fem.get_modal_basis(SHORT.geometry, SHORT.housing)
    # The design load ignores this force, so the first attempt fails.
    parameters = replace(fem.derive_model_parameters(SHORT, basis), coupling_force=12000)
    changes = [
        {"defect": "outer:2mm,shape=trench", "load": 1000},
        {"defect": "inner:14mil", "end_rpm": 2400, "wander": 0.01, "seconds": 0.08},
        {"defect": "ball:21mil", "fs": 12000, "seconds": 0.1},
        {"defect": "inner:7mil+outer:21mil", "rpm": 9000, "friction": 0.2},
        {"load": 500, "rpm": 300, "unbalance": 1e-3},
        {"load": 6000, "misalignment": 0.05},
        {"axial_load": 800, "disturbances": {"noise": 1}},
    ]
    requests = [SimulationRequest(SHORT.but(**each)) for each in changes]
    requests.insert(2, SimulationRequest(SHORT, parameters=parameters))
    increments = []
    records = simulate_batch(requests, "cpu", increments.append)
    assert set(batch_sizes) == {8, 7, 6}
    assert sum(increments) == pytest.approx(len(requests))
    assert records[2].attrs["time_step"] < fem.simulate(SHORT).attrs["time_step"]
    for request, record in zip(requests, records, strict=True):
        assert_records_equal(record, fem.simulate(request.scenario, parameters=request.parameters))


def test_library_batches_what_it_can_and_isolates_a_failure(batch_sizes, monkeypatch, tmp_path):
    monkeypatch.setattr(grouping, "BREAK_EVEN_SECONDS", 0.25)
    scenarios = [SHORT.but(seed=seed) for seed in range(9)]
    scenarios[1] = SHORT.but(load=1e6)
    scenarios[4] = SHORT.but(defect="cage:0.5mm")
    with pytest.raises(UserError, match="1 of 9 records failed.*Record 1.*crush"):
        fem.build_library(scenarios, tmp_path / "lib.h5", jobs=1)
    assert set(batch_sizes) == {6}
    del scenarios[1]
    for scenario, record in zip(scenarios, Library(tmp_path / "lib.partial.h5"), strict=True):
        assert_records_equal(record, fem.simulate(scenario))
    assert list_job_sizes([SHORT] * 8, 1) == [8]


def list_job_sizes(scenarios, worker_count):
    jobs = list(grouping.group_cpu_requests(enumerate(map(SimulationRequest, scenarios)), worker_count))
    assert [index for job in jobs for index, _ in job] == list(range(len(scenarios)))
    return list(map(len, jobs))


def test_only_a_large_library_compiles_the_kernel():
    scenario = SHORT.but(seconds=25)
    assert list_job_sizes([scenario] * 39, 1) == [1] * 39
    assert list_job_sizes([scenario] * 40, 1) == [8] * 5


def test_lookahead_is_bounded():
    requests = enumerate([SimulationRequest(SHORT)] * 100_000)
    assert len(next(grouping.group_cpu_requests(requests, 1))) == 1
    assert next(requests)[0] == grouping.MAX_LOOKAHEAD_COUNT


@pytest.mark.parametrize(
    ("scenarios", "worker_count", "expected"),
    [
        ([SHORT] * 19, 1, [8, 8, 1, 1, 1]),
        ([SHORT] * 28, 2, [8, 8, 6, 6]),
        ([SHORT] * 16, 4, [1] * 16),
        ([SHORT] * 7 + [SHORT.but(bearing="6206")] * 6, 1, [7, 6]),
        ([SHORT.but(ball_loads=True)] * 8, 1, [1] * 8),
        ([SHORT.but(seconds=60)] * 8, 1, [1] * 8),
        ([SHORT.but(solver="solid")] * 8, 1, [1] * 8),
    ],
    ids=["remainder", "balanced", "few records", "two bearings", "ball loads", "long records", "solid"],
)
def test_batches_occupy_every_worker_and_hold_like_records(monkeypatch, scenarios, worker_count, expected):
    monkeypatch.setattr(grouping, "is_compiled", lambda _: True)
    assert list_job_sizes(scenarios, worker_count) == expected
