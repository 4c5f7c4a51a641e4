"""The CUDA path against the SIMD back end: emulated with one lane or whole warps, and on a GPU if there is one."""

from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import Mock

import numba
import numpy as np
import pytest
from ballpass import fem
from ballpass.cases.pretraining import recipe
from ballpass.fem import Scenario, simulate
from ballpass.fem.batch import builder
from ballpass.fem.kernels.backends import cuda_kernels
from ballpass.fem.kernels.backends.ptx import Kernel, compile_ptx
from ballpass.fem.simulation import SimulationRequest, create_solver, simulate_batch
from ballpass.fem.solvers.cuda import reduced
from ballpass.fem.solvers.system import BearingSystem
from ballpass.runtime import UserError
from ballpass.signals import Library
from support.cuda import EmulatedDevice, emulate_cuda, is_cuda_available
from support.warp import WarpDevice

SHORT = Scenario(defect="outer:14mil", seconds=0.03)
SOLID = Scenario(solver="solid", seconds=0.0005, ball_loads=True)


@pytest.fixture(params=["emulated", pytest.param("warps", marks=pytest.mark.slow), "gpu"])
def use_device(request):
    if request.param == "gpu" and not is_cuda_available():
        pytest.skip("no GPU")
    device_class = {"emulated": EmulatedDevice, "warps": WarpDevice}.get(request.param)
    with emulate_cuda(device_class=device_class) if device_class else nullcontext():
        yield


def assert_signals_agree(actual, expected, tolerance):
    assert actual.signals.keys() == expected.signals.keys()
    for name, values in expected.signals.items():
        assert np.linalg.norm(actual.signals[name] - values) <= tolerance * np.linalg.norm(values), name


@pytest.mark.usefixtures("use_device")
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"defect": "inner:21mil", "ball_loads": True, "wander": 0.01},
        {"fs": 500, "ball_loads": True},
        {"bearing": "ZA-2115", "defect": "outer:1mm,row=2+cage:0.3mm"},
    ],
    ids=["default", "ball-loads", "long-filter", "rollers"],
)
def test_reduced_solver_agrees_with_cpu(changes):
    scenario = SHORT.but(**changes)
    record, expected = simulate(scenario, device="cuda"), simulate(scenario)
    assert_signals_agree(record, expected, 0.01)
    assert record.attrs["cage_order"] == pytest.approx(expected.attrs["cage_order"], rel=1e-5)
    assert record.attrs["backend"].startswith("cuda:")
    assert expected.attrs["backend"].startswith("cpu:")


@pytest.mark.usefixtures("use_device")
def test_samples_do_not_depend_on_batch_or_chunks(monkeypatch):
    scenarios = [SHORT, SHORT.but(seconds=0.011, ball_loads=True), SHORT.but(fs=12000, defect="ball:21mil")]
    times = []
    singles = [
        simulate(each, device="cuda", callback=lambda _, time: times.append(time), callback_times=[0.001])
        for each in scenarios
    ]
    assert times[0] == pytest.approx(0.001, abs=1e-4)
    monkeypatch.setattr(reduced, "BLOCKS_PER_LAUNCH", 77)
    for record, single in zip(fem.simulate_many(scenarios, device="cuda"), singles, strict=True):
        assert_signals_agree(record, single, 0)


@pytest.mark.usefixtures("use_device")
def test_batch_restarts_unstable_records_and_isolates_failures():
    basis = fem.get_modal_basis(SHORT.geometry, SHORT.housing)
    # The design load ignores this force, so the first attempt fails.
    parameters = replace(fem.derive_model_parameters(SHORT, basis), coupling_force=12000)
    requests = [
        SimulationRequest(SHORT, parameters=parameters),
        SimulationRequest(SHORT.but(load=1e6)),
        SimulationRequest(SHORT),
    ]
    increments = []
    restarted, failed, plain = simulate_batch(requests, "cuda", increments.append)
    assert restarted.attrs["time_step"] == simulate(SHORT, parameters=parameters).attrs["time_step"]
    assert restarted.attrs["time_step"] < plain.attrs["time_step"]
    assert isinstance(failed, UserError)
    assert_signals_agree(plain, simulate(SHORT, device="cuda"), 0)
    assert sum(increments) == pytest.approx(2)


def test_library_is_split_to_fit_memory(tmp_path, monkeypatch):
    scenarios = [SHORT.but(seed=seed) for seed in range(12)]
    monkeypatch.setattr(builder, "MAX_BATCH_RECORDS", 8)
    with emulate_cuda():
        expected = simulate(scenarios[-1], device="cuda")
    with emulate_cuda(memory_bytes=1_900_000) as device:
        path = fem.build_library(scenarios, tmp_path / "lib.h5", device="cuda")
        assert not device.allocations
        with pytest.raises(UserError, match="could not be allocated"):
            simulate(SHORT.but(seconds=10), device="cuda")
    with Library(path) as library:
        last = library[-1]
    assert np.array_equal(last.signals["acceleration"], expected.signals["acceleration"])
    assert last.attrs["backend"] == "cuda:emulated"


@pytest.mark.usefixtures("use_device")
def test_solid_solver_agrees_with_cpu():
    system = BearingSystem(SOLID, fem.get_modal_basis(SOLID.geometry, SOLID.housing))
    outputs = np.empty((2, 12, 24), np.float32)
    energies = []
    for device, output in zip(("cpu", "cuda"), outputs, strict=True):
        solver = create_solver(system, SOLID.create_rng(), 1, device)
        for chunk in (slice(0, 10), slice(10, 24)):
            columns = np.empty_like(output[:, chunk])
            solver.advance(np.arange(chunk.start, chunk.stop + 1) * 2e-4, columns, np.empty(columns.shape[1]))
            output[:, chunk] = columns
        energies.append(solver.energy_history[-1])
    expected, actual = outputs
    assert np.abs(actual - expected)[:2].max() < 1e-3 * np.abs(expected[:2]).max()
    assert np.abs(actual - expected)[2:].max() < 1e-3 * np.abs(expected[2:]).max()
    assert energies[1] == pytest.approx(energies[0], rel=1e-3)


def test_every_kernel_compiles_to_ptx(monkeypatch):
    compiled = {}

    def compile_kernel(kernel, arguments):
        compiled[kernel] = compiled.get(kernel) or compile_ptx(kernel, numba.typeof(arguments))
        return lambda *_: None

    with emulate_cuda() as device:
        device.get_function = compile_kernel
        simulate(SHORT, device="cuda")
        simulate(SHORT.but(preload=0), device="cuda")
        monkeypatch.setattr(reduced, "MAX_SHARED_BYTES", 0)
        simulate(SHORT, device="cuda")
        system = BearingSystem(SOLID, fem.get_modal_basis(SOLID.geometry, SOLID.housing))
        create_solver(system, SOLID.create_rng(), device="cuda")
    assert compiled.keys() == {each for each in vars(cuda_kernels).values() if isinstance(each, Kernel)}
    assert "ld.shared" in compiled[cuda_kernels.ADVANCE_RECORDING]
    assert ".f64" not in compiled[cuda_kernels.COMPUTE_ELEMENTS]
    assert not any("atom." in ptx for ptx in compiled.values())


def test_command_reports_unusable_device(cli):
    result = cli("simulate", "--device", "cdua", "--out", "lib.h5")
    assert result.returncode
    assert "--device 'cdua': did you mean 'cuda'?" in result.stderr
    if not is_cuda_available():
        result = cli("simulate", "--device", "cuda", "--out", "lib.h5")
        assert result.returncode
        assert len(result.stderr.splitlines()) == 1


def test_pretraining_simulates_on_the_device(monkeypatch):
    monkeypatch.setattr(recipe, "draw_scenarios", lambda *_: [(SHORT, None)])
    generate_examples = Mock(side_effect=InterruptedError)
    monkeypatch.setattr(recipe, "generate_examples", generate_examples)
    with emulate_cuda(), pytest.raises(InterruptedError):
        recipe.pretrain(device="cuda")
    assert generate_examples.call_args.args[0][0].attrs["backend"] == "cuda:emulated"


def test_cluster_workers_run_batches(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(builder, "MAX_BATCH_RECORDS", 2)
    scenarios = [SHORT.but(seed=seed) for seed in range(3)]
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with emulate_cuda(), distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        path = fem.build_library(
            scenarios, tmp_path / "lib.h5", scheduler=cluster.scheduler_address, device="cuda"
        )
        with Library(path) as library:
            for record, scenario in zip(library, scenarios, strict=True):
                assert_signals_agree(record, simulate(scenario, device="cuda"), 0)
