"""Motion of the rolling elements."""

import numpy as np

from ..features import has_axial_motion, has_cage_defect
from ..physics.bodies import (
    compute_contact_radius_ratio,
    compute_pocket_force,
    compute_radial_force,
    compute_sliding_speeds,
)
from ..physics.contact import compute_traction
from ..physics.integrators import integrate_force, rotate_by_small_angle, rotate_vector
from ..physics.primitives import ONE, Value
from ..state import STEPS_PER_TRACTION, Struct
from .primitives import LaneIndex, broadcast


def orient_elements(system: Struct, lanes: LaneIndex) -> None:
    """Set the directions of the elements in `lanes` from that of the cage."""
    elements = system.elements
    cos, sin = rotate_vector(
        broadcast(system.cage.cos),
        broadcast(system.cage.sin),
        system.cage_parameters.pocket_cos[lanes],
        system.cage_parameters.pocket_sin[lanes],
    )
    if has_cage_defect(system):
        cos, sin = rotate_by_small_angle(cos, sin, _get_pocket_angle(system, lanes))
    elements.cos[lanes], elements.sin[lanes] = cos, sin


def _get_pocket_angle(system: Struct, lanes: LaneIndex) -> Value:
    return system.elements.pocket_offset[lanes] * broadcast(1 / system.bearing_parameters.pitch_radius)


def integrate_normal_motion(system: Struct, inner: Struct, outer: Struct, lanes: LaneIndex) -> None:
    """Advance the radial and axial motion of the elements in `lanes`, and set those forces on both raceways."""
    elements = system.elements
    parameters = system.element_parameters
    time_step = system.bearing_parameters.time_step
    inner_load, outer_load = inner.contacts.load[lanes], outer.contacts.load[lanes]
    inner_force = inner_load * inner.contacts.normal_radial[lanes]
    outer_force = outer_load * outer.contacts.normal_radial[lanes]
    inner.contacts.radial_force[lanes], outer.contacts.radial_force[lanes] = -inner_force, outer_force
    velocity = elements.radial_velocity[lanes]
    force = compute_radial_force(
        inner_force - outer_force,
        elements.orbital_speed[lanes],
        velocity,
        parameters.mass_over_pitch_radius,
        parameters.drag,
    )
    elements.radial[lanes], elements.radial_velocity[lanes] = integrate_force(
        elements.radial[lanes], velocity, force, parameters.dt_over_mass, time_step
    )
    if has_axial_motion(system):
        inner_force = inner_load * inner.contacts.normal_axial[lanes]
        outer_force = outer_load * outer.contacts.normal_axial[lanes]
        inner.contacts.axial_force[lanes], outer.contacts.axial_force[lanes] = -inner_force, outer_force
        velocity = elements.axial_velocity[lanes]
        force = inner_force - outer_force - parameters.drag * velocity
        elements.axial[lanes], elements.axial_velocity[lanes] = integrate_force(
            elements.axial[lanes], velocity, force, parameters.dt_over_mass, time_step
        )


def integrate_tangential_motion(system: Struct, inner: Struct, outer: Struct, lanes: LaneIndex) -> Value:
    """Advance orbit and spin of the elements in `lanes` by `STEPS_PER_TRACTION`, and set the tangential forces.

    Returns:
        Their forward forces on the cage, in N.
    """
    elements = system.elements
    parameters = system.element_parameters
    cage = system.cage_parameters
    speed = elements.orbital_speed[lanes]
    spin = elements.spin_speed[lanes]
    inner_ratio = compute_contact_radius_ratio(
        -ONE, parameters.diameter_ratio, inner.contacts.normal_radial[lanes]
    )
    outer_ratio = compute_contact_radius_ratio(
        ONE, parameters.diameter_ratio, outer.contacts.normal_radial[lanes]
    )
    inner_sliding, outer_sliding = compute_sliding_speeds(
        system.bearing.drive_speed, speed, spin, inner_ratio, outer_ratio
    )
    inner_traction, inner_force = _update_tangential_force(inner, lanes, inner_sliding, inner_ratio)
    outer_traction, outer_force = _update_tangential_force(outer, lanes, outer_sliding, outer_ratio)
    if has_cage_defect(system):
        # The structure receives forces in the directions of the pocket, from which the element has moved.
        angle = _get_pocket_angle(system, lanes)
        outer.contacts.tangential_force[lanes] += outer.contacts.radial_force[lanes] * angle

    cage_speed = broadcast(system.cage.angular_speed * system.bearing_parameters.pitch_radius)
    # Both speeds are from the previous step. With one from this step, the pocket's spring would gain energy.
    traction_step = np.float32(STEPS_PER_TRACTION) * system.bearing_parameters.time_step
    offset = elements.pocket_offset[lanes] + traction_step * (speed - cage_speed)
    elements.pocket_offset[lanes] = offset
    pocket_force = parameters.active_mask[lanes] * compute_pocket_force(
        offset,
        speed - cage_speed,
        cage.pocket_half_clearance[lanes],
        cage.pocket_stiffness,
        cage.pocket_damping,
    )
    speed += parameters.traction_step_over_mass * (inner_force + outer_force - pocket_force)
    elements.orbital_speed[lanes] = speed
    elements.spin_speed[lanes] = spin + parameters.traction_step_over_spin_mass * (
        inner_traction - outer_traction
    )
    return pocket_force


def _update_tangential_force(
    raceway: Struct, lanes: LaneIndex, sliding_speed: Value, radius_ratio: Value
) -> tuple[Value, Value]:
    """Return the traction on the elements, and the contact's force along their orbit, both in N."""
    load = raceway.contacts.load[lanes]
    traction = compute_traction(sliding_speed, load, raceway.law.traction_coefficient, raceway.law.friction)
    edge_force = load * raceway.contacts.normal_tilt[lanes]
    raceway.contacts.tangential_force[lanes] = edge_force - traction
    return traction, traction * radius_ratio - edge_force


def constrain_rollers(elements: Struct, contacts: Struct, lanes: LaneIndex) -> None:
    """Remove the motion of the rollers in `lanes` along their own axes, which the rib prevents."""
    normal = contacts.normal_radial[lanes], contacts.normal_axial[lanes]
    elements.radial[lanes], elements.axial[lanes] = _project(
        elements.radial[lanes], elements.axial[lanes], normal
    )
    elements.radial_velocity[lanes], elements.axial_velocity[lanes] = _project(
        elements.radial_velocity[lanes], elements.axial_velocity[lanes], normal
    )


def _project(radial: Value, axial: Value, normal: tuple[Value, Value]) -> tuple[Value, Value]:
    # Subtracting the small axial part keeps the normal's rounding error out of the normal motion.
    along_axis = axial * normal[0] - radial * normal[1]
    return radial + along_axis * normal[1], axial - along_axis * normal[0]
