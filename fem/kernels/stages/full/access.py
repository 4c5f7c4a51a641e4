"""Conversion between arrays and the tuples that the physics layer takes."""

import numpy as np

from ...physics.frames import add_vectors, compute_cross_product, subtract_vectors
from ...physics.hexahedron import Tensor
from ...physics.primitives import Vector3
from ...state import Struct

ZERO_VECTOR = (0.0, 0.0, 0.0)


def load_vector(array: np.ndarray, first: int) -> Vector3:
    """Return three consecutive values of the one-dimensional `array`."""
    return array[first], array[first + 1], array[first + 2]


def store_vector(array: np.ndarray, first: int, vector: Vector3) -> None:
    """Write three consecutive values of the one-dimensional `array`."""
    array[first] = vector[0]
    array[first + 1] = vector[1]
    array[first + 2] = vector[2]


def load_matrix(array: np.ndarray) -> Tensor:
    """Return the columns of a matrix that is stored column by column."""
    return load_vector(array, 0), load_vector(array, 3), load_vector(array, 6)


def load_nodal_vector(quads: np.ndarray, node: int) -> Vector3:
    """Return x, y and z of one quad, as float64."""
    return np.float64(quads[node, 0]), np.float64(quads[node, 1]), np.float64(quads[node, 2])


def add_contact_force(forces: np.ndarray, node: int, force: Vector3) -> None:
    """Add an external `force` to `node`, with the sign of an internal one."""
    forces[node, 0] -= force[0]
    forces[node, 1] -= force[1]
    forces[node, 2] -= force[2]


def compute_frame_velocity(frame: Struct, point: Vector3) -> Vector3:
    """Return the velocity of `frame` at `point`; both are global."""
    arm = subtract_vectors(point, load_vector(frame.position, 0))
    rotational = compute_cross_product(load_vector(frame.angular_velocity, 0), arm)
    return add_vectors(load_vector(frame.velocity, 0), rotational)
