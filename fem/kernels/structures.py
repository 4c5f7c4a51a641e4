"""Memory layout of the structures that carry the raceways: modes or meshes. Arrays are float32 by default."""

from typing import NamedTuple

import numpy as np

VECTOR_WIDTH = 16  # arrays are padded and tiled to this many values
PADDING_MULTIPLE = 2 * VECTOR_WIDTH  # modes, filter taps and surface lines fill two vectors or one CUDA warp
ROW_MULTIPLE = 4  # of a matrix for `multiply_matrix`
AXIS_COUNT = 3
CORNER_COUNT = 8
BASE_MODE_COUNT = 6  # of a rigid body
X, Y, Z = range(AXIS_COUNT)

# The constants of a hexahedron, as `compute_element_forces` reads them: six vectors, four, and one.
GRADIENTS = 0
HOURGLASS_COORDINATES = GRADIENTS + 6 * AXIS_COUNT
STIFFNESSES = HOURGLASS_COORDINATES + 4 * AXIS_COUNT
CONSTANT_COUNT = STIFFNESSES + AXIS_COUNT

# Columns of `SweptMesh.element_rows` and `SweptMesh.node_rows`. Each row has four neighbours of the other kind.
LENGTH, START, FIRST_NEIGHBOR = range(3)
NEIGHBOR_COUNT = 4
FORCE_START = FIRST_NEIGHBOR + NEIGHBOR_COUNT  # element rows only
IS_PRISM = FORCE_START + 1  # the same: whether every element is extruded along z
WORK, DISSIPATION = range(2)  # columns of `SweptMesh.energy`


class Modes(NamedTuple):
    """Modes of unit mass. The last axis is the mode, padded with zeros to `PADDING_MULTIPLE`."""

    # (directions, knots, modes): quadratic B-splines of the raceway's radial, tangential and perhaps axial motion
    # over one revolution. The element count divides the knot count; two further knots repeat the first two.
    shapes: np.ndarray
    output_weights: np.ndarray  # (sensors + 1, modes): sensor motion, then support force per displacement
    stiffness: np.ndarray
    steady_damping: np.ndarray
    startup_damping: np.ndarray
    damping: np.ndarray  # during this block
    centring_factor: np.ndarray
    displacement: np.ndarray
    velocity: np.ndarray
    # Work arrays.
    element_shapes: (
        np.ndarray
    )  # (directions, elements, modes), with zero rows up to a multiple of `ROW_MULTIPLE`
    tangential_force: np.ndarray  # held between the steps of the tangential motion
    history: (
        np.ndarray
    )  # (2, STEPS_PER_BLOCK, modes): acceleration and displacement at each step of the block


RECORDING_PROGRESS = np.dtype(
    [(name, np.int64) for name in ("block_count", "column_count", "next_sample_column", "sample_count")],
    align=True,
)


class Recording(NamedTuple):
    """A whole record of the reduced solver, which a GPU integrates and decimates without the host."""

    progress: np.ndarray  # one RECORDING_PROGRESS; its columns are those of `stream`
    shaft_angles: np.ndarray  # (blocks + 1,) float64
    cage_angles: np.ndarray
    stream: np.ndarray  # (channels, columns): the latest steps
    taps: np.ndarray
    decimation_factor: int
    samples: np.ndarray  # (channels, samples)


class SweptMesh(NamedTuple):
    """Nodes and elements in rows that each circle the shaft. A node row repeats its first node at its end."""

    element_rows: np.ndarray  # integers; START is an element, and the neighbours are node rows
    constants: np.ndarray  # (tiles, CONSTANT_COUNT, VECTOR_WIDTH)
    # Flat; for each element row (NEIGHBOR_COUNT, AXIS_COUNT, length). A GPU has a second half with the same
    # layout, for the forces of the element behind each node.
    internal_forces: np.ndarray
    node_rows: np.ndarray  # integers; START is a node, and the neighbours are in `internal_forces`
    mass: np.ndarray  # (nodes,)
    inverse_mass: np.ndarray  # 0 at fixed nodes
    displacement: np.ndarray  # (AXIS_COUNT, nodes)
    velocity: np.ndarray
    external_force: np.ndarray
    energy: np.ndarray  # float64; one cache line for each node row, or on a GPU one pair for each node


class RowSchedule(NamedTuple):
    """The rows of a `SweptMesh` that each thread runs in the two phases of a step. A barrier ends each phase."""

    rows: np.ndarray  # integers: the index of an element row, or the bitwise complement of that of a node row
    bounds: np.ndarray  # (2, threads + 1) integers, into `rows`
    is_loaded: np.ndarray  # for each node row: whether it can have an external force
    faces: np.ndarray  # (threads, ...) work array of `compute_row_forces`


class RigidBase(NamedTuple):
    """The rigid base under the supported nodes of a mesh, in its modes of unit mass. Arrays are float64."""

    nodes: np.ndarray  # integers; empty if the support is rigid
    shapes: np.ndarray  # (AXIS_COUNT, nodes, BASE_MODE_COUNT)
    force_indices: np.ndarray  # (AXIS_COUNT, nodes, terms), into `SweptMesh.internal_forces`
    stiffness: np.ndarray  # (BASE_MODE_COUNT,)
    displacement: np.ndarray
    velocity: np.ndarray
    force: np.ndarray  # (AXIS_COUNT, nodes) work array


class BaseTiles(NamedTuple):
    """The nodes of a `RigidBase` in tiles, which a CPU loads with no gather.

    A tile is one axis of `VECTOR_WIDTH` consecutive nodes.
    """

    node_starts: np.ndarray  # (tiles,) integers, into the flat displacement
    force_starts: np.ndarray  # (tiles, NEIGHBOR_COUNT) integers, into `SweptMesh.internal_forces`
    # (modes, tiles × VECTOR_WIDTH), 0 at other nodes, and padded for `multiply_matrix`.
    shapes: np.ndarray
    other_mask: np.ndarray  # the same columns: 1 at the nodes that are not in the base
    # Work arrays.
    internal_force: np.ndarray  # the same columns
    modal_force: np.ndarray  # (VECTOR_WIDTH,)


class ElementBlock(NamedTuple):
    """Hexahedra with any connectivity, padded to `VECTOR_WIDTH` with elements of zero stiffness."""

    connectivity: np.ndarray  # (CORNER_COUNT, elements) int32
    constants: np.ndarray  # (tiles, CONSTANT_COUNT, VECTOR_WIDTH)
    corner_forces: np.ndarray  # (AXIS_COUNT, CORNER_COUNT, elements)


class RacewaySurface(NamedTuple):
    """The nodes of a raceway, as lines across the groove. Angles are in the ring's own frame."""

    row_starts: np.ndarray  # integers: the first node of each row
    weights: np.ndarray  # (rows, lines): area times the footprint weight across the groove
    line_weights: np.ndarray  # here and below, the lines are padded with zeros to `PADDING_MULTIPLE`
    cos: np.ndarray
    sin: np.ndarray
    inverse_squared_half_angle: np.float32  # of the footprint
    # Work arrays.
    radial_displacement: np.ndarray  # (lines,)
    axial_displacement: np.ndarray
    footprints: np.ndarray  # (elements, lines)


class Sensors(NamedTuple):
    """Any number of sensors, each a weighted sum of nodal velocity components, and the support."""

    axes: np.ndarray  # (sensors, terms) integers
    nodes: np.ndarray  # (sensors, terms) integers
    weights: np.ndarray  # (sensors, terms) float64
    previous_velocities: np.ndarray  # (sensors,) float64
    support_force_indices: np.ndarray  # into `SweptMesh.internal_forces`


class SolidData(NamedTuple):
    """Everything that the stages of the solid solver read and write, besides the bearing."""

    mesh: SweptMesh
    base: RigidBase
    surfaces: tuple[RacewaySurface, RacewaySurface]  # indexed by INNER and OUTER
    sensors: Sensors
    steady_damping_rate: float  # 1/s
    startup_damping_rate: float  # extra, at the start
