"""Physical parameters that a scenario does not specify, and their defaults for any size of bearing."""

import math
from dataclasses import dataclass, fields

import numpy as np

from ...runtime import UserError
from ..contact.laws import solve_contact
from ..contact.statics import Equilibrium, solve_equilibrium
from ..model.materials import STEEL
from ..model.raceway import build_raceways
from ..model.scenario import Scenario
from ..structure.basis import ModalBasis

_DIVISORS = frozenset(
    {
        "element_mass",
        "element_inertia_ratio",
        "cage_inertia",
        "shaft_mass",
        "roughness_spacing",
        "slip_correlation_angle",
        "spin_axis_correlation_angle",
        "settling_time",
    }
)


@dataclass(frozen=True, kw_only=True)
class ModelParameters:
    """Parameters in SI units. Start from `derive_model_parameters`, and vary them with `dataclasses.replace`.

    Attributes:
        element_mass: Of one rolling element, in kg.
        element_inertia_ratio: Its moment of inertia over mass × radius².
        element_drag: Viscous coefficient of its radial and axial motion, in N s/m.
        spin_axis_correlation_angle: Shaft rotation between independent spin-axis deviations, in rad.
        film_thickness: Approach over which the lubricant film smooths first contact, in m.
        contact_damping_time: Contact damping coefficient over tangent stiffness, in s.
        traction_coefficient: Traction per sliding speed below the Coulomb limit, in N s/m.
        roughness_spacing: Distance on the outer raceway between independent roughness values, in m.
        slip_variation: Standard deviation of the slip over its mean.
        slip_correlation_angle: Shaft rotation between independent slip values, in rad.
        cage_inertia: In kg m².
        cage_drag: Viscous coefficient in N m s.
        pocket_stiffness: In N/m.
        pocket_damping: In N s/m.
        scuffing_ratio: RMS roughness that a worn pocket adds to its element, over the wear.
        shaft_mass: Including the inner ring, in kg.
        shaft_damping_rate: Damping coefficient over mass, in 1/s.
        coupling_force: Amplitude at twice the shaft frequency that misalignment causes, in N.
        startup_damping_rate: Extra shaft damping at the start of the settling period, in 1/s.
        settling_time: Simulated time that is discarded before the record, in s.

    Raises:
        UserError: A value is negative or not finite, or a mass, spacing, angle or `settling_time` is zero.
    """

    element_mass: float
    element_inertia_ratio: float = 0.4
    element_drag: float
    spin_axis_correlation_angle: float = 3 * math.tau
    film_thickness: float
    contact_damping_time: float
    traction_coefficient: float
    roughness_spacing: float
    slip_variation: float = 0.5
    slip_correlation_angle: float = math.tau
    cage_inertia: float
    cage_drag: float
    pocket_stiffness: float
    pocket_damping: float
    scuffing_ratio: float = 1e-5
    shaft_mass: float
    shaft_damping_rate: float
    coupling_force: float
    startup_damping_rate: float
    settling_time: float

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            must_be_positive = field.name in _DIVISORS
            if not 0 <= value < math.inf or (must_be_positive and value == 0):
                requirement = "positive" if must_be_positive else "not negative"
                raise UserError(
                    f"model parameter {field.name} is {value:g}: it must be finite and {requirement}"
                )


@dataclass(frozen=True)
class ScalingRatios:
    """Dimensionless ratios from which the default `ModelParameters` follow.

    Below, m, D and ω are a ball's mass, its diameter, and its natural frequency between rigid raceways.

    Attributes:
        element_drag: Over m ω. The lubricant keeps an unloaded ball from bouncing in a defect.
        film_thickness: Over D.
        contact_damping: Damping ratio at ω.
        traction: Over m ω. Sliding then decays within a few periods of ω, and never limits the time step.
        roughness_spacing: Over D; about half of the contact patch.
        cage_mass: Over the mass of all balls.
        cage_drag_force: Over the load, at the highest speed.
        max_cage_drag: Over m ω × pitch radius²; limits the loss of cage speed at low shaft speeds.
        pocket_frequency: Natural frequency of a ball against its pocket, over ω.
        pocket_damping: Over m ω.
        shaft_damping: Damping ratio of the shaft on its bearing.
        settling_periods: Of the lowest mode.
    """

    element_drag: float = 0.15
    film_thickness: float = 2e-5
    contact_damping: float = 0.03
    traction: float = 0.08
    roughness_spacing: float = 0.02
    cage_mass: float = 0.5
    cage_drag_force: float = 2e-4
    max_cage_drag: float = 2e-4
    pocket_frequency: float = 0.05
    pocket_damping: float = 0.002
    shaft_damping: float = 0.1
    settling_periods: float = 10


DEFAULT_RATIOS = ScalingRatios()


def compute_misalignment_offset(scenario: Scenario) -> float:
    """Return the axial displacement in m that the misalignment of `scenario` gives the inner groove."""
    if scenario.geometry.type == "spherical":
        return 0.0  # the bearing is self-aligning
    return math.radians(scenario.misalignment) * scenario.geometry.pitch_diameter / 2


def solve_scenario_equilibrium(scenario: Scenario) -> Equilibrium:
    """Return the static equilibrium under the loads and misalignment of `scenario`."""
    offset = compute_misalignment_offset(scenario)
    return solve_equilibrium(
        scenario.geometry, scenario.load, scenario.axial_load, offset, scenario.preload_force
    )


def compute_element_frequency(scenario: Scenario, element_mass: float) -> float:
    """Return the natural frequency in rad/s of `element_mass` in kg between rigid raceways at the static rating."""
    inner, outer = map(solve_contact, build_raceways(scenario.geometry))
    load = inner.rated_load
    return math.sqrt(
        (inner.compute_tangent_stiffness(load) + outer.compute_tangent_stiffness(load)) / element_mass
    )


def derive_model_parameters(
    scenario: Scenario, basis: ModalBasis, ratios: ScalingRatios = DEFAULT_RATIOS
) -> ModelParameters:
    """Return the default parameters of `scenario`, whose housing has the modes `basis`, scaled by `ratios`."""
    bearing = scenario.geometry
    inner, _ = build_raceways(bearing)
    radius = bearing.pitch_diameter / 2
    # A roller is a cylinder; a ball fills two thirds of the cylinder around it.
    volume_fraction, inertia_ratio = (1, 0.5) if bearing.has_rollers else (2 / 3, 0.4)
    mass = STEEL.density * volume_fraction * math.pi / 4 * bearing.ball_diameter**2 * bearing.element_length
    frequency = compute_element_frequency(scenario, mass)
    ring_mass = math.pi * (inner.radius**2 - inner.mounting_radius**2) * bearing.width * STEEL.density
    shaft_mass = scenario.shaft_mass + ring_mass
    # Harmonic 1 of the raceway's motion is its translation.
    housing_compliance = (np.abs(basis.radial[1]) ** 2 / basis.angular_frequencies**2).sum() * 2
    bearing_compliance = 1 / solve_scenario_equilibrium(scenario).radial_stiffness
    shaft_frequency = math.sqrt(1 / (bearing_compliance + housing_compliance) / shaft_mass)
    cage_drag = (
        ratios.cage_drag_force * scenario.load * radius / (scenario.max_angular_speed * bearing.orders.cage)
    )
    return ModelParameters(
        element_mass=mass,
        element_inertia_ratio=inertia_ratio,
        element_drag=ratios.element_drag * mass * frequency,
        film_thickness=ratios.film_thickness * bearing.ball_diameter,
        contact_damping_time=2 * ratios.contact_damping / frequency,
        traction_coefficient=ratios.traction * mass * frequency,
        roughness_spacing=ratios.roughness_spacing * bearing.ball_diameter,
        cage_inertia=ratios.cage_mass * bearing.element_count * mass * radius**2,
        cage_drag=min(cage_drag, ratios.max_cage_drag * mass * frequency * radius**2),
        pocket_stiffness=mass * (ratios.pocket_frequency * frequency) ** 2,
        pocket_damping=ratios.pocket_damping * mass * frequency,
        shaft_mass=shaft_mass,
        shaft_damping_rate=2 * ratios.shaft_damping * shaft_frequency,
        coupling_force=scenario.load * scenario.misalignment,  # the whole load at one degree
        startup_damping_rate=2 * shaft_frequency,  # critical damping
        settling_time=ratios.settling_periods * math.tau / min(shaft_frequency, basis.angular_frequencies[0]),
    )
