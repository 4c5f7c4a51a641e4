"""The reduced solver: the rings and housing move in the shapes of their modal basis."""

import math
from functools import lru_cache
from itertools import product

import numpy as np

from ..contact.load_distribution import compute_half_space_compliance
from ..kernels.backends.cpu import advance_reduced, advance_standard_reduced
from ..kernels.features import is_standard
from ..kernels.state import STEPS_PER_BLOCK, STEPS_PER_TRACTION, allocate_aligned
from ..kernels.structures import PADDING_MULTIPLE, ROW_MULTIPLE, Modes
from ..structure.basis import ModalBasis
from .base import SAFETY_FACTOR, InstabilityError, Solver, compute_stable_time_step
from .initialization import build_bearing_data
from .parameters import ModelParameters
from .system import BearingSystem

MAX_FREQUENCY_RATIO = 0.6  # to a ball's natural frequency; faster shapes get more mass at the same stiffness
RESIDUAL_DAMPING_RATIO = 0.2  # of residual vectors and mass-scaled modes, which must not resonate
_RADIAL, _TANGENTIAL, _AXIAL = range(3)  # directions of `Modes.shapes`
_MIN_KNOT_COUNT = 1024  # of the mode shapes; the error of harmonic k is about (k / knot count)³
_CAGE_ANGLE_COUNT = 3  # at which the highest frequency is evaluated
_CONTACT_ANGLES = (0, math.pi / 4, -math.pi / 4)  # the same, with axial modes


class ReducedSolver(Solver):
    """Integrates `system` with any number of modes and sensors; `rng` draws its random initial state."""

    blocks_per_chunk = 4096

    def __init__(self, system: BearingSystem, rng: np.random.Generator) -> None:
        basis = system.basis
        frequency_limit = MAX_FREQUENCY_RATIO * system.element_frequency
        element_count = system.scenario.geometry.element_count
        frequencies, shapes, output_weights = _scale_modal_mass(basis, frequency_limit, element_count)
        compliances = basis.residual_compliance - [
            compute_half_space_compliance(raceway) for raceway in system.raceways
        ]
        parameters = system.parameters
        max_frequency = _compute_max_frequency(
            basis,
            frequency_limit,
            element_count,
            (parameters.element_mass, parameters.shaft_mass),
            tuple(system.compute_contact_stiffness(compliances)),
        )
        contact_time_step = compute_stable_time_step(max_frequency, parameters.contact_damping_time)
        super().__init__(system, min(contact_time_step, _compute_stable_traction_step(parameters)))
        # A frequency grows at most as the fourth root of the approach, so a shorter step allows for more.
        margin = SAFETY_FACTOR * contact_time_step / self.time_step
        self.max_approach = min(
            system.compute_approach(system.design_load) * margin**4, system.table_approach
        )
        self.data = build_bearing_data(system, self.time_step, compliances, rng)
        if not self.state["bearing_parameters"]["has_axial_motion"]:
            shapes = shapes[:_AXIAL]
        self.sensor_count = len(output_weights) - 1
        is_normal_mode = (np.arange(len(frequencies)) < len(basis.resonances_hz)) & (
            frequencies < frequency_limit
        )
        damping = np.where(
            is_normal_mode,
            basis.compute_modal_damping(system.scenario.damping),
            2 * RESIDUAL_DAMPING_RATIO * frequencies,
        )
        padded_count = shapes.shape[-1]
        row_count = element_count + -element_count % ROW_MULTIPLE
        self.modes = Modes(
            shapes=shapes,
            output_weights=output_weights,
            stiffness=_pad_modes(frequencies**2),
            steady_damping=_pad_modes(damping),
            startup_damping=_pad_modes(np.full_like(frequencies, 2 * frequencies[0])),
            damping=allocate_aligned((padded_count,)),
            centring_factor=allocate_aligned((padded_count,)),
            displacement=allocate_aligned((padded_count,)),
            velocity=allocate_aligned((padded_count,)),
            element_shapes=allocate_aligned((len(shapes), row_count, padded_count)),
            tangential_force=allocate_aligned((padded_count,)),
            history=allocate_aligned((2, STEPS_PER_BLOCK, padded_count)),
        )
        self._peak_approaches = self.data.raceways["contacts"]["peak_approach"][:, :element_count]
        self.is_standard = is_standard(self.data, self.modes)

    def advance(self, shaft_angles: np.ndarray, output: np.ndarray, cage_angles: np.ndarray) -> None:
        """See `Solver.advance`."""
        advance_blocks = advance_standard_reduced if self.is_standard else advance_reduced
        advance_blocks(self.data, self.modes, shaft_angles, output, cage_angles)
        self.check_stability()

    def check_stability(self) -> None:
        """Raise `InstabilityError` if a ball load has exceeded the one that the time step allows for."""
        if not (self._peak_approaches.max() <= self.max_approach and np.isfinite(self.modes.velocity).all()):
            raise InstabilityError(f"a ball load exceeds the design load of {self.system.design_load:.3g} N")


def _compute_stable_traction_step(parameters: ModelParameters) -> float:
    """Return the longest time step in s at which viscous traction at two contacts damps an element's sliding."""
    mass = parameters.element_mass * min(parameters.element_inertia_ratio, 1)
    return (
        mass / parameters.traction_coefficient / STEPS_PER_TRACTION
        if parameters.traction_coefficient
        else math.inf
    )


def _pad_modes(values: np.ndarray) -> np.ndarray:
    """Append modes that nothing excites, as float32."""
    mode_count = values.shape[-1]
    padded = allocate_aligned((*values.shape[:-1], mode_count + -mode_count % PADDING_MULTIPLE))
    padded[..., :mode_count] = values
    return padded


@lru_cache(maxsize=16)
def _scale_modal_mass(
    basis: ModalBasis, frequency_limit: float, element_count: int
) -> tuple[np.ndarray, ...]:
    """Return the limited frequencies, then the padded shapes, as in `Modes`, and output weights."""
    frequencies = np.minimum(basis.angular_frequencies, frequency_limit)
    scale = frequencies / basis.angular_frequencies
    knot_count = element_count * math.ceil(_MIN_KNOT_COUNT / element_count)
    tables = [
        _fit_periodic_spline(harmonics, knot_count)
        for harmonics in (basis.radial, basis.tangential, basis.axial)
        if harmonics is not None
    ]
    return frequencies, *(_pad_modes(values * scale) for values in (np.array(tables), basis.sensor_output))


def _fit_periodic_spline(harmonics: np.ndarray, knot_count: int) -> np.ndarray:
    """Return the `knot_count` + 2 knots of the quadratic B-spline that has these `harmonics` (orders, modes)."""
    frequencies = np.arange(len(harmonics))[:, None] / knot_count
    # The spline attenuates each harmonic, and its first interval is centred on the second knot.
    response = np.sinc(frequencies) ** 3 * np.exp(1j * math.pi * frequencies)
    knots = np.fft.irfft(harmonics / response, knot_count, axis=0, norm="forward")
    return knots[np.arange(knot_count + 2) % knot_count]


def _list_normal_shapes(shapes: np.ndarray) -> list[np.ndarray]:
    """Return the raceway's shapes along each contact normal for which the time step must be stable."""
    if len(shapes) <= _AXIAL:
        return [shapes[_RADIAL]]
    return [math.cos(angle) * shapes[_RADIAL] + math.sin(angle) * shapes[_AXIAL] for angle in _CONTACT_ANGLES]


@lru_cache(maxsize=16)
def _compute_max_frequency(
    basis: ModalBasis,
    frequency_limit: float,
    element_count: int,
    masses: tuple[float, float],
    contact_stiffnesses: tuple[float, ...],
) -> float:
    """Return the highest frequency in rad/s of balls, shaft and modes.

    `masses` are those of an element and the shaft, and every element has the inner and outer `contact_stiffnesses`.
    """
    frequencies, mode_shapes, _ = _scale_modal_mass(basis, frequency_limit, element_count)
    element_mass, shaft_mass = masses
    inner_stiffness, outer_stiffness = contact_stiffnesses
    # Each row below is one contact's approach per mass-weighted coordinate: balls, shaft, modes.
    elements = np.eye(element_count) / math.sqrt(element_mass)
    max_eigenvalue = 0.0
    for normal_shapes, phase in product(_list_normal_shapes(mode_shapes), range(_CAGE_ANGLE_COUNT)):
        revolutions = (phase / _CAGE_ANGLE_COUNT + np.arange(element_count)) / element_count
        directions = np.stack([np.cos(math.tau * revolutions), np.sin(math.tau * revolutions)], axis=1)
        shaft = directions / math.sqrt(shaft_mass)
        shapes = normal_shapes[(revolutions * (len(normal_shapes) - 2)).astype(int), : len(frequencies)]
        inner = np.hstack([-elements, shaft, np.zeros_like(shapes)])
        outer = np.hstack([elements, np.zeros_like(shaft), -shapes])
        stiffness = inner_stiffness * inner.T @ inner + outer_stiffness * outer.T @ outer
        stiffness += np.diag(np.pad(frequencies**2, (len(stiffness) - len(frequencies), 0)))
        max_eigenvalue = max(max_eigenvalue, np.linalg.eigvalsh(stiffness)[-1])
    return math.sqrt(max_eigenvalue)
