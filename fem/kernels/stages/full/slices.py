"""Frictional contact of a ball with a raceway, on slices that run along the groove.

The penetration at a quadrature point is that of the exact undeformed surfaces, plus the displacement of both
meshes as a smoothing spline of their nodes. Forces are the derivatives of the energy of a compliant layer.
"""

import math

import numpy as np

from ...full_model import (
    BALL_SIDE,
    FORCE,
    FRICTION_WORK,
    LAYER_ENERGY,
    MESH_FORCE,
    MESH_TORQUE,
    NORMAL_LOAD,
    REACTION_TORQUE,
    RESULTANT_COUNT,
    RING_COUNT,
    RING_SIDE,
    TORQUE,
    FullModel,
)
from ...physics.frames import (
    add_vectors,
    apply_matrix,
    apply_transpose,
    compute_cross_product,
    scale_vector,
    subtract_vectors,
)
from ...physics.hexahedron import add_scaled_vector
from ...physics.interpolation import compute_dot_product
from ...physics.primitives import Vector3
from ...physics.surface_contact import (
    apply_binomial_filter,
    compute_coulomb_factor,
    compute_cubic_weights,
    compute_layer_response,
)
from ...state import Struct
from ..angles import compute_arcsine
from .access import ZERO_VECTOR, compute_frame_velocity, load_matrix, load_vector, store_vector
from .defects import sample_defects
from .tracks import SliceIndex, find_row, get_body, get_radial_sign, get_slice, interpolate_across


def _filter_window(values: np.ndarray, index: SliceIndex, side: int, width: int) -> float:
    """Filter one window in place, except for its end columns, and return its greatest value."""
    contact, position = index
    previous = values[contact, position, side, 0]
    current = values[contact, position, side, 1]
    greatest = -math.inf
    for column in range(1, width - 1):
        following = values[contact, position, side, column + 1]
        filtered = apply_binomial_filter(previous, current, following)
        values[contact, position, side, column] = filtered
        greatest = max(greatest, filtered)
        previous = current
        current = following
    return greatest


def _gather_closures(model: FullModel, index: SliceIndex, side: int, direction: Vector3) -> float:
    """Store one side's filtered displacements along its local `direction`, and return the greatest."""
    contact = model.contacts[index[0]]
    body = get_body(index[0], side)
    state = get_slice(model, index)
    row = find_row(model, body, state.transverse[side])
    state.row[side] = row
    for column in range(contact.window_width[side]):
        track_column = contact.window_start[side] + column
        displacement = interpolate_across(model, model.displacements, model.tracks[body], row, track_column)
        model.closures[index[0], index[1], side, column] = compute_dot_product(displacement, direction)
        model.load_fractions[index[0], index[1], side, column] = 0.0
    return _filter_window(model.closures, index, side, contact.window_width[side])


def _evaluate_spline(model: FullModel, index: SliceIndex, side: int, offset: float) -> tuple:
    """Return one side's closure at `offset`, its derivative by the contact's position, first knot and weights."""
    contact = model.contacts[index[0]]
    coordinate = contact.coordinate[side] + offset * contact.columns_per_meter[side]
    knot = int(coordinate)
    weights, slopes = compute_cubic_weights(coordinate - knot)
    a = model.closures[index[0], index[1], side, knot - 1]
    b = model.closures[index[0], index[1], side, knot]
    c = model.closures[index[0], index[1], side, knot + 1]
    d = model.closures[index[0], index[1], side, knot + 2]
    closure = weights[0] * a + weights[1] * b + weights[2] * c + weights[3] * d
    slope = slopes[0] * a + slopes[1] * b + slopes[2] * c + slopes[3] * d
    coordinate_slope = contact.columns_per_meter[side] * (1 + offset * contact.log_density_slope[side])
    return closure, slope * coordinate_slope, knot - 1, weights


def _add_knot_loads(
    loads: np.ndarray, index: SliceIndex, side: int, first: int, weights: tuple, load: float
) -> None:
    loads[index[0], index[1], side, first] += load * weights[0]
    loads[index[0], index[1], side, first + 1] += load * weights[1]
    loads[index[0], index[1], side, first + 2] += load * weights[2]
    loads[index[0], index[1], side, first + 3] += load * weights[3]


def _integrate_pressure(
    model: FullModel, index: SliceIndex, approach: float, curvature: float, bound: float
) -> tuple:
    """Sum the response of a layer of unit stiffness over the quadrature points of a slice.

    Args:
        model: Its `load_fractions` receive the load on each knot.
        index: The slice.
        approach: The penetration of the undeformed surfaces at the centre, in m.
        curvature: Their relative curvature along the slice, in 1/m.
        bound: An upper bound on the penetration, in m.

    Returns:
        The load, the energy, the peak pressure and the count of loaded points. Then, for the ring and for
        the ball, the derivative of the energy by the contact's position on that surface: first the part due
        to deformation, and then that due to defects.
    """
    spacing = model.settings[0].point_spacing
    half_count = int(min(math.sqrt(2 * bound / curvature), model.settings[0].patch_half_length) / spacing)
    load = energy = peak = count = 0.0
    ring_slope = ball_slope = ring_edge = ball_edge = 0.0
    for point in range(-half_count, half_count + 1):
        offset = point * spacing
        ring = _evaluate_spline(model, index, RING_SIDE, offset)
        ball = _evaluate_spline(model, index, BALL_SIDE, offset)
        ring_defect, ring_change, ring_border = sample_defects(model, index, RING_SIDE, offset)
        ball_defect, ball_change, ball_border = sample_defects(model, index, BALL_SIDE, offset)
        penetration = approach - 0.5 * curvature * offset * offset + ring[0] + ball[0]
        penetration -= ring_border[0] + ball_border[0]
        if penetration > 0:
            density, pressure, by_ring, by_ball = compute_layer_response(
                penetration, ring_defect, ball_defect
            )
            load += pressure
            energy += density
            peak = max(peak, pressure)
            count += pressure / penetration
            ring_slope += pressure * ring[1]
            ball_slope += pressure * ball[1]
            ring_edge += by_ring[0] * ring_change[0] + by_ring[1] * ring_change[1] - pressure * ring_border[1]
            ball_edge += by_ball[0] * ball_change[0] + by_ball[1] * ball_change[1] - pressure * ball_border[1]
            _add_knot_loads(model.load_fractions, index, RING_SIDE, ring[2], ring[3], pressure)
            _add_knot_loads(model.load_fractions, index, BALL_SIDE, ball[2], ball[3], pressure)
    # On a graded mesh the layer's compliance changes opposite to that of the elements, and so do their forces.
    contact = model.contacts[index[0]]
    ring_slope -= energy * contact.stiffness * contact.compliance_slope[RING_SIDE]
    ball_slope -= energy * contact.stiffness * contact.compliance_slope[BALL_SIDE]
    return (load, energy, peak, count), (ring_slope, ball_slope), (ring_edge, ball_edge)


def _normalize_knot_loads(
    model: FullModel, index: SliceIndex, side: int, load: float
) -> tuple[Vector3, Vector3]:
    """Convert knot loads to nodal fractions. Return the weighted nodal velocity and position, in global axes."""
    contact = model.contacts[index[0]]
    body = get_body(index[0], side)
    row = get_slice(model, index).row[side]
    _filter_window(model.load_fractions, index, side, contact.window_width[side])
    velocity = position = ZERO_VECTOR
    for column in range(1, contact.window_width[side] - 1):
        fraction = model.load_fractions[index[0], index[1], side, column] * (1 / load)
        model.load_fractions[index[0], index[1], side, column] = fraction
        track_column = contact.window_start[side] + column
        nodal_velocity = interpolate_across(model, model.velocities, model.tracks[body], row, track_column)
        velocity = add_scaled_vector(velocity, fraction, nodal_velocity)
        if side == BALL_SIDE:
            nodal_position = interpolate_across(model, model.positions, model.tracks[body], row, track_column)
            position = add_scaled_vector(position, fraction, nodal_position)
    rotation = load_matrix(model.frames[body].rotation)
    return apply_matrix(rotation, velocity), apply_matrix(rotation, position)


def _update_traction(
    state: Struct, slip: Vector3, normal: Vector3, stiffness: float, decay: float, limit: float
) -> float:
    """Advance the elastic traction by `slip` in m, up to the Coulomb `limit`. Return the work against it."""
    previous = load_vector(state.traction, 0)
    trial = add_scaled_vector(scale_vector(1 - decay, previous), -stiffness, slip)
    trial = add_scaled_vector(trial, -compute_dot_product(trial, normal), normal)
    traction = scale_vector(compute_coulomb_factor(compute_dot_product(trial, trial), limit), trial)
    store_vector(state.traction, 0, traction)
    return -0.5 * compute_dot_product(add_vectors(previous, traction), slip)


def _release_slice(state: Struct, resultant: np.ndarray) -> None:
    if state.load != 0:
        state.load = 0.0
        state.peak_pressure = 0.0
        store_vector(state.traction, 0, ZERO_VECTOR)
        for column in range(RESULTANT_COUNT):
            resultant[column] = 0.0


def compute_slice_forces(work_index: int, model: FullModel) -> None:
    """Compute the normal and frictional force of one slice of one contact."""
    index = work_index % len(model.contacts), work_index // len(model.contacts)
    settings = model.settings[0]
    contact = model.contacts[index[0]]
    state = get_slice(model, index)
    ring = get_body(index[0], RING_SIDE)
    ball = get_body(index[0], BALL_SIDE)
    track = model.tracks[ring]
    resultant = model.resultants[index[0] // RING_COUNT, ring, index[1]]

    slice_radius = track.radius - get_radial_sign(ring) * track.transverse_radius * (1 - state.cos)
    radial_arm = slice_radius - contact.radial
    axial_arm = track.transverse_radius * state.sin - contact.axial
    distance = math.sqrt(radial_arm * radial_arm + axial_arm * axial_arm)
    approach = settings.ball_radius - distance + contact.waviness * state.cos
    if not approach + contact.ring_closure + settings.search_margin + settings.max_rim_height > 0:
        _release_slice(state, resultant)
        return
    arm = (radial_arm * contact.sin, -radial_arm * contact.cos, axial_arm)
    normal = scale_vector(1 / distance, arm)
    ring_rotation = load_matrix(model.frames[ring].rotation)
    ball_rotation = load_matrix(model.frames[ball].rotation)
    ball_normal = apply_transpose(ball_rotation, normal)
    state.transverse[BALL_SIDE] = settings.ball_radius * compute_arcsine(ball_normal[2])
    bound = approach + settings.max_rim_height + _gather_closures(model, index, BALL_SIDE, ball_normal)
    bound += _gather_closures(
        model, index, RING_SIDE, apply_transpose(ring_rotation, scale_vector(-1.0, normal))
    )
    if not bound > 0:
        _release_slice(state, resultant)
        return
    # Offsets along a slice are arc lengths at the bottom of the groove.
    arc_ratio = slice_radius / track.radius
    curvature = contact.radial * arc_ratio / (track.radius * distance)
    sums, slopes, edges = _integrate_pressure(model, index, approach, curvature, bound)
    unit_load, unit_energy, unit_peak, point_count = sums
    if not unit_load > 0:
        _release_slice(state, resultant)
        return
    cell_stiffness = contact.stiffness * settings.point_spacing * arc_ratio * track.slice_width
    load = cell_stiffness * unit_load
    state.load = load
    state.peak_pressure = contact.stiffness * unit_peak

    ring_velocity = _normalize_knot_loads(model, index, RING_SIDE, unit_load)[0]
    ball_velocity, mesh_arm = _normalize_knot_loads(model, index, BALL_SIDE, unit_load)
    point = add_vectors(load_vector(model.frames[ball].position, 0), arm)
    ring_velocity = add_vectors(ring_velocity, compute_frame_velocity(model.frames[ring], point))
    ball_velocity = add_vectors(ball_velocity, compute_frame_velocity(model.frames[ball], point))
    slip = scale_vector(settings.time_step, subtract_vectors(ball_velocity, ring_velocity))
    # Rolling carries sheared material out of the patch, as in Kalker's simplified theory.
    rolling_distance = abs(model.frames[ball].angular_velocity[2]) * distance * settings.time_step
    decay = 2 * rolling_distance / (max(point_count, 1.0) * settings.point_spacing)
    shear_stiffness = settings.shear_ratio * cell_stiffness * point_count
    work = _update_traction(state, slip, normal, shear_stiffness, decay, settings.friction * load)

    # Slopes and edges tilt the contact normal, which gives a tangential force and a torque on the ball.
    tangent = (contact.cos, contact.sin, 0.0)
    ring_gradient = cell_stiffness * (slopes[0] + edges[0]) + load * contact.waviness_slope * state.cos
    ball_gradient = cell_stiffness * (slopes[1] + edges[1])
    tangential_force = -(track.radius * ring_gradient + radial_arm * ball_gradient) / contact.radial
    edge_force = -cell_stiffness * (track.radius * edges[0] + radial_arm * edges[1]) / contact.radial
    traction = load_vector(state.traction, 0)
    force = add_scaled_vector(traction, -load, normal)
    mesh_force = add_scaled_vector(force, edge_force, tangent)
    store_vector(
        state.mesh_force, 3 * RING_SIDE, apply_transpose(ring_rotation, scale_vector(-1.0, mesh_force))
    )
    store_vector(state.mesh_force, 3 * BALL_SIDE, apply_transpose(ball_rotation, mesh_force))
    force = add_scaled_vector(force, tangential_force, tangent)
    torque = compute_cross_product(arm, add_scaled_vector(traction, ball_gradient, tangent))
    center = (contact.radial * contact.sin, -contact.radial * contact.cos, contact.axial)
    store_vector(resultant, FORCE, force)
    store_vector(resultant, TORQUE, torque)
    store_vector(resultant, REACTION_TORQUE, subtract_vectors(compute_cross_product(force, center), torque))
    store_vector(resultant, MESH_FORCE, mesh_force)
    store_vector(resultant, MESH_TORQUE, compute_cross_product(mesh_arm, mesh_force))
    resultant[NORMAL_LOAD] = load
    resultant[LAYER_ENERGY] = cell_stiffness * unit_energy
    resultant[FRICTION_WORK] = work
