"""Central differences, with velocities half a step behind displacements, and plane rotations."""

from .primitives import HALF, ONE, ZERO, Value, maximum


def integrate_force(
    displacement: Value, velocity: Value, force: Value, dt_over_mass: Value, time_step: Value
) -> tuple[Value, Value]:
    """Return the displacement and velocity of a mass after one step under `force`."""
    velocity = velocity + dt_over_mass * force
    return displacement + time_step * velocity, velocity


def compute_damped_coefficients(damping_rate: Value, mass: Value, time_step: Value) -> tuple[Value, Value]:
    """Return the velocity decay factor and the velocity gain per force for `damping_rate` in 1/s."""
    half_step_damping = damping_rate * time_step * HALF
    return (ONE - half_step_damping) / (ONE + half_step_damping), time_step / mass / (ONE + half_step_damping)


def integrate_damped_force(
    displacement: Value, velocity: Value, force: Value, decay_factor: Value, gain: Value, time_step: Value
) -> tuple[Value, Value]:
    """Return displacement and velocity after one step, with the factors of `compute_damped_coefficients`."""
    velocity = decay_factor * velocity + gain * force
    return displacement + time_step * velocity, velocity


def compute_centring_factor(damping_rate: Value, time_step: Value) -> Value:
    """Return the factor on an acceleration that centres `damping_rate`, in 1/s, on the current step."""
    return ONE / (ONE + damping_rate * (time_step * HALF))


def compute_modal_acceleration(
    force: Value, displacement: Value, velocity: Value, stiffness: Value, damping: Value, centring: Value
) -> Value:
    """Return the acceleration of a mode of unit mass, with `stiffness` in 1/s² and `damping` in 1/s."""
    return (force - (stiffness * displacement + damping * velocity)) * centring


def compute_startup_damping_weight(time: Value, settling_time: Value) -> Value:
    """Return the weight of the extra damping, which falls from 1 at `time` 0 to 0 at `settling_time`."""
    remaining = maximum(ONE - time / settling_time, ZERO)
    return remaining * remaining


def rotate_vector(x: Value, y: Value, cos: Value, sin: Value) -> tuple[Value, Value]:
    """Return the vector (`x`, `y`) rotated by the angle that has this cosine and sine."""
    return x * cos - y * sin, y * cos + x * sin


def rotate_by_small_angle(cos: Value, sin: Value, angle: Value) -> tuple[Value, Value]:
    """Return the cosine and sine of a direction after a rotation by `angle` in rad, to second order."""
    return rotate_vector(cos, sin, ONE - angle * angle * HALF, angle)
