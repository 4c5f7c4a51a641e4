"""Motion of the shaft: prescribed rotation and free translation."""

from ..physics.bodies import compute_shaft_excitation
from ..physics.integrators import compute_damped_coefficients, integrate_damped_force, rotate_by_small_angle
from ..state import Struct
from .angles import compute_cos_sin


def begin_shaft_block(system: Struct, angle: float, angular_speed: float) -> None:
    """Set the shaft's `angle` in rad, its `angular_speed` in rad/s, and its damping for one block."""
    shaft = system.shaft
    parameters = system.shaft_parameters
    shaft.angle = angle
    shaft.angular_speed = angular_speed
    shaft.cos, shaft.sin = compute_cos_sin(angle)
    shaft.velocity_decay_factor, shaft.velocity_gain = compute_damped_coefficients(
        parameters.damping_rate + system.bearing.startup_damping_weight * parameters.startup_damping_rate,
        parameters.mass,
        system.bearing_parameters.time_step,
    )


def rotate_shaft(system: Struct, duration: float) -> None:
    """Set the external forces for the next `duration` seconds, and advance the rotation by that time."""
    shaft = system.shaft
    parameters = system.shaft_parameters
    shaft.vertical_excitation, shaft.horizontal_excitation = compute_shaft_excitation(
        shaft.cos,
        shaft.sin,
        shaft.angular_speed,
        parameters.load,
        parameters.unbalance,
        parameters.coupling_force,
    )
    shaft.cos, shaft.sin = rotate_by_small_angle(shaft.cos, shaft.sin, shaft.angular_speed * duration)


def integrate_shaft(system: Struct, vertical_force: float, horizontal_force: float) -> None:
    """Advance the in-plane motion by one step, under the bearing's forces in N."""
    shaft = system.shaft
    vertical = vertical_force + shaft.vertical_excitation
    horizontal = horizontal_force + shaft.horizontal_excitation
    decay_factor, gain = shaft.velocity_decay_factor, shaft.velocity_gain
    time_step = system.bearing_parameters.time_step
    shaft.vertical, shaft.vertical_velocity = integrate_damped_force(
        shaft.vertical, shaft.vertical_velocity, vertical, decay_factor, gain, time_step
    )
    shaft.horizontal, shaft.horizontal_velocity = integrate_damped_force(
        shaft.horizontal, shaft.horizontal_velocity, horizontal, decay_factor, gain, time_step
    )


def integrate_shaft_axially(system: Struct, axial_force: float) -> None:
    """Advance the axial motion by one step, under the bearing's `axial_force` in N."""
    shaft = system.shaft
    parameters = system.shaft_parameters
    force = axial_force + (parameters.axial_load - parameters.axial_stiffness * shaft.axial)
    time_step = system.bearing_parameters.time_step
    shaft.axial, shaft.axial_velocity = integrate_damped_force(
        shaft.axial, shaft.axial_velocity, force, shaft.velocity_decay_factor, shaft.velocity_gain, time_step
    )
