"""Where each ball meets each ring, and the transfer of displacements and forces to the nodes there.

A contact acts on a window of columns of each track. No two windows overlap.
"""

import math

import numpy as np

from ...full_model import (
    BALL_SIDE,
    COLUMN_TABLE_SIZE,
    COLUMNS_PER_RADIAN,
    COMPLIANCE,
    COORDINATE,
    FIRST_BALL,
    RING_COUNT,
    RING_SIDE,
    ROW_TABLE_SIZE,
    SIDE_COUNT,
    WAVINESS,
    WINDOW_MARGIN,
    FullModel,
)
from ...physics.frames import apply_transpose, subtract_vectors
from ...physics.hexahedron import add_scaled_vector
from ...physics.interpolation import compute_dot_product, interpolate_linear
from ...physics.primitives import Vector3, clamp_magnitude
from ...state import OUTER, Struct
from ..angles import compute_arcsine, compute_arctangent
from .access import ZERO_VECTOR, add_contact_force, load_matrix, load_nodal_vector, load_vector

type SliceIndex = tuple[int, int]  # the contact, and the slice within it

_MAX_SINE = 0.7  # of the contact angle and of the latitude on the ball; it bounds the width of a window


def get_body(contact_index: int, side: int) -> int:
    """Return the index of the ring or of the ball of a contact."""
    return contact_index % RING_COUNT if side == RING_SIDE else FIRST_BALL + contact_index // RING_COUNT


def get_slice(model: FullModel, index: SliceIndex) -> Struct:
    """Return a `SLICE` record. Device code cannot index records in two dimensions."""
    return model.slices[index[0] * model.load_fractions.shape[1] + index[1]]


def get_radial_sign(ring: int) -> float:
    """Return the radial direction from the balls to `ring`."""
    return 1.0 if ring == OUTER else -1.0


def get_track_index(track: Struct, row: int, column: int) -> int:
    """Return the index into `track_nodes`, for a `column` within one revolution of the valid range."""
    if column < 0:
        column += track.column_count
    elif column >= track.column_count:
        column -= track.column_count
    return track.first_node + row * track.column_count + column


def find_row(model: FullModel, body: int, transverse: float) -> float:
    """Return the fractional row at the arc length `transverse` from the middle of a track."""
    position = (0.5 + 0.5 * transverse / model.tracks[body].half_width) * ROW_TABLE_SIZE
    position = min(max(position, 0.0), ROW_TABLE_SIZE - 1e-6)
    entry = int(position)
    return interpolate_linear(
        model.row_tables[body, entry], model.row_tables[body, entry + 1], position - entry
    )


def _interpolate_column_table(
    model: FullModel, body: int, angle: float, quantity: int
) -> tuple[float, float]:
    """Return a `quantity` at `angle`, and its derivative per radian."""
    position = angle * (COLUMN_TABLE_SIZE / math.tau)
    whole = math.floor(position)
    entry = int(whole) & (COLUMN_TABLE_SIZE - 1)
    start = model.column_tables[body, entry, quantity]
    change = model.column_tables[body, entry + 1, quantity] - start
    return start + (position - whole) * change, change * (COLUMN_TABLE_SIZE / math.tau)


def _open_window(
    model: FullModel, index: int, side: int, direction: Vector3, radians_per_meter: float
) -> float:
    """Centre one side's window on `direction`, in the frame of that body. Return the layer's compliance."""
    contact = model.contacts[index]
    body = get_body(index, side)
    angle = compute_arctangent(direction[0], -direction[1])
    coordinate = _interpolate_column_table(model, body, angle, COORDINATE)[0]
    density, density_slope = _interpolate_column_table(model, body, angle, COLUMNS_PER_RADIAN)
    compliance, compliance_slope = _interpolate_column_table(model, body, angle, COMPLIANCE)
    columns_per_meter = density * radians_per_meter
    half_width = abs(columns_per_meter) * model.settings[0].patch_half_length
    start = int(math.floor(coordinate - half_width)) + 1 - WINDOW_MARGIN
    contact.angle[side] = angle
    contact.radians_per_meter[side] = radians_per_meter
    contact.coordinate[side] = coordinate - start
    contact.columns_per_meter[side] = columns_per_meter
    contact.log_density_slope[side] = density_slope / density * radians_per_meter
    contact.compliance_slope[side] = compliance_slope * radians_per_meter
    contact.window_start[side] = start
    contact.window_width[side] = int(math.floor(coordinate + half_width)) + 1 + WINDOW_MARGIN - start
    return compliance


def locate_contact(index: int, model: FullModel) -> None:
    """Find the position of contact `index` on its ring and on its ball."""
    if index == 0:
        model.settings[0].step_index += 1
    contact = model.contacts[index]
    ring = get_body(index, RING_SIDE)
    track = model.tracks[ring]
    ball_frame = model.frames[get_body(index, BALL_SIDE)]
    center = subtract_vectors(
        load_vector(ball_frame.position, 0), load_vector(model.frames[ring].position, 0)
    )
    radial = math.sqrt(center[0] * center[0] + center[1] * center[1])
    # A diverged run must not index memory, so its contacts are switched off. NaN fails these comparisons.
    if not (0 < radial < math.tau * track.radius and abs(center[2] + ball_frame.rotation[0]) < math.inf):
        contact.ring_closure = -math.inf
        return
    contact.radial = radial
    contact.axial = center[2]
    contact.sin = center[0] / radial
    contact.cos = -center[1] / radial
    sign = get_radial_sign(ring)
    outward = (contact.sin, -contact.cos, 0.0)
    on_ring = apply_transpose(load_matrix(model.frames[ring].rotation), outward)
    compliance = _open_window(model, index, RING_SIDE, on_ring, 1 / track.radius)

    # The normal passes through the centres of the groove and of the ball. Without contact they may coincide.
    touching_offset = track.transverse_radius - model.settings[0].ball_radius
    sine = clamp_magnitude(center[2] / touching_offset, _MAX_SINE)
    normal = add_scaled_vector((0.0, 0.0, sine), sign * math.sqrt(1 - sine * sine), outward)
    on_ball = apply_transpose(load_matrix(ball_frame.rotation), normal)
    latitude_sine = clamp_magnitude(on_ball[2], _MAX_SINE)
    contact.latitude = compute_arcsine(latitude_sine)
    circle_radius = model.settings[0].ball_radius * math.sqrt(1 - latitude_sine * latitude_sine)
    compliance += _open_window(model, index, BALL_SIDE, on_ball, sign / circle_radius)
    contact.stiffness = 1 / compliance

    waviness, slope = _interpolate_column_table(model, ring, contact.angle[RING_SIDE], WAVINESS)
    contact.waviness = waviness
    contact.waviness_slope = slope / track.radius
    column = contact.window_start[RING_SIDE] + int(contact.coordinate[RING_SIDE])
    front = load_nodal_vector(model.displacements, model.track_nodes[get_track_index(track, 0, column)])
    back_index = get_track_index(track, track.row_count - 1, column)
    back = load_nodal_vector(model.displacements, model.track_nodes[back_index])
    contact.ring_closure = max(
        -sign * compute_dot_product(front, on_ring), -sign * compute_dot_product(back, on_ring)
    ) + abs(front[2])


def interpolate_across(
    model: FullModel, quads: np.ndarray, track: Struct, row: float, column: int
) -> Vector3:
    """Return the nodal vector of `quads` at a fractional `row` of one `column`."""
    lower_row = int(row)
    index = get_track_index(track, lower_row, column)
    lower = load_nodal_vector(quads, model.track_nodes[index])
    upper = load_nodal_vector(quads, model.track_nodes[index + track.column_count])
    return add_scaled_vector(lower, row - lower_row, subtract_vectors(upper, lower))


def distribute_track_forces(index: int, model: FullModel) -> None:
    """Gather the forces of all slices on one row of the window of one side of one contact."""
    contact_index = index % len(model.contacts)
    side = index // len(model.contacts) % SIDE_COUNT
    row = index // (len(model.contacts) * SIDE_COUNT)
    track = model.tracks[get_body(contact_index, side)]
    if row >= track.row_count:
        return
    first_slice = model.load_fractions.shape[1]
    last_slice = -1
    for slice_index in range(model.load_fractions.shape[1]):
        state = get_slice(model, (contact_index, slice_index))
        if state.load > 0 and abs(state.row[side] - row) < 1:
            first_slice = min(first_slice, slice_index)
            last_slice = slice_index
    if last_slice < 0:
        return
    contact = model.contacts[contact_index]
    for column in range(1, contact.window_width[side] - 1):
        force = ZERO_VECTOR
        for slice_index in range(first_slice, last_slice + 1):
            state = get_slice(model, (contact_index, slice_index))
            if state.load > 0:
                weight = (1 - abs(state.row[side] - row)) * model.load_fractions[
                    contact_index, slice_index, side, column
                ]
                force = add_scaled_vector(force, weight, load_vector(state.mesh_force, 3 * side))
        track_index = get_track_index(track, row, contact.window_start[side] + column)
        add_contact_force(model.forces, model.track_nodes[track_index], force)
