"""The full solver against closed forms, on its coarsest mesh. benchmarks/full_solver.py has the long runs."""

import copy
import math
import re
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import meshio
import numba
import numpy as np
import pytest
from ballpass import fem
from ballpass.fem.kernels.backends.full_cuda import count_work, get_kernel
from ballpass.fem.kernels.backends.ptx import get_ptx
from ballpass.fem.kernels.full_model import COLOR_COUNT
from ballpass.fem.kernels.stages.angles import compute_arcsine, compute_arctangent
from ballpass.fem.kernels.structures import VECTOR_WIDTH
from ballpass.fem.mesh.body import PARTS
from ballpass.fem.solvers.full import devices, time_stepping
from ballpass.fem.solvers.full import solver as solver_module
from ballpass.fem.solvers.full.fields import build_full_frame
from ballpass.fem.solvers.full.parameters import plan_mesh
from ballpass.fem.solvers.full.probes import compute_nodal_areas
from ballpass.fem.solvers.parameters import solve_scenario_equilibrium
from ballpass.fem.solvers.time_stepping import create_progress_callback
from ballpass.runtime import UserError, get_cache_directory
from ballpass.signals.library import Library
from pytest import approx
from support.cuda import emulate_cuda

benchmark = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[4] / "benchmarks/full_solver.py")))
COARSE = benchmark.FULL.but(element_size=1)
SHORT = COARSE.but(defect=benchmark.GROOVE, seconds=0.0005, fs=400_000)


def simulate_briefly(scenario, **options):
    """Shorten the settling period, which would be most of the run."""
    basis = fem.get_modal_basis(scenario.geometry, scenario.housing)
    parameters = replace(fem.derive_model_parameters(scenario, basis), settling_time=5e-4)
    return fem.simulate(scenario, parameters=parameters, **options)


def read_checkpoints():
    return {path: path.read_bytes() for path in get_cache_directory("checkpoints").glob("*.npz")}


@pytest.fixture(scope="module", autouse=True)
def single_thread():
    """Trials of more threads stall at their barriers while other tests use the cores."""
    with mock.patch.object(devices, "get_cpu_count", return_value=1):
        yield


@pytest.fixture(scope="module")
def short_run():
    """The record of `SHORT`, and the checkpoint that an interruption shortly before its end would leave."""
    other_paths = set(read_checkpoints())
    checkpoints = {}

    def copy_checkpoint(_, time):
        if time < 0.8 * SHORT.seconds:
            checkpoints.update(
                {path: data for path, data in read_checkpoints().items() if path not in other_paths}
            )

    with mock.patch.object(time_stepping, "CHECKPOINT_INTERVAL_SECONDS", 0):
        return simulate_briefly(SHORT, callback=copy_checkpoint), checkpoints


@pytest.fixture(scope="module")
def record(short_run):
    return short_run[0]


@pytest.fixture(scope="module")
def relaxed_solver():
    solver = benchmark.create_solver(COARSE.but(preload=0))
    benchmark.relax(solver)
    return solver


def test_running_bearing_balances_energy_and_load(record):
    assert record.attrs["energy_error"] < 0.02
    assert 0 < record.attrs["hourglass_share"] < 0.1
    assert record.signals["support_force"].mean() == approx(SHORT.load, rel=0.1)
    _, work, *_, friction = record.signals["energy"]
    assert work[-1] > 0 and friction[-1] > 0


def test_balls_roll_at_cage_speed_with_closed_form_load(record):
    orbit_speeds = (
        np.diff(np.unwrap(record.signals["ball_angles"])[:, [0, -1]]) * SHORT.fs / (SHORT.sample_count - 1)
    )
    assert orbit_speeds == approx(SHORT.geometry.orders.cage * SHORT.rpm * math.tau / 60, rel=0.02)
    expected_load = solve_scenario_equilibrium(SHORT).max_element_load
    assert record.signals["ball_loads"][0, 0] == approx(expected_load, rel=0.1)


def test_groove_unloads_ball_in_middle_of_record(record):
    loads = record.signals["ball_loads"][0]
    assert loads.argmin() / len(loads) == approx(0.5, abs=0.1)
    assert loads.min() < 0.9 * loads[0]


@pytest.mark.parametrize(
    ("defect", "max_load_fraction"),
    [
        ("inner:1mm,shape=trench,at=200", 0.3),
        ("ball:1mm,shape=trench,at=70,ball=4", 0.3),
        ("outer:2mm,shape=spall,depth=0.02mm,at=-10", 0.7),
        ("outer:1mm,rim=0", 0.95),
    ],
)
def test_ball_on_defect_sheds_load_to_its_neighbours(defect, max_load_fraction):
    scenario = COARSE.but(defect=defect, rpm=1, element_size=0.9)
    solver = benchmark.create_solver(scenario)
    loads = benchmark.relax(solver, solver.relaxation_output_count // 2)[3 : 3 + scenario.geometry.balls, -1]
    intact_load = solve_scenario_equilibrium(scenario).max_element_load
    assert loads[solver.meshes.passage.ball] < max_load_fraction * intact_load
    assert loads.sum() > scenario.load


def test_friction_accelerates_skidding_balls(relaxed_solver):
    solver = copy.deepcopy(relaxed_solver)
    balls = solver.model.frames[benchmark.FIRST_BALL :]
    initial_spin = balls["angular_velocity"][0, 2]
    solver.advance(64, 1.5 * COARSE.rpm * math.tau / 60)
    assert balls["angular_velocity"][0, 2] / initial_spin == approx(1.5, abs=0.05)


def test_interrupted_run_resumes_with_identical_samples_on_two_threads(short_run, monkeypatch):
    record, checkpoints = short_run
    ((path, data),) = checkpoints.items()
    assert not path.exists()
    path.write_bytes(data)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(devices, "get_cpu_count", lambda: 2)
    with pytest.raises(KeyboardInterrupt):
        simulate_briefly(SHORT, callback=interrupt)
    times = []
    resumed = simulate_briefly(SHORT, callback=lambda _, time: times.append(time))
    assert times[0] > SHORT.seconds / 2
    assert all(np.array_equal(resumed.signals[name], values) for name, values in record.signals.items())
    assert not path.exists()


def test_energy_balances_while_ball_crosses_graded_mesh():
    scenario = COARSE.but(local_element_size=0.35, rpm=9000, preload=0, seconds=0.0002, fs=700_000)
    assert simulate_briefly(scenario).attrs["energy_error"] < 0.005


def test_progress_counts_settling_period():
    increments = []
    callback = create_progress_callback(1e-3, increments.append)
    for time in (-3e-3, -1e-3, 0, 2e-3):
        callback(None, time)
    assert increments == approx([0, 0.5, 0.25, 0.25])


def test_mass_scaling_keeps_rigid_body_mass_of_balls(relaxed_solver):
    ball = relaxed_solver.model.frames[benchmark.FIRST_BALL]
    expected_mass = benchmark.STEEL.density * relaxed_solver.meshes.balls[0].mesh.volumes().sum()
    assert ball["mass"] == approx(expected_mass, rel=1e-3)
    assert ball["inertia"][-1] == approx(expected_mass * COARSE.geometry.ball_diameter**2 / 10, rel=0.05)
    assert 1.1 < ball["mesh_mass"] / ball["mass"] <= 1.5


def test_diverging_run_stops_with_error(monkeypatch):
    monkeypatch.setattr(solver_module, "SAFETY_FACTOR", 3)
    with pytest.raises(UserError, match=r"diverged before t=.*reduce step_scale"):
        fem.simulate(COARSE)


def test_concurrent_tasks_share_no_node_and_move_each_after_its_elements(relaxed_solver):
    model = relaxed_solver.model
    tiles = model.connectivity.reshape(len(model.constant_tiles), -1)
    pending_tiles = set(range(len(model.tile_bodies)))
    for tasks in model.tasks.reshape(COLOR_COUNT, -1):
        loaded = [np.unique(tiles[start:stop] // VECTOR_WIDTH) for start, stop, *_ in tasks]
        assert len(np.unique(np.concatenate(loaded))) == sum(map(len, loaded))
        for (*_, start, stop), own_tiles in zip(tasks, loaded, strict=True):
            assert set(model.task_node_tiles[start:stop]) <= set(own_tiles) <= pending_tiles
            pending_tiles -= set(model.task_node_tiles[start:stop])
    assert not pending_tiles
    assert (model.tasks["element_stop"] - model.tasks["element_start"]).sum() == len(tiles)


def test_fields_hold_every_part_in_global_axes(relaxed_solver, tmp_path):
    build_full_frame(relaxed_solver).write(tmp_path / "frame.vtu")
    frame = meshio.read(tmp_path / "frame.vtu")
    hexahedra = frame.cells_dict["hexahedron"]
    part = frame.cell_data["part"][0]
    assert {PARTS[index] for index in part} == {"inner_ring", "outer_ring", "housing", "balls", "cage"}
    inner_nodes = np.unique(hexahedra[part == PARTS.index("inner_ring")])
    expected_velocity = np.cross([0, 0, COARSE.rpm * math.tau / 60], frame.points[inner_nodes])
    assert frame.point_data["velocity"][inner_nodes] == approx(expected_velocity, abs=0.03)

    # The integral of the stress over a ball is the first moment of its two contact forces.
    loads = relaxed_solver.model.totals[:, benchmark.OUTER, benchmark.NORMAL_LOAD]
    ball = relaxed_solver.meshes.balls[0].mesh
    stresses = frame.cell_data["stress"][0][part == PARTS.index("balls")].reshape(len(loads), -1, 6)
    moments = np.einsum("e,bec->bc", ball.volumes(), stresses)
    x, y, _ = frame.points[frame.cells_dict["vertex"][:, 0]].T / (COARSE.geometry.pitch_diameter / 2)
    scale = -loads * COARSE.geometry.ball_diameter
    assert moments[:, [0, 1, 3]] == approx(
        np.transpose(scale * [x * x, y * y, x * y]), abs=0.08 * abs(scale).max()
    )

    ring = relaxed_solver.meshes.rings[0]
    areas = compute_nodal_areas(ring.mesh, np.isin(np.arange(len(ring.mesh.points)), ring.track_nodes))
    assert frame.point_data["contact_pressure"][: len(areas)] @ areas == approx(loads.sum(), rel=0.02)


def test_free_ball_keeps_energy_and_shape_over_ten_revolutions():
    energy_change, distortion, revolutions = benchmark.measure_free_spin(2e4)
    assert energy_change < 1e-3
    # The centrifugal strain is about 5e-5 at this speed.
    assert 1e-5 < distortion < 2e-4
    assert revolutions == approx(10, rel=0.001)


def test_coarse_contact_has_hertz_approach():
    for errors in benchmark.measure_hertz_errors(COARSE).values():
        assert abs(errors["approach"]) < 0.1


@pytest.mark.slow
def test_refined_contact_converges_to_hertz():
    for errors in benchmark.measure_hertz_errors(COARSE.but(local_element_size=0.07)).values():
        assert abs(errors.pop("approach")) < 0.05
        assert max(map(abs, errors.values())) < 0.15


def test_kernels_compile_to_ptx_and_match_cpu():
    scenario = COARSE.but(defect=f"{benchmark.GROOVE}+ball:1mm")
    expected = benchmark.create_solver(scenario)
    benchmark.relax(expected, 2)
    with emulate_cuda():
        actual = benchmark.create_solver(scenario, "cuda")
        benchmark.relax(actual, 2)
    displacements = expected.model.displacements[:, :3].astype(float)
    assert actual.model.displacements[:, :3] == approx(displacements, abs=1e-4 * np.abs(displacements).max())
    for stage in count_work(actual.model):
        ptx = get_ptx(get_kernel(stage), numba.typeof((actual.model,)))
        assert "atom." not in ptx
        assert stage.__name__ != "compute_internal_forces" or ".f64" not in ptx


def test_inverse_trigonometry_matches_c_library():
    for y, x in [*np.random.default_rng(0).normal(size=(200, 2)), (0, -1), (1, 0), (0, 1)]:
        assert compute_arctangent(y, x) == approx(math.atan2(y, x), abs=1e-12)
        assert compute_arcsine(y) == approx(math.asin(np.clip(y, -1, 1)), abs=1e-12)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"element_size": 0.01}, r"elements for 0.02 s need .*B of memory"),
        ({"element_size": 2}, "element_size is 2 mm: for this bearing specify"),
        ({"local_element_size": 1e-6}, "local_element_size is 1e-06 mm"),
        ({"misalignment": 0.1}, "does not model misalignment"),
        ({"bearing": "6205,angle=15"}, "deep-groove ball bearings only"),
        ({"solver": "solid"}, "element_size and local_element_size require"),
    ],
)
def test_unsupported_scenario_is_rejected_before_meshing(changes, message):
    with pytest.raises(UserError, match=message):
        fem.estimate_cost([COARSE.but(**changes)])


@pytest.mark.parametrize(("name", "state_count"), [("cwru-10-full", 10), ("paderborn-full", 3)])
def test_paper_studies_can_be_meshed(name, state_count):
    study = fem.read_study(name)
    assert len({scenario.label for scenario in study}) == state_count
    assert all(40_000 < plan_mesh(scenario).estimate_element_count() < 100_000 for scenario in study)


def test_estimate_states_elements_time_step_memory_and_time():
    estimate = fem.estimate_cost([COARSE])
    assert estimate.seconds > 10
    assert re.search(r"1\d,\d{3} elements, a time step of [\d.]+ ns, [\d.]+ MB of memory", str(estimate))


@pytest.mark.slow
def test_command_writes_library_and_fields(cli, tmp_path):
    options = "--solver full --set element_size=1 --seconds 0.0002 --fs 200000 --fields fields --frames 2"
    assert cli("simulate", *options.split(), "--out", "full.h5").returncode == 0
    assert Library(tmp_path / "full.h5")[0].signals["acceleration"].shape == (2, 40)
    assert "contact_pressure" in meshio.read(tmp_path / "fields/frame-00001.vtu").point_data
