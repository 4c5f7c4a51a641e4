"""The physics layer gives the same results as NumPy, scalar float32 and vector code, and compiles to PTX."""

import importlib
import inspect
import pkgutil

import numba
import numpy as np
import pytest
from ballpass.fem.kernels import physics
from ballpass.fem.kernels.backends import scalar
from ballpass.fem.kernels.backends.binding import Backend
from ballpass.fem.kernels.backends.cpu import SCALAR, SIMD
from ballpass.fem.kernels.backends.ptx import THREAD, Kernel, compile_ptx
from ballpass.fem.kernels.physics.bodies import (
    compute_cage_torque,
    compute_contact_radius_ratio,
    compute_pocket_force,
    compute_radial_force,
    compute_shaft_excitation,
    compute_sliding_speeds,
)
from ballpass.fem.kernels.physics.contact import (
    compute_contact_normal,
    compute_footprint_weight,
    compute_line_contact_load,
    compute_normal_load,
    compute_point_contact_load,
    compute_slice_pair_overlaps,
    compute_traction,
    limit_radial_offset,
    smooth_approach,
)
from ballpass.fem.kernels.physics.frames import (
    apply_cayley_rotation,
    apply_matrix,
    apply_transpose,
    compute_transport_acceleration,
    subtract_vectors,
)
from ballpass.fem.kernels.physics.hexahedron import (
    apply_hadamard_transform,
    compute_mean_gradient,
    compute_pattern_forces,
    compute_stress,
)
from ballpass.fem.kernels.physics.integrators import (
    compute_centring_factor,
    compute_damped_coefficients,
    compute_modal_acceleration,
    compute_startup_damping_weight,
    integrate_damped_force,
    integrate_force,
    rotate_by_small_angle,
)
from ballpass.fem.kernels.physics.interpolation import (
    compute_spline_weights,
    interpolate_linear,
    standardize_uniform_sum,
)
from ballpass.fem.kernels.physics.primitives import select
from ballpass.fem.kernels.physics.surface_contact import (
    apply_binomial_filter,
    compute_coulomb_factor,
    compute_cubic_weights,
    compute_layer_response,
    compute_overlap,
)
from ballpass.fem.kernels.stages.primitives import (
    LANE_COUNT,
    broadcast,
    broadcast_wide,
    gather,
    load,
    load_wide,
    multiply_matrix,
    reduce_four,
    reduce_sum,
    store,
    store_wide,
    vector_index,
)
from ballpass.fem.kernels.structures import ROW_MULTIPLE, VECTOR_WIDTH


def evaluate_physics(a, b, c, d, e, f):
    """Call every physics function, directly or not, and return every result."""
    triples = (a, b, c), (d, e, f), (c, a, e), (f, b, d), (e, c, b), (b, f, a)
    patterns = apply_hadamard_transform((a, b, c, d, e, f, a, c))
    gradient = compute_mean_gradient(patterns, triples)
    stress = compute_stress((gradient, triples[4], triples[5]), a, b)
    forces = apply_hadamard_transform(
        compute_pattern_forces(patterns, gradient, stress[0], triples, triples[2:], c)
    )
    single_results = (
        compute_cage_torque(a, b, c, d),
        compute_contact_radius_ratio(a, b, c),
        compute_pocket_force(a - f, b, c, d, e),
        compute_radial_force(a, b, c, d, e),
        compute_footprint_weight(a + b),
        compute_normal_load(a, b, c),
        compute_point_contact_load(a, b, c),
        compute_line_contact_load(a, b, c),
        compute_traction(a - f, b, c, d),
        limit_radial_offset(a - b),
        smooth_approach(a - b, c),
        compute_centring_factor(a, b),
        compute_modal_acceleration(a, b, c, d, e, f),
        compute_startup_damping_weight(a, b),
        interpolate_linear(a, b, c),
        standardize_uniform_sum(a),
    )
    energy, pressure, by_first, by_second = compute_layer_response(a, (b, c), (d, e * f))
    weights, slopes = compute_cubic_weights(a)
    return (
        single_results
        + (energy, pressure, apply_binomial_filter(a, b, c), compute_coulomb_factor(a, b))
        + by_first
        + by_second
        + weights
        + slopes
        + compute_overlap(a - f, b, c)
        + apply_cayley_rotation(triples[0], triples[1])
        + apply_transpose(triples[:3], subtract_vectors(triples[3], apply_matrix(triples[3:], triples[2])))
        + compute_transport_acceleration(triples[0], triples[1], triples[2], triples[3], triples[4])
        + compute_shaft_excitation(a, b, c, d, e, f)
        + compute_sliding_speeds(a, b, c, d, e)
        + compute_contact_normal(a, b)
        + compute_slice_pair_overlaps(a, b, c)
        + compute_damped_coefficients(a, b, c)
        + integrate_damped_force(a, b, c, d, e, f)
        + integrate_force(a, b, c, d, e)
        + rotate_by_small_angle(a, b, c)
        + compute_spline_weights(a)
        + forces
        + stress[1]
        + stress[2]
    )


def evaluate_columns(inputs, outputs):
    count = inputs.shape[1]
    for first in range(0, count, LANE_COUNT):
        results = evaluate_physics(
            load(inputs, first),
            load(inputs, count + first),
            load(inputs, 2 * count + first),
            load(inputs, 3 * count + first),
            load(inputs, 4 * count + first),
            load(inputs, 5 * count + first),
        )
        # Indexing requires a homogeneous tuple, so one float64 result would fail to compile.
        for row in range(len(results)):
            store(outputs, row * count + first, results[row])


def get_physics_functions():
    modules = [
        importlib.import_module(f"{physics.__name__}.{each.name}")
        for each in pkgutil.iter_modules(physics.__path__)
    ]
    members = [member for module in modules for member in inspect.getmembers(module, inspect.isfunction)]
    return {function for name, function in members if name not in scalar.PRIMITIVES}


def test_scalar_and_vector_physics_give_identical_results():
    inputs = np.random.default_rng(0).uniform(0.1, 1, (6, 4 * VECTOR_WIDTH)).astype(np.float32)
    expected = np.array(evaluate_physics(*inputs))
    assert expected.dtype == np.float32
    results = []
    for backend in (SCALAR, SIMD):
        results.append(np.empty_like(expected))
        backend.compile_function(evaluate_columns, numba.njit)(inputs, results[-1])
        assert get_physics_functions() <= backend.compiled.keys()
    scalar_result, vector_result = results
    assert np.array_equal(scalar_result, vector_result)
    # NumPy does not fuse multiplication and addition, so it differs by float32 rounding.
    assert (np.abs(vector_result - expected).max(axis=1) <= 1e-5 * np.abs(expected).max(axis=1)).all()


def test_physics_compiles_to_ptx_without_float64():
    argument_types = numba.typeof((np.zeros(1, np.float32),) * 2)
    ptx = compile_ptx(Kernel(evaluate_thread), argument_types)
    assert get_physics_functions() <= THREAD.compiled.keys()
    assert "sqrt.approx.ftz.f32" in ptx
    assert ".f64" not in ptx
    assert ".f64" in compile_ptx(Kernel(scale_by_untyped_constant), argument_types)


def evaluate_thread(index, inputs, outputs):
    results = evaluate_physics(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4], inputs[5])
    for row in range(len(results)):
        outputs[row] = results[row]


def scale_by_untyped_constant(index, inputs, outputs):
    outputs[0] = 0.1 * inputs[0]


def apply_lane_primitives(values, indices, outputs):
    left, right = values[vector_index(1)], load(values, 20)
    outputs[0][vector_index(0)] = (2 - left) / right * 3 + -left
    store(outputs[1], 0, select(left > right, left, 0.0))
    store(outputs[2], 0, broadcast(reduce_sum(left)))
    store(outputs[3], 0, gather(values, 5, indices, 2))
    store_wide(outputs[4:6], 0, load_wide(values, 7) * 2 + broadcast_wide(1))
    outputs[6, 0], outputs[6, 1], outputs[6, 2], outputs[6, 3] = reduce_four(left, right, left + left, -right)


def test_vector_primitives_match_numpy_at_unaligned_offsets():
    rng = np.random.default_rng(0)
    values = rng.integers(1, 1000, 300).astype(np.float32)
    indices = rng.integers(0, 290, 20, dtype=np.int32)
    outputs = np.empty((7, VECTOR_WIDTH), np.float32)
    SIMD.compile_function(apply_lane_primitives, numba.njit)(values, indices, outputs)
    left, right = values[1:17], values[20:36]
    assert outputs[0] == pytest.approx((2 - left) / right * 3 - left, rel=1e-6)
    assert np.array_equal(outputs[1], np.where(left > right, left, 0))
    assert np.all(outputs[2] == left.sum())
    assert np.array_equal(outputs[3], values[5 + indices[2:18]])
    assert np.array_equal(outputs[4:6].ravel(), 2 * values[7:39] + 1)
    assert outputs[6, :4].tolist() == [left.sum(), right.sum(), 2 * left.sum(), -right.sum()]


def multiply_rows(matrix, shape, vector, result):
    multiply_matrix(matrix, shape, vector, result, 1)


@pytest.mark.parametrize("backend", [SCALAR, SIMD], ids=lambda backend: backend.name)
@pytest.mark.parametrize("shape", [(1, 32), (9, 32), (16, 64), (21, 96)])
def test_matrix_product_matches_numpy(backend, shape):
    row_count, column_count = shape
    rng = np.random.default_rng(0)
    matrix = np.pad(rng.integers(-99, 99, shape), ((0, -row_count % ROW_MULTIPLE), (0, 0))).astype(np.float32)
    vector = rng.integers(-99, 99, column_count).astype(np.float32)
    result = np.zeros(40, np.float32)
    backend.compile_function(multiply_rows, numba.njit)(matrix, shape, vector, result)
    assert np.array_equal(result, np.pad(matrix @ vector, (1, 39 - len(matrix))))


def sum_first_vector(values):
    return reduce_sum(load(values, 0))


@pytest.mark.parametrize("values", [np.ones(32), np.ones(64, np.float32)[::2]], ids=["float64", "strided"])
def test_vector_load_rejects_other_layouts(values):
    with pytest.raises(numba.TypingError):
        SIMD.compile_function(sum_first_vector, numba.njit)(values)


def test_backend_substitutes_primitives_without_changing_the_source_function():
    doubling = Backend("doubling", {"reduce_sum": lambda value: 2 * value}, lambda function: function)
    assert doubling.compile_function(sum_first_vector)(np.array([3.0])) == 6
    assert sum_first_vector(np.array([3.0])) == 3
