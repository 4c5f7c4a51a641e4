"""The energy balance of the full model."""

from typing import NamedTuple

import numpy as np

from ...kernels.full_model import CAGE, LAYER_ENERGY, FullModel
from ...kernels.state import INNER
from .layout import MeshLayout


class Energies(NamedTuple):
    """Energies in J. The rows of the `energy` signal are the time and these, in order.

    Attributes:
        work: Done by the loads and by the torque that turns the shaft.
        kinetic: Of all bodies, except for the prescribed rotation of the shaft.
        strain: In the elements, the support, and the compliant layers of the contacts.
        hourglass: Stored by the hourglass control.
        damped: Dissipated by structural damping and by drag.
        friction: Dissipated in the contacts.
    """

    work: float
    kinetic: float
    strain: float
    hourglass: float
    damped: float
    friction: float


def compute_energies(model: FullModel, layout: MeshLayout, mesh_damped_energy: float) -> Energies:
    """Return the energies of `model`, whose nodes have dissipated `mesh_damped_energy` in J."""
    shaft = model.frames[INNER]
    kinetic = shaft["mass"] * (shaft["velocity"] ** 2).sum() / 2
    strain = model.totals[..., LAYER_ENERGY].sum()
    strain += (model.base_modes["stiffness"] * model.base_modes["displacement"] ** 2).sum() / 2
    hourglass = 0.0
    for index, (body, nodes) in enumerate(zip(layout.bodies, layout.node_ranges, strict=True)):
        frame = model.frames[index]
        displacements = model.displacements[nodes, :3].astype(float)
        velocities = model.velocities[nodes, :3].astype(float)
        if index >= CAGE:  # the nodes of a free body have no mean motion relative to its frame
            kinetic += frame["mass"] * (frame["velocity"] ** 2).sum() / 2
            kinetic += frame["angular_velocity"] @ frame["angular_momentum"] / 2
            # Deformation adds to the inertia, and so lowers the energy at this angular momentum.
            spin = frame["local_angular_velocity"]
            products = np.cross(spin, layout.points[nodes]) * np.cross(spin, displacements)
            kinetic -= layout.masses[nodes] @ products.sum(axis=1)
        kinetic += layout.masses[nodes] @ (velocities**2).sum(axis=1) / 2
        body_strain, body_hourglass = body.elements.compute_energies(displacements[body.corner_nodes])
        strain += body_strain
        hourglass += body_hourglass
    damped = mesh_damped_energy + model.frames["drag_work"].sum()
    return Energies(
        shaft["external_work"], kinetic, strain, hourglass, damped, model.frames["friction_work"].sum()
    )


def compute_energy_error(history: np.ndarray) -> float:
    """Return the largest imbalance in `history`, whose rows are `Energies`.

    It is relative to the energy that passes through the structure: the initial strain energy plus the work.
    """
    changes = history - history[0]
    imbalances = changes[:, 1:].sum(axis=1) - changes[:, 0]
    return float(np.abs(imbalances).max() / (Energies(*history[0]).strain + np.abs(changes[:, 0]).max()))
