"""The order of the rows of a swept mesh within a time step, and their division among threads."""

import heapq
from collections import defaultdict
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.state import allocate_aligned
from ..kernels.structures import (
    AXIS_COUNT,
    CORNER_COUNT,
    FIRST_NEIGHBOR,
    FORCE_START,
    HOURGLASS_COORDINATES,
    IS_PRISM,
    LENGTH,
    NEIGHBOR_COUNT,
    START,
    STIFFNESSES,
    VECTOR_WIDTH,
    RowSchedule,
    SweptMesh,
)

_ROUNDING_ERROR = 1e-9  # bound on a constant that is zero in theory, over the largest of its kind
# Measured costs, in general hexahedra with their nodes.
_PRISM_COST = 0.65
_CONTACT_LINE_COST = 3.5  # of the contacts, per line of raceway nodes


def build_row_schedule(
    mesh: SweptMesh,
    thread_count: int = 1,
    raceway_nodes: ArrayLike = (),
    base_nodes: ArrayLike = (),
    contact_line_count: int = 0,
) -> RowSchedule:
    """Assign each thread consecutive element rows of about the same cost.

    A node row runs directly after its last element row, while their data is in the cache. It is deferred to the
    second phase only if it needs the forces of another thread.

    Args:
        mesh: The rows.
        thread_count: The size of the team.
        raceway_nodes: A node of each row that the contacts load. The first thread runs them before its rows.
            If there are any, the external forces of the other rows are ignored.
        base_nodes: The nodes of the base, which the last thread moves after its rows of the second phase.
        contact_line_count: The lines of raceway nodes, by which the cost of the contacts is estimated.
    """
    element_rows = mesh.element_rows
    costs = element_rows[:, LENGTH] * np.where(element_rows[:, IS_PRISM], _PRISM_COST, 1)
    totals = _CONTACT_LINE_COST * contact_line_count + np.cumsum(costs)
    element_threads = ((totals - costs / 2) / totals[-1] * thread_count).astype(int)
    neighbors = _find_node_rows(mesh, element_rows[:, FIRST_NEIGHBOR:FORCE_START])
    indices = np.arange(len(element_rows))
    first_elements = np.full(len(mesh.node_rows), len(element_rows))
    last_elements = np.zeros_like(first_elements)
    np.minimum.at(first_elements, neighbors, indices[:, None])
    np.maximum.at(last_elements, neighbors, indices[:, None])
    node_threads = element_threads[first_elements]
    is_deferred = node_threads != element_threads[last_elements]
    raceway_rows, base_rows = _find_node_rows(mesh, raceway_nodes), _find_node_rows(mesh, base_nodes)
    is_deferred[raceway_rows] |= node_threads[raceway_rows] > 0
    node_threads[base_rows[is_deferred[base_rows]]] = thread_count - 1

    rows = np.concatenate([indices, ~np.arange(len(mesh.node_rows))])
    slots = np.concatenate([element_threads, node_threads + thread_count * is_deferred])
    order = np.lexsort((np.concatenate([indices, last_elements]), slots))  # stable: elements come first
    bounds = np.searchsorted(slots[order], np.arange(thread_count + 1) + [[0], [thread_count]])
    is_loaded = np.full(len(mesh.node_rows), not raceway_rows.size)
    is_loaded[raceway_rows] = True
    faces = allocate_aligned(
        (thread_count, AXIS_COUNT, CORNER_COUNT, VECTOR_WIDTH + element_rows[:, LENGTH].max())
    )
    return RowSchedule(rows[order], bounds, is_loaded, faces)


def share_row_storage(mesh: SweptMesh, schedule: RowSchedule, observed_nodes: ArrayLike) -> SweptMesh:
    """Return `mesh` with rows that touch less memory under `schedule`, and give the same motion.

    Prism rows with equal constants read one copy. An element row writes its forces over those of an earlier row
    of its thread, which have been consumed but are still in the cache. Only the forces on `observed_nodes` stay
    at the indices that `mesh` gives them.
    """
    element_rows, node_rows = mesh.element_rows.copy(), mesh.node_rows.copy()
    element_rows[:, START] = _find_equal_prisms(mesh)
    neighbors = _find_node_rows(mesh, element_rows[:, FIRST_NEIGHBOR:FORCE_START])
    observed_rows = _find_node_rows(mesh, observed_nodes)
    for start, stop in pairwise(schedule.bounds[0]):
        rows = schedule.rows[start:stop]
        # The position after which each row's forces are consumed; infinite if this phase and thread do not.
        node_positions = np.full(len(node_rows), np.inf)
        node_positions[~rows[rows < 0]] = np.flatnonzero(rows < 0)
        node_positions[observed_rows] = np.inf
        release_positions = node_positions[neighbors].max(axis=1)
        slots_by_length: dict[int, list[tuple[float, int]]] = defaultdict(list)  # heaps of release and start
        for position, row in enumerate(rows):
            if row < 0 or release_positions[row] == np.inf:
                continue
            length = element_rows[row, LENGTH]
            slots = slots_by_length[length]
            if slots and slots[0][0] < position:
                _, element_rows[row, FORCE_START] = heapq.heappop(slots)
            heapq.heappush(slots, (release_positions[row], element_rows[row, FORCE_START]))
    corners = np.arange(NEIGHBOR_COUNT)
    node_rows[neighbors, FIRST_NEIGHBOR + corners] = (
        element_rows[:, [FORCE_START]] + corners * AXIS_COUNT * element_rows[:, [LENGTH]]
    )
    return mesh._replace(element_rows=element_rows, node_rows=node_rows)


def _find_equal_prisms(mesh: SweptMesh) -> list[int]:
    """Return the first element of each row, or that of an earlier prism row with the same constants."""
    starts = []
    starts_by_constants: dict[bytes, int] = {}
    for length, start, is_prism in mesh.element_rows[:, [LENGTH, START, IS_PRISM]]:
        if is_prism:
            tiles = mesh.constants[start // VECTOR_WIDTH : (start + length) // VECTOR_WIDTH]
            *geometry, stiffnesses = np.split(tiles, [HOURGLASS_COORDINATES, STIFFNESSES], axis=1)
            geometry = [np.where(abs(each) > _ROUNDING_ERROR * abs(each).max(), each, 0) for each in geometry]
            start = starts_by_constants.setdefault(np.hstack([*geometry, stiffnesses]).tobytes(), start)
        starts.append(start)
    return starts


def _find_node_rows(mesh: SweptMesh, nodes: ArrayLike) -> np.ndarray:
    return np.searchsorted(mesh.node_rows[:, START], nodes, side="right") - 1
