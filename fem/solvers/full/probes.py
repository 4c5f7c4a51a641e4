"""The two sensors on the housing and the support force, as weighted sums of nodal values."""

import numpy as np

from ...contact.load_distribution import compute_sensor_weight
from ...kernels.full_model import PROBE_GROUP_COUNT
from ...kernels.state import OUTER
from ...kernels.structures import X, Y
from ...mesh.hexahedra import FACES, Mesh
from .layout import MeshLayout


def compute_nodal_areas(mesh: Mesh, on_surface: np.ndarray) -> np.ndarray:
    """Return each node's tributary area in m², on the element faces whose nodes are all in the mask `on_surface`."""
    faces = mesh.hexahedra[on_surface[mesh.hexahedra].any(axis=1)][:, FACES].reshape(-1, 4)
    faces = faces[on_surface[faces].all(axis=1)]
    corners = mesh.points[faces]
    areas = np.linalg.norm(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]), axis=1) / 2
    return np.bincount(faces.ravel(), np.repeat(areas / 4, 4), len(mesh.points))


def build_probes(layout: MeshLayout, output_count: int, ball_count: int) -> dict[str, np.ndarray]:
    """Return the probe fields of `FullModel`, allocated for `output_count` outputs."""
    mesh = layout.bodies[OUTER].mesh
    first_node = layout.node_ranges[OUTER].start
    half_side = mesh.points[:, Y].max()
    probes = []
    for channel, axis in enumerate((Y, X)):
        weights = compute_nodal_areas(mesh, np.isclose(mesh.points[:, axis], half_side))
        weights *= compute_sensor_weight(channel, mesh.points[:, X], mesh.points[:, Y], half_side)
        nodes = np.flatnonzero(weights)
        probes.append((first_node + nodes, weights[nodes] / weights.sum()))
    support = first_node + np.flatnonzero(mesh.fixed)
    probes.append((support, np.ones(len(support))))

    term_count = max(len(indices) for indices, _ in probes)
    term_count += -term_count % PROBE_GROUP_COUNT
    padded = np.array([np.pad(probe, ((0, 0), (0, term_count - len(probe[0])))) for probe in probes])
    indices, weights = padded.reshape(len(probes), 2, PROBE_GROUP_COUNT, -1).swapaxes(0, 1)
    return {
        "probe_indices": np.ascontiguousarray(indices, np.int32),
        "probe_weights": np.ascontiguousarray(weights),
        "probe_outputs": np.zeros((output_count, len(probes), PROBE_GROUP_COUNT)),
        "ball_outputs": np.zeros((output_count, 2, ball_count)),
    }
