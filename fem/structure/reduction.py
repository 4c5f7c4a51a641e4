"""Craig-Bampton reduction with a rigid base as the interface, so that any support can be applied afterwards."""

import math

import numpy as np
from scipy import linalg

from ...runtime import UserError
from ...signals.bearings import Bearing
from ..mesh.sensor_sets import list_sensors
from ..model.housing import Housing
from .assembly import StructuralModel, assemble_inner_ring, assemble_planar_model, assemble_tied_model
from .elasticity import ConstrainedBody
from .reduced_structure import ReducedStructure, compute_modal_compliance, select_static_loads, sum_harmonics

MAX_MODE_COUNT = 300
MODE_MARGIN = 1.2  # fixed-base modes extend this far beyond the required count and frequency
_INERTIA_KRYLOV_ORDER = 2  # static responses to base acceleration, which approximate the truncated modes
_MODE_COUNT_EXPONENT = 1.5  # of the number of modes against frequency, to extrapolate it
_RANK_TOLERANCE = 1e-6


def reduce_bearing_structure(
    bearing: Bearing, housing: Housing, min_mode_count: int, cutoff_hz: float, max_mode_count: int | None
) -> ReducedStructure:
    """Assemble and reduce the rings and housing.

    Args:
        bearing: The bearing geometry.
        housing: The housing; its support stiffness is not used.
        min_mode_count: The number of modes that must be accurate on any support.
        cutoff_hz: All modes up to this frequency must be accurate too.
        max_mode_count: Takes precedence over `cutoff_hz`, if specified.

    Raises:
        UserError: The housing is invalid, or more than `MAX_MODE_COUNT` modes are below `cutoff_hz`.
    """
    model = (assemble_planar_model if housing.is_planar else assemble_tied_model)(bearing, housing)
    # The inner ring's natural frequencies are far above the sensor bandwidth: only its compliance is kept.
    ring = assemble_inner_ring(bearing)
    inner_compliance = _compute_static_compliance(ring, ConstrainedBody(ring, ring.fixed_dofs))
    constrained = ConstrainedBody(model, model.fixed_dofs)
    modes = _compute_fixed_base_modes(constrained, min_mode_count, cutoff_hz, max_mode_count)
    return _project_model(model, constrained, modes, housing, inner_compliance)[0]


def compute_mode_shapes(
    bearing: Bearing, housing: Housing, mode_count: int
) -> tuple[StructuralModel, np.ndarray, np.ndarray]:
    """Return the whole model, its lowest natural frequencies in Hz, and their shapes (mode_count, nodes, 3).

    Raises:
        UserError: The housing is invalid.
    """
    model = assemble_tied_model(bearing, housing)
    constrained = ConstrainedBody(model, model.fixed_dofs)
    modes = _compute_fixed_base_modes(constrained, mode_count, 0, None)
    structure, shapes = _project_model(model, constrained, modes, housing, 0)
    eigenvalues, vectors = structure.compute_modes(housing.compute_support_stiffness(bearing))
    nodal_shapes = (shapes @ vectors[:, :mode_count]).reshape(3, -1, mode_count).T
    return model, np.sqrt(eigenvalues[:mode_count]) / math.tau, nodal_shapes


def _project_model(
    model: StructuralModel,
    constrained: ConstrainedBody,
    modes: np.ndarray,
    housing: Housing,
    inner_compliance: float,
) -> tuple[ReducedStructure, np.ndarray]:
    """Return the reduced structure, and the displacements (dof_count, coordinate_count) of its coordinates."""

    def solve_residual_response(loads: np.ndarray) -> np.ndarray:
        response = constrained.solve_static(loads)
        response -= modes @ (modes.T @ (model.mass @ response))
        return response / np.linalg.norm(response, axis=0)

    responses = [solve_residual_response(select_static_loads(model.ball_loads))]
    acceleration = model.base_motions
    for _ in range(_INERTIA_KRYLOV_ORDER):
        acceleration = solve_residual_response(model.mass @ acceleration)
        responses.append(acceleration)
    shapes = np.hstack([modes, linalg.orth(np.hstack(responses), _RANK_TOLERANCE)])
    projected = [shapes.T @ (matrix @ shapes) for matrix in (model.stiffness, model.mass)]
    eigenvalues, vectors = linalg.eigh(*projected)
    shapes = np.hstack([shapes @ vectors, model.base_motions])

    raceway = model.ball_loads @ shapes
    support_force = (model.stiffness[model.support_dofs[1]] @ shapes).sum(axis=0)
    support_force[len(eigenvalues) :] = 0  # rigid-body motion leaves only rounding errors
    modal_compliance = compute_modal_compliance(raceway[0, :, : len(eigenvalues)], eigenvalues)
    outer_compliance = _compute_static_compliance(model, constrained) - modal_compliance
    structure = ReducedStructure(
        eigenvalues=eigenvalues,
        mass=shapes.T @ (model.mass @ shapes),
        unit_springs=model.unit_springs,
        raceway=raceway,
        outputs=np.vstack([model.sensor_weights @ shapes, support_force]),
        residual_compliance=np.array([inner_compliance, outer_compliance]),
        sensor_names=np.array(list(list_sensors(housing))),
    )
    return structure, shapes


def _compute_static_compliance(model: StructuralModel, constrained: ConstrainedBody) -> float:
    """Return the radial compliance in m/N under a ball on a rigid support, averaged around the raceway."""
    loads = np.array([model.ball_loads[0].real.T, model.ball_loads[0].imag.T])
    return sum_harmonics((loads * np.array(list(map(constrained.solve_static, loads)))).sum(axis=(0, 1)))


def _compute_fixed_base_modes(
    constrained: ConstrainedBody, min_mode_count: int, cutoff_hz: float, max_mode_count: int | None
) -> np.ndarray:
    count = math.ceil(MODE_MARGIN * min_mode_count)
    count_limit = math.ceil(MODE_MARGIN * (max_mode_count or MAX_MODE_COUNT))
    while True:
        frequencies, modes = constrained.compute_modes(count)
        frequency_ratio = MODE_MARGIN * cutoff_hz / frequencies[-1]
        if frequency_ratio <= 1 or count >= count_limit:
            break
        count = min(math.ceil(count * max(frequency_ratio**_MODE_COUNT_EXPONENT, MODE_MARGIN)), count_limit)
    if max_mode_count is None and (frequencies < cutoff_hz).sum() > MAX_MODE_COUNT:
        raise UserError(
            f"housing.cutoff_hz = {cutoff_hz:g} includes more than {MAX_MODE_COUNT} modes: "
            f"specify at most {frequencies[MAX_MODE_COUNT - 1]:.0f}"
        )
    return modes
