"""Compilation to PTX, and the driver layer: emulated, and on a GPU where there is one."""

import math
import sys
from contextlib import nullcontext
from typing import NamedTuple

import numba
import numpy as np
import pytest
from ballpass.fem.kernels.backends import cuda
from ballpass.fem.kernels.backends.ptx import WARP, Kernel, compile_ptx
from ballpass.fem.kernels.stages.angles import compute_cos_sin
from ballpass.fem.kernels.stages.primitives import LANE_COUNT, broadcast, is_leader, load, reduce_sum
from ballpass.runtime import UserError
from support.cuda import emulate_cuda, is_cuda_available

RECORD = np.dtype([("count", np.int64), ("values", np.float32, (3,))], align=True)


class Table(NamedTuple):
    records: np.ndarray
    scale: np.float32


@pytest.fixture(params=["emulated", "gpu"])
def stream(request):
    if request.param == "gpu" and not is_cuda_available():
        pytest.skip("no GPU")
    with emulate_cuda() if request.param == "emulated" else nullcontext(), cuda.Stream() as stream:
        yield stream


def accumulate_products(index, table, offset, output):
    table.records[index].count += offset
    output[index, 1] += table.scale * table.records[index].values[2]


def test_graph_runs_thread_kernel_on_device_copies(stream):
    records = np.zeros(300, RECORD)
    records["values"][:, 2] = np.arange(300)
    output = np.ones((300, 40))
    launch = stream.prepare_launch(
        Kernel(accumulate_products), 299, Table(records, np.float32(0.5)), -7, output
    )
    stream.launch_graph(stream.create_graph([[launch], []], launch), repeat_count=3)
    stream.synchronize()
    assert not records["count"].any()
    stream.download(records, output)
    assert records["count"].tolist() == [-42] * 299 + [0]
    assert output[:, 1].tolist() == [*(1 + 3 * np.arange(299)), 1]


def sum_values(index, values, output):
    total = broadcast(0.0)
    for first in range(0, len(values), LANE_COUNT):
        total += load(values, first)
    result = reduce_sum(total)
    if is_leader():
        output[index] = result


def test_batch_gives_each_warp_its_own_arguments(stream):
    output = np.full(3, np.nan, np.float32)
    arrays = [np.arange(length, dtype=np.float32) for length in (32, 0, 640)]
    launch = stream.prepare_batch(Kernel(sum_values, WARP), [(each, output) for each in arrays])
    stream.launch_kernels(launch)
    stream.download(output)
    assert output.tolist() == [each.sum() for each in arrays]


def test_stream_frees_memory_and_reports_a_shortage():
    with emulate_cuda(memory_bytes=10**6) as device:
        with pytest.raises(UserError, match=r"8\.0 MB could not be allocated"), cuda.Stream() as stream:
            stream.allocate(np.empty(100))
            stream.allocate(np.empty(10**6))
        assert not device.allocations


def test_device_reports_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cuda.bindings.driver", None)
    with pytest.raises(UserError, match=r"pip install '\.\[cuda\]'"):
        cuda.Device()


def test_device_reports_missing_driver():
    pytest.importorskip("cuda.bindings.driver")
    if is_cuda_available():
        pytest.skip("there is a GPU")
    with pytest.raises(UserError, match="no NVIDIA GPU with a working driver"):
        cuda.get_device()


def call_c_library(index, values):
    values[index] = math.cos(values[index])


def test_compile_ptx_rejects_host_functions():
    with pytest.raises(NotImplementedError, match="cos"):
        compile_ptx(Kernel(call_c_library), numba.typeof((np.zeros(1),)))


def test_compute_cos_sin_matches_c_library():
    angles = np.random.default_rng(0).uniform(-100, 100, 500)
    results = np.array([compute_cos_sin(angle) for angle in angles])
    assert np.abs(results - np.stack([np.cos(angles), np.sin(angles)], axis=1)).max() < 1e-12
