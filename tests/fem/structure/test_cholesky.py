"""The sparse factorisation against a dense solution."""

import numpy as np
import pytest
from ballpass.fem.structure.cholesky import SparseCholesky
from pytest import approx
from scipy import sparse
from scipy.spatial.distance import cdist


@pytest.mark.parametrize(("node_count", "radius"), [(5, 1), (400, 0.02), (400, 0.2), (150, 2), (1100, 0.1)])
def test_sparse_cholesky_matches_dense_solution(node_count, radius):
    # The radii give disconnected, mesh-like and complete graphs; nodes have from zero to several rows.
    rng = np.random.default_rng(node_count)
    points = rng.random((node_count, 3)).round(2)
    row_nodes = rng.integers(node_count, size=node_count * 3 // 2)
    is_coupled = cdist(points[row_nodes], points[row_nodes]) < radius
    upper = np.triu(rng.standard_normal(is_coupled.shape) * is_coupled, 1)
    matrix = upper + upper.T + np.diag(np.abs(upper + upper.T).sum(axis=1) + 1)
    loads = rng.standard_normal((len(matrix), 2))
    factor = SparseCholesky(sparse.csr_matrix(matrix), row_nodes, points)
    assert factor.solve(loads) == approx(np.linalg.solve(matrix, loads), abs=1e-12)
    assert factor.solve(loads[:, 0]) == approx(factor.solve(loads)[:, 0], abs=1e-12)
