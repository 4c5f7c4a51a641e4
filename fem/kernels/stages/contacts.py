"""Approach and normal load at the contacts of the rolling elements."""

import numpy as np

from ..features import has_axial_motion, has_rollers
from ..physics.contact import (
    compute_contact_normal,
    compute_line_contact_load,
    compute_normal_load,
    compute_point_contact_load,
    compute_slice_pair_overlaps,
    limit_radial_offset,
    smooth_approach,
)
from ..physics.interpolation import compute_dot_product, compute_spline_weights
from ..physics.primitives import ONE, ZERO, Value, maximum, minimum
from ..state import SLICE_PAIR_COUNT, Struct
from .primitives import LaneIndex, broadcast


def update_approaches(system: Struct, inner: Struct, outer: Struct, lanes: LaneIndex) -> None:
    """Set the approach of the elements in `lanes` to both raceways, without their defects."""
    elements = system.elements
    shaft = system.shaft
    cos, sin = elements.cos[lanes], elements.sin[lanes]
    knots = (
        elements.previous_roughness[lanes],
        elements.current_roughness[lanes],
        elements.next_roughness[lanes],
    )
    roughness = compute_dot_product(knots, compute_spline_weights(broadcast(system.bearing.roughness_phase)))
    radial = elements.radial[lanes]
    shaft_radial = broadcast(shaft.vertical) * cos + broadcast(shaft.horizontal) * sin
    inner_approach = shaft_radial - radial + inner.contacts.radial_displacement[lanes]
    outer_approach = radial - outer.contacts.radial_displacement[lanes]
    if has_axial_motion(system):
        axial = elements.axial[lanes]
        shaft_axial = broadcast(shaft.axial) + broadcast(system.shaft_parameters.misalignment_offset) * cos
        inner_axial = shaft_axial - axial + inner.contacts.axial_displacement[lanes]
        outer_axial = axial - outer.contacts.axial_displacement[lanes]
        inner_approach += _update_contact_normal(inner, lanes, inner_approach, inner_axial)
        outer_approach += _update_contact_normal(outer, lanes, outer_approach, outer_axial)
    _store_approach(inner, lanes, inner_approach, roughness)
    _store_approach(outer, lanes, outer_approach, roughness)


def _update_contact_normal(raceway: Struct, lanes: LaneIndex, radial: Value, axial: Value) -> Value:
    """Return the approach that the `axial` displacement adds."""
    if has_rollers(raceway):  # the normal of a roller is constant
        contacts = raceway.contacts
        return radial * (contacts.normal_radial[lanes] - ONE) + axial * contacts.normal_axial[lanes]
    normal_radial, normal_axial, added_approach = compute_contact_normal(
        limit_radial_offset(raceway.geometry.groove_radial_offset + radial),
        raceway.geometry.groove_axial_offset[lanes] + axial,
    )
    raceway.contacts.normal_radial[lanes] = normal_radial
    raceway.contacts.normal_axial[lanes] = normal_axial
    return added_approach


def _store_approach(raceway: Struct, lanes: LaneIndex, displacement: Value, roughness: Value) -> None:
    contacts = raceway.contacts
    approach = displacement + (contacts.waviness[lanes] + roughness - raceway.geometry.contact_gap)
    contacts.approach[lanes] = approach
    contacts.effective_approach[lanes] = approach
    contacts.waviness[lanes] += contacts.waviness_increment[lanes]


def update_loads(system: Struct, inner: Struct, outer: Struct, lanes: LaneIndex) -> None:
    """Set the normal loads of the elements in `lanes` from their effective approaches."""
    if has_rollers(inner):
        average_slices(system, inner, lanes)
        average_slices(system, outer, lanes)
    _update_normal_load(inner, lanes)
    _update_normal_load(outer, lanes)


def _update_normal_load(raceway: Struct, lanes: LaneIndex) -> None:
    law = raceway.law
    contacts = raceway.contacts
    approach = smooth_approach(contacts.effective_approach[lanes], law.film_thickness)
    if has_rollers(raceway):
        elastic_load = compute_line_contact_load(approach, law.stiffness[lanes], law.compliance)
    else:
        elastic_load = compute_point_contact_load(approach, law.stiffness[lanes], law.compliance)
    normal_load = compute_normal_load(elastic_load, contacts.elastic_load[lanes], law.damping_steps)
    contacts.elastic_load[lanes] = elastic_load
    contacts.load[lanes] = normal_load


def update_peak_approach(contacts: Struct, lanes: LaneIndex) -> None:
    """Raise the peak approach of the elements in `lanes` to the present one."""
    # Without the addition LLVM emits a masked store, which is slow on some processors.
    contacts.peak_approach[lanes] = (
        maximum(contacts.peak_approach[lanes], contacts.effective_approach[lanes]) + ZERO
    )


def average_slices(system: Struct, raceway: Struct, lanes: LaneIndex) -> None:
    """Replace the effective approach of the rollers in `lanes` by the mean overlap of their slices.

    A roller that does not touch gets the negative of its smallest gap.
    """
    approach = raceway.contacts.effective_approach[lanes]
    cos = system.elements.cos[lanes]
    tilt_fraction = maximum(cos, -cos)
    total = broadcast(0.0)
    peak = approach
    for pair in range(SLICE_PAIR_COUNT):
        overlap, deepest = compute_slice_pair_overlaps(
            approach, raceway.law.slice_drops[pair], tilt_fraction * raceway.law.slice_rises[pair]
        )
        total += overlap
        peak = maximum(peak, deepest)
    mean = total * np.float32(1 / (2 * SLICE_PAIR_COUNT))
    raceway.contacts.effective_approach[lanes] = mean + minimum(peak, ZERO)
