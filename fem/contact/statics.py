"""Static equilibrium of a bearing with rigid rings: the initial state, and the load that sets the time step."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...runtime import UserError
from ...signals.bearings import Bearing
from ..kernels.physics.contact import compute_contact_normal, limit_radial_offset
from ..model.raceway import Raceway, build_raceways
from .hertz import solve_hertz_contact
from .laws import solve_contact, solve_line_contact

MAX_ITERATIONS = 500
_TOLERANCE = 1e-6  # Newton step over the characteristic deflection; also regularises the tangent
_OPPOSING_STIFFNESS_RATIO = 10  # axial stiffness of an opposing bearing, over one element's secant stiffness


@dataclass(frozen=True)
class Equilibrium:
    """The static state of a loaded bearing.

    Attributes:
        vertical: Downward displacement of the shaft in m.
        axial: Axial displacement of the shaft in m.
        max_element_load: In N.
        radial_stiffness: Tangent stiffness in the direction of the load, in N/m.
        opposing_stiffness: Axial stiffness in N/m of the bearing that opposes an angular-contact bearing.
        axial_force: On the shaft at zero axial displacement, in N, including that of the opposing bearing.
        interference: The approach of both contacts in m that a preload between two rows adds.
        locked_element_load: The load in N on each element at which an opposing row or bearing is locked.
    """

    vertical: float
    axial: float
    max_element_load: float
    radial_stiffness: float
    opposing_stiffness: float
    axial_force: float
    interference: float
    locked_element_load: float = 0.0


class GrooveOffset(NamedTuple):
    """From a ball's centre to the groove's centre of curvature, in m. A roller has only a gap."""

    contact_distance: float  # at first contact
    radial: float  # with the ball centred
    axial: float


def compute_groove_offset(raceway: Raceway, interference: float = 0) -> GrooveOffset:
    """Return the offset of the groove of `raceway` from an element; `interference` is as in `Equilibrium`."""
    bearing = raceway.bearing
    gap = _compute_contact_gap(bearing) - interference / 2
    if bearing.has_rollers:
        return GrooveOffset(gap, 0, 0)
    contact_distance = raceway.groove_radius - bearing.ball_diameter / 2
    centred = contact_distance - gap
    angle = bearing.contact_angle
    return GrooveOffset(contact_distance, centred * math.cos(angle), centred * math.sin(angle))


def _compute_contact_gap(bearing: Bearing) -> float:
    """Return the gap in m along the normal of each contact, with the shaft centred."""
    return bearing.clearance / 4 * (math.cos(bearing.contact_angle) if bearing.has_rollers else 1)


def _sum_groove_offsets(bearing: Bearing, interference: float) -> GrooveOffset:
    offsets = [compute_groove_offset(raceway, interference) for raceway in build_raceways(bearing)]
    return GrooveOffset(*np.sum(offsets, axis=0))


def get_row_signs(bearing: Bearing, element_count: int) -> np.ndarray:
    """Return the sign of the contact angle of the first `element_count` elements. Two rows alternate."""
    return 1 - 2 * (np.arange(element_count) % bearing.rows)


def compute_contact_tilt(bearing: Bearing, misalignment_offset: float) -> float:
    """Return the tilt in rad of each contact of the roller at 6 o'clock, which takes half of the misalignment."""
    return misalignment_offset / bearing.pitch_diameter


def compute_static_contacts(
    bearing: Bearing,
    vertical: float,
    axial: float,
    misalignment_offset: float,
    angles: np.ndarray,
    interference: float = 0,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute the contacts of rolling elements at `angles` in rad, for a displaced shaft.

    Args:
        bearing: The geometry.
        vertical: Downward displacement of the shaft in m.
        axial: Axial displacement of the shaft in m.
        misalignment_offset: Further axial displacement of the inner raceway at 6 o'clock, in m.
        angles: (elements,) angles from 6 o'clock. Two rows alternate.
        interference: As in `Equilibrium`.

    Returns:
        The summed approach of both contacts in m, and the radial and axial components of the normal.
    """
    offset = _sum_groove_offsets(bearing, interference)
    signs = get_row_signs(bearing, len(angles))
    radial_offset = offset.radial + vertical * np.cos(angles)
    axial_offset = offset.axial * signs + axial + misalignment_offset * np.cos(angles)
    if bearing.has_rollers:
        normal_radial = np.cos(bearing.contact_angle * signs)
        normal_axial = np.sin(bearing.contact_angle * signs)
        distance = radial_offset * normal_radial + axial_offset * normal_axial
    else:
        radial_offset = limit_radial_offset(radial_offset)
        normal_radial, normal_axial, added_approach = compute_contact_normal(radial_offset, axial_offset)
        distance = radial_offset + added_approach
    return distance - offset.contact_distance, normal_radial, normal_axial


def compute_element_loads(
    bearing: Bearing, approach: np.ndarray, misalignment_offset: float, angles: np.ndarray
) -> np.ndarray:
    """Return the loads in N for the summed `approach` in m; the rest is as in `compute_static_contacts`."""
    raceways = build_raceways(bearing)
    if bearing.has_rollers:
        tilt = compute_contact_tilt(bearing, misalignment_offset) * np.cos(angles)
        return solve_line_contact(raceways[0]).compute_elastic_load(approach / 2, tilt)
    unit_approach = sum(solve_hertz_contact(raceway).compute_approach(1) for raceway in raceways)
    return (np.maximum(approach, 0) / unit_approach) ** 1.5


def _compute_total_approach(bearing: Bearing, element_load: float) -> float:
    return sum(solve_contact(raceway).compute_approach(element_load) for raceway in build_raceways(bearing))


@lru_cache(maxsize=256)
def solve_equilibrium(
    bearing: Bearing, load: float, axial_load: float = 0, misalignment_offset: float = 0, preload: float = 0
) -> Equilibrium:
    """Solve for the shaft position with one rolling element on the load line.

    Args:
        bearing: The geometry.
        load: Downward load in N.
        axial_load: In N.
        misalignment_offset: As in `compute_static_contacts`.
        preload: In N. It acts between two opposed rows, and otherwise adds to `axial_load`.

    Raises:
        UserError: Newton's method did not converge.
    """
    interference = opposing = element_load = 0.0
    axial_force = axial_load + (0 if bearing.has_opposed_rows else preload)
    if bearing.has_opposed_rows and preload:
        element_load = preload / (bearing.balls * math.sin(bearing.contact_angle))
        interference = _compute_total_approach(bearing, element_load) + 2 * _compute_contact_gap(bearing)
    elif bearing.contact_angle and bearing.rows == 1:
        resultant = math.hypot(load, axial_force)
        opposing = _OPPOSING_STIFFNESS_RATIO * resultant / _compute_total_approach(bearing, resultant)
        if axial_force:
            # The opposing bearing is locked where this one carries the axial force, with no radial load.
            locked = _solve_position(bearing, 0, axial_force, 0, 0, 0)
            axial_force += opposing * locked.axial
            element_load = locked.max_element_load
    equilibrium = _solve_position(bearing, load, axial_force, misalignment_offset, opposing, interference)
    return replace(equilibrium, locked_element_load=element_load)


def _solve_position(
    bearing: Bearing,
    load: float,
    axial_force: float,
    misalignment_offset: float,
    opposing: float,
    interference: float,
) -> Equilibrium:
    angles = np.arange(bearing.element_count) * math.tau / bearing.element_count
    resultant = math.hypot(load, axial_force)
    deflection_scale = _compute_total_approach(bearing, resultant)
    increment = _TOLERANCE * deflection_scale
    contact_distance = _sum_groove_offsets(bearing, interference).contact_distance

    def linearize(vertical: float, axial: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        approach, normal_radial, normal_axial = compute_static_contacts(
            bearing, vertical, axial, misalignment_offset, angles, interference
        )
        loads = compute_element_loads(bearing, approach, misalignment_offset, angles)
        stiffnesses = (
            compute_element_loads(bearing, approach + increment, misalignment_offset, angles) - loads
        ) / increment
        normals = np.array([normal_radial * np.cos(angles), normal_axial])
        residual = normals @ loads - [load, axial_force - opposing * axial]
        tangent = (stiffnesses * normals) @ normals.T + np.diag([0, opposing])
        if not bearing.has_rollers:
            # Rotation of the normal adds geometric stiffness, the only axial stiffness of a centred deep groove.
            rotations = np.array([-normal_axial * np.cos(angles), normal_radial])
            tangent += (loads / (contact_distance + approach) * rotations) @ rotations.T
        return loads, residual, tangent

    # Importing scipy.optimize for this would add 0.1 s to every start.
    position = np.array([bearing.clearance / 2 + deflection_scale if load else 0.0, 0.0])
    for _ in range(MAX_ITERATIONS):
        _, residual, tangent = linearize(*position)
        step = np.linalg.solve(tangent + np.eye(2) * _TOLERANCE * resultant / deflection_scale, residual)
        # A limited step cannot jump across the clearance.
        position -= step / max(1, np.abs(step).max() / (deflection_scale + bearing.clearance))
        if np.abs(step).max() < increment:
            loads, _, tangent = linearize(*position)
            vertical, axial = position
            return Equilibrium(
                vertical, axial, loads.max(), tangent[0, 0], opposing, axial_force, interference
            )
    raise UserError(
        f"static equilibrium did not converge in {MAX_ITERATIONS} iterations at `load` {load:g} N and an "
        f"axial force of {axial_force:g} N: increase `load`, or reduce the clearance or `misalignment`"
    )
