"""Swept bodies in the layout of the solid kernel: rows of nodes and elements around the shaft, with lumped mass."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import brentq

from ..kernels.state import CACHE_LINE_BYTES, allocate_aligned, copy_aligned
from ..kernels.structures import (
    AXIS_COUNT,
    CORNER_COUNT,
    DISSIPATION,
    FIRST_NEIGHBOR,
    LENGTH,
    NEIGHBOR_COUNT,
    START,
    VECTOR_WIDTH,
    WORK,
    SweptMesh,
    Z,
)
from ..mesh.body import PARTS, Body
from ..model.materials import Material
from .elements import Elements

_PRISM_TOLERANCE = 1e-12  # relative; covers float64 rounding
_MAX_FREQUENCY_REDUCTION = 1e6  # brackets the search for the mass-scaled frequency


class ExplicitModel:
    """Meshed bodies, ready for explicit time stepping.

    Args:
        bodies: Swept meshes whose circumferential element count is a multiple of `VECTOR_WIDTH`.
        materials: The material of each name in `PARTS`.
        added_mass_fraction: Fraction of the total mass to add to the smallest elements, for a longer time step.

    Attributes:
        mesh: The arrays that the kernel reads and writes.
        node_indices: For each body, the index in `mesh` of each node of its grid.
        connectivity: (elements, 8) node indices.
        points: (nodes, 3) in m.
        part: Each element's index into `PARTS`, or `REMOVED`.
        elements: Their geometry and materials.
        max_frequency: Upper bound on every natural frequency, in rad/s.
        added_mass: In kg.
    """

    def __init__(
        self, bodies: Sequence[Body], materials: Mapping[str, Material], added_mass_fraction: float = 0.0
    ) -> None:
        self.bodies = bodies
        self.node_indices: list[np.ndarray] = []
        node_count = 0
        for body in bodies:
            *row_shape, length = body.fixed.shape
            padded = node_count + np.arange(np.prod(row_shape) * (length + VECTOR_WIDTH)).reshape(
                *row_shape, -1
            )
            self.node_indices.append(padded[..., :length])
            node_count += padded.size
        self.points = np.zeros((node_count, AXIS_COUNT))
        is_fixed = np.zeros(node_count, bool)
        connectivities = []
        for body, indices in zip(bodies, self.node_indices, strict=True):
            self.points[indices] = body.points
            is_fixed[indices] = body.fixed
            connectivities.append(indices.ravel()[body.get_corner_nodes()].reshape(-1, CORNER_COUNT))
        self.connectivity = np.concatenate(connectivities)
        self.part = np.concatenate([body.part.ravel() for body in bodies])
        properties = [
            (materials[part].lame, materials[part].shear, materials[part].density) for part in PARTS
        ]
        properties.append((0, 0, 0))  # selected by REMOVED, which is -1
        self.elements = Elements(self.points[self.connectivity], *np.array(properties)[self.part].T)

        element_mass, self.max_frequency = _scale_mass(self.elements, added_mass_fraction)
        self.added_mass = float(element_mass.sum() - self.elements.mass.sum())
        mass = np.bincount(
            self.connectivity.ravel(), np.repeat(element_mass / CORNER_COUNT, CORNER_COUNT), node_count
        )
        element_rows, node_rows, force_count = self._build_rows()
        self.mesh = SweptMesh(
            element_rows=element_rows,
            constants=self.elements.pack_constants(),
            internal_forces=allocate_aligned((force_count,)),
            node_rows=node_rows,
            mass=copy_aligned(mass),
            inverse_mass=copy_aligned(
                np.divide(1, mass, out=np.zeros(node_count), where=(mass > 0) & ~is_fixed)
            ),
            displacement=allocate_aligned((AXIS_COUNT, node_count)),
            velocity=allocate_aligned((AXIS_COUNT, node_count)),
            external_force=allocate_aligned((AXIS_COUNT, node_count)),
            energy=allocate_aligned((len(node_rows), CACHE_LINE_BYTES // np.dtype(float).itemsize), float),
        )

    def _build_rows(self) -> tuple[np.ndarray, np.ndarray, int]:
        element_rows = []
        node_rows = []
        first_element = 0
        # The forces begin with zeros, for the node rows that have fewer than four neighbouring element rows.
        force_start = AXIS_COUNT * max(indices.shape[-1] for indices in self.node_indices)
        for indices in self.node_indices:
            layer_count, axial_count, length = indices.shape
            starts = indices[..., 0]
            force_starts = np.zeros((layer_count, axial_count, NEIGHBOR_COUNT), int)
            for i, j in np.ndindex(layer_count - 1, axial_count - 1):
                corners = (i, j), (i + 1, j), (i, j + 1), (i + 1, j + 1)
                is_prism = _are_prisms(self.elements.corners[first_element : first_element + length])
                element_rows.append(
                    [length, first_element, *(starts[corner] for corner in corners), force_start, is_prism]
                )
                for neighbor, corner in enumerate(corners):
                    force_starts[*corner, neighbor] = force_start
                    force_start += AXIS_COUNT * length
                first_element += length
            node_rows += [[length, starts[row], *force_starts[row]] for row in np.ndindex(starts.shape)]
        return np.array(element_rows), np.array(node_rows), force_start

    def get_force_indices(self, nodes: np.ndarray, axis: int) -> np.ndarray:
        """Return the (nodes, 4) indices into `mesh.internal_forces` of the forces on `nodes` along `axis`."""
        rows = self.mesh.node_rows[np.searchsorted(self.mesh.node_rows[:, START], nodes, side="right") - 1]
        return rows[:, FIRST_NEIGHBOR:] + (axis * rows[:, LENGTH] + nodes - rows[:, START])[:, None]

    def get_corner_displacements(self) -> np.ndarray:
        """Return the (elements, 8, 3) displacements in m."""
        return self.mesh.displacement.T.astype(float)[self.connectivity]

    def compute_energies(self) -> list[float]:
        """Return the external work so far, then the kinetic, strain, hourglass and dissipated energy, in J."""
        totals = self.mesh.energy.sum(axis=0)
        kinetic = (self.mesh.mass * self.mesh.velocity.astype(float) ** 2).sum() / 2
        strain, hourglass = self.elements.compute_energies(self.get_corner_displacements())
        return [totals[WORK], kinetic, strain, hourglass, totals[DISSIPATION]]


def _are_prisms(corners: np.ndarray) -> bool:
    """Return whether all `corners` (elements, 8, 3) are a quadrilateral in x and y, extruded along the axis s."""
    grid = corners.reshape(-1, 2, 2, 2, AXIS_COUNT)  # t, s, r
    deviation = max(np.ptp(grid[..., :Z], axis=2).max(), np.ptp(grid[..., Z], axis=(1, 3)).max())
    return bool(deviation <= _PRISM_TOLERANCE * np.abs(corners).max())


def find_scaled_frequency(mass: np.ndarray, stiffness: np.ndarray, added_fraction: float) -> float:
    """Return the bound in rad/s on the frequencies of elements whose total `mass` may grow by `added_fraction`.

    `stiffness` is each element's mass times its highest squared frequency, in N/m.
    """
    max_frequency = math.sqrt((stiffness[mass > 0] / mass[mass > 0]).max())
    if not added_fraction:
        return max_frequency
    return brentq(
        lambda frequency: (
            np.maximum(mass, stiffness / frequency**2).sum() - (1 + added_fraction) * mass.sum()
        ),
        max_frequency / _MAX_FREQUENCY_REDUCTION,
        max_frequency,
    )


def _scale_mass(elements: Elements, added_fraction: float) -> tuple[np.ndarray, float]:
    """Return each element's mass, and the resulting bound in rad/s on every frequency of the mesh."""
    stiffness = CORNER_COUNT * elements.compute_stiffness_bound()
    max_frequency = find_scaled_frequency(elements.mass, stiffness, added_fraction)
    return np.maximum(elements.mass, stiffness / max_frequency**2), max_frequency
