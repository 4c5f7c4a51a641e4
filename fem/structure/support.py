"""The support: a rigid, massless base under the supported nodes, on uniformly distributed springs."""

import numpy as np
from scipy import linalg

IN_PLANE_MOTIONS = [0, 1, 5]  # of `compute_rigid_body_motions`: along x, along y, and about z


def compute_rigid_body_motions(points: np.ndarray) -> np.ndarray:
    """Return the displacements (3, point_count, 6) of `points` in m under unit translations and rotations.

    The last axis is translation along x, y and z, then rotation about them through the origin.
    """
    translations = np.broadcast_to(np.eye(3)[:, None], (3, len(points), 3))
    rotations = np.cross(np.eye(3)[:, None], points).T
    return np.concatenate([translations, rotations], axis=-1)


def assemble_unit_springs(points: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Return the base's stiffness matrices (3, 6, 6) for a total stiffness of 1 N/m along x, y and z.

    Args:
        points: Locations of the springs in m, of shape (point_count, 3).
        areas: The springs' relative stiffnesses, of shape (point_count,).
    """
    motions = compute_rigid_body_motions(points)
    return np.einsum("api,p,apj->aij", motions, areas / areas.sum(), motions)


def compute_base_modes(
    points: np.ndarray, masses: np.ndarray, areas: np.ndarray, stiffness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues in (rad/s)² and the mass-normalised shapes (3, point_count, 6) of the base alone.

    Args:
        points: The supported nodes in m, of shape (point_count, 3).
        masses: Their lumped masses in kg.
        areas: Their tributary areas.
        stiffness: Of the support along x, y and z in N/m.
    """
    motions = compute_rigid_body_motions(points)
    mass = np.einsum("api,p,apj->ij", motions, masses, motions)
    eigenvalues, vectors = linalg.eigh(np.tensordot(stiffness, assemble_unit_springs(points, areas), 1), mass)
    return eigenvalues, motions @ vectors
