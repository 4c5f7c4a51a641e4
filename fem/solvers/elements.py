"""Geometry, stiffness and stress of one-point hexahedra (Flanagan and Belytschko, 1981)."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import hadamard

from ..kernels.physics.hexahedron import compute_stress
from ..kernels.state import allocate_aligned, copy_aligned
from ..kernels.structures import AXIS_COUNT, CONSTANT_COUNT, CORNER_COUNT, VECTOR_WIDTH, ElementBlock

HOURGLASS_COEFFICIENT = 0.15  # fraction of the bending stiffness of a cube
_CUBE_BENDING_DIVISOR = 48  # that stiffness is Young's modulus × side / 48
_HADAMARD = hadamard(CORNER_COUNT).astype(float)
# Rows of `_HADAMARD`, in the order mean, r, s, rs, t, rt, st, rst.
_LINEAR_PATTERNS = _HADAMARD[[1, 2, 4]]
_HOURGLASS_PATTERNS = _HADAMARD[[3, 5, 6, 7]]
_GRADIENT_PATTERNS = _HADAMARD[1:-1]  # the mean gradients of the other two are zero
_NATURAL_COORDINATES = -_LINEAR_PATTERNS.T  # (corner, axis)


@dataclass(frozen=True, eq=False)
class Elements:
    """Hexahedra, with one row for each. A removed element has zero moduli and density.

    Attributes:
        corners: (elements, 8, 3) in m, in the order of `kernels.physics.hexahedron`.
        lame: Lamé's first parameter in Pa.
        shear: Shear modulus in Pa.
        density: In kg/m³.
    """

    corners: np.ndarray
    lame: np.ndarray
    shear: np.ndarray
    density: np.ndarray

    @cached_property
    def _integrals(self) -> tuple[np.ndarray, np.ndarray]:
        volume = np.zeros(len(self.corners))
        gradients = np.zeros_like(self.corners)
        for gauss_point in itertools.product(np.array([-1, 1]) / np.sqrt(3), repeat=AXIS_COUNT):
            factors = 1 + _NATURAL_COORDINATES * gauss_point
            natural = _NATURAL_COORDINATES * factors.prod(axis=1, keepdims=True) / factors / CORNER_COUNT
            jacobian = natural.T @ self.corners
            cofactors = np.cross(np.roll(jacobian, -1, axis=1), np.roll(jacobian, -2, axis=1))
            volume += (jacobian[:, 0] * cofactors[:, 0]).sum(axis=1)
            gradients += natural @ cofactors
        return np.abs(volume), gradients / volume[:, None, None]

    @property
    def volume(self) -> np.ndarray:
        """In m³."""
        return self._integrals[0]

    @property
    def gradients(self) -> np.ndarray:
        """(elements, 8, 3) mean gradients of the shape functions, in 1/m."""
        return self._integrals[1]

    @property
    def mass(self) -> np.ndarray:
        """In kg."""
        return self.density * self.volume

    @property
    def hourglass_stiffness(self) -> np.ndarray:
        """In N/m."""
        young = self.shear * (3 * self.lame + 2 * self.shear) / np.maximum(self.lame + self.shear, 1)
        return HOURGLASS_COEFFICIENT * young * np.cbrt(self.volume) / _CUBE_BENDING_DIVISOR

    @cached_property
    def _hourglass_shapes(self) -> np.ndarray:
        """(elements, 4, 8) hourglass patterns, orthogonal to every linear field."""
        return _HOURGLASS_PATTERNS - _HOURGLASS_PATTERNS @ self.corners @ self.gradients.transpose(0, 2, 1)

    def pack_constants(self) -> np.ndarray:
        """Return the kernel constants (tiles, `CONSTANT_COUNT`, `VECTOR_WIDTH`), padded with zeros."""
        count = len(self.corners)
        constants = np.column_stack(
            [
                (_GRADIENT_PATTERNS @ self.gradients / CORNER_COUNT).reshape(count, -1),
                (_HOURGLASS_PATTERNS @ self.corners).reshape(count, -1),
                self.lame * self.volume,
                self.shear * self.volume,
                self.hourglass_stiffness,
            ]
        )
        padded = np.pad(constants, ((0, -count % VECTOR_WIDTH), (0, 0)))
        return copy_aligned(padded.reshape(-1, VECTOR_WIDTH, CONSTANT_COUNT).transpose(0, 2, 1))

    def build_block(self, connectivity: np.ndarray) -> ElementBlock:
        """Return these elements as a kernel block, given the node numbers (elements, 8) of their corners."""
        padded = np.pad(connectivity, ((0, -len(connectivity) % VECTOR_WIDTH), (0, 0)))
        return ElementBlock(
            connectivity=np.ascontiguousarray(padded.T, np.int32),
            constants=self.pack_constants(),
            corner_forces=allocate_aligned((AXIS_COUNT, CORNER_COUNT, len(padded))),
        )

    def compute_stiffness_bound(self) -> np.ndarray:
        """Return an upper bound in N/m on the largest eigenvalue of each stiffness matrix."""
        # In the principal axes of the gradients, normal strain decouples from each shear, and bounds it.
        principal = np.sqrt(np.linalg.eigvalsh(self.gradients.transpose(0, 2, 1) @ self.gradients))
        moduli = self.lame[:, None, None] + 2 * self.shear[:, None, None] * np.eye(AXIS_COUNT)
        normal = np.linalg.eigvalsh(principal[:, :, None] * moduli * principal[:, None, :])[:, -1]
        shapes = self._hourglass_shapes
        hourglass = np.linalg.eigvalsh(shapes @ shapes.transpose(0, 2, 1))[:, -1]
        return self.volume * normal + self.hourglass_stiffness * hourglass

    def compute_strain_and_stress(self, displacement: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return strain and stress in Pa, both (elements, 3, 3), from `displacement` (elements, 8, 3) in m."""
        gradient = displacement.transpose(0, 2, 1) @ self.gradients
        rows: Any = np.moveaxis(gradient, 0, -1)
        stress: np.ndarray = np.moveaxis(np.array(compute_stress(rows, self.lame, self.shear)), -1, 0)
        return (gradient + gradient.transpose(0, 2, 1)) / 2, stress

    def compute_von_mises_stress(self, displacement: np.ndarray) -> np.ndarray:
        """Return each element's von Mises stress in Pa, from `displacement` (elements, 8, 3) in m."""
        _, stress = self.compute_strain_and_stress(displacement)
        deviator = stress - np.trace(stress, axis1=1, axis2=2)[:, None, None] / 3 * np.eye(AXIS_COUNT)
        return np.sqrt(1.5 * (deviator**2).sum(axis=(1, 2)))

    def compute_energies(self, displacement: np.ndarray) -> tuple[float, float]:
        """Return the total strain energy and hourglass energy in J, from `displacement` (elements, 8, 3) in m."""
        strain, stress = self.compute_strain_and_stress(displacement)
        strain_energy = (self.volume * (strain * stress).sum(axis=(1, 2))).sum() / 2
        squared_amplitudes = ((self._hourglass_shapes @ displacement) ** 2).sum(axis=(1, 2))
        return strain_energy, (self.hourglass_stiffness * squared_amplitudes).sum() / 2
