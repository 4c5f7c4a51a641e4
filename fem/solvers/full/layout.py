"""The elements, lumped masses and node numbers of all bodies, in the layout of the kernels."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from ...kernels.full_model import CAGE, COLOR_COUNT, FIRST_BALL, QUAD_SIZE, TASK
from ...kernels.state import allocate_aligned, copy_aligned
from ...kernels.structures import CORNER_COUNT, VECTOR_WIDTH
from ...mesh.body import PARTS, VTK_ORDER
from ...mesh.hexahedra import Mesh
from ...model.materials import Material
from ..elements import Elements
from ..explicit_model import find_scaled_frequency
from .parameters import PARAMETERS

_MIN_SECTOR_TILES = 48
_SECTOR_SECTIONS = 4  # cross-sections in a sector at least, so that it separates its two neighbours


class ElasticMesh:
    """The elements of one body.

    Attributes:
        mesh: Its nodes and connectivity.
        corner_nodes: Shape (elements, 8), in the corner order of the kernels.
        elements: Their geometry and material.
        stiffness_bounds: Each element's mass times its highest squared frequency, in N/m.
        max_frequency: The bound on the frequencies of the mesh with the permitted mass scaling, in rad/s.
    """

    def __init__(self, mesh: Mesh, materials: Mapping[str, Material]) -> None:
        self.mesh = mesh
        self.corner_nodes = mesh.hexahedra[:, VTK_ORDER]  # this permutation is its own inverse
        table = np.array(
            [(materials[part].lame, materials[part].shear, materials[part].density) for part in PARTS]
        )
        self.elements = Elements(mesh.points[self.corner_nodes], *table[mesh.part].T)
        self.stiffness_bounds = CORNER_COUNT * self.elements.compute_stiffness_bound()
        is_ball = mesh.part[0] == PARTS.index("balls")
        added_fraction = PARAMETERS.max_added_ball_mass if is_ball else PARAMETERS.max_added_mass
        self.max_frequency = find_scaled_frequency(self.elements.mass, self.stiffness_bounds, added_fraction)

    def lump_mass(self, element_masses: np.ndarray) -> np.ndarray:
        """Return the nodal masses in kg."""
        return np.bincount(self.corner_nodes.ravel(), np.repeat(element_masses / CORNER_COUNT, CORNER_COUNT))


def _pad_to_tiles(count: int) -> int:
    return count + -count % VECTOR_WIDTH


def _arrange_in_tiles(indices: np.ndarray) -> np.ndarray:
    """Flatten `indices` (items, 8) so that one corner of `VECTOR_WIDTH` consecutive items is contiguous."""
    return np.ascontiguousarray(
        indices.reshape(-1, VECTOR_WIDTH, CORNER_COUNT).swapaxes(1, 2), np.int32
    ).ravel()


def _center_mass(masses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Move the centre of mass to the origin. A defect shifts it by micrometres, an unbalance of millinewtons."""
    gradient = np.linalg.solve(points.T @ (masses[:, None] * points), masses @ points)
    return masses * (1 - points @ gradient)


class MeshLayout:
    """All bodies in one numbering. The bodies from `CAGE` onwards are free.

    Attributes:
        bodies: One for each of `meshes`; equal meshes share one.
        node_ranges: The global nodes of each body, without padding.
        max_frequency: The bound on the frequencies of the rings and balls, in rad/s.
        masses: Shape (nodes,), in kg.
        added_mass: That of mass scaling in the rings and housing, in kg. The free bodies move with their true mass.
        points: Shape (nodes, 3), each in the frame of its body, in m.
        fixed: Shape (nodes,); also true for padding.
        connectivity: As in `FullModel`.
    """

    def __init__(self, meshes: Sequence[Mesh], materials: Mapping[str, Material]) -> None:
        distinct = {mesh: ElasticMesh(mesh, materials) for mesh in dict.fromkeys(meshes)}
        self.bodies = [distinct[mesh] for mesh in meshes]
        self.max_frequency = max(body.max_frequency for body in self.bodies[:CAGE] + self.bodies[FIRST_BALL:])
        self._node_starts = np.cumsum([0, *(_pad_to_tiles(len(mesh.points)) for mesh in meshes)])
        self.node_ranges = [
            slice(start, start + len(mesh.points))
            for start, mesh in zip(self._node_starts, meshes, strict=False)
        ]
        self.masses = np.zeros(self._node_starts[-1])
        self.points = np.zeros((len(self.masses), 3))
        self.fixed = np.ones(len(self.masses), bool)
        corner_nodes = []
        for index, (body, nodes) in enumerate(zip(self.bodies, self.node_ranges, strict=True)):
            frequency = max(self.max_frequency, body.max_frequency)
            masses = body.lump_mass(np.maximum(body.elements.mass, body.stiffness_bounds / frequency**2))
            self.masses[nodes] = _center_mass(masses, body.mesh.points) if index >= CAGE else masses
            self.points[nodes] = body.mesh.points
            self.fixed[nodes] = body.mesh.fixed
            padding = ((0, -len(body.corner_nodes) % VECTOR_WIDTH), (0, 0))
            corner_nodes.append(np.pad(body.corner_nodes + nodes.start, padding, constant_values=-1))
        ring_mass = sum(body.elements.mass.sum() for body in self.bodies[:CAGE])
        self.added_mass = self.masses[: self._node_starts[CAGE]].sum() - ring_mass
        self._corner_nodes = _arrange_in_tiles(np.concatenate(corner_nodes))
        # Padding elements have no stiffness. They repeat a node of their own task, to which they add zero.
        tiles = self._corner_nodes.reshape(-1, VECTOR_WIDTH)
        self.connectivity = np.where(tiles < 0, tiles[:, :1], tiles).ravel()

    @property
    def element_count(self) -> int:
        """Without padding."""
        return sum(len(body.corner_nodes) for body in self.bodies)

    def compute_inverse_masses(self, masses: np.ndarray) -> np.ndarray:
        """Return 1 / `masses`, or 0 at fixed nodes."""
        return np.divide(1, masses, out=np.zeros_like(masses), where=~self.fixed)

    def _build_tasks(self) -> dict[str, np.ndarray]:
        """Divide the rings into sectors of alternating colour. Every other body is one task."""
        tile_counts = [_pad_to_tiles(len(body.corner_nodes)) // VECTOR_WIDTH for body in self.bodies]
        starts = np.cumsum([0, *tile_counts])
        sectors: list[tuple[int, int]] = []
        for ring in range(CAGE):
            # An element spans two cross-sections of nodes, except for those that close the ring.
            node_span = np.median(np.ptp(self.bodies[ring].corner_nodes, axis=1))
            min_tile_count = max(_MIN_SECTOR_TILES, _SECTOR_SECTIONS * node_span / VECTOR_WIDTH)
            count = COLOR_COUNT * max(1, int(tile_counts[ring] / min_tile_count / COLOR_COUNT))
            edges = np.linspace(starts[ring], starts[ring + 1], count + 1, dtype=int)
            sectors += pairwise(edges)
        # Threads claim the tasks in order, so the small sectors come last and balance the load.
        others = list(pairwise(starts[CAGE:]))
        ranges = others + [(0, 0)] * (-len(others) % COLOR_COUNT) + sectors
        tasks = np.zeros(len(ranges), TASK)
        by_color = [each for color in range(COLOR_COUNT) for each in ranges[color::COLOR_COUNT]]
        tasks["element_start"], tasks["element_stop"] = np.transpose(by_color)

        last_tasks = np.zeros(len(self.masses) // VECTOR_WIDTH, int)
        node_tiles = self.connectivity.reshape(starts[-1], -1) // VECTOR_WIDTH
        for index, (start, stop) in enumerate(by_color):
            last_tasks[node_tiles[start:stop]] = index
        node_tile_counts = np.bincount(last_tasks, minlength=len(tasks))
        tasks["node_stop"] = node_tile_counts.cumsum()
        tasks["node_start"] = tasks["node_stop"] - node_tile_counts
        return {"tasks": tasks, "task_node_tiles": np.argsort(last_tasks, kind="stable").astype(np.int32)}

    def build_arrays(self) -> dict[str, np.ndarray]:
        """Return the mesh fields of `FullModel`, at rest."""
        constants = {body: body.elements.pack_constants() for body in dict.fromkeys(self.bodies)}
        tile_ranges = pairwise(np.cumsum([0, *map(len, constants.values())]))
        tiles = {
            body: np.arange(*tile_range) for body, tile_range in zip(constants, tile_ranges, strict=True)
        }
        tile_counts = np.diff(self._node_starts) // VECTOR_WIDTH
        nodal_shape = (len(self.masses), QUAD_SIZE)
        return {
            "connectivity": self.connectivity,
            # A vector that starts in the middle of the last tile reaches into the padding.
            "constants": copy_aligned(
                np.pad(np.concatenate(list(constants.values())), ((0, 1), (0, 0), (0, 0)))
            ),
            "constant_tiles": np.concatenate([tiles[body] for body in self.bodies]).astype(np.int32),
            **self._build_tasks(),
            "corner_forces": np.zeros((1, QUAD_SIZE), np.float32),
            "corner_indices": np.zeros(1, np.int32),
            "tile_bodies": np.repeat(np.arange(len(self.bodies), dtype=np.int32), tile_counts),
            "positions": copy_aligned(
                np.column_stack([self.points, self.compute_inverse_masses(self.masses)])
            ),
            "forces": allocate_aligned(nodal_shape),
            "displacements": allocate_aligned(nodal_shape),
            "velocities": allocate_aligned(nodal_shape),
        }

    def build_gather_arrays(self) -> dict[str, np.ndarray]:
        """Return the fields of `FullModel` that only a GPU needs. No node has more than eight elements."""
        entries = np.argsort(self._corner_nodes, kind="stable")[np.count_nonzero(self._corner_nodes < 0) :]
        nodes = self._corner_nodes[entries]
        indices = np.full((len(self.masses), CORNER_COUNT), len(self._corner_nodes))
        indices[nodes, np.arange(len(nodes)) - np.searchsorted(nodes, nodes)] = entries
        return {
            "corner_forces": np.zeros((len(self._corner_nodes) + 1, QUAD_SIZE), np.float32),
            "corner_indices": _arrange_in_tiles(indices),
        }
