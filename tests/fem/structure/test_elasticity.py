"""Natural frequencies against benchmarks."""

import math

import numpy as np
import pytest
from ballpass.fem import Housing, get_modal_basis
from ballpass.fem.mesh.body import Body, convert_to_cartesian
from ballpass.fem.mesh.hexahedra import build_grid_cells
from ballpass.fem.model.materials import STEEL, Material
from ballpass.fem.structure.elasticity import ConstrainedBody, ElasticBody
from ballpass.fem.structure.surfaces import build_surface
from ballpass.fem.structure.verification import TETRAHEDRA
from ballpass.signals import parse_bearing
from pytest import approx
from support.housings import add_midside_nodes

RING_HZ = 4402, 12231  # CalculiX, C3D20R: in-plane bending of a free steel ring, 52 / 44 mm × 15 mm


def build_plain_ring(radial_count, axial_count, circumferential_count):
    radius = np.linspace(0.022, 0.026, radial_count + 1)
    z = np.linspace(-0.0075, 0.0075, axial_count + 1)
    points = convert_to_cartesian(
        radius[:, None, None], np.arange(circumferential_count) * math.tau / circumferential_count, z[:, None]
    )
    return Body(
        points,
        np.zeros((radial_count, axial_count, circumferential_count), int),
        np.zeros(points.shape[:3], bool),
    )


def compute_ring_frequencies(circumferential_count):
    half = build_plain_ring(1, 2, circumferential_count).extract_half()
    points = half.points.reshape(-1, 3)
    cells = half.build_hexahedra()
    body = ElasticBody(points, cells, [STEEL] * len(cells))
    frequencies, _ = ConstrainedBody(
        body, body.get_dofs(points[:, 2] == 0, axes=[2]), shift=1e8
    ).compute_modes(7)
    return frequencies[[3, 5]]


def test_free_ring_modes_converge():
    coarse, middle, fine = (
        compute_ring_frequencies(circumferential_count) for circumferential_count in (24, 48, 96)
    )
    assert middle == approx(RING_HZ, rel=0.02)
    assert np.all(np.abs(fine - middle) < np.abs(middle - coarse) / 3)


def test_nafems_fv52():
    grid = np.stack(np.meshgrid(*[np.linspace(0, 10, 7)] * 2, [0, 1.0], indexing="ij"), axis=-1)
    nodes = np.arange(grid[..., 0].size).reshape(grid.shape[:3])
    points = grid.reshape(-1, 3)
    offsets = [(i, j, k) for k in (0, 1) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
    cells = np.stack([nodes[i : i + 6, j : j + 6, k].ravel() for i, j, k in offsets], axis=1)
    plate = ElasticBody(points, cells, [Material(200e9, 0.3, 8000)] * len(cells))
    lower_edges = [
        (points[:, 2] == 0) & (points[:, axis] == coordinate) for axis in (0, 1) for coordinate in (0, 10)
    ]
    fixed = np.concatenate([plate.get_dofs(edge, axes=[2]) for edge in lower_edges])
    frequencies = ConstrainedBody(plate, fixed, shift=1e4).compute_modes(10)[0][3:]
    assert frequencies == approx([45.897, 109.44, 109.44, 167.89, 193.59, 206.19, 206.19], rel=0.04)


def test_soft_mounting_lowers_first_resonance():
    bearing = parse_bearing("6205")
    foot, soft = (
        get_modal_basis(bearing, Housing(mounting=mounting)).resonances_hz for mounting in ("foot", "soft")
    )
    assert soft[0] < foot[0] / 2


def build_unit_cells(corner_count, counts):
    """Return the points and cells of a grid of unit cubes, each whole or split into six tetrahedra."""
    points = np.argwhere(np.ones(np.add(counts, 1))).astype(float)
    cells = build_grid_cells(np.arange(len(points)).reshape(np.add(counts, 1))).reshape(-1, 8)
    return points, cells if corner_count == 8 else cells[:, TETRAHEDRA].reshape(-1, 4)


@pytest.mark.parametrize("is_quadratic", [False, True])
@pytest.mark.parametrize("corner_count", [4, 8])
def test_slender_cantilever_does_not_lock(corner_count, is_quadratic):
    points, cells = build_unit_cells(corner_count, (20, 1, 1))
    if is_quadratic:
        points, cells = add_midside_nodes(points, cells)
    body = ElasticBody(points, cells, [STEEL] * len(cells))
    frequencies, _ = ConstrainedBody(body, body.get_dofs(points[:, 0] == 0)).compute_modes(2)
    euler_bernoulli = 1.8751**2 / math.tau / 20**2 * math.sqrt(STEEL.young / 12 / STEEL.density)
    assert frequencies == approx(euler_bernoulli, rel=0.015)


@pytest.mark.parametrize("corner_count", [4, 8])
def test_quadratic_elements_keep_their_curved_edges(corner_count):
    # Four elements span a half ring; with straight edges its volume would be 10% too small.
    grid, cells = add_midside_nodes(*build_unit_cells(corner_count, (1, 4, 1)))
    points = convert_to_cartesian(1 + grid[:, 0], grid[:, 1] * math.pi / 4, grid[:, 2])
    body = ElasticBody(points, cells, [STEEL] * len(cells))
    assert body.mass.sum() / 3 / STEEL.density == approx(1.5 * math.pi, rel=0.002)
    bore = build_surface(body, grid[:, 0] == 0)
    assert bore.areas.sum() == approx(math.pi, rel=0.002)
    assert bore.areas @ bore.normals == approx([-2, 0, 0], abs=1e-9)
