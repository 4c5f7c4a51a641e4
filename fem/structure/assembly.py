"""Finite-element models of the rings and housing, with their ball loads, sensors and support."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...runtime import UserError, log_message
from ...signals.bearings import Bearing
from ..contact import load_distribution
from ..mesh.block import build_bodies
from ..mesh.body import PARTS, Body, compute_angle
from ..mesh.housings import build_housing_mesh
from ..mesh.rings import Resolution, build_ring
from ..mesh.sensor_sets import list_sensors
from ..model.housing import Housing
from ..model.materials import STEEL, Material
from ..model.raceway import Raceway, build_raceways
from .elasticity import ElasticBody
from .sensors import assemble_sensor_weights
from .support import IN_PLANE_MOTIONS, assemble_unit_springs, compute_rigid_body_motions
from .surfaces import build_surface
from .tie import assemble_tie

RESOLUTION = Resolution(
    circumferential_count=48,
    pit_count=2,
    flank_count=1,
    shoulder_count=1,
    surface_layer_count=1,
    core_layer_count=1,
    wall_layer_count=2,
    rim_layer_count=1,
)
HARMONIC_COUNT = 24  # of the raceway displacement; higher ones would resolve the mesh facets
_MIN_SUPPORT_ASPECT_RATIO = 1e-3  # width over length; a narrower support is a hinge


@dataclass(frozen=True, eq=False)
class StructuralModel:
    """A ring with whatever it is bonded to, in SI units. DOFs are ordered by axis: all x, all y, all z.

    Attributes:
        stiffness: Sparse, of shape (dof_count, dof_count).
        mass: The same.
        support_dofs: Indices of the DOFs that move with the support, of shape (3, support_node_count).
        symmetry_dofs: Indices of the DOFs that a plane of symmetry constrains.
        ball_loads: Radial, tangential and, unless the model is a symmetric half, axial nodal loads F_n, of
            shape (direction_count, harmonic_count, dof_count). A unit force at the angle θ is
            F_0 + 2 Re Σ F_n exp(inθ).
        sensor_weights: Each sensor's displacement per DOF, of shape (sensor_count, dof_count).
        base_motions: The rigid-body motions that the support allows, of shape (dof_count, motion_count).
        unit_springs: The support's stiffness against `base_motions` per N/m along x, y and z, of shape
            (3, motion_count, motion_count).
        bodies: The meshes, in the order of their nodes.
    """

    stiffness: sparse.csr_matrix
    mass: sparse.csr_matrix
    support_dofs: np.ndarray
    symmetry_dofs: np.ndarray
    ball_loads: np.ndarray
    sensor_weights: np.ndarray
    base_motions: np.ndarray
    unit_springs: np.ndarray
    bodies: tuple[ElasticBody, ...]

    @property
    def points(self) -> np.ndarray:
        """The node coordinates in m, of shape (node_count, 3)."""
        return np.vstack([body.points for body in self.bodies])

    @property
    def fixed_dofs(self) -> np.ndarray:
        """The indices of all DOFs that are constrained when the support is rigid."""
        return np.union1d(self.support_dofs, self.symmetry_dofs)


def assemble_inner_ring(bearing: Bearing) -> StructuralModel:
    """Return the symmetric half of the inner ring, which is supported at its bore."""
    raceway, _ = build_raceways(bearing)
    return _assemble_half(raceway, build_ring(raceway, (), RESOLUTION), {"inner_ring": STEEL}, 0)


def assemble_planar_model(bearing: Bearing, housing: Housing) -> StructuralModel:
    """Return the symmetric half of the outer ring in a square block, with the default sensors."""
    _, housed_ring = build_bodies(bearing, (), housing, RESOLUTION)
    sensor_count = len(list_sensors(housing))
    return _assemble_half(build_raceways(bearing)[1], housed_ring, housing.get_materials(), sensor_count)


def assemble_tied_model(bearing: Bearing, housing: Housing) -> StructuralModel:
    """Return the whole outer ring, tied into the bore of any housing.

    Raises:
        UserError: The housing's mesh, sets or sensors are invalid, or its bore does not fit `bearing`.
    """
    mesh = build_housing_mesh(bearing, housing, RESOLUTION)
    volume = mesh.volume
    sensors = list_sensors(housing)
    if housing.mesh:
        log_message(f"Reducing {volume.name}: {volume.count_dofs():,} degrees of freedom")
    body = ElasticBody(volume.points, volume.cells, mesh.materials)
    _check_connectivity(body, volume.name)
    sensor_weights = assemble_sensor_weights(sensors, mesh, body)
    support_mask = volume.get_node_mask(housing.support_set, "housing.support_set")
    bore = build_surface(body, volume.get_node_mask(housing.bore_set, "housing.bore_set"))

    _, raceway = build_raceways(bearing)
    ring = build_ring(raceway, (), RESOLUTION)
    ring_body = ElasticBody(ring.points.reshape(-1, 3), ring.build_hexahedra(), [STEEL] * ring.part.size)
    tie = assemble_tie(ring, ring_body, bore, np.array([material.young for material in mesh.materials]))
    points = np.vstack([ring_body.points, body.points])
    # Each maps the DOFs of the model to those of one body.
    ring_map, housing_map = (
        sparse.kron(sparse.eye(3), sparse.eye(len(part.points), len(points), offset), format="csr")
        for part, offset in ((ring_body, 0), (body, len(ring_body.points)))
    )
    stiffness = ring_map.T @ ring_body.stiffness @ ring_map + housing_map.T @ body.stiffness @ housing_map
    ring_loads = _assemble_ball_loads(raceway, ring, ring_body)
    return StructuralModel(
        stiffness=(stiffness + sparse.block_diag([tie] * 3)).tocsr(),
        mass=(ring_map.T @ ring_body.mass @ ring_map + housing_map.T @ body.mass @ housing_map).tocsr(),
        support_dofs=housing_map[body.get_dofs(support_mask)].nonzero()[1].reshape(3, -1),
        symmetry_dofs=np.array([], int),
        ball_loads=np.array([loads @ ring_map for loads in ring_loads]),
        sensor_weights=sensor_weights.reshape(len(sensors), -1) @ housing_map,
        base_motions=compute_rigid_body_motions(points).reshape(3 * len(points), -1),
        unit_springs=_assemble_support(body, support_mask),
        bodies=(ring_body, body),
    )


def _assemble_half(
    raceway: Raceway, whole: Body, materials: dict[str, Material], sensor_count: int
) -> StructuralModel:
    half = whole.extract_half()
    points = half.points.reshape(-1, 3)
    body = ElasticBody(points, half.build_hexahedra(), [materials[PARTS[part]] for part in half.part.flat])
    outline = build_surface(body, _select_layer(half, -1))
    sensor_weights = np.zeros((sensor_count, 3, len(body.points)))
    x, y, _ = outline.points.T
    for channel in range(sensor_count):
        weights = load_distribution.compute_sensor_weight(channel, x, y, points[:, 1].max())
        sensor_weights[channel, 1 - channel] = outline.integrate_weights(weights / (weights @ outline.areas))
    unit_springs = _assemble_support(body, half.fixed.ravel())
    return StructuralModel(
        stiffness=2 * body.stiffness,  # for both halves
        mass=2 * body.mass,
        support_dofs=body.get_dofs(half.fixed.ravel()).reshape(3, -1),
        symmetry_dofs=body.get_dofs(points[:, 2] == 0, axes=[2]),
        ball_loads=_assemble_ball_loads(raceway, half, body)[:2],
        sensor_weights=sensor_weights.reshape(sensor_count, body.mass.shape[0]),
        base_motions=compute_rigid_body_motions(body.points).reshape(-1, 6)[:, IN_PLANE_MOTIONS],
        unit_springs=unit_springs[:, IN_PLANE_MOTIONS][..., IN_PLANE_MOTIONS],
        bodies=(body,),
    )


def _select_layer(body: Body, layer: int) -> np.ndarray:
    mask = np.zeros(body.fixed.shape, bool)
    mask[layer] = True
    return mask.ravel()


def _assemble_ball_loads(raceway: Raceway, ring: Body, body: ElasticBody) -> np.ndarray:
    surface = build_surface(body, _select_layer(ring, 0))
    x, y, z = surface.points.T
    weights = load_distribution.compute_transverse_weight(raceway, z)
    phases = np.exp(-1j * np.outer(compute_angle(x, y), np.arange(-1, HARMONIC_COUNT + 1)))
    harmonics = surface.integrate_weights(weights[:, None] * phases).T / (weights @ surface.areas)
    cos = (harmonics[:-2] + harmonics[2:]) / 2
    sin = (harmonics[:-2] - harmonics[2:]) / 2j
    zero = np.zeros_like(cos)
    footprint = load_distribution.compute_harmonic_weights(raceway, HARMONIC_COUNT)[:, None]
    # The net force is harmonic 1 of an in-plane load, but harmonic 0 of an axial one.
    axial = harmonics[1:-1] / footprint[0]
    directions = (sin, -cos, zero), (cos, sin, zero), (zero, zero, axial)
    return np.array([np.hstack(components) * footprint for components in directions])


def _assemble_support(body: ElasticBody, support_mask: np.ndarray) -> np.ndarray:
    surface = build_surface(body, support_mask)
    points = surface.points if len(surface.areas) else body.points[body.node_indices[support_mask]]
    _, width_squared, length_squared = np.linalg.eigvalsh(np.cov(points.T, bias=True))
    if width_squared <= _MIN_SUPPORT_ASPECT_RATIO**2 * length_squared:
        raise UserError(
            "housing.support_set is a point or a line, about which the housing could rotate: use a surface"
        )
    return assemble_unit_springs(points, surface.areas if len(surface.areas) else np.ones(len(points)))


def _check_connectivity(body: ElasticBody, name: str) -> None:
    neighbours = body.mesh.f2t[:, body.mesh.f2t[1] >= 0]
    graph = sparse.coo_matrix((np.ones(neighbours.shape[1]), tuple(neighbours)), (body.mesh.nelements,) * 2)
    if (part_count := connected_components(graph, directed=False)[0]) > 1:
        raise UserError(
            f"{name} has {part_count} parts that share no face: merge their coincident nodes, "
            "and leave out the bearing"
        )
