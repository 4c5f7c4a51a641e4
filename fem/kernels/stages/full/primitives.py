"""Access to arrays of float32 quads, defined here for one lane. Back ends substitute their own."""

import numpy as np

from ...full_model import FullModel
from ...physics.primitives import Value
from ...structures import CORNER_COUNT, VECTOR_WIDTH

type Quad = tuple[Value, Value, Value, Value]


def load_quad(array: np.ndarray, first: int) -> Quad:
    """Return row `first` + lane of `array`, which has shape (rows, 4)."""
    return array[first, 0], array[first, 1], array[first, 2], array[first, 3]


def store_quad(array: np.ndarray, first: int, quad: Quad) -> None:
    """Write `quad` to row `first` + lane."""
    array[first, 0], array[first, 1], array[first, 2], array[first, 3] = quad


def gather_quad(array: np.ndarray, indices: np.ndarray, first: int) -> Quad:
    """Return row `indices[first + lane]`; `indices` is int32."""
    return load_quad(array, indices[first])


def emit_corner_force(model: FullModel, entry: int, force: Quad) -> None:
    """Pass `force` to the node at `connectivity[entry + lane]`."""
    store_quad(model.corner_forces, entry, force)


def collect_nodal_force(model: FullModel, first: int) -> Quad:
    """Return the sum of the contact force and the emitted corner forces on node `first` + lane."""
    x, y, z, _ = load_quad(model.forces, first)
    lane = first % VECTOR_WIDTH
    for term in range(CORNER_COUNT):
        entry = (first - lane) * CORNER_COUNT + term * VECTOR_WIDTH + lane
        force = gather_quad(model.corner_forces, model.corner_indices, entry)
        x += force[0]
        y += force[1]
        z += force[2]
    return x, y, z, z
