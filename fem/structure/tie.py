"""A penalty tie between the outer ring and a housing bore whose mesh does not match it."""

import math

import numpy as np
from scipy import sparse

from ...runtime import UserError
from ..mesh.body import Body, compute_angle
from .elasticity import ElasticBody
from .surfaces import Surface

# The tie is as stiff as a layer of the housing's material of this thickness over the bore radius.
# A thinner layer locks meshes that do not match, and a thicker one lowers the natural frequencies.
LAYER_THICKNESS = 0.003
MIN_COVERAGE = 0.3  # of the ring's outside surface
MAX_FACET_ERROR = 0.06  # of the bore radius; ten flat faces around the bore stay within it
_NEWTON_ITERATION_COUNT = 4


def assemble_tie(ring: Body, ring_body: ElasticBody, bore: Surface, young: np.ndarray) -> sparse.csr_matrix:
    """Return the stiffness in N/m along each axis, over the ring's nodes followed by the housing's.

    Args:
        ring: The swept mesh of the outer ring, without defects.
        ring_body: Its matrices.
        bore: The housing's bearing seat. Only the part within the ring's width is tied.
        young: Young's modulus of each housing element, in Pa.

    Raises:
        UserError: The bore is too narrow, too coarse, or faces outwards.
    """
    seat = ring.points[-1]
    radius = np.hypot(*seat[0, 0, :2])
    axial = seat[:, 0, 2]
    bore = bore.select_points((bore.points[:, 2] > axial[0]) & (bore.points[:, 2] < axial[-1]))
    # Projected areas: the outside of a shaft has a negative coverage.
    radii = np.hypot(*bore.points[:, :2].T)
    inward_area = -bore.areas @ ((bore.normals * bore.points)[:, :2].sum(axis=1) / radii)
    coverage = inward_area / (math.tau * radius * np.ptp(axial))
    if coverage < MIN_COVERAGE:
        raise UserError(
            f"the faces of housing.bore_set cover {max(coverage, 0):.0%} of the bearing's outside: "
            f"they must cover at least {MIN_COVERAGE:.0%}"
        )
    if np.abs(radii / radius - 1).max() > MAX_FACET_ERROR:
        raise UserError("the faces of housing.bore_set are too large: use at least 12 around the bore")

    layer_count, axial_count, circumferential_count = ring.part.shape
    first_angle = compute_angle(*seat[0, 0, :2])
    grid_angles = (compute_angle(seat[0, :, 0], seat[0, :, 1]) - first_angle) % math.tau
    angles = (compute_angle(*bore.points[:, :2].T) - first_angle) % math.tau
    grid_indices = (
        layer_count - 1,
        np.searchsorted(axial, bore.points[:, 2]) - 1,
        np.searchsorted(grid_angles, angles, side="right") - 1,
    )
    elements = np.ravel_multi_index(grid_indices, (layer_count, axial_count, circumferential_count))
    # The ring's field is extrapolated across the gap between the two faceted surfaces, not projected,
    # so that a rigid rotation does not load the tie.
    mapping = ring_body.basis.mapping
    local_points = np.full((3, len(elements), 1), 0.5)
    for _ in range(_NEWTON_ITERATION_COUNT):
        error = bore.points.T[..., None] - mapping.F(local_points, elements)
        local_points = local_points + np.einsum("ijpq,jpq->ipq", mapping.invDF(local_points, elements), error)
    gap = sparse.hstack([ring_body.build_interpolation(elements, local_points[..., 0]), -bore.interpolation])
    return (
        gap.T @ sparse.diags(bore.areas * young[bore.elements] / (LAYER_THICKNESS * radius)) @ gap
    ).tocsr()
