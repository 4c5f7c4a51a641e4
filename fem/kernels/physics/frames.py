"""Vectors, finite rotations, and the inertial loads in a floating frame of reference.

A matrix is the triple of its columns. For a rotation, those are the axes of the rotated frame.
"""

from .hexahedron import Tensor, add_scaled_vector
from .interpolation import compute_dot_product
from .primitives import HALF, ONE, TWO, Value, Vector3


def add_vectors(left: Vector3, right: Vector3) -> Vector3:
    """Return `left` + `right`."""
    return left[0] + right[0], left[1] + right[1], left[2] + right[2]


def subtract_vectors(left: Vector3, right: Vector3) -> Vector3:
    """Return `left` - `right`."""
    return left[0] - right[0], left[1] - right[1], left[2] - right[2]


def scale_vector(scale: Value, vector: Vector3) -> Vector3:
    """Return `scale` × `vector`."""
    return scale * vector[0], scale * vector[1], scale * vector[2]


def compute_cross_product(left: Vector3, right: Vector3) -> Vector3:
    """Return the vector product `left` × `right`."""
    return (
        left[1] * right[2] - left[2] * right[1],
        left[2] * right[0] - left[0] * right[2],
        left[0] * right[1] - left[1] * right[0],
    )


def apply_matrix(matrix: Tensor, vector: Vector3) -> Vector3:
    """Return `matrix` × `vector`. A rotation maps from its own frame to the global one."""
    total = add_scaled_vector(scale_vector(vector[0], matrix[0]), vector[1], matrix[1])
    return add_scaled_vector(total, vector[2], matrix[2])


def apply_transpose(matrix: Tensor, vector: Vector3) -> Vector3:
    """Return the transpose of `matrix` × `vector`. A rotation maps from the global frame to its own."""
    return (
        compute_dot_product(matrix[0], vector),
        compute_dot_product(matrix[1], vector),
        compute_dot_product(matrix[2], vector),
    )


def apply_cayley_rotation(vector: Vector3, rotation_vector: Vector3) -> Vector3:
    """Rotate `vector` by a small `rotation_vector` in rad. Its length is preserved for any angle."""
    half = scale_vector(HALF, rotation_vector)
    first_order = compute_cross_product(half, vector)
    change = add_vectors(first_order, compute_cross_product(half, first_order))
    return add_scaled_vector(vector, TWO / (ONE + compute_dot_product(half, half)), change)


def compute_transport_acceleration(
    position: Vector3,
    velocity: Vector3,
    frame_acceleration: Vector3,
    angular_velocity: Vector3,
    angular_acceleration: Vector3,
) -> Vector3:
    """Return the absolute minus the relative acceleration of a point in a moving frame, in m/s².

    This is the sum of the frame, Euler, centripetal and Coriolis terms. All vectors are in that frame.
    """
    transport_velocity = compute_cross_product(angular_velocity, position)
    rotational = compute_cross_product(angular_velocity, add_scaled_vector(transport_velocity, TWO, velocity))
    euler = compute_cross_product(angular_acceleration, position)
    return add_vectors(add_vectors(rotational, euler), frame_acceleration)
