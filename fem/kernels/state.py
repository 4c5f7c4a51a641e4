"""Memory layout of the parameters and state that all solvers share, in SI units.

Displacements are measured from the unloaded, centred bearing. Angles run anticlockwise from 6 o'clock, so
a cosine points down and a sine sideways. Velocities are half a step behind displacements.
"""

import math
from typing import Any, NamedTuple

import numpy as np

MAX_ELEMENT_COUNT = 64
STEPS_PER_BLOCK = 16  # time steps between updates of slowly varying quantities
# Time steps between updates of the elements' directions and of the mode shapes under them. A sample spans at
# least as many steps, so the updates are above the passband.
STEPS_PER_ROTATION = 4
STEPS_PER_TRACTION = 2  # time steps in one step of the tangential motion: orbit, spin and cage
WAVINESS_POINT_COUNT = 1024
APPROACH_COUNT = 16  # columns of a defect table, evenly spaced in the square root of the approach
SLICE_PAIR_COUNT = 16  # slices in each half of a roller
SLICE_POSITIONS = (np.arange(SLICE_PAIR_COUNT) + 0.5) / SLICE_PAIR_COUNT  # over the half-length
INNER, OUTER = 0, 1
ON_RACEWAY = -1  # the `element` of a defect that is not on a rolling element
CACHE_LINE_BYTES = 64

type Struct = Any  # one item of a structured array

_PER_ELEMENT = (np.float32, (MAX_ELEMENT_COUNT,))


def allocate_aligned(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Return zeros of this `shape` and `dtype` that start on a cache line, where vectors load fastest."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(byte_count + CACHE_LINE_BYTES, np.uint8)
    start = -buffer.ctypes.data % CACHE_LINE_BYTES
    return buffer[start : start + byte_count].view(dtype).reshape(shape)


def copy_aligned(values: np.ndarray) -> np.ndarray:
    """Return a C-contiguous float32 copy of `values` that starts on a cache line."""
    copy = allocate_aligned(values.shape)
    copy[...] = values
    return copy


def _define_record(**fields: Any) -> np.dtype:
    """Pad to whole cache lines, so that the vectors of the following record stay aligned."""
    unpadded = np.dtype(list(fields.items()), align=True)
    if padding := -unpadded.itemsize % CACHE_LINE_BYTES:
        fields["padding"] = (np.uint8, (padding,))
    return np.dtype(list(fields.items()), align=True)


BEARING_PARAMETERS = _define_record(
    time_step=np.float32,
    pitch_radius=np.float32,
    element_count=np.int64,  # of all rows, which alternate around the cage
    row_count=np.int64,
    has_cage_defect=np.int64,
    has_axial_motion=np.int64,
    seed=np.int64,
    settling_time=np.float64,
    roughness=np.float64,
    roughness_knots_per_radian=np.float64,
    slip=np.float64,
    slip_variation=np.float64,
    slip_correlation_angle=np.float64,
    max_approach=np.float64,  # of the last column of the defect tables
)
BEARING_STATE = _define_record(
    time=np.float64,
    startup_damping_weight=np.float64,
    roughness_phase=np.float64,
    roughness_knot=np.int64,
    crossing_count=np.int64,
    drive_speed=np.float32,  # of the inner ring at the pitch radius, less slip
)

SHAFT_PARAMETERS = _define_record(
    mass=np.float64,
    damping_rate=np.float64,
    startup_damping_rate=np.float64,
    axial_stiffness=np.float64,
    load=np.float64,
    axial_load=np.float64,
    unbalance=np.float64,
    misalignment_offset=np.float64,  # axial displacement of the inner groove at 6 o'clock
    coupling_force=np.float64,
)
SHAFT_STATE = _define_record(
    angle=np.float64,  # at the start of the block
    angular_speed=np.float64,
    cos=np.float64,
    sin=np.float64,
    vertical=np.float64,  # downwards
    vertical_velocity=np.float64,
    horizontal=np.float64,
    horizontal_velocity=np.float64,
    axial=np.float64,
    axial_velocity=np.float64,
    vertical_excitation=np.float64,
    horizontal_excitation=np.float64,
    velocity_decay_factor=np.float64,
    velocity_gain=np.float64,
)

CAGE_PARAMETERS = _define_record(
    pocket_cos=_PER_ELEMENT,
    pocket_sin=_PER_ELEMENT,
    pocket_half_clearance=_PER_ELEMENT,
    scuffing=_PER_ELEMENT,  # roughness that a worn pocket adds to its element
    traction_step_over_inertia=np.float64,
    drag=np.float64,
    pocket_stiffness=np.float32,
    pocket_damping=np.float32,
)
CAGE_STATE = _define_record(angle=np.float64, angular_speed=np.float64, cos=np.float64, sin=np.float64)

ELEMENT_PARAMETERS = _define_record(
    active_mask=_PER_ELEMENT,  # 0 in the unused lanes
    diameter_ratio=np.float32,  # element diameter over pitch diameter
    dt_over_mass=np.float32,  # with the factor that centres the drag
    traction_step_over_mass=np.float32,
    traction_step_over_spin_mass=np.float32,  # the spin mass is the moment of inertia over the radius squared
    mass_over_pitch_radius=np.float32,
    drag=np.float32,
    spin_axis_deviation=np.float64,
    spin_axis_correlation_angle=np.float64,
)
ELEMENT_STATE = _define_record(
    cos=_PER_ELEMENT,
    sin=_PER_ELEMENT,
    radial=_PER_ELEMENT,
    radial_velocity=_PER_ELEMENT,
    axial=_PER_ELEMENT,
    axial_velocity=_PER_ELEMENT,
    pocket_offset=_PER_ELEMENT,  # arc by which the element is ahead of its pocket's centre
    orbital_speed=_PER_ELEMENT,  # along the pitch circle
    spin_speed=_PER_ELEMENT,  # of the element's surface
    previous_roughness=_PER_ELEMENT,  # three knots of a spline
    current_roughness=_PER_ELEMENT,
    next_roughness=_PER_ELEMENT,
)

# One allocation, so that the compiler can prove that a store to one record leaves the others unchanged.
SYSTEM = _define_record(
    bearing_parameters=BEARING_PARAMETERS,
    bearing=BEARING_STATE,
    shaft_parameters=SHAFT_PARAMETERS,
    shaft=SHAFT_STATE,
    cage_parameters=CAGE_PARAMETERS,
    cage=CAGE_STATE,
    element_parameters=ELEMENT_PARAMETERS,
    elements=ELEMENT_STATE,
)

CONTACT_LAW = _define_record(
    stiffness=_PER_ELEMENT,  # 0 in the unused lanes, which therefore carry no load
    is_line_contact=np.int64,
    compliance=np.float32,  # in series with the Hertz spring
    film_thickness=np.float32,
    damping_steps=np.float32,
    traction_coefficient=np.float32,
    friction=np.float32,
    transverse_radius=np.float64,  # rigid bodies of this relative radius overlap across the whole patch
    slice_drops=(np.float32, (SLICE_PAIR_COUNT,)),  # of a roller's crowned profile
    slice_rises=(np.float32, (SLICE_PAIR_COUNT,)),  # from misalignment, at 6 o'clock
)
RACEWAY_GEOMETRY = _define_record(
    groove_axial_offset=_PER_ELEMENT,  # from the centre of a centred ball to that of the groove
    groove_radial_offset=np.float32,
    contact_gap=np.float32,  # radial displacement at which the two touch
)
# The interface to any structure: it sets the two displacements, and receives the three forces.
CONTACT_STATE = _define_record(
    radial_displacement=_PER_ELEMENT,
    axial_displacement=_PER_ELEMENT,
    radial_force=_PER_ELEMENT,
    tangential_force=_PER_ELEMENT,
    axial_force=_PER_ELEMENT,
    waviness=_PER_ELEMENT,
    waviness_increment=_PER_ELEMENT,
    approach=_PER_ELEMENT,
    effective_approach=_PER_ELEMENT,  # gives the same load on an undamaged raceway
    normal_radial=_PER_ELEMENT,
    normal_axial=_PER_ELEMENT,
    normal_tilt=_PER_ELEMENT,  # in the rolling direction, at the edge of a defect
    elastic_load=_PER_ELEMENT,
    load=_PER_ELEMENT,
    peak_approach=_PER_ELEMENT,
)
RACEWAY = _define_record(law=CONTACT_LAW, geometry=RACEWAY_GEOMETRY, contacts=CONTACT_STATE)

# A defect as it meets one raceway. Its table rows are `spacing` apart along the rolling direction.
DEFECT = _define_record(
    angle=np.float64,
    radius=np.float64,
    spacing=np.float64,
    half_width=np.float64,
    raceway=np.int64,
    element=np.int64,
    first_element=np.int64,  # of the row of elements that passes a raceway defect
    first_row=np.int64,
    row_count=np.int64,
)
# At one offset from a defect: the drop of a rigid element; then, by approach beyond that drop, the
# fraction that acts as Hertz approach, and the tilt of the normal.
DEFECT_TABLE_ROW = np.dtype(
    [
        ("rigid_drop", np.float32),
        ("approach_fraction", np.float32, (APPROACH_COUNT,)),
        ("normal_tilt", np.float32, (APPROACH_COUNT,)),
    ],
    align=True,
)
# An element near a defect during this block. Its offset is start + per_second × time + per_radian × angle.
CROSSING = _define_record(
    start=np.float64,
    per_second=np.float64,
    per_radian=np.float64,
    weight=np.float64,
    defect=np.int64,
    element=np.int64,
)


class BearingData(NamedTuple):
    """Everything that the stages of one bearing read and write."""

    system: np.ndarray  # one SYSTEM
    raceways: np.ndarray  # RACEWAY, indexed by INNER and OUTER
    # (raceways, rows, columns) float32. Columns are one pitch apart and repeat after a revolution, so that the
    # elements read consecutive ones. The rows divide a pitch, and include both of its ends.
    waviness: np.ndarray
    defects: np.ndarray  # DEFECT
    defect_table: np.ndarray  # DEFECT_TABLE_ROW
    crossings: np.ndarray  # CROSSING
