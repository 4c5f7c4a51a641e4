"""The state of the full model as a mesh with fields, in global axes."""

import meshio
import numpy as np

from ...kernels.full_model import FIRST_BALL, RING_COUNT, RING_SIDE, SIDE_COUNT
from ...mesh.body import PARTS
from ...mesh.hexahedra import Mesh
from .frames import get_rotation
from .probes import compute_nodal_areas
from .solver import FullSolver

_TENSOR_COMPONENTS = ([0, 1, 2, 0, 1, 0], [0, 1, 2, 1, 2, 2])  # xx, yy, zz, xy, yz, xz, as in ParaView


def _sum_track_loads(solver: FullSolver, loads: np.ndarray) -> None:
    model = solver.model
    slices = model.slices.reshape(len(model.contacts), -1)
    for index, position in zip(*np.nonzero(slices["load"]), strict=True):
        contact = model.contacts[index]
        for side in range(SIDE_COUNT):
            track = model.tracks[
                index % RING_COUNT if side == RING_SIDE else FIRST_BALL + index // RING_COUNT
            ]
            window = np.arange(1, contact["window_width"][side] - 1)
            columns = (contact["window_start"][side] + window) % track["column_count"]
            row, fraction = divmod(slices["row"][index, position, side], 1)
            for offset, weight in enumerate((1 - fraction, fraction)):
                nodes = model.track_nodes[
                    track["first_node"] + (int(row) + offset) * track["column_count"] + columns
                ]
                loads[nodes] += (
                    weight
                    * slices["load"][index, position]
                    * model.load_fractions[index, position, side, window]
                )


def _compute_contact_pressure(solver: FullSolver, deformed_points: np.ndarray) -> np.ndarray:
    """Return the normal force on each node over its tributary area, in Pa."""
    model = solver.model
    loads = np.zeros(len(deformed_points))
    _sum_track_loads(solver, loads)
    centers = model.frames["position"][FIRST_BALL:, None]
    distances = np.linalg.norm(deformed_points[model.pocket_nodes] - centers, axis=-1)
    loads[model.pocket_nodes] = model.settings["pocket_stiffness"] * np.maximum(
        model.pocket_radii - distances, 0
    )
    on_surface = np.isin(np.arange(len(loads)), np.append(model.track_nodes, model.pocket_nodes))
    areas = np.zeros(len(loads))
    for body, nodes in zip(solver.layout.bodies, solver.layout.node_ranges, strict=True):
        areas[nodes] = compute_nodal_areas(body.mesh, on_surface[nodes])
    return np.divide(loads, areas, out=np.zeros_like(loads), where=areas > 0)


def build_full_frame(solver: FullSolver) -> meshio.Mesh:
    """Return the current state of `solver`, with the fields that `simulate_fields` lists."""
    solver.device.download("displacements", "velocities", "slices", "load_fractions")
    model = solver.model
    layout = solver.layout
    points, displacements, velocities = np.zeros((3, len(layout.points), 3))
    stresses = []
    von_mises = []
    for frame, body, nodes in zip(model.frames, layout.bodies, layout.node_ranges, strict=True):
        rotation = get_rotation(frame)
        local_displacements = model.displacements[nodes, :3].astype(float)
        arms = layout.points[nodes] @ rotation.T
        points[nodes] = frame["position"] + arms
        displacements[nodes] = local_displacements @ rotation.T
        velocities[nodes] = frame["velocity"] + np.cross(
            frame["angular_velocity"], arms + displacements[nodes]
        )
        velocities[nodes] += model.velocities[nodes, :3] @ rotation.T
        corner_displacements = local_displacements[body.corner_nodes]
        stress = rotation @ body.elements.compute_strain_and_stress(corner_displacements)[1] @ rotation.T
        stresses.append(stress[:, *_TENSOR_COMPONENTS])
        von_mises.append(body.elements.compute_von_mises_stress(corner_displacements))

    nodes = np.r_[tuple(layout.node_ranges)]  # without padding
    mesh = Mesh.concatenate(body.mesh for body in layout.bodies)
    balls = model.frames[FIRST_BALL:]
    point_data = {
        "displacement": np.vstack([displacements[nodes], np.zeros((len(balls), 3))]),
        "velocity": np.vstack([velocities[nodes], balls["velocity"]]),
        "contact_pressure": np.pad(
            _compute_contact_pressure(solver, points + displacements)[nodes], (0, len(balls))
        ),
    }
    cell_data = {"stress": np.concatenate(stresses), "von_mises": np.concatenate(von_mises)}
    return meshio.Mesh(
        np.vstack([points[nodes], balls["position"]]),
        [("hexahedron", mesh.hexahedra), ("vertex", len(nodes) + np.arange(len(balls))[:, None])],
        point_data={name: values.astype(np.float32) for name, values in point_data.items()}
        | {"defect": np.pad(mesh.on_defect, (0, len(balls))).astype(np.uint8)},
        cell_data={
            name: [values.astype(np.float32), np.zeros((len(balls), *values.shape[1:]), np.float32)]
            for name, values in cell_data.items()
        }
        | {"part": [mesh.part, np.full(len(balls), PARTS.index("balls"))]},
    )
