"""One-point hexahedra against benchmarks and closed forms."""

import math
from dataclasses import fields

import numba
import numpy as np
import pytest
from ballpass.fem import Housing
from ballpass.fem.kernels.backends.cpu import compute_block_forces, step_mesh
from ballpass.fem.kernels.structures import FORCE_START, IS_PRISM, START
from ballpass.fem.mesh.block import build_bodies
from ballpass.fem.mesh.body import Body, compute_angle, convert_to_cartesian
from ballpass.fem.mesh.rings import Resolution
from ballpass.fem.model.materials import STEEL
from ballpass.fem.model.raceway import build_raceways
from ballpass.fem.solvers.elements import Elements
from ballpass.fem.solvers.explicit_model import ExplicitModel
from ballpass.fem.solvers.row_schedule import build_row_schedule, share_row_storage
from ballpass.signals import parse_bearing
from pytest import approx
from scipy.optimize import curve_fit

RING_HZ = 4402, 12231  # CalculiX, C3D20R: in-plane bending of a free steel ring, 52 / 44 mm × 15 mm
MATERIALS = Housing().get_materials()


@pytest.fixture(autouse=True)
def use_one_thread():
    numba.set_num_threads(1)


def build_ring(layers, axial, circumferential_count):
    radius, z = np.linspace(0.022, 0.026, layers + 1), np.linspace(-0.0075, 0.0075, axial + 1)
    points = convert_to_cartesian(
        radius[:, None, None], np.arange(circumferential_count) * math.tau / circumferential_count, z[:, None]
    )
    return Body(
        points, np.zeros((layers, axial, circumferential_count), int), np.zeros(points.shape[:3], bool)
    )


def advance_model(model, time_step, step_count=1):
    schedule = build_row_schedule(model.mesh)
    for _ in range(step_count):
        step_mesh(model.mesh, schedule, time_step, 0.0)


def test_patch_test_on_distorted_hexahedra():
    rng = np.random.default_rng(0)
    body = build_ring(4, 4, 32)
    body.points[...] += rng.uniform(-0.25e-3, 0.25e-3, body.points.shape)
    model, gradient = ExplicitModel([body], MATERIALS), rng.uniform(-1e-4, 1e-4, (3, 3))
    set_displacement(model, lambda points: points @ gradient.T)
    advance_model(model, 1e-9)
    forces = np.linalg.norm(model.mesh.velocity * model.mesh.mass, axis=0)[model.node_indices[0]]
    assert forces[1:-1, 1:-1].max() < 2e-5 * forces.max()
    linear = (model.points @ gradient.T)[model.connectivity]
    strain, _ = model.elements.compute_strain_and_stress(linear)
    assert strain == approx(np.broadcast_to((gradient + gradient.T) / 2, strain.shape), abs=1e-14)
    strain_energy, hourglass_energy = model.elements.compute_energies(linear)
    assert hourglass_energy < 1e-20 * strain_energy


def set_displacement(model, field):
    nodes = model.node_indices[0]
    model.mesh.displacement[:, nodes] = np.moveaxis(field(model.points[nodes]), -1, 0)
    model.mesh.displacement[:, nodes[..., -1] + 1] = model.mesh.displacement[:, nodes[..., 0]]


def measure_free_fall():
    model = ExplicitModel([build_ring(2, 2, 32)], MATERIALS)
    model.mesh.external_force[1] = -9.80665 * model.mesh.mass
    step = 1.9 / model.max_frequency
    advance_model(model, step, 1000)
    return model.mesh.velocity[1, model.node_indices[0]] / (1000 * step)


def test_free_body_accelerates_at_g():
    acceleration = measure_free_fall()
    assert acceleration.mean() == approx(-9.80665, rel=1e-4)
    assert acceleration == approx(-9.80665, rel=1e-3)


def measure_mass_errors():
    bearing, housing = parse_bearing("6205"), Housing()
    z = np.linspace(-bearing.width / 2, bearing.width / 2, 20001)
    inner, outer = (
        math.pi * np.trapezoid(race.compute_surface_radius(z) ** 2, z) for race in build_raceways(bearing)
    )
    block = ((housing.size * bearing.outside_diameter) ** 2 - math.pi * bearing.bore**2 / 4) * bearing.width
    exact = STEEL.density * (block - outer + inner)
    models = (
        ExplicitModel(build_bodies(bearing, (), housing, Resolution().refine(factor)), MATERIALS)
        for factor in (1, 2)
    )
    coarse, fine = (model.mesh.mass.sum(dtype=float) / exact - 1 for model in models)
    return coarse, fine


def test_mesh_mass_is_the_analytic_mass():
    coarse, fine = measure_mass_errors()
    assert abs(coarse) < 0.002
    assert abs(fine) < abs(coarse) / 3


def measure_ring_frequency(body, lobes, step_fraction=0.95, periods=4):
    """Return the frequency in Hz of free vibration from the thin-ring mode shape with this many lobes."""
    model = ExplicitModel([body], MATERIALS)
    x, y, _ = model.points.T
    angle, depth = compute_angle(x, y), np.hypot(x, y) / 0.024 - 1
    tangential = np.sin(lobes * angle) * (depth * (lobes**2 - 1) - 1) / lobes
    shape = convert_to_cartesian(np.cos(lobes * angle), angle, 0) + convert_to_cartesian(
        tangential, angle + math.pi / 2, 0
    )
    model.mesh.velocity[...] = shape.T * (model.mesh.mass > 0)
    weights, guess = (shape.T * model.mesh.mass).ravel(), RING_HZ[lobes - 2]
    schedule = build_row_schedule(model.mesh)
    step, history = 2 * step_fraction / model.max_frequency, []
    for _ in range(int(periods / guess / step / 10)):
        for _ in range(10):
            step_mesh(model.mesh, schedule, step, 0.0)
        history.append(weights @ model.mesh.displacement.ravel())
    time = np.arange(1, len(history) + 1) * 10 * step
    fit, _ = curve_fit(
        lambda t, size, hz: size * np.sin(math.tau * hz * t), time, history / np.max(history), (1, guess)
    )
    return fit[1]


def measure_ring_mode_errors():
    meshes = [build_ring(2 * factor, 2 * factor, 32 * factor) for factor in (1, 2, 4)]
    return (
        np.array([[measure_ring_frequency(body, lobes, periods=2) for lobes in (2, 3)] for body in meshes])
        / RING_HZ
        - 1
    )


def test_one_point_ring_modes_converge():
    errors = measure_ring_mode_errors()
    assert np.all(np.abs(errors[2]) < 0.02)
    assert np.all(np.abs(errors[1:]) < np.abs(errors[:-1]) / 3)


def measure_convergence_order():
    def simulate_radial_motion(steps, duration=2e-6):
        model = ExplicitModel([build_ring(1, 1, 16)], MATERIALS)
        model.mesh.velocity[:2] = model.points[:, :2].T
        advance_model(model, duration / steps, steps)
        return model.mesh.displacement

    coarse, middle, fine = (simulate_radial_motion(steps) for steps in (16, 32, 64))
    return math.log2(np.linalg.norm(coarse - middle) / np.linalg.norm(middle - fine))


def test_solid_stepping_is_of_second_order():
    order = measure_convergence_order()
    assert order == approx(2, abs=0.1)


@pytest.mark.parametrize(("step_fraction", "stable"), [(0.999, True), (1.5, False)])
def test_computed_time_step_is_near_the_stability_limit(step_fraction, stable):
    bearing = parse_bearing("6205")
    model = ExplicitModel(
        build_bodies(bearing, (), Housing(), Resolution(circumferential_count=32)),
        MATERIALS,
        added_mass_fraction=0.01,
    )
    mesh = model.mesh
    mesh.velocity[...] = np.random.default_rng(0).standard_normal(mesh.velocity.shape) * (
        mesh.inverse_mass > 0
    )
    advance_model(model, 2 * step_fraction / model.max_frequency, 500)
    assert bool(np.abs(mesh.velocity).max() < 100) is stable
    assert model.added_mass == approx(0.01 * model.elements.mass.sum())


@pytest.mark.parametrize("is_prism", [False, True])
def test_element_block_matches_swept_rows(is_prism):
    rng = np.random.default_rng(0)
    body = build_ring(3, 2, 32)
    distortion = rng.uniform(-0.25e-3, 0.25e-3, body.points.shape)
    body.points[...] += distortion[:, :1] * [1, 1, 0] if is_prism else distortion
    model = ExplicitModel([body], MATERIALS)
    assert np.all(model.mesh.element_rows[:, IS_PRISM] == is_prism)
    set_displacement(model, lambda points: rng.uniform(-1e-6, 1e-6, points.shape))
    displacement = model.mesh.displacement.copy()
    advance_model(model, 1e-9)
    nodes = model.node_indices[0].ravel()
    expected = [
        model.mesh.internal_forces[model.get_force_indices(nodes, axis)].sum(axis=1) for axis in range(3)
    ]

    # Two blocks in random order, neither of which fills its last vector.
    actual = np.zeros(displacement.shape)
    for indices in np.split(rng.permutation(len(model.connectivity)), [37]):
        elements = Elements(*(getattr(model.elements, field.name)[indices] for field in fields(Elements)))
        block = elements.build_block(model.connectivity[indices])
        compute_block_forces(block, displacement)
        np.add.at(actual, (slice(None), block.connectivity), block.corner_forces)
    assert np.abs(actual[:, nodes] - expected).max() < 1e-6 * np.abs(expected).max()


def test_shared_row_storage_gives_the_same_motion_from_less_memory():
    bodies = build_bodies(parse_bearing("6205"), (), Housing(), Resolution(circumferential_count=32))
    plain, shared = (ExplicitModel(bodies, MATERIALS) for _ in range(2))
    schedule = build_row_schedule(plain.mesh)
    nodes = plain.node_indices[-1][bodies[-1].fixed]
    meshes = plain.mesh, share_row_storage(shared.mesh, schedule, nodes)
    for mesh in meshes:
        mesh.velocity[...] = np.random.default_rng(0).standard_normal(mesh.velocity.shape)
        for _ in range(10):
            step_mesh(mesh, schedule, 1 / plain.max_frequency, 0.0)
    expected, actual = meshes
    assert np.array_equal(actual.displacement, expected.displacement)
    indices = plain.get_force_indices(nodes, 1)
    assert np.array_equal(actual.internal_forces[indices], expected.internal_forces[indices])
    for column in (START, FORCE_START):
        assert len(set(actual.element_rows[:, column])) < 0.75 * len(actual.element_rows)
