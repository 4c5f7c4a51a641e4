"""Multifrontal Cholesky factorisation in a geometric nested-dissection order.

SciPy's only sparse direct solver is SuperLU, which needs several times the time and memory on a 3-D mesh.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

_MAX_LEAF_NODE_COUNT = 64
_CUT_QUANTILES = (0.5, 0.4, 0.6)  # positions of the cutting planes that are tried along each axis
_MIN_SEARCH_NODE_COUNT = 1000  # a smaller part is cut at the median only


class _Front(NamedTuple):
    pivots: slice
    boundary: np.ndarray  # the later rows that the pivots couple to
    inverse: np.ndarray  # of the diagonal block of the lower factor
    coupling: np.ndarray  # (pivots, boundary): the transposed block below it


class SparseCholesky:
    """The factorisation of a symmetric positive definite `matrix`.

    Args:
        matrix: Of shape (row_count, row_count).
        row_nodes: The index in `points` of each row's node.
        points: Node coordinates of shape (node_count, 3).

    Raises:
        numpy.linalg.LinAlgError: `matrix` is not positive definite.
    """

    def __init__(self, matrix: sparse.csr_matrix, row_nodes: np.ndarray, points: np.ndarray) -> None:
        row_count = len(row_nodes)
        incidence = sparse.csr_matrix((np.ones(row_count), (np.arange(row_count), row_nodes)))
        graph = (incidence.T @ abs(matrix) @ incidence).astype(bool).tocsr()
        tree = list(_dissect_graph(graph, points, np.arange(graph.shape[0])))
        node_fronts = np.empty(graph.shape[0], int)
        for index, (nodes, _) in enumerate(tree):
            node_fronts[nodes] = index
        self._order = np.lexsort((row_nodes, node_fronts[row_nodes]))
        stops = np.bincount(node_fronts[row_nodes], minlength=len(tree)).cumsum()
        permuted = matrix[self._order][:, self._order]

        self._fronts: list[_Front] = []
        updates: list[tuple[np.ndarray, np.ndarray]] = []  # a stack of Schur complements and their rows
        for start, stop, (_, child_count) in zip([0, *stops], stops, tree, strict=False):
            children = [updates.pop() for _ in range(child_count)]
            rows = permuted[start:stop]
            coupled = np.unique(np.concatenate([rows.indices, *(boundary for boundary, _ in children)]))
            boundary = coupled[coupled >= stop]
            indices = np.append(np.arange(start, stop), boundary)
            size = stop - start
            front = np.zeros((len(indices), len(indices)))
            front[:size] = rows[:, indices].toarray()
            for child_boundary, update in children:
                positions = np.searchsorted(indices, child_boundary)
                front[np.ix_(positions, positions)] += update
            lower = np.linalg.cholesky(front[:size, :size])
            inverse = linalg.solve_triangular(lower, np.eye(size), lower=True, check_finite=False)
            coupling = inverse @ front[:size, size:]
            updates.append((boundary, front[size:, size:] - coupling.T @ coupling))
            self._fronts.append(_Front(slice(start, stop), boundary, inverse, coupling))

    def solve(self, loads: np.ndarray) -> np.ndarray:
        """Return the solution for `loads` of shape (row_count,) or (row_count, load_case_count)."""
        values = loads[self._order].astype(float)
        for pivots, boundary, inverse, coupling in self._fronts:
            values[pivots] = inverse @ values[pivots]
            values[boundary] -= coupling.T @ values[pivots]
        for pivots, boundary, inverse, coupling in reversed(self._fronts):
            values[pivots] = inverse.T @ (values[pivots] - coupling @ values[boundary])
        solution = np.empty_like(values)
        solution[self._order] = values
        return solution


def _dissect_graph(
    graph: sparse.csr_matrix, points: np.ndarray, nodes: np.ndarray
) -> Iterator[tuple[np.ndarray, int]]:
    """Yield the nodes and the child count of each front of the subgraph `nodes`, children first."""
    cuts = []
    if len(nodes) > _MAX_LEAF_NODE_COUNT:
        subgraph = graph[nodes][:, nodes]
        quantiles = _CUT_QUANTILES if len(nodes) >= _MIN_SEARCH_NODE_COUNT else _CUT_QUANTILES[:1]
        for coordinates in points[nodes].T:
            for is_left in coordinates < np.quantile(coordinates, quantiles)[:, None]:
                if is_left.any():
                    cuts.append((_find_separator(subgraph, is_left), is_left))
    if not cuts:
        yield nodes, 0
        return
    is_separator, is_left = min(cuts, key=lambda cut: cut[0].sum() / (cut[1].sum() * (~cut[1]).sum()))
    for side in (is_left, ~is_left):
        yield from _dissect_graph(graph, points, nodes[side & ~is_separator])
    yield nodes[is_separator], 2


def _find_separator(graph: sparse.csr_matrix, is_left: np.ndarray) -> np.ndarray:
    """Return a mask of the fewest nodes that cover every edge between the sides, by Kőnig's theorem."""
    edges = graph[is_left][:, ~is_left]
    partners = maximum_bipartite_matching(edges, perm_type="column")
    reached_left = partners < 0
    while True:
        reached_right = reached_left @ edges
        extended = reached_left | reached_right[partners]
        if np.array_equal(extended, reached_left):
            break
        reached_left = extended
    is_separator = np.empty_like(is_left)
    is_separator[is_left] = ~reached_left
    is_separator[~is_left] = reached_right
    return is_separator
