"""A reduced structure whose support is still open. This module imports no finite-element library."""

from dataclasses import dataclass

import numpy as np

# Harmonics of the radial, tangential and axial ball load whose static response a basis contains.
_STATIC_HARMONIC_COUNTS = (8, 1, 3)


@dataclass(frozen=True, eq=False)
class ReducedStructure:
    """A structure in generalised coordinates: mass-normalised fixed-base vectors, then the base motions.

    Attributes:
        eigenvalues: Of the fixed-base vectors, in (rad/s)².
        mass: Of shape (coordinate_count, coordinate_count).
        unit_springs: The support's stiffness against the base motions per N/m along x, y and z.
        raceway: Harmonics of the raceway's displacement, (direction_count, harmonic_count, coordinate_count).
        outputs: Each sensor's displacement, then the upward support force, by coordinate.
        residual_compliance: The radial compliance under a ball that the vectors omit, in m/N, of the inner
            and the outer ring.
        sensor_names: An array of strings.
    """

    eigenvalues: np.ndarray
    mass: np.ndarray
    unit_springs: np.ndarray
    raceway: np.ndarray
    outputs: np.ndarray
    residual_compliance: np.ndarray
    sensor_names: np.ndarray

    def compute_modes(self, support_stiffness: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the ascending eigenvalues and the mass-normalised vectors (coordinate_count, vector_count).

        Args:
            support_stiffness: Along x, y and z in N/m, or None for a rigid support.
        """
        if support_stiffness is None:
            return self.eigenvalues, np.eye(len(self.mass), len(self.eigenvalues))
        stiffness = np.diag(np.pad(self.eigenvalues, (0, self.unit_springs.shape[-1])))
        base = slice(len(self.eigenvalues), None)
        stiffness[base, base] = np.tensordot(support_stiffness, self.unit_springs, 1)
        # The mass matrix is nearly singular, so the inverse problem is solved.
        transform = np.linalg.inv(np.linalg.cholesky(stiffness, upper=True))
        inverses, vectors = np.linalg.eigh(transform.T @ self.mass @ transform)
        order = np.flatnonzero(inverses > np.finfo(float).eps * inverses[-1])[::-1]
        return 1 / inverses[order], transform @ vectors[:, order] / np.sqrt(inverses[order])


def select_static_loads(harmonics: np.ndarray) -> np.ndarray:
    """Return the real load columns whose static response a basis must contain.

    Args:
        harmonics: Ball loads of shape (direction_count, harmonic_count, coordinate_count).
    """
    rows = []
    for loads, count in zip(harmonics, _STATIC_HARMONIC_COUNTS, strict=False):
        rows += [loads[:count].real, loads[1:count].imag]
    return np.vstack(rows).T


def compute_modal_compliance(radial: np.ndarray, eigenvalues: np.ndarray) -> float:
    """Return the mean compliance in m/N under a ball, of vectors with the harmonics `radial`."""
    return sum_harmonics((np.abs(radial) ** 2 / eigenvalues).sum(axis=1))


def sum_harmonics(values: np.ndarray) -> float:
    """Return the sum of `values` over harmonics, of which all but the first represent a conjugate pair."""
    return float(2 * values.sum() - values[0])
