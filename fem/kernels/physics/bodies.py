"""Forces on the rigid bodies: rolling elements, cage and shaft."""

from .primitives import ONE, Value, clamp_magnitude


def compute_contact_radius_ratio(side: Value, diameter_ratio: Value, normal_radial: Value) -> Value:
    """Return the radius of a contact point over the pitch radius.

    Args:
        side: -1 for the inner raceway, 1 for the outer.
        diameter_ratio: Element diameter over pitch diameter.
        normal_radial: Cosine of the contact angle.
    """
    return ONE + side * diameter_ratio * normal_radial


def compute_sliding_speeds(
    drive_speed: Value, orbital_speed: Value, spin_speed: Value, inner_ratio: Value, outer_ratio: Value
) -> tuple[Value, Value]:
    """Return the sliding speeds in m/s at an element's inner and outer contact.

    Args:
        drive_speed: Speed of the inner ring at the pitch radius, in m/s.
        orbital_speed: Speed of the element along the pitch circle, in m/s.
        spin_speed: Speed of the element's surface about its centre, in m/s.
        inner_ratio: Radius of the inner contact over the pitch radius.
        outer_ratio: The same for the outer contact.
    """
    return (drive_speed - orbital_speed) * inner_ratio - spin_speed, spin_speed - orbital_speed * outer_ratio


def compute_radial_force(
    contact_force: Value, orbital_speed: Value, radial_velocity: Value, mass_over_radius: Value, drag: Value
) -> Value:
    """Return an element's outward force in N: `contact_force`, centrifugal force, and `drag` in N s/m."""
    return contact_force + (mass_over_radius * orbital_speed * orbital_speed - drag * radial_velocity)


def compute_pocket_force(
    offset: Value, relative_speed: Value, half_clearance: Value, stiffness: Value, damping: Value
) -> Value:
    """Return the forward force in N of an element on its cage pocket.

    Args:
        offset: Arc by which the element is ahead of the pocket's centre, in m.
        relative_speed: Rate of change of `offset`, in m/s.
        half_clearance: Offset at which the element touches the pocket, in m.
        stiffness: Pocket stiffness in N/m.
        damping: Viscous coefficient in N s/m.
    """
    penetration = offset - clamp_magnitude(offset, half_clearance)
    return stiffness * penetration + damping * relative_speed


def compute_cage_torque(pocket_force: Value, pitch_radius: Value, angular_speed: Value, drag: Value) -> Value:
    """Return the torque in N m of the summed `pocket_force` in N, less viscous `drag` in N m s."""
    return pocket_force * pitch_radius - drag * angular_speed


def compute_shaft_excitation(
    cos: Value, sin: Value, angular_speed: Value, load: Value, unbalance: Value, coupling_force: Value
) -> tuple[Value, Value]:
    """Return the downward and horizontal external forces on the shaft, in N.

    Args:
        cos: Cosine of the shaft angle.
        sin: Sine of the shaft angle.
        angular_speed: Shaft speed in rad/s.
        load: Steady downward load in N.
        unbalance: Mass times eccentricity in kg m.
        coupling_force: Amplitude in N of a misaligned coupling's force, at twice the shaft frequency.
    """
    unbalance_force = unbalance * (angular_speed * angular_speed)
    return load + unbalance_force * cos + coupling_force * (cos * cos - sin * sin), unbalance_force * sin
