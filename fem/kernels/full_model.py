"""Memory layout of the full model: one floating frame and one mesh for each body, and their contacts.

Nodal vectors are float32 quads (x, y, z and one extra value) in the frame of their body. Frames and contact
geometry are float64, because a gap of nanometres is the difference of coordinates of centimetres.
"""

from typing import NamedTuple

import numpy as np

from .state import INNER, OUTER

# Bodies follow the two rings, INNER and OUTER. The first three are the partners that a ball touches.
CAGE = max(INNER, OUTER) + 1
FIRST_BALL = PARTNER_COUNT = CAGE + 1
RING_COUNT = 2
SIDE_COUNT = 2
RING_SIDE, BALL_SIDE = range(SIDE_COUNT)

QUAD_SIZE = 4
EXTRA = QUAD_SIZE - 1  # the value after x, y and z
COLOR_COUNT = 2
STEPS_PER_OUTPUT = 32
COLUMN_TABLE_SIZE = 8192  # intervals in one revolution
ROW_TABLE_SIZE = 512  # intervals across a track
BORDER_INTERVAL_COUNT = 32
WINDOW_MARGIN = (
    4  # columns beyond a patch: two for the spline, one for the filter, and one that the filter reads
)
POCKET_GROUP_SIZE = 8  # cage nodes for each thread
PROBE_GROUP_COUNT = 64  # threads for each probe
BASE_GROUP_COUNT = 64  # threads for each mode, which sum the forces on the base
ON_BASE = -1  # in place of the inverse mass of a node that moves with the base
SUPPORT_PROBE = 2  # follows the vertical and the horizontal sensor

# Columns of `FullModel.column_tables`.
COORDINATE, COLUMNS_PER_RADIAN, COMPLIANCE, WAVINESS, TABLE_COLUMN_COUNT = range(5)

# Columns of `FullModel.resultants` and `FullModel.totals`, in the global frame. FORCE and TORQUE act on the
# ball about its centre, and REACTION_TORQUE on its partner. The MESH columns are the resultants of the nodal
# forces, on the ball for a raceway and on the cage for a pocket.
FORCE, TORQUE, REACTION_TORQUE, MESH_FORCE, MESH_TORQUE, NORMAL_LOAD = range(0, 18, 3)
LAYER_ENERGY, FRICTION_WORK, RESULTANT_COUNT = range(NORMAL_LOAD + 1, NORMAL_LOAD + 4)


def _define_record(**fields: object) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


_VECTOR = (np.float64, (3,))
_MATRIX = (np.float64, (9,))  # column by column
_PAIR = (np.float64, (SIDE_COUNT,))
_INDEX_PAIR = (np.int64, (SIDE_COUNT,))

SETTINGS = _define_record(
    step_index=np.int64,  # since the start of this chunk
    max_row_count=np.int64,  # of any track
    time_step=np.float64,
    damping_rate=np.float64,  # 1/s, of nodal velocities relative to their frame
    load=np.float64,
    axial_load=np.float64,
    unbalance=np.float64,
    friction=np.float64,
    ball_radius=np.float64,
    shear_ratio=np.float64,  # tangential over normal stiffness of the compliant layer
    point_spacing=np.float64,  # m, between quadrature points along a slice
    patch_half_length=np.float64,  # m; no quadrature point is further from the centre of a contact
    search_margin=np.float64,  # m; a slice with a wider estimated gap is skipped
    max_rim_height=np.float64,  # m, of both surfaces together
    pocket_stiffness=np.float64,  # N/m for each node
    pocket_viscosity=np.float64,  # N s/m for each node, up to the Coulomb limit
    cage_drag=np.float64,  # N m s
)

FRAME = _define_record(
    position=_VECTOR,
    velocity=_VECTOR,
    rotation=_MATRIX,
    angular_momentum=_VECTOR,
    angular_velocity=_VECTOR,
    mass=np.float64,
    inertia=_MATRIX,
    inverse_inertia=_MATRIX,
    # Of the nodes, with mass scaling. These set the inertial loads, and do not affect the motion of the frame.
    mesh_mass=np.float64,
    mesh_inertia=_MATRIX,
    mesh_inverse_inertia=_MATRIX,
    drag_rate=np.float64,  # 1/s
    external_work=np.float64,
    drag_work=np.float64,
    friction_work=np.float64,
    # In the frame itself, for the nodes.
    local_acceleration=(np.float32, (3,)),
    local_angular_velocity=(np.float32, (3,)),
    local_angular_acceleration=(np.float32, (3,)),
)

TRACK = _define_record(
    first_node=np.int64,  # in `FullModel.track_nodes`
    row_count=np.int64,
    column_count=np.int64,
    radius=np.float64,
    transverse_radius=np.float64,
    half_width=np.float64,  # m, as an arc
    slice_width=np.float64,  # m, as an arc; rings only
    first_defect=np.int64,
    defect_count=np.int64,
)

DEFECT = _define_record(
    angle=np.float64,
    half_length=np.float64,
    half_width=np.float64,
    is_round=np.int64,
    first_floor=np.int64,  # in `FullModel.profiles`
    floor_interval_count=np.int64,
    border_width=np.float64,
    first_border=np.int64,  # in `FullModel.profiles`
)

CONTACT = _define_record(
    # The ball's centre relative to the ring, and the global direction of its radius.
    radial=np.float64,
    axial=np.float64,
    cos=np.float64,
    sin=np.float64,
    waviness=np.float64,
    waviness_slope=np.float64,
    stiffness=np.float64,  # Pa/m, of the compliant layer
    ring_closure=np.float64,  # m; the ring's displacement towards the ball, away from the local indentation
    latitude=np.float64,  # rad, on the ball
    # For the ring and for the ball.
    angle=_PAIR,
    radians_per_meter=_PAIR,  # per distance along the slice; negative where the angle runs backwards
    coordinate=_PAIR,  # of the contact's centre, in columns from the start of the window
    columns_per_meter=_PAIR,
    # Derivatives by the contact's position along the slice, which a graded mesh makes nonzero.
    log_density_slope=_PAIR,  # of the logarithm of `columns_per_meter`
    compliance_slope=_PAIR,  # of that side's layer, in 1/Pa
    window_start=_INDEX_PAIR,
    window_width=_INDEX_PAIR,
)

SLICE = _define_record(
    cos=np.float64,  # of its angle from the bottom of the groove
    sin=np.float64,
    transverse=_PAIR,  # m, from the middle of the track
    row=_PAIR,  # fractional
    load=np.float64,
    peak_pressure=np.float64,
    traction=_VECTOR,  # N, on the ball
    mesh_force=(np.float64, (3 * SIDE_COUNT,)),  # N, in the frame of each side
)

TASK = _define_record(
    element_start=np.int64,  # a range of element tiles
    element_stop=np.int64,
    node_start=np.int64,  # in `FullModel.task_node_tiles`: those whose forces are complete after this task
    node_stop=np.int64,
)

BASE_MODE = _define_record(
    stiffness=np.float64,  # for unit mass
    displacement=np.float64,
    velocity=np.float64,
    forces=(np.float64, (BASE_GROUP_COUNT,)),
)


class FullModel(NamedTuple):
    """Every array of the full solver. Each body's nodes, and all elements, are padded to `VECTOR_WIDTH`.

    A contact has the index `RING_COUNT` × ball + ring. A track has the index of its body.
    """

    settings: np.ndarray  # (1,) SETTINGS
    frames: np.ndarray  # (bodies,) FRAME

    connectivity: np.ndarray  # (element tiles, CORNER_COUNT, VECTOR_WIDTH) int32, flattened
    constants: np.ndarray  # (distinct tiles, CONSTANT_COUNT, VECTOR_WIDTH)
    constant_tiles: np.ndarray  # (element tiles,) int32: equal balls share their constants
    # The CPU adds corner forces to the nodes in tasks. Those of one colour have no node tile in common.
    tasks: np.ndarray  # (COLOR_COUNT × tasks,) TASK
    task_node_tiles: np.ndarray  # (node tiles,) int32
    # A GPU stores them, and each node gathers its own.
    corner_forces: np.ndarray  # quads, for each entry of `connectivity`; then zeros
    corner_indices: np.ndarray  # (node tiles, CORNER_COUNT, VECTOR_WIDTH) int32, flattened
    tile_bodies: np.ndarray  # (node tiles,) int32
    positions: np.ndarray  # quads; the extra value is the inverse mass, 0 at a fixed node, or ON_BASE
    forces: np.ndarray  # quads: the internal minus the contact force; emptied at each step
    displacements: np.ndarray  # quads; the extra value is the vertical force, for the support
    velocities: np.ndarray  # quads; the extra value is the damped energy per mass

    base_nodes: np.ndarray  # int32; none for a rigid support
    base_shapes: np.ndarray  # (base nodes, BASE_MODE_COUNT × AXIS_COUNT)
    base_modes: np.ndarray  # (BASE_MODE_COUNT,) BASE_MODE

    tracks: np.ndarray  # (bodies,) TRACK
    track_nodes: np.ndarray  # int32; for each track (rows, columns)
    column_tables: np.ndarray  # (bodies, COLUMN_TABLE_SIZE + 1, TABLE_COLUMN_COUNT)
    row_tables: np.ndarray  # (bodies, ROW_TABLE_SIZE + 1): the fractional row
    defects: np.ndarray  # DEFECT
    profiles: (
        np.ndarray
    )  # depths at even intervals along the floor of each defect, and outwards over its border
    contacts: np.ndarray  # (contacts,) CONTACT
    slices: np.ndarray  # (contacts × slices,) SLICE
    closures: np.ndarray  # (contacts, slices, sides, window): displacement towards the other surface
    load_fractions: np.ndarray  # the same shape: each column's fraction of the slice's force

    pocket_nodes: np.ndarray  # (balls, nodes) int32
    pocket_radii: np.ndarray  # the same shape: the distance from the ball's centre at first touch

    resultants: np.ndarray  # (balls, PARTNER_COUNT, slices or pocket groups, RESULTANT_COUNT)
    totals: np.ndarray  # (balls, PARTNER_COUNT, RESULTANT_COUNT)

    probe_indices: np.ndarray  # (probes, PROBE_GROUP_COUNT, terms) int32, the nodes
    probe_weights: np.ndarray
    probe_outputs: np.ndarray  # (outputs, probes, PROBE_GROUP_COUNT)
    ball_outputs: np.ndarray  # (outputs, 2, balls): the load on the outer ring, and the orbit angle
