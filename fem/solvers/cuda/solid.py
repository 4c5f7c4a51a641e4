"""The solid solver on a GPU: one thread for each element, then one for each node, as a CUDA graph."""

import weakref

import numpy as np

from ...kernels.backends import cuda
from ...kernels.backends import cuda_kernels as kernels
from ...kernels.state import INNER, OUTER, STEPS_PER_BLOCK
from ...kernels.structures import BASE_MODE_COUNT, LENGTH, VECTOR_WIDTH
from ..solid import SolidSolver
from ..system import BearingSystem


class CudaSolidSolver(SolidSolver):
    """`SolidSolver` on the GPU. The state on the host is a copy, which `advance` refreshes.

    Raises:
        UserError: There is no usable GPU, or the mesh exceeds its memory.
    """

    blocks_per_chunk = 4096  # after each chunk, the host computes the energy of every element

    def __init__(self, system: BearingSystem, rng: np.random.Generator) -> None:
        self.stream = cuda.Stream()
        weakref.finalize(self, self.stream.close)
        super().__init__(system, rng)
        self._add_leading_forces()
        scenario = system.scenario
        channel_count = self.sensor_count + scenario.needs_element_loads * (
            1 + scenario.geometry.element_count
        )
        self._chunk = kernels.Chunk(
            shaft_angles=np.zeros(self.blocks_per_chunk + 1),
            output=np.zeros((channel_count, self.blocks_per_chunk), np.float32),
            cage_angles=np.zeros(self.blocks_per_chunk),
            block=np.zeros(1, np.int64),
        )
        self._graph = self.stream.create_graph(
            self.stream.prepare_launch(kernels.BEGIN_BLOCK, 1, self.data, self._chunk),
            *self._prepare_steps(),
            self.stream.prepare_launch(kernels.END_BLOCK, 1, self.data, self.solid, self._chunk),
        )

    def _add_leading_forces(self) -> None:
        """Give each thread its own part of the forces and the energy, so that no addition is atomic."""
        mesh, base, _, sensors, *_ = self.solid
        force_count = len(mesh.internal_forces)

        def extend_indices(indices: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray(np.concatenate([indices, indices + force_count], axis=-1))

        self.model.mesh = mesh._replace(
            internal_forces=np.zeros(2 * force_count, np.float32), energy=np.zeros((len(mesh.mass), 2))
        )
        self.solid = self.solid._replace(
            mesh=self.model.mesh,
            base=base._replace(force_indices=extend_indices(base.force_indices)),
            sensors=sensors._replace(support_force_indices=extend_indices(sensors.support_force_indices)),
        )

    def _prepare_steps(self) -> list[cuda.Step]:
        prepare = self.stream.prepare_launch
        data, solid = self.data, self.solid
        mesh, base, surfaces, *_ = solid
        element_tile_rows = _list_tile_rows(mesh.element_rows[:, LENGTH])
        node_tile_rows = _list_tile_rows(mesh.node_rows[:, LENGTH] + VECTOR_WIDTH)
        displacement_branches: list[list[cuda.Step]] = []
        force_branches: list[list[cuda.Step]] = []
        for raceway in (INNER, OUTER):
            line_count = surfaces[raceway].weights.shape[1]
            element_count = len(surfaces[raceway].footprints)
            displacement_branches.append(
                [
                    prepare(kernels.AVERAGE_LINES, line_count, solid, raceway),
                    prepare(kernels.UPDATE_FOOTPRINTS, element_count, data, solid, raceway),
                ]
            )
            force_branches.append([prepare(kernels.LOAD_LINES, line_count, data, solid, raceway)])
        elements = prepare(
            kernels.COMPUTE_ELEMENTS, len(element_tile_rows) * VECTOR_WIDTH, solid, element_tile_rows
        )
        nodes = prepare(kernels.INTEGRATE_NODES, len(mesh.mass), data, solid, node_tile_rows)
        base_modes: list[cuda.Step] = [
            prepare(kernels.GATHER_BASE_FORCES, len(base.nodes), mesh, base),
            prepare(kernels.INTEGRATE_BASE_MODES, BASE_MODE_COUNT, data, solid),
        ]
        base_nodes = prepare(kernels.MOVE_BASE_NODES, len(base.nodes), mesh, base)
        steps: list[cuda.Step] = []
        for step in range(STEPS_PER_BLOCK):
            bearing = prepare(kernels.STEP_BEARING, 1, data, step)
            contacts: list[cuda.Step] = [displacement_branches, bearing, force_branches]
            steps += [[contacts, [elements]], [base_modes, [nodes]], base_nodes]
        return steps

    def run_blocks(self, shaft_angles: np.ndarray, output: np.ndarray, cage_angles: np.ndarray) -> None:
        """See `SolidSolver.run_blocks`; at most `blocks_per_chunk` blocks."""
        chunk = self._chunk
        mesh, base, *_ = self.solid
        block_count = output.shape[1]
        chunk.shaft_angles[: block_count + 1] = shaft_angles
        self.stream.upload(chunk.shaft_angles, chunk.block)
        self.stream.launch_graph(self._graph, block_count)
        self.stream.download(chunk.output, chunk.cage_angles, self.data.system, self.data.raceways)
        self.stream.download(mesh.displacement, mesh.velocity, mesh.energy, base.displacement)
        output[:] = chunk.output[: len(output), :block_count]
        cage_angles[:block_count] = chunk.cage_angles[:block_count]


def _list_tile_rows(row_lengths: np.ndarray) -> np.ndarray:
    """Return the row of each tile of `VECTOR_WIDTH` consecutive elements or nodes."""
    return np.repeat(np.arange(len(row_lengths), dtype=np.int32), row_lengths // VECTOR_WIDTH)
